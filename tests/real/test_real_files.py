"""Files that Krita, GIMP and real scanners wrote."""

import cv2
import numpy as np
import pytest

from picture_files import by_pillow, tiff
from slidescout.errors import BadImage, BadSettings
from slidescout.files import decode, read_preview
from slidescout_training import PatchSampler, read_annotation

LAYERED = [
    "krita_layers_opaque",
    "krita_layers_transparent_deflate",
    "krita_layers_white_under_alpha_lzw",
    "krita_layers_hidden_half_opacity",
    "krita_photoshop_style",
    "gimp_layers_opaque",
    "gimp_layers_cropped_offset_lzw",
]


@pytest.mark.parametrize("name", LAYERED)
def test_layered_tiffs_are_read_exactly(data, name):
    slide = read_annotation(data / f"layered-tiff/{name}.tif")
    assert (slide.image == read_preview(data / "layered-tiff/src_preview.png")).all()
    assert (slide.tissue == (cv2.imread(str(data / "layered-tiff/src_mask.png"), 0) > 127)).all()


@pytest.mark.parametrize("name", ["krita_defaults", "krita_layers_in_group"])
def test_flattened_tiffs_are_refused(data, name):
    with pytest.raises(BadSettings, match="Flatten"):
        read_annotation(data / f"layered-tiff/{name}.tif")


@pytest.mark.parametrize("name", ["CMU-1-Small-Region.svs", "tcga-cr-7395-01a-01-ts1.svs"])
def test_patches_of_whole_slide_files_show_tissue(data, name):
    patches = PatchSampler([data / "wsi" / name], 128, epoch_size=100, min_score=0.9)
    assert min((patch.image.min(axis=2) < 215).mean() for patch in patches) > 0.3


def test_qupaths_annotation_of_a_slide_with_bounds_lies_on_its_magenta_square(data):
    patches = PatchSampler([data / "odd-files/bounds.scn"], 64, epoch_size=50, min_score=1)
    colours = np.array([patch.image.mean(axis=(0, 1)) for patch in patches])
    red, green, blue = colours.T
    assert (green < np.minimum(red, blue)).all()


@pytest.fixture(scope="module")
def reference(data):
    return cv2.imread(str(data / "odd-files/reference.png"), cv2.IMREAD_COLOR_RGB)


@pytest.mark.parametrize(
    "name", ["planar-16", "imagej-composite", "thumbnail-first", "xmp-orientation", "zstd-16", "big-endian-bigtiff"]
)
def test_odd_tiffs_give_the_references_pixels(data, reference, name):
    assert np.array_equal(read_preview(data / f"odd-files/{name}.tif"), reference)


def test_min_is_white_gives_the_reference_in_grey(data, reference):
    grey = read_preview(data / "odd-files/grey-min-is-white-16.tif")[..., 0]
    assert np.array_equal(grey, cv2.cvtColor(reference, cv2.COLOR_RGB2GRAY))


@pytest.mark.parametrize("name", ["padded-restarts", "padded-end"])
def test_padded_jpegs_give_the_reference_within_their_loss(data, reference, name):
    assert cv2.absdiff(read_preview(data / f"odd-files/{name}.jpg"), reference).mean() < 3


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("odd-files/damaged-hole.jpg", "damaged"),
        ("odd-files/stalled-copy.bmp", "has not been written"),
        ("odd-files/bounds.scn", "no macro"),
        ("wsi/tcga-cr-7395-01a-01-ts1.svs", "no macro"),
    ],
)
def test_what_is_no_whole_preview_is_refused(data, name, cause):
    with pytest.raises(BadImage, match=cause):
        read_preview(data / name)


def test_a_real_whole_slide_file_gives_its_macro(data):
    assert read_preview(data / "wsi/CMU-1-Small-Region.svs").shape == (431, 1280, 3)


def test_a_deep_frame_with_the_lamp_off_is_a_bad_preview(data, planner):
    assert planner.plan(read_preview(data / "odd-files/lamp-off-16.png")).verdict == "bad_preview"


@pytest.fixture(scope="module")
def turned_previews(data):
    masks = sorted((data / "previews").glob("*.tissue.png"))
    paths = [path for mask in masks for path in mask.parent.glob(mask.name.replace("tissue.png", "[jp][pn]g"))]
    assert paths
    return [np.rot90(read_preview(path), quarter_turns) for path in paths for quarter_turns in range(4)]


@pytest.mark.parametrize("black_level", [0, 40])
def test_real_black_ends_and_borders_are_not_taken_for_stalled_copies(turned_previews, black_level):
    for preview in turned_previews:
        clipped = np.maximum(preview, black_level) - black_level
        assert np.array_equal([decode(by_pillow(clipped, "BMP")), decode(tiff(clipped))], [clipped, clipped])


@pytest.mark.parametrize("share", [0.3, 0.45, 0.6])
def test_stalled_copies_of_real_previews_are_refused(turned_previews, share):
    for preview in turned_previews:
        whole = by_pillow(preview, "BMP")
        written_bytes = int(share * len(whole)) // 4096 * 4096
        with pytest.raises(BadImage, match="has not been written"):
            decode(whole[:written_bytes].ljust(len(whole), b"\0"))
