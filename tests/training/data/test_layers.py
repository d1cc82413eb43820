"""What each format's layers mean. krita/README.md says how the files there were made."""

from pathlib import Path
from shutil import copy
from zipfile import ZipFile

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

from slidescout.data import Artifact
from slidescout.errors import BadImage, BadSettings, SlideScoutError, TooLarge
from slidescout.labelled import UNSURE_TISSUE
from slidescout_training import read_annotation
from slidescout_training.data.annotation import open_annotation
from slidescout_training.data.layers.open_raster import NewLayer, open_raster
from slidescout_training.data.layers.tiff import layered_tiff

KRITA = Path(__file__).parent / "krita"
IMAGE = np.random.default_rng(0).integers(0, 256, (100, 120, 3), np.uint8)
TOP, LEFT = np.indices((100, 120)) < 30
BLACK = (0, 0, 0)
WHITE = (255, 255, 255)
DARK_BLUE = (0, 0, 90)


@pytest.fixture
def alone(tmp_path):
    """Copies one of Krita's files to where no other file of its slide lies."""
    return lambda name: Path(copy(KRITA / name, tmp_path))


def box(x, y, width, height):
    mask = np.zeros((70, 210), bool)
    mask[y : y + height, x : x + width] = True
    return mask


def paint(*strokes):
    rgba = np.zeros((*TOP.shape, 4), np.uint8)
    for where, colour in strokes:
        rgba[where] = (*colour, 255)
    return rgba


def write_ora(path, layers, preview="preview"):
    bottom = NewLayer(preview, np.dstack([IMAGE, np.full(TOP.shape, 255, np.uint8)]))
    path.write_bytes(open_raster([bottom, *(NewLayer(name, rgba) for name, rgba in layers.items())]))
    return path


def edited(path, member, old, new):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert old in members[member]
    members[member] = members[member].replace(old, new)
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("name", ["unedited.ora", "unedited.kra", "unedited.tif", "deep.kra"])
def test_a_draft_that_krita_only_saved_is_unchanged_and_known_as_unedited(alone, name):
    drafted = read_annotation(KRITA / "draft.ora")
    saved = read_annotation(alone(name))
    np.testing.assert_equal(vars(saved), vars(drafted))
    assert open_annotation(alone(name)).is_unedited_draft


@pytest.mark.parametrize("name", ["painted.ora", "painted.kra"])
def test_kritas_default_brush_adds_and_its_eraser_takes_away(alone, name):
    drafted = read_annotation(KRITA / "draft.ora").tissue
    corrected = read_annotation(alone(name)).tissue
    added, erased, untouched = (35, 180), (48, 132), (25, 130)
    assert [drafted[place] for place in (added, erased, untouched)] == [False, True, True]
    assert [corrected[place] for place in (added, erased, untouched)] == [True, False, True]
    assert not open_annotation(alone(name)).is_unedited_draft


@pytest.mark.parametrize("name", ["rebuilt.ora", "rebuilt.kra", "rebuilt.tif"])
def test_a_layer_mask_applies_and_a_hidden_copy_does_not(alone, name):
    assert np.array_equal(read_annotation(alone(name)).tissue, box(120, 20, 50, 30))


@pytest.mark.parametrize("name", ["rebuilt.ora", "rebuilt.kra", "rebuilt.tif"])
def test_a_moved_layer_is_known_by_its_group(alone, name):
    assert np.array_equal(read_annotation(alone(name)).artifacts == Artifact.BUBBLE, box(85, 25, 10, 10))


def test_a_layer_that_cannot_be_read_is_not_passed_over(alone):
    with pytest.raises(BadSettings, match="'pen outline' is no paint layer"):
        read_annotation(alone("vector.kra"))


def test_a_draft_that_is_marked_checked_is_no_longer_unedited(alone):
    checked = edited(alone("unedited.kra"), "maindoc.xml", b'name="mask"', b'name="mask checked"')
    assert not open_annotation(checked).is_unedited_draft


def test_a_draft_without_its_mask_does_not_take_the_pen_for_tissue(alone):
    with pytest.raises(BadSettings, match="no layer named mask"):
        read_annotation(edited(alone("unedited.ora"), "stack.xml", b'name="mask"', b'name="pen 2"'))


def test_a_layer_that_erases_is_not_taken_for_paint(alone):
    with pytest.raises(BadSettings, match="erases"):
        read_annotation(edited(alone("unedited.ora"), "stack.xml", b"svg:src-over", b"svg:dst-out"))


@pytest.mark.parametrize(
    ("preview", "strokes", "expected"),
    [
        ("preview", [(TOP, WHITE), (LEFT, BLACK)], TOP & ~LEFT),
        ("preview", [(~TOP, BLACK), (TOP, WHITE)], TOP),
        ("preview", [(TOP, DARK_BLUE), (LEFT, BLACK)], TOP | LEFT),
        ("preview (draft 00000000)", [(LEFT, BLACK)], LEFT),
        ("preview (draft 00000000)", [(~TOP, BLACK), (TOP, WHITE)], TOP),
    ],
)
def test_black_is_paint_except_in_a_black_and_white_mask(tmp_path, preview, strokes, expected):
    path = write_ora(tmp_path / "a.ora", {"mask": paint(*strokes)}, preview)
    assert np.array_equal(read_annotation(path).tissue, expected)


def test_layers_may_come_in_any_order_and_an_empty_one_may_have_any_name(tmp_path):
    layers = {"Paint Layer 1": paint(), "unsure tissue": paint((LEFT, WHITE)), "Tissue": paint((TOP, WHITE))}
    slide = read_annotation(write_ora(tmp_path / "a.ora", layers))
    assert np.array_equal(slide.tissue_labels, np.where(LEFT, UNSURE_TISSUE, TOP * 255))


def test_further_layers_are_artifacts_by_their_names(tmp_path):
    (path := tmp_path / "a.tif").write_bytes(layered_tiff(IMAGE, {"mask": TOP, "Felt Pen 2": LEFT, "Bubbles": TOP}))
    assert (read_annotation(path).artifacts == np.where(LEFT, Artifact.PEN, TOP * Artifact.BUBBLE)).all()


@pytest.mark.parametrize(("name", "remedy"), [("Layer 3", "'Layer 3' must be named"), ("", r"save it as \.kra")])
def test_paint_on_a_layer_of_no_known_name_is_refused(tmp_path, name, remedy):
    (path := tmp_path / "a.tif").write_bytes(layered_tiff(IMAGE, {"mask": TOP, name: LEFT}))
    with pytest.raises(BadSettings, match=remedy):
        read_annotation(path)


def test_artifacts_that_were_not_marked_are_unknown_not_absent(tmp_path):
    (path := tmp_path / "a.tif").write_bytes(layered_tiff(IMAGE, {"mask": TOP}))
    assert (read_annotation(path).artifacts == Artifact.UNSURE).all()


def test_a_flattened_file_is_refused_with_the_remedy(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE)
    with pytest.raises(BadSettings, match="Flatten"):
        read_annotation(tmp_path / "a.tif")


def test_a_layer_that_is_no_png_is_refused(alone):
    with pytest.raises(BadImage, match=r"draft\.ora is not a readable"):
        read_annotation(edited(alone("draft.ora"), "data/layer0.png", b"PNG", b"GIF"))


def test_a_canvas_past_the_limit_is_refused(alone):
    with pytest.raises(TooLarge, match=r"unedited\.kra: the image is 2100000 x 70"):
        read_annotation(edited(alone("unedited.kra"), "maindoc.xml", b'width="210"', b'width="2100000"'))


@pytest.mark.parametrize("name", ["rebuilt.ora", "rebuilt.kra", "rebuilt.tif"])
def test_a_file_that_is_cut_short_is_refused(alone, name):
    path = alone(name)
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises((BadImage, BadSettings), match=name):
        read_annotation(path)


@pytest.mark.parametrize("name", ["rebuilt.ora", "rebuilt.kra", "rebuilt.tif"])
@settings(max_examples=60, derandomize=True, deadline=None)
@given(place=st.floats(0, 1, exclude_max=True), noise=st.binary(min_size=4, max_size=4))
def test_damage_gives_an_error_that_names_the_file_or_is_harmless(tmp_path_factory, name, place, noise):
    content = bytearray((KRITA / name).read_bytes())
    start = int(place * len(content))
    content[start : start + len(noise)] = noise
    path = tmp_path_factory.mktemp("damaged") / name
    path.write_bytes(content)
    try:
        assert read_annotation(path).image.shape == (70, 210, 3)
    except SlideScoutError as error:
        assert name in str(error)
