"""What SlideScout refuses, so that no input can exhaust its time or memory. docs/protocol.md states them."""

from typing import NamedTuple

__all__ = ["MAX_UM_PER_PX", "MIN_UM_PER_PX"]

MIN_PIXELS = 10_000
MAX_PIXELS = 64 * 2**20
MIN_SIDE_PX = 16
MAX_IMAGE_BYTES = 400 * 2**20  # the largest image, in 16-bit colour, uncompressed
MAX_HEADER_BYTES = 8 * 2**20
MIN_UM_PER_PX = 0.5
MAX_UM_PER_PX = 1000.0
MAX_SLOTS = 64
MAX_COORDINATE = 1e7  # either way, in micrometres or pixels
MAX_TILES = 1_000_000
MAX_CORRECTIONS = 1_000
MAX_POLYGON_POINTS = 100_000
MAX_FOCUS_POINTS = 2_000
MAX_SURFACE_PAIRS = 10**8  # tiles times measured heights

SLIDE_WIDTH_UM = 25_000.0  # the usual one, which gives the scale if nothing else does
MAX_ID_LETTERS = 1000
MAX_OPERATOR_LETTERS = 60
MAX_QUEUED_BYTES = 256 * 2**20  # of images that wait; one larger image is let in if it is alone

DEFAULT_ENDPOINT = "tcp://127.0.0.1:5599"  # loopback: other machines are refused


class Extent(NamedTuple):
    """The most that a picture may span."""

    area_mm2: int
    side_mm: int

    def holds(self, size_px: tuple[int, int], um_per_px: float) -> bool:
        width_mm, height_mm = (side * um_per_px / 1000 for side in size_px)
        return width_mm * height_mm <= self.area_mm2 and max(width_mm, height_mm) <= self.side_mm


MAX_FRAME = Extent(area_mm2=12_000, side_mm=250)
"""Room for a 102 x 76 mm slide and its holder. In a tray, this is for each slot."""
MAX_TRAY = Extent(area_mm2=55_000, side_mm=275)
"""250 x 200 mm, and a little to spare."""
