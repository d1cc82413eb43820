"""Tell a copy that has stalled from a picture that ends in black.

Some programs set a file's length first, and then fill it. Until they finish, the file ends in zeros, and uncompressed
pixels have no checksum to say so. But a black label or holder also gives zeros. The two differ in their edge:

- An edge that a lens has seen fades. A copy stops at full brightness.
- A band that software has drawn is of whole rows, and leaves a whole slide. A copy stops anywhere, mostly within a row.
"""

import numpy as np

from slidescout.files.depth import bright_level
from slidescout.imaging.types import Array, Mask

_LEAST_ZEROS = 32  # no compressed stream ends in so many, nor do so few hold anything of a picture
_COPY_BLOCK_BYTES = 4096
_MOST_BLANK_SHARE = 2 / 3  # of the picture: a slide along the edge of a square frame leaves that much
_NEGLIGIBLE_SHARE = 0.005  # of the picture: about the 100 um margin that is scanned round all tissue

_LEAST_CONTRAST = 0.04  # of the bright level; noise in a black area stays below it
_FADE_ROWS = 3
_UNFADED = 0.75  # of the contrast that many rows further in
_LEAST_ABRUPT_SHARE = 0.1  # of the edge; the rest may run through a black label or holder
_RAGGED_SHARE = 0.02  # of a row: rounded corners, or hot pixels

_THIN_BORDER_SHARE = 0.05  # of the rows: about a millimetre of a slide's width
_SLIDE_ASPECTS = (2.75, 3.1)  # 76 x 26 mm or 75 x 25 mm, with a little of the holder
_GLASS_ASPECT = 1.95  # what a label leaves of a slide: 50 x 25 mm


class ZeroTail:
    """The run of zero bytes with which a file ends."""

    def __init__(self, data: bytes) -> None:
        self._start = len(data.rstrip(b"\0"))

    def cuts_into(self, end: int) -> bool:
        """Whether the data that end at this offset end in zeros, and nothing is written after them."""
        return end - self._start >= _LEAST_ZEROS

    def has_block_boundary_within(self, count: int) -> bool:
        """Whether a copy that goes block by block can have stopped within the tail's first `count` bytes."""
        return -self._start % _COPY_BLOCK_BYTES <= count

    def pixels_of(self, offset: int, shape: tuple[int, ...], row_bytes: int, pixel_bits: int) -> Mask:
        """Which pixels lie in the tail, of a block of rows that is stored from `offset` on."""
        rows, columns = shape
        row_starts = offset + row_bytes * np.arange(rows)
        column_starts = pixel_bits * np.arange(columns) // 8
        written_bytes = self._start - row_starts
        return np.asarray(column_starts >= written_bytes[:, None])


def is_stalled(samples: Array, zeroed: Mask, tail: ZeroTail) -> bool:
    """Judge a picture, with its rows in stored order, by the pixels that have a sample in the file's zero tail."""
    zeroed_share = zeroed.mean()
    if zeroed_share < _NEGLIGIBLE_SHARE:
        return False
    contrast = _contrast_to_last_pixel(samples)
    lit = contrast > _LEAST_CONTRAST * bright_level(samples)
    lit_rows = np.flatnonzero(lit.mean(axis=1) > _RAGGED_SHARE)
    if not len(lit_rows):  # wholly blank, which the plan will call a bad preview
        return False
    if zeroed_share > _MOST_BLANK_SHARE:
        return True
    if (lit & zeroed).mean() >= _NEGLIGIBLE_SHARE:  # the colours are stored in turn, and only the last is missing
        return True

    edge = _edge_before(zeroed)
    abrupt_rows = _abrupt_rows(edge & lit, contrast)
    if len(abrupt_rows) <= _LEAST_ABRUPT_SHARE * np.count_nonzero(edge):
        return False
    first_row = int(lit_rows[0])
    last_row = int(lit_rows[-1])
    is_torn = np.count_nonzero(abrupt_rows != last_row) > _RAGGED_SHARE * lit.shape[1]
    if is_torn:
        return True
    if _is_border(lit, first_row, last_row):
        return False

    # A label is deep enough to hide tissue, and black margins can hide where in a row the copy stopped.
    margin_bytes = np.count_nonzero(contrast[last_row] == 0) * samples[0, 0].nbytes
    return not _is_upright_glass(lit, first_row, last_row) or tail.has_block_boundary_within(margin_bytes)


def _edge_before(zeroed: Mask) -> Mask:
    """The written pixels that lie above a zeroed one or, as tiles leave them, to its left."""
    next_to_zeroed = np.zeros_like(zeroed)
    next_to_zeroed[:-1] = zeroed[1:]
    next_to_zeroed[:, :-1] |= zeroed[:, 1:]
    return next_to_zeroed & ~zeroed


def _contrast_to_last_pixel(samples: Array) -> Array:
    """Zeros are not always black: they may be a palette's first colour, or white."""
    contrast = np.zeros(samples.shape[:2], samples.dtype)
    for channel in np.moveaxis(samples, 2, 0):
        last = channel[-1, -1]
        difference = np.maximum(channel, last) - np.minimum(channel, last)
        np.maximum(contrast, difference, out=contrast)
    return contrast


def _abrupt_rows(edge: Mask, contrast: Array) -> Array:
    """The row of each of the edge's pixels that has not faded."""
    rows, columns = np.nonzero(edge)
    further_in = contrast[np.maximum(rows - _FADE_ROWS, 0), columns]
    return np.asarray(rows[contrast[rows, columns] >= _UNFADED * further_in])


def _is_border(lit: Mask, first_row: int, last_row: int) -> bool:
    """Whether the blank band after `last_row` is thin, or like the one opposite, or leaves the shape of a slide."""
    frame_rows, frame_columns = lit.shape
    band_rows = frame_rows - 1 - last_row
    thin_rows = _THIN_BORDER_SHARE * frame_rows
    if band_rows <= thin_rows:
        return True
    matches_other_border = abs(band_rows - first_row) <= thin_rows
    if frame_rows >= _GLASS_ASPECT * frame_columns:  # where the band opposite may be the label
        return matches_other_border and _is_upright_glass(lit, first_row, last_row)
    height = last_row + 1 - first_row
    narrowest, widest = _SLIDE_ASPECTS
    has_surround = first_row > 0  # else what is black at one side is the label, and part of the slide's length
    lengths = (frame_columns, _lit_width(lit)) if has_surround else (frame_columns,)
    is_slide_shaped = any(narrowest <= length / height <= widest for length in lengths)
    return matches_other_border or is_slide_shaped


def _is_upright_glass(lit: Mask, first_row: int, last_row: int) -> bool:
    """Whether these rows can hold all the glass of a slide that stands upright."""
    return last_row + 1 - first_row >= _GLASS_ASPECT * _lit_width(lit)


def _lit_width(lit: Mask) -> int:
    columns = np.flatnonzero(lit.any(axis=0))
    return int(columns[-1] + 1 - columns[0])
