"""Files that Krita, GIMP and real scanners wrote."""

import cv2
import pytest

from slidescout.errors import BadSettings
from slidescout.files import read_preview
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
