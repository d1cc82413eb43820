import io
import struct

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from slidescout.data.raw import RawFormat
from slidescout.errors import BadImage, SlideScoutError, TooLarge
from slidescout.files.decode import decode
from slidescout.files.pixels import to_rgb8
from slidescout.files.raw import unpack

RGB = cv2.resize(np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8), (200, 120))
RGB[0, :40] = 255
GREY = np.dstack([RGB[..., 1]] * 3)


def saved(pixels, kind, **options):
    buffer = io.BytesIO()
    if kind == "tifffile":
        tifffile.imwrite(buffer, pixels, **options)
    else:
        (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP"])
def test_lossless_formats_give_the_same_pixels(kind):
    assert (decode(saved(RGB, kind)) == RGB).all()
    assert (decode(saved(RGB[..., 1], kind)) == GREY).all()
    palette = Image.fromarray(RGB).quantize(64)
    assert (decode(saved(palette, kind)) == np.asarray(palette.convert("RGB"))).all()


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_jpeg_in_each_colour_space(mode):
    picture = Image.fromarray(RGB).convert(mode)
    got = decode(saved(picture, "JPEG", quality=98, subsampling=0, progressive=True))
    assert np.abs(got.astype(int) - np.asarray(picture.convert("RGB"))).mean() < 3


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_deep_samples_keep_their_brightness(bits):
    deep = (RGB / 255 * (2**bits - 1)).round().astype(np.uint16)
    assert (decode(cv2.imencode(".png", deep[..., ::-1])[1].tobytes()) == RGB).all()
    for order in "<>":
        assert (decode(saved(deep, "tifffile", byteorder=order)) == RGB).all()
        assert (decode(saved(deep[..., 1], "tifffile", byteorder=order)) == GREY).all()


def test_a_hot_pixel_does_not_darken_a_twelve_bit_frame():
    deep = GREY[..., 0].astype(np.uint16) * 16
    deep[7, 7] = 65535
    assert np.median(np.abs(to_rgb8(deep).astype(int) - GREY)) <= 1


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_transparent_pixels_are_glass(kind):
    rgba = np.dstack([RGB, np.full(RGB.shape[:2], 255, np.uint8)])
    rgba[:50] = 0
    got = decode(saved(rgba, kind))
    assert (got[:50] == 255).all() and (got[50:] == RGB[50:]).all()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_tags_never_move_pixels(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    tag = [(274, "H", 1, orientation, False)]
    assert (decode(saved(RGB, "PNG", exif=exif)) == RGB).all()
    assert (decode(saved(RGB, "JPEG", exif=exif)) == decode(saved(RGB, "JPEG"))).all()
    for pixels, compression in ((RGB, None), (RGB, "zlib"), (RGB.astype(np.uint16) * 257, None)):
        assert np.array_equal(decode(saved(pixels, "tifffile", extratags=tag, compression=compression)), RGB)


FILES = {
    **{kind: saved(RGB, kind) for kind in ("PNG", "JPEG", "TIFF", "BMP")},
    "LZW": saved(RGB, "tifffile", compression="lzw", rowsperstrip=8),
    "deep TIFF": saved(RGB.astype(np.uint16) * 257, "tifffile", compression="zlib", rowsperstrip=8),
}


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.95])
def test_a_cut_file_is_an_error(kind, share):
    with pytest.raises(BadImage):
        decode(FILES[kind][: int(share * len(FILES[kind]))])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "LZW", "deep TIFF"])
def test_a_file_with_a_hole_is_an_error(kind):
    data = FILES[kind]
    with pytest.raises(BadImage, match="damaged"):
        decode(data[: len(data) // 2] + data[len(data) * 3 // 4 :])


@pytest.mark.parametrize("kind", FILES)
def test_random_damage_gives_a_picture_or_one_of_our_errors(kind):
    rng = np.random.default_rng(1)
    for _ in range(150):
        data = np.frombuffer(FILES[kind], np.uint8).copy()
        data[rng.integers(2, 260, 3)] = rng.integers(0, 256, 3)
        try:
            got = decode(data.tobytes())
        except SlideScoutError:
            continue
        assert got.dtype == np.uint8 and got.shape[2] == 3


def test_a_small_file_that_claims_a_vast_image_is_refused():
    data = bytearray(FILES["JPEG"])
    struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, 30_000, 30_000)
    with pytest.raises(TooLarge, match="30000 x 30000"):
        decode(bytes(data))


def test_raw_frames():
    size = {"width": 200, "height": 120}
    assert (unpack(RGB[..., ::-1].tobytes(), RawFormat(format="bgr8", **size)) == RGB).all()
    padded = np.pad(RGB.reshape(120, -1), ((0, 0), (0, 7))).tobytes()
    assert (unpack(padded, RawFormat(format="rgb8", stride=607, **size)) == RGB).all()
    twelve = (GREY[..., 0] / 255 * 4095).round().astype("<u2").tobytes()
    assert (unpack(twelve, RawFormat(format="mono16", bits=12, **size)) == GREY).all()
    with pytest.raises(BadImage, match="10 bits"):
        unpack(twelve, RawFormat(format="mono16", bits=10, **size))
    with pytest.raises(BadImage, match="needs 24,000"):
        unpack(twelve, RawFormat(format="mono8", **size))


def test_floats_and_thumbnails_are_refused():
    with pytest.raises(BadImage, match="float"):
        to_rgb8(RGB / 255)
    with pytest.raises(BadImage, match="50 x 50"):
        to_rgb8(RGB[:50, :50])
