"""A whole-slide file's macro is its preview."""

import json
import sys

import numpy as np
import pytest
import tifffile

from daemons import Watching
from helpers import run, wait_for
from picture_files import by_pillow, slide_picture, tiff_of_pages
from slidescout.errors import BadImage, BadSettings
from slidescout.files import encode_png, is_slide_file, read_preview
from slidescout.files.names import is_input
from slidescout.limits import MAX_IMAGE_BYTES
from slidescout.results import wait_for_plan

MACRO = slide_picture()
SCAN = np.full((512, 512, 3), 200, np.uint8)
TILED = {"tile": (64, 64), "compression": "zlib"}
APERIO_SCAN = (SCAN, {"description": "Aperio Image Library\n512x512|MPP = 0.499", **TILED})
APERIO_THUMBNAIL = (SCAN[::8, ::8], {"description": "Aperio Image Library\n512x512 -> 64x64"})
APERIO_MACRO = (MACRO, {"description": "Aperio Image Library\nmacro", "subfiletype": 9})
APERIO = tiff_of_pages(APERIO_SCAN, APERIO_THUMBNAIL, APERIO_MACRO)
PYRAMID = [(SCAN, TILED), (SCAN[::2, ::2], {"subfiletype": 1, **TILED})]


def write_huge(path, content):
    with path.open("wb") as file:
        file.write(content)
        file.truncate(100 * MAX_IMAGE_BYTES)  # of a hole, which takes no room


@pytest.mark.parametrize("name", ["slide.svs", "slide.tif"])
def test_the_macro_is_read_and_not_the_rest(tmp_path, name):
    write_huge(tmp_path / name, APERIO)
    assert np.array_equal(read_preview(tmp_path / name), MACRO)


@pytest.mark.parametrize("marks", [{"subfiletype": 9}, {"description": "Macro"}])
def test_a_plain_pyramids_macro_is_found(tmp_path, marks):
    (tmp_path / "slide.tif").write_bytes(tiff_of_pages(*PYRAMID, (MACRO, marks)))
    assert np.array_equal(read_preview(tmp_path / "slide.tif"), MACRO)


def test_an_ome_files_macro_is_found(tmp_path):
    with tifffile.TiffWriter(tmp_path / "slide.ome.tif", ome=True) as writer:
        writer.write(SCAN, subifds=1, **TILED)
        writer.write(SCAN[::2, ::2], subfiletype=1, **TILED)
        writer.write(MACRO, metadata={"Name": "macro image"})
    assert np.array_equal(read_preview(tmp_path / "slide.ome.tif"), MACRO)


@pytest.mark.parametrize("pages", [[APERIO_SCAN, APERIO_THUMBNAIL], PYRAMID])
def test_a_file_with_no_macro_says_so(tmp_path, pages):
    (tmp_path / "slide.tif").write_bytes(tiff_of_pages(*pages))
    with pytest.raises(BadImage, match="holds no macro"):
        read_preview(tmp_path / "slide.tif")


@pytest.mark.parametrize(("name", "content"), [("a.mrxs", by_pillow(MACRO, "JPEG")), ("a.svs", APERIO[:100])], ids=len)
def test_a_part_of_a_slide_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadImage, match="OpenSlide cannot"):
        read_preview(tmp_path / name)


def test_an_ordinary_tiff_is_no_slide_file(tmp_path):
    (tmp_path / "preview.tif").write_bytes(tiff_of_pages((MACRO, {})))
    assert not is_slide_file(tmp_path / "preview.tif")


def test_without_the_extra_the_error_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "slide.svs").write_bytes(APERIO)
    monkeypatch.setitem(sys.modules, "openslide", None)
    with pytest.raises(BadSettings, match=r"slidescout\[slides\]"):
        read_preview(tmp_path / "slide.svs")


def test_a_slide_files_own_mask_is_no_input():
    assert not is_input("slide.svs.mask.png")


def test_the_command_plans_a_slide_file_as_it_plans_the_macro(tmp_path):
    write_huge(tmp_path / "slide.svs", APERIO)
    (tmp_path / "macro.png").write_bytes(encode_png(MACRO))
    run("slidescout", "plan", tmp_path, "--out", tmp_path / "out")
    assert (tmp_path / "out/slide.svs.plan.json").read_text() == (tmp_path / "out/macro.png.plan.json").read_text()


@pytest.fixture(scope="module")
def watching(tmp_path_factory):
    with Watching(tmp_path_factory.mktemp("watching")) as running:
        yield running


def test_the_watched_folder_plans_the_macro(watching):
    (watching.inbox / "slide.svs").write_bytes(APERIO)
    assert wait_for_plan(watching.out, "slide.svs", APERIO).image_size == MACRO.shape[1::-1]


def test_the_watched_folder_does_not_read_a_slide_file_whole(watching):
    write_huge(watching.inbox / "huge.tif", APERIO)
    answer = watching.out / "huge.tif.plan.json"
    wait_for(answer.exists)
    assert json.loads(answer.read_text())["source"] == {"size": 100 * MAX_IMAGE_BYTES, "sha256": None}
