"""Which of a slide's files is read."""

import os
from pathlib import Path
from shutil import copy

import numpy as np
import pytest
import tifffile

from slidescout.errors import BadImage, BadSettings
from slidescout.files import encode_png
from slidescout.labelled import find_entries
from slidescout_training import read_annotation
from slidescout_training.data.annotation import open_annotation
from slidescout_training.data.dataset import load
from slidescout_training.data.layers.tiff import layered_tiff

KRITA = Path(__file__).parent / "krita"


@pytest.fixture(scope="module")
def drafted():
    return read_annotation(KRITA / "draft.ora")


def lay_out(folder, files):
    """Each file is written later than the one before, as when a folder is copied."""
    for second, (name, source) in enumerate(files.items()):
        copy(KRITA / source, folder / name)
        os.utime(folder / name, (second, second))


@pytest.mark.parametrize(
    ("correction", "source"),
    [("a.kra", "painted.kra"), ("a.KRA", "painted.kra"), ("a.ora.kra", "painted.kra"), ("a.tif", "rebuilt.tif")],
)
def test_a_correction_beats_the_draft_beside_it(tmp_path, correction, source):
    lay_out(tmp_path, {correction: source, "a.ora": "draft.ora"})
    assert open_annotation(tmp_path / "a.ora").file.name == correction


@pytest.mark.parametrize("suffix", [".ora", ".kra"])
def test_a_correction_beside_an_older_versions_draft_is_what_trains(tmp_path, drafted, suffix):
    lay_out(tmp_path, {"a" + suffix: "painted" + suffix})
    (tmp_path / "a.tif").write_bytes(layered_tiff(drafted.image, {"mask": drafted.tissue}))
    (entry,) = find_entries(tmp_path)
    assert load(entry).slide.tissue[35, 180]


def test_of_two_corrections_the_one_saved_last_is_read_and_the_other_is_named(tmp_path, caplog):
    lay_out(tmp_path, {"a.kra": "painted.kra", "a.ora": "painted.ora"})
    assert open_annotation(tmp_path / "a.ora").file.name == "a.kra"
    assert "a.ora differs from" in caplog.text


def test_a_mask_beats_an_unedited_draft(tmp_path, drafted):
    drafted.save(tmp_path / "a.png")
    lay_out(tmp_path, {"a.kra": "unedited.kra"})
    assert open_annotation(tmp_path / "a.kra").file.name == "a.tissue.png"


def test_a_preview_beside_its_draft_is_no_rival(tmp_path, drafted):
    lay_out(tmp_path, {"a.ora": "painted.ora"})
    tifffile.imwrite(tmp_path / "a.tif", drafted.image)
    assert open_annotation(tmp_path / "a.tif").file.name == "a.ora"


def test_a_damaged_correction_does_not_give_way_to_the_draft(tmp_path):
    lay_out(tmp_path, {"a.ora": "draft.ora"})
    (tmp_path / "a.kra").write_bytes((KRITA / "painted.kra").read_bytes()[:5000])
    with pytest.raises(BadImage, match=r"a\.kra is not a readable"):
        read_annotation(tmp_path / "a.ora")


def test_an_image_with_no_annotation_says_what_it_needs(tmp_path, drafted):
    (tmp_path / "a.png").write_bytes(encode_png(drafted.image))
    with pytest.raises(BadSettings, match=r"needs a\.tissue\.png"):
        read_annotation(tmp_path / "a.png")


@pytest.mark.parametrize("name", ["a.svs", "a.tif"])
def test_a_whole_slide_file_with_a_mask_trains_on_its_macro(tmp_path, drafted, name):
    with tifffile.TiffWriter(tmp_path / name) as scan:
        scan.write(np.zeros((512, 512, 3), np.uint8), tile=(256, 256), description="Aperio |MPP = 0.5", metadata=None)
        scan.write(drafted.image[::2, ::2], description="Aperio thumbnail", metadata=None)
        scan.write(drafted.image, description="Aperio\nmacro 210x70", subfiletype=9, metadata=None)
    (tmp_path / "a.tissue.png").write_bytes(encode_png(drafted.tissue_labels))
    (entry,) = find_entries(tmp_path)
    slide = load(entry).slide
    assert np.array_equal(slide.image, drafted.image) and np.array_equal(slide.tissue, drafted.tissue)
