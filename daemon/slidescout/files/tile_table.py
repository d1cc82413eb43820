"""What a TIFF file's header tells of its finest level, with no pixel read: how many bytes each tile takes."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.files import tiff
from slidescout.imaging import Array, Size, size_of


class TileTable(NamedTuple):
    byte_counts: Array
    """Rows of columns. A tile that the scanner skipped has none."""
    tile_px: Size

    def over(self, values: Array, corner_px: tuple[int, int], span_px: Size, size: Size) -> Array:
        """One 8-bit value for each tile, as a picture of that size, of a part of the level."""
        shrink = np.divide(size, span_px)
        width, height = np.ceil(shrink * self.tile_px * size_of(values)).astype(int).tolist()
        whole = cv2.resize(values, (width, height), interpolation=cv2.INTER_AREA)
        x, y = (shrink * corner_px).astype(int)
        return whole[y : y + size[1], x : x + size[0]]


def read_tile_table(path: Path, level_px: Size) -> TileTable | None:
    """None unless the file's first page is a tiled level of that size."""
    with path.open("rb") as file:
        if not tiff.has_signature(file):
            return None
        with tiff.opened(file) as content:
            page = content.pages.first
            if not page.is_tiled or (page.imagewidth, page.imagelength) != level_px:
                return None
            rows = math.ceil(page.imagelength / page.tilelength)
            columns = math.ceil(page.imagewidth / page.tilewidth)
            byte_counts = np.reshape(page.databytecounts[: rows * columns], (rows, columns))
            return TileTable(byte_counts, (page.tilewidth, page.tilelength))
