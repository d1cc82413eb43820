import io

import numpy as np
import pytest
import tifffile
from PIL import Image

from picture_files import GREY, GREY_AS_RGB, RGB, by_pillow, deep, planes, tiff, tiff_of_pages, with_tags
from slidescout.errors import BadImage, TooLarge
from slidescout.files import decode

LARGE = np.repeat(np.repeat(RGB, 2, axis=0), 2, axis=1)
TILED = {"tile": (64, 64)}
TURNED_BY_XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description tiff:Orientation="3"/></x:xmpmeta>'


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "zstd", "lzma", "packbits"])
@pytest.mark.parametrize("pixels", [RGB, deep(RGB)], ids=["8", "16"])
@pytest.mark.parametrize("layout", [{}, TILED, {"bigtiff": True, "byteorder": ">"}], ids=["strips", "tiles", "big"])
def test_every_layout_gives_the_same_pixels_interleaved_or_planar(compression, pixels, layout):
    options = {"photometric": "rgb", "compression": compression, **layout}
    interleaved = decode(tiff(pixels, **options))
    planar = decode(tiff(planes(pixels), planarconfig="separate", **options))
    assert np.array_equal([interleaved, planar], [RGB, RGB])


@pytest.mark.parametrize("pixels", [GREY, deep(GREY)], ids=["8", "16"])
def test_min_is_white_is_no_negative(pixels):
    assert np.array_equal(decode(tiff(~pixels, photometric="miniswhite")), GREY_AS_RGB)


def test_packed_samples_have_the_depth_that_the_file_states():
    dim = GREY // 8
    assert np.array_equal(decode(tiff(deep(dim, 12), bitspersample=12))[..., 0], dim)


@pytest.mark.parametrize(
    ("mode", "compression"), [("CMYK", None), ("YCbCr", None), ("RGB", "jpeg"), ("YCbCr", "jpeg"), ("L", "jpeg")]
)
def test_other_colour_spaces_are_converted(mode, compression):
    picture = Image.fromarray(RGB).convert(mode)
    got = decode(by_pillow(picture, "TIFF", compression=compression))
    assert np.abs(got.astype(int) - picture.convert("RGB")).mean() < 4


def test_premultiplied_alpha_is_laid_over_white():
    half_covered = np.dstack([RGB // 2, np.full_like(GREY, 128)])
    got = decode(tiff(half_covered, extrasamples=["assocalpha"]))
    assert np.abs(got.astype(int) - (RGB // 2 + 127)).max() <= 1


def test_an_extra_sample_that_is_no_alpha_is_ignored():
    assert np.array_equal(decode(tiff(np.dstack([RGB, GREY]), extrasamples=["unspecified"])), RGB)


def test_an_xmp_orientation_never_moves_pixels():
    xmp = (700, "B", len(TURNED_BY_XMP), TURNED_BY_XMP, False)
    assert np.array_equal(decode(tiff(RGB, extratags=[xmp])), RGB)


def imagej_tables(order):
    return [np.outer(np.eye(3, dtype=np.uint8)[colour], np.arange(256, dtype=np.uint8)) for colour in order]


@pytest.mark.parametrize(
    ("order", "options"),
    [
        ([0, 1, 2], {"imagej": True, "metadata": {"mode": "composite"}}),
        ([2, 0, 1], {"imagej": True, "metadata": {"mode": "composite", "LUTs": imagej_tables([2, 0, 1])}}),
        ([0, 1, 2], {"ome": True, "metadata": {"axes": "CYX"}}),
        ([2, 1, 0], {"ome": True, "metadata": {"axes": "CYX", "Channel": {"Color": [65535, 16711935, -16776961]}}}),
    ],
)
def test_a_page_for_each_colour_makes_one_picture(order, options):
    assert np.array_equal(decode(tiff(planes(RGB)[order], photometric="minisblack", **options)), RGB)


@pytest.mark.parametrize("thumbnail", [{"subfiletype": 1}, {}, {"subfiletype": 1, "subifds": 1}])
def test_a_thumbnail_that_comes_first_is_passed_over(thumbnail):
    assert np.array_equal(decode(tiff_of_pages((RGB, thumbnail), (LARGE, {}))), LARGE)


def test_of_several_pictures_the_first_is_the_preview():
    assert np.array_equal(decode(tiff_of_pages((RGB, {}), (~RGB, {}), (LARGE[:, :150], {}))), RGB)


@pytest.mark.parametrize("thumbnail", [{"subfiletype": 1}, {}])
@pytest.mark.parametrize("length_was_set", [False, True])
def test_a_thumbnail_never_stands_in_for_a_picture_that_is_not_there_yet(thumbnail, length_was_set):
    data = tiff_of_pages((RGB, thumbnail), (LARGE, {}))
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        written = data[: file.pages[1].offset]
    with pytest.raises(BadImage, match="damaged"):
        decode(written.ljust(len(data), b"\0") if length_was_set else written)


@pytest.mark.parametrize(
    ("data", "feature"),
    [
        (tiff(GREY.astype(np.float32)), "floating-point"),
        (tiff(GREY.astype(np.int16)), "signed"),
        (tiff(GREY.astype(np.uint32)), "32 bits"),
        (tiff(RGB, photometric="cielab"), "CIELAB"),
        (tiff(RGB, compression="webp"), "WEBP"),
        (tiff(planes(RGB)[:2], imagej=True), "2 channels"),
        (tiff(np.stack([planes(RGB)] * 2), imagej=True), "stack"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_valid_but_unsupported_is_called_that(data, feature):
    with pytest.raises(BadImage, match=f"{feature}.* is not supported"):
        decode(data)


def test_a_header_cannot_claim_vast_tiles():
    data = with_tags(tiff(RGB, compression="zlib", tile=(128, 208)), TileWidth=26_000, TileLength=26_000)
    with pytest.raises(TooLarge, match="26000 x 26000"):
        decode(data)


def test_a_jpeg_tile_cannot_claim_more_than_its_tiff_does():
    data = bytearray(tiff(RGB, compression="jpeg", **TILED))
    size_at = data.index(b"\xff\xc0\x00\x11") + 5
    data[size_at : size_at + 4] = (30_000).to_bytes(2) * 2
    with pytest.raises(BadImage, match="larger than the header says"):
        decode(bytes(data))


def test_a_tile_that_was_never_written_is_not_filled_in():
    tiles = (None if index == 3 else RGB[:64, :64] for index in range(8))
    with pytest.raises(BadImage, match="tile is missing"):
        decode(tiff(tiles, shape=RGB.shape, dtype=np.uint8, compression="zlib", **TILED))


def test_a_jpeg_strip_that_ends_early_is_not_filled_with_grey():
    data = bytearray(tiff(RGB, compression="jpeg"))
    middle = len(data) * 2 // 3
    data[middle : middle + 2] = b"\xff\xd9"
    with pytest.raises(BadImage, match="damaged"):
        decode(bytes(data))


WHOLE_SLIDES = {
    "Aperio": tiff_of_pages((RGB, {"description": "Aperio Image Library\n200x120|MPP = 0.499", **TILED})),
    "Leica": tiff_of_pages((RGB, {"description": "<scn><collection/></scn>", **TILED})),
    "pyramid": tiff_of_pages((LARGE, TILED), (RGB, {"subfiletype": 1, **TILED})),
    "OME pyramid": tiff_of_pages((LARGE, {"subifds": 1, **TILED}), (RGB, {"subfiletype": 1, **TILED})),
    "one level": tiff(RGB, resolution=(20_000, 20_000), resolutionunit="centimeter", **TILED),
}


@pytest.mark.parametrize("kind", WHOLE_SLIDES)
def test_a_whole_slide_files_top_level_is_no_preview(kind):
    with pytest.raises(BadImage, match="whole-slide file"):
        decode(WHOLE_SLIDES[kind])


@pytest.mark.parametrize(
    "options",
    [
        {"description": "Aperio Image Library\nmacro 200x120", "subfiletype": 9},
        {"resolution": (1200, 1200), "resolutionunit": "inch", **TILED},
    ],
)
def test_a_macro_or_a_tiled_preview_is_read(options):
    assert np.array_equal(decode(tiff_of_pages((RGB, options))), RGB)
