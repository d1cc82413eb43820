import numpy as np
import pytest

from picture_files import GREY, GREY_AS_RGB, RGB, deep
from slidescout.data.raw import RawFormat
from slidescout.errors import BadImage
from slidescout.files import decode, to_rgb8
from slidescout.files.raw import pack, unpack

BGR = RGB[..., ::-1]
TWELVE_BITS = deep(GREY, 12).astype("<u2").tobytes()


def layout(name, **options):
    return RawFormat(width=200, height=120, format=name, **options)


@pytest.mark.parametrize(
    ("name", "samples", "expected"),
    [
        ("rgb8", RGB, RGB),
        ("bgr8", BGR, RGB),
        ("bgra8", np.dstack([BGR, GREY]), RGB),
        ("rgb16", deep(RGB, 12).astype("<u2"), RGB),
        ("mono8", GREY, GREY_AS_RGB),
        ("mono16", deep(GREY, 10).astype("<u2"), GREY_AS_RGB),
    ],
)
@pytest.mark.parametrize("padding_bytes", [0, 7])
def test_each_format_gives_the_same_pixels(name, samples, expected, padding_bytes):
    rows = [row.tobytes() + bytes(padding_bytes) for row in samples]
    assert np.array_equal(unpack(b"".join(rows), layout(name, stride=len(rows[0]))), expected)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "grbg", "gbrg"])
def test_a_bayer_pattern_is_named_from_its_top_left_pixel(pattern):
    mosaic = np.empty_like(GREY)
    for (row, column), colour in zip(np.ndindex(2, 2), pattern, strict=True):
        mosaic[row::2, column::2] = RGB[row::2, column::2, "rgb".index(colour)]
    got = unpack(mosaic.tobytes(), layout(f"bayer_{pattern}8"))
    assert np.abs(got.astype(int) - RGB).mean() < 2


def test_a_frames_own_bits_override_the_setting():
    assert np.array_equal(unpack(TWELVE_BITS, layout("mono16", bits=12), bits=16), GREY_AS_RGB)


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (layout("mono16", bits=10), "10 bits"),
        (layout("mono8"), "needs 24,000"),
        (layout("mono16", stride=200), "stride 200"),
    ],
)
def test_a_frame_that_contradicts_its_description_is_refused(raw, cause):
    with pytest.raises(BadImage, match=cause):
        unpack(TWELVE_BITS, raw)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2"])
def test_an_array_crosses_the_wire_with_its_depth_left_to_the_daemon(channels, dtype):
    pixels = np.dstack([RGB, GREY])[..., :channels].astype(dtype)
    frame, raw = pack(pixels)
    got = unpack(bytes(frame), raw, bits=10) if raw else decode(frame, bits=10)
    assert np.array_equal(got, to_rgb8(pixels, bits=10))
