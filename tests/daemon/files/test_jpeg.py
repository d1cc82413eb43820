import re

import imagecodecs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from picture_files import GREY, RGB, by_pillow, deep
from slidescout.errors import BadImage
from slidescout.files import decode

RESTARTS = rb"\xff[\xd0-\xd7]"
END = rb"\xff\xd9\Z"
HALF_WHITE = np.vstack([RGB, np.full_like(RGB, 255)])

KINDS = {
    "plain": by_pillow(RGB, "JPEG"),
    "progressive": by_pillow(RGB, "JPEG", progressive=True),
    "a restart each row": by_pillow(RGB, "JPEG", restart_marker_rows=1, subsampling="4:2:2"),
    "restarts within rows": by_pillow(RGB, "JPEG", restart_marker_blocks=7),
    "grey": by_pillow(GREY, "JPEG", restart_marker_rows=1),
    "flat glass": by_pillow(HALF_WHITE, "JPEG", restart_marker_rows=1),
    "flat glass, fitted tables": by_pillow(HALF_WHITE, "JPEG", restart_marker_rows=1, optimize=True),
}


def padded(data, markers, padding):
    header, scan, coded = data.partition(b"\xff\xda")
    return header + scan + re.sub(markers, lambda marker: padding + marker[0], coded)


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_each_colour_space_is_read(mode):
    picture = Image.fromarray(RGB).convert(mode)
    got = decode(by_pillow(picture, "JPEG", quality=98, subsampling=0, progressive=True))
    assert np.abs(got.astype(int) - picture.convert("RGB")).mean() < 3


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("markers", [RESTARTS, END, RESTARTS + b"|" + END])
@pytest.mark.parametrize("padding", [bytes(1), bytes(6), bytes(14), b"\x55" * 40, b"\xff" * 9])
def test_padding_changes_no_pixel(kind, markers, padding):
    assert np.array_equal(decode(padded(KINDS[kind], markers, padding)), decode(KINDS[kind]))


def test_a_frame_that_is_padded_to_its_buffers_size_is_read():
    assert np.array_equal(decode(padded(KINDS["plain"], END, bytes(100_000))), decode(KINDS["plain"]))


def test_stray_bytes_before_every_restart_are_padding():
    data = KINDS["a restart each row"]
    assert np.array_equal(decode(padded(data, RESTARTS, bytes(range(1, 11)))), decode(data))


def test_stray_bytes_in_one_place_are_damage():
    with pytest.raises(BadImage, match="damaged"):
        decode(padded(KINDS["a restart each row"], rb"\xff\xd7", bytes(range(1, 15))))


def test_zeros_between_the_headers_segments_are_padding():
    data = KINDS["plain"]
    assert np.array_equal(decode(data.replace(b"\xff\xc0", bytes(30) + b"\xff\xc0", 1)), decode(data))


@pytest.mark.parametrize("kind", ["plain", "a restart each row", "restarts within rows"])
@pytest.mark.parametrize("padding", [bytes(6), bytes(3000)], ids=["short", "long"])
@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(place=st.floats(0, 1), lost_bytes=st.integers(100, 2000))
def test_padding_never_makes_up_for_lost_data(kind, padding, place, lost_bytes):
    data = KINDS[kind]
    first = data.index(b"\xff\xda") + 20
    start = first + int(place * (len(data) - 2 - lost_bytes - first))
    holed = data[:start] + data[start + lost_bytes :]
    with pytest.raises(BadImage, match="damaged"):
        decode(padded(holed, RESTARTS + b"|" + END, padding))


def test_a_whole_cycle_of_lost_restart_intervals_is_noticed():
    data = padded(KINDS["a restart each row"], RESTARTS, bytes(9))
    with pytest.raises(BadImage, match="damaged"):
        decode(data[: data.index(b"\xff\xd1")] + data[data.rindex(b"\xff\xd1") :])


@pytest.mark.parametrize(
    ("pixels", "options", "feature"),
    [(deep(RGB, 12), {"bitspersample": 12}, "12-bit"), (RGB, {"lossless": True}, "lossless")],
)
def test_what_is_valid_but_unsupported_is_called_that(pixels, options, feature):
    with pytest.raises(BadImage, match=f"{feature}.* is not supported"):
        decode(imagecodecs.jpeg8_encode(pixels, **options))
