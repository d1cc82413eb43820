"""Patches at any level and scale show the right place, sharply."""

import cv2
import numpy as np
import openslide
import pytest
import shapely
import tifffile

from scans import PIXELS, RING, annotate, share, write_pyramid
from slidescout.errors import BadImage, BadSettings
from slidescout_training import PatchSampler

ODD = PIXELS[:1023, :2045]
"""Its second level is 4.007 times smaller."""
ODD_LEVELS = (ODD, ODD[:1020:4, :2044:4])


def patches_of(slide, size=32, **options):
    annotate(slide, all=shapely.box(0, 0, 9000, 9000))
    return PatchSampler([slide], size, epoch_size=40, exclude_glass=False, **options)


def level_pixels(level, downsample, patch):
    left = round(patch.x / downsample)
    top = round(patch.y / downsample)
    height, width = patch.image.shape[:2]
    return level[top : top + height, left : left + width]


def test_a_patch_above_level_0_is_the_levels_own_pixels(scan):
    for patch in patches_of(scan, level=1):
        assert np.array_equal(patch.image, PIXELS[patch.y : patch.y + 128 : 4, patch.x : patch.x + 128 : 4])


@pytest.mark.parametrize("compression", [None, "zlib", "jpeg"])
def test_that_holds_where_the_level_is_no_whole_number_of_times_smaller(tmp_path, compression):
    path = write_pyramid(tmp_path / "a.tif", ODD_LEVELS, compression=compression)
    with openslide.OpenSlide(path) as slide:
        level = np.asarray(slide.read_region((0, 0), 1, slide.level_dimensions[1]))[..., :3]
        downsample = slide.level_downsamples[1]
    for patch in patches_of(path, (200, 100), level=1):
        assert np.array_equal(patch.image, level_pixels(level, downsample, patch))


def test_what_lies_past_such_a_level_is_white(tmp_path):
    patch = patches_of(write_pyramid(tmp_path / "a.tif", ODD_LEVELS), 300, level=1)[0]
    assert (patch.image[255:] == 255).all() and (patch.image[:255] < 255).all()


def test_damage_in_such_a_level_names_the_slide(tmp_path):
    path = write_pyramid(tmp_path / "a.tif", ODD_LEVELS, compression="zlib")
    with tifffile.TiffFile(path) as tiff:
        offset = tiff.pages[1].dataoffsets[0]
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(bytes(100))
    with pytest.raises(BadImage, match=r"a\.tif is damaged"):
        list(patches_of(path, level=1))


def test_an_ordinary_images_patch_lies_where_it_says(tmp_path):
    cv2.imwrite(str(tmp_path / "a.bmp"), ODD[..., ::-1])
    for patch in patches_of(tmp_path / "a.bmp", level=1):
        covered = ODD[patch.y : patch.y + 64, patch.x : patch.x + 64]
        assert np.array_equal(patch.image, cv2.resize(covered, (32, 32), interpolation=cv2.INTER_AREA))


def ramps(um_per_px):
    """Half a millimetre square, in which red is x and green is y, in steps of 2 um."""
    x_px, y_px = np.rint(510 / np.broadcast_to(um_per_px, 2)).astype(int)
    red, green = np.meshgrid(np.linspace(0, 255, x_px), np.linspace(0, 255, y_px))
    return np.rint(np.dstack([red, green, 0 * red])).astype(np.uint8)


@pytest.mark.parametrize("slide_um_per_px", [0.25, 0.46, 0.499, 1.1, (0.5, 0.4)])
def test_a_patch_covers_the_same_micrometres_on_any_slide(tmp_path, slide_um_per_px):
    pixels = ramps(slide_um_per_px)
    smaller = cv2.resize(pixels, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    path = write_pyramid(tmp_path / "a.tif", (pixels, smaller), slide_um_per_px)
    for patch in patches_of(path, 100, um_per_px=1):
        corner_um = np.multiply((patch.x, patch.y), slide_um_per_px)
        seen_um = 2.0 * patch.image[[0, -1], [0, -1], :2]
        assert np.abs(seen_um - corner_um - [[0.5], [99.5]]).max() < 2


def test_a_scale_that_a_level_nearly_has_is_not_resampled(scan):
    for patch in patches_of(scan, 200, um_per_px=2.01):
        assert np.array_equal(patch.image, level_pixels(PIXELS[::4, ::4], 4, patch))


def test_the_score_is_of_the_area_that_a_scaled_patch_covers(scan):
    annotate(scan, ring=RING)
    for patch in PatchSampler([scan], 50, epoch_size=50, um_per_px=1.5):
        assert patch.score == pytest.approx(share(RING, patch, 150))


def test_a_slide_that_states_no_scale_needs_to_be_given_one(tmp_path):
    path = write_pyramid(tmp_path / "a.tif", resolution=(72, 72))
    with pytest.raises(BadSettings, match="does not state its scale"):
        patches_of(path, um_per_px=1)
    patch = patches_of(path, um_per_px=1, slide_um_per_px=0.25)[0]
    assert np.array_equal(patch.image, level_pixels(PIXELS[::4, ::4], 4, patch))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"um_per_px": 0.25}, "too coarse"),
        ({"um_per_px": 0}, "above 0"),
        ({"um_per_px": 1, "level": 1}, "not both"),
        ({"level": 2}, "no level 2"),
    ],
)
def test_a_scale_that_cannot_be_had_is_refused(scan, options, cause):
    with pytest.raises(BadSettings, match=cause):
        patches_of(scan, **options)
