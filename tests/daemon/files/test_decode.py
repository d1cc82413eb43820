import gc
import struct
import sys
import tracemalloc
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from helpers import run
from picture_files import GREY, GREY_AS_RGB, RGB, by_pillow, deep, tiff
from slidescout.errors import BadImage, SlideScoutError, TooLarge
from slidescout.files import decode, read_preview, to_rgb8

FILES = {
    **{kind: by_pillow(RGB, kind) for kind in ("PNG", "JPEG", "TIFF", "BMP")},
    "JPEG with restarts": by_pillow(RGB, "JPEG", restart_marker_rows=1),
    "LZW": tiff(RGB, compression="lzw", rowsperstrip=8),
    "deep TIFF": tiff(deep(RGB), compression="zlib", rowsperstrip=8),
    "tiled JPEG TIFF": tiff(RGB, compression="jpeg", tile=(64, 64)),
}


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP"])
@pytest.mark.parametrize("mode", ["RGB", "L", "P", "1"])
def test_lossless_formats_give_the_same_pixels(kind, mode):
    picture = Image.fromarray(RGB).convert(mode)
    assert np.array_equal(decode(by_pillow(picture, kind)), picture.convert("RGB"))


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_a_deep_png_keeps_its_brightness(bits):
    _, data = cv2.imencode(".png", deep(RGB[..., ::-1], bits))
    assert np.array_equal(decode(data.tobytes()), RGB)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize(("colour", "expected"), [(RGB, RGB), (GREY, GREY_AS_RGB)])
def test_transparent_pixels_are_glass(kind, colour, expected):
    with_alpha = np.dstack([colour, np.full_like(GREY, 255)])
    with_alpha[:50] = 0
    expected = expected.copy()
    expected[:50] = 255
    assert np.array_equal(decode(by_pillow(with_alpha, kind)), expected)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_orientation_tags_never_move_pixels(kind, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    assert np.array_equal(decode(by_pillow(RGB, kind, exif=exif)), decode(FILES[kind]))


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.95])
def test_a_cut_file_is_an_error(kind, share):
    with pytest.raises(BadImage):
        decode(FILES[kind][: int(share * len(FILES[kind]))])


@pytest.mark.parametrize("kind", FILES)
def test_a_file_with_a_hole_is_an_error(kind):
    data = FILES[kind]
    with pytest.raises(BadImage, match="damaged"):
        decode(data[: len(data) // 2] + data[len(data) * 3 // 4 :])


@pytest.mark.parametrize("kind", FILES)
@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(changes=st.dictionaries(st.integers(2, 700), st.integers(0, 255), min_size=1, max_size=4))
def test_a_damaged_header_gives_a_picture_or_one_of_our_errors(kind, changes):
    data = bytearray(FILES[kind])
    for position, value in changes.items():
        data[position] = value
    try:
        picture = decode(bytes(data))
    except SlideScoutError:
        return
    assert (picture.dtype, picture.shape[2]) == (np.uint8, 3)


@pytest.mark.parametrize(
    ("kind", "layout", "offset"),
    [("PNG", ">II", 16), ("BMP", "<ii", 18), ("JPEG", ">HH", FILES["JPEG"].index(b"\xff\xc0") + 5)],
)
def test_a_small_file_that_claims_a_vast_image_is_refused(kind, layout, offset):
    data = bytearray(FILES[kind])
    struct.pack_into(layout, data, offset, 30_000, 30_000)
    with pytest.raises(TooLarge, match="30000 x 30000"):
        decode(bytes(data))


def test_a_bmp_with_png_inside_is_called_unsupported():
    header = bytearray(FILES["BMP"][:54])
    struct.pack_into("<HI", header, 28, 0, 5)
    with pytest.raises(BadImage, match="PNG inside is not supported"):
        decode(bytes(header) + FILES["PNG"])


@pytest.mark.parametrize(("pixels", "cause"), [(RGB / 255, "float"), (RGB[:50, :50], "50 x 50")])
def test_an_array_that_is_no_preview_is_refused(pixels, cause):
    with pytest.raises(BadImage, match=cause):
        to_rgb8(pixels)


class OwnPath:
    def __init__(self, path):
        self.path = path

    def __fspath__(self):
        return str(self.path)


@pytest.mark.parametrize("spell", [str, OwnPath])
def test_read_preview_takes_any_kind_of_path(tmp_path, spell):
    path = tmp_path / "preview.tif"
    path.write_bytes(FILES["TIFF"])
    assert np.array_equal(read_preview(spell(path)), RGB)


HOST = """
import logging, warnings, cv2
def state():
    return cv2.utils.logging.getLogLevel(), logging.getLogger("tifffile").level
before = state()
from slidescout import Planner
from slidescout.files import decode
warnings.warn_explicit("from Pillow", UserWarning, "Image.py", 1, module="PIL.Image")
print(state() == before)
"""


def test_importing_silences_nothing_in_the_host_program():
    done = run(sys.executable, "-c", HOST)
    assert (done.stdout, "from Pillow" in done.stderr) == ("True\n", True)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP", "LZW"])
def test_the_command_reports_a_damaged_file_once(tmp_path, kind):
    path = tmp_path / "preview.png"
    path.write_bytes(FILES[kind][:200])
    done = run("slidescout", "plan", path, "--out", tmp_path, check=False)
    assert [line.partition(":")[0] for line in done.stderr.splitlines()] == ["error", "error"]


@pytest.mark.parametrize("kind", FILES)
def test_refused_files_leave_no_memory_behind(kind):
    data = FILES[kind]
    holed = data[: len(data) // 2] + data[len(data) * 3 // 4 :]
    tracemalloc.start()
    for _ in range(30):
        with suppress(BadImage):
            decode(holed)
    gc.collect()
    held_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held_bytes < 10 * RGB.nbytes
