"""Read one level of a TIFF pyramid from its tiles.

OpenSlide takes positions in whole level-0 pixels. Where a level is 4.0003 times smaller, hardly any of these
falls on the level's own pixels, so OpenSlide interpolates, and that blurs.
"""

from pathlib import Path
from typing import Self

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile, TiffPage

from slidescout.imaging import Rgb, Size
from slidescout_training.canvas import paste

VENDORS = ("aperio", "generic-tiff")
"""As OpenSlide names them. In their files a level is one plain tiled page."""

_WHITE = 255
_RGB_COMPRESSIONS = (
    COMPRESSION.NONE,
    COMPRESSION.LZW,
    COMPRESSION.ADOBE_DEFLATE,
    COMPRESSION.DEFLATE,
    COMPRESSION.ZSTD,
    COMPRESSION.APERIO_JP2000_RGB,
)


class TiffLevel:
    def __init__(self, path: Path, page: TiffPage) -> None:
        """The page's file must still be open."""
        self._path = path
        self._decode = page.decode
        self._jpeg_tables = page.jpegtables
        self._offsets = page.dataoffsets
        self._byte_counts = page.databytecounts
        self._size = page.imagewidth, page.imagelength
        self._tile_width = page.tilewidth
        self._tile_height = page.tilelength
        self._tiles_across = page.chunked[1]

    @classmethod
    def find(cls, path: Path, size: Size) -> Self | None:
        """The level of this size, if its tiles decode to 8-bit RGB."""
        width, height = size
        with TiffFile(path) as tiff:
            for frame in tiff.pages:
                page = frame.aspage()
                if page.is_tiled and page.shape == (height, width, 3) and _decodes_to_rgb(page):
                    return cls(path, page)
        return None

    def read(self, left: int, top: int, size: Size) -> Rgb:
        """In the level's own pixels. What was never scanned is white."""
        width, height = size
        region = np.full((height, width, 3), _WHITE, np.uint8)
        right = min(left + width, self._size[0])
        bottom = min(top + height, self._size[1])
        scanned = region[: bottom - top, : right - left]  # the last tiles are padded
        with self._path.open("rb") as file:
            for y in range(top - top % self._tile_height, bottom, self._tile_height):
                for x in range(left - left % self._tile_width, right, self._tile_width):
                    index = y // self._tile_height * self._tiles_across + x // self._tile_width
                    file.seek(self._offsets[index])
                    stored = file.read(self._byte_counts[index])
                    tile, _, _ = self._decode(stored or None, index, jpegtables=self._jpeg_tables)
                    if tile is not None:
                        paste(scanned, tile[0], x - left, y - top)
        return region


def _decodes_to_rgb(page: TiffPage) -> bool:
    is_rgb = page.photometric == PHOTOMETRIC.RGB and page.compression in _RGB_COMPRESSIONS
    return page.dtype == np.uint8 and (is_rgb or page.compression == COMPRESSION.JPEG)
