"""A small picture of a scan, however large that is."""

import numpy as np
import pytest
import tifffile

from picture_files import tiff_of_pages
from slidescout.errors import BadImage
from slidescout.files import encode_jpeg
from slidescout.files.scan_overview import read_overview
from slidescout.files.slide_file import open_slide

TILE_PX = 128
TILES = (80, 120)  # down and across: 157 MP, and at 0.78 um a pixel each tile is 2 x 2 pixels of the overview
HUGE = {"shape": (TILES[0] * TILE_PX, TILES[1] * TILE_PX, 3), "dtype": np.uint8, "tile": (TILE_PX, TILE_PX)}
SCALE = {"resolution": (12_800, 12_800), "resolutionunit": "centimeter"}
GLASS = encode_jpeg(np.full((TILE_PX, TILE_PX, 3), 240, np.uint8))
TISSUE = encode_jpeg(np.random.default_rng(0).integers(100, 130, (TILE_PX, TILE_PX, 3), np.uint8))
SMOOTH_TISSUE = encode_jpeg(np.full((TILE_PX, TILE_PX, 3), 120, np.uint8))


class CountingSlide:
    """Counts the pixels that are read of a real slide."""

    def __init__(self, slide):
        self.slide = slide
        self.pixels = 0

    def __getattr__(self, name):
        return getattr(self.slide, name)

    def read_region(self, corner, level, size):
        self.pixels += size[0] * size[1]
        return self.slide.read_region(corner, level, size)


def write_one_level(path, left=GLASS, thumbnail=None, **tags):
    """Tissue in the middle third, and ten rows of tiles skipped; so is the first column, which OpenSlide leaves out."""
    row = [b""] + [left] * 39 + [TISSUE] * 40 + [GLASS] * 40
    tiles = row * 60 + [b""] * (10 * TILES[1]) + row * 10
    with tifffile.TiffWriter(path) as writer:
        writer.write(iter(tiles), compression="jpeg", photometric="rgb", metadata=None, **HUGE, **SCALE, **tags)
        if thumbnail is not None:
            writer.write(thumbnail, metadata=None, **tags)
    return path


def overview_of(path):
    with open_slide(path) as slide:
        counting = CountingSlide(slide)
        return read_overview(counting, path), counting.pixels


def test_a_single_huge_level_is_not_read(tmp_path):
    _, pixels = overview_of(write_one_level(tmp_path / "a.tif"))
    assert pixels < 100


def test_a_single_huge_levels_tissue_shows_by_the_size_of_its_tiles(tmp_path):
    overview, _ = overview_of(write_one_level(tmp_path / "a.tif"))
    assert np.array_equal(np.flatnonzero(overview.rgb[50, :, 0] < 200), np.arange(78, 158))


def test_tiles_with_no_bytes_are_not_stored(tmp_path):
    overview, _ = overview_of(write_one_level(tmp_path / "a.tif"))
    assert np.array_equal(np.flatnonzero(~overview.stored[:, 50]), np.arange(120, 140))


def test_tile_sizes_are_not_trusted_if_tissue_packs_as_small_as_glass(tmp_path):
    with pytest.raises(BadImage, match="MP: save the file with a pyramid"):
        overview_of(write_one_level(tmp_path / "a.tif", left=SMOOTH_TISSUE))


@pytest.mark.parametrize(("shape", "is_used"), [((400, 600, 3), True), ((200, 600, 3), False)])
def test_aperios_thumbnail_stands_for_a_large_level_if_it_has_its_shape(tmp_path, shape, is_used):
    keys = "Aperio Image Library\nscan|MPP = 0.78125"
    overview, _ = overview_of(write_one_level(tmp_path / "a.svs", thumbnail=np.full(shape, 77, "B"), description=keys))
    assert (overview.rgb[0, 50, 0] == 77) == is_used


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({}, "states neither"),
        ({"resolution": (72, 72), "resolutionunit": "inch"}, "states neither"),
        ({"resolution": (150, 150), "resolutionunit": "centimeter"}, "which no slide is"),
    ],
)
def test_a_scan_with_no_likely_scale_is_refused(tmp_path, tags, cause):
    (tmp_path / "a.tif").write_bytes(tiff_of_pages((np.zeros((64, 4000, 3), np.uint8), {"tile": (64, 64), **tags})))
    with pytest.raises(BadImage, match=cause):
        overview_of(tmp_path / "a.tif")
