"""A copy whose length was set first ends in zeros, and so do some whole pictures."""

import struct

import cv2
import numpy as np
import pytest

from picture_files import by_pillow, deep, planes, slide_picture, tiff
from slidescout.errors import BadImage
from slidescout.files import decode

SLIDE = slide_picture()
UPRIGHT = np.rot90(SLIDE)
LABELLED = SLIDE * (np.arange(480) >= 130)[:, None].astype(np.uint8)


def top_down_bmp(picture):
    data = bytearray(by_pillow(picture[::-1], "BMP"))
    struct.pack_into("<i", data, 22, -len(picture))
    return bytes(data)


UNCHECKED = {
    "BMP": lambda picture: by_pillow(picture, "BMP"),
    "top-down BMP": top_down_bmp,
    "grey BMP": lambda picture: by_pillow(picture[..., 1], "BMP"),
    "TIFF": lambda picture: tiff(picture, rowsperstrip=16),
    "deep TIFF": lambda picture: tiff(deep(picture, 12)),
    "tiled TIFF": lambda picture: tiff(picture, tile=(32, 32)),
    "planar TIFF": lambda picture: tiff(planes(picture), photometric="rgb", planarconfig="separate"),
}
ALL = UNCHECKED | {
    "min-is-white TIFF": lambda picture: tiff(~picture[..., 1], photometric="miniswhite"),
    "ImageJ TIFF": lambda picture: tiff(planes(picture), imagej=True),
    "LZW TIFF": lambda picture: tiff(picture, compression="lzw"),
    "PackBits TIFF": lambda picture: tiff(picture, compression="packbits"),
    "JPEG TIFF": lambda picture: tiff(picture, compression="jpeg"),
    "PNG": lambda picture: by_pillow(picture, "PNG"),
    "JPEG": lambda picture: by_pillow(picture, "JPEG"),
}

BLOCK_BYTES = 4096


def stalled(data, written_bytes):
    return data[:written_bytes].ljust(len(data), b"\0")


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize("picture", [SLIDE, UPRIGHT, LABELLED], ids=["lying", "upright", "black label"])
def test_a_copy_that_stalls_after_any_block_is_refused(kind, picture):
    data = ALL[kind](picture)
    block_ends = range(0, int(0.92 * len(data)), BLOCK_BYTES)
    for written_bytes in (end for end in block_ends if end > len(data) / 10):
        with pytest.raises(BadImage):
            decode(stalled(data, written_bytes))


@pytest.mark.parametrize(
    ("picture", "missing_rows"),
    [(SLIDE, 16), (SLIDE, 64), (SLIDE[:, :213], 40), (UPRIGHT, 200), (np.rot90(LABELLED, -1), 130)],
)
def test_a_writer_that_stalls_between_rows_is_refused(picture, missing_rows):
    data = tiff(picture)
    with pytest.raises(BadImage, match="has not been written"):
        decode(stalled(data, len(data) - missing_rows * picture[0].nbytes))


def test_a_stall_that_hides_in_a_black_margin_is_not_taken_for_a_label():
    picture = np.pad(UPRIGHT, ((0, 0), (12, 12), (0, 0)))
    data = tiff(picture)
    blocks = range(len(data) * 3 // 4 // 4096 * 4096, len(data) * 9 // 10, 4096)
    in_margins = [boundary for boundary in blocks if not any(data[boundary - 1 : boundary + 1])]
    with pytest.raises(BadImage, match="has not been written"):
        decode(stalled(data, in_margins[0]))


def through_a_lens(picture, degrees):
    """The slide turned a little, against a surround that the camera clips to black."""
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)
    turn[:, 2] = (30, 40)
    scene = cv2.GaussianBlur(cv2.warpAffine(picture, turn, (540, 405)), None, 1.2)
    return cv2.subtract(scene, np.full_like(scene, 12))


def framed(picture, rows, columns=(0, 0)):
    return np.pad(picture, (rows, columns, (0, 0)))


WHOLE = {
    "black label": LABELLED,
    "thin band": framed(SLIDE[:-6], (0, 6)),
    "border": framed(SLIDE[20:-20, 20:-20], (20, 20), (20, 20)),
    "letterbox": framed(LABELLED, (100, 100)),
    "padded below": framed(SLIDE, (0, 96)),
    "off centre": framed(SLIDE, (30, 120), (10, 40)),
    "label and border": framed(LABELLED, (8, 8), (8, 8)),
    "black holder": through_a_lens(LABELLED, 0),
    "turned in a black holder": through_a_lens(LABELLED, 0.4),
    "lamp off": np.zeros_like(SLIDE),
}


@pytest.mark.parametrize("kind", UNCHECKED)
@pytest.mark.parametrize("name", WHOLE)
@pytest.mark.parametrize("upside_down", [False, True])
def test_a_picture_that_really_ends_in_black_is_read(kind, name, upside_down):
    picture = np.rot90(WHOLE[name], 2 * upside_down)
    assert np.array_equal(decode(UNCHECKED[kind](picture))[..., 1], picture[..., 1])


@pytest.mark.parametrize("kind", UNCHECKED)
@pytest.mark.parametrize("name", ["black label", "border", "label and border", "black holder"])
@pytest.mark.parametrize("quarter_turns", [1, 3])
def test_an_upright_slide_that_really_ends_in_black_is_read(kind, name, quarter_turns):
    picture = np.rot90(WHOLE[name], quarter_turns)
    assert np.array_equal(decode(UNCHECKED[kind](picture))[..., 1], picture[..., 1])
