"""A slide is a rectangle with its label right across one end. That is worth more than any one cell's score."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from slidescout.imaging import Array, Mask, Scores, outlines

CORE_INSET = 0.1
"""A slide's core is what is left once this share of its width is taken off all round."""

# Lengths along the slide, in its widths. A slide is 3 long, and its label about 0.8.
_WHOLE_LENGTH = 2.6
_LONGEST_LABEL = 1.4
_USUAL_LABEL = 0.85
_LABEL_ACROSS = 0.5  # a label reaches as far as it covers this share of the width
_HINT_OF_LABEL = 0.04  # mean probability over an end
_SLACK = 0.05


class LabelEnd(NamedTuple):
    found: Mask
    """The slide's whole width, as far as its label reaches."""
    possible: Mask
    """Where a whole slide shows only a hint of a label, as far as a usual one would."""


class Outline(NamedTuple):
    """In the finder's cells."""

    along: Array
    """For each cell, how far along the slide it lies from the middle."""
    across: Array
    length: float
    width: float

    @classmethod
    def round(cls, core: Mask) -> Self:
        (x, y), sides, degrees = cv2.minAreaRect(np.concatenate(outlines(core)))
        heading = np.radians(degrees if sides[0] >= sides[1] else degrees + 90)
        rows, columns = np.indices(core.shape, np.float32)
        along = (columns - x) * np.cos(heading) + (rows - y) * np.sin(heading)
        across = (rows - y) * np.cos(heading) - (columns - x) * np.sin(heading)
        core_length = max(sides) + 1
        core_width = int(np.count_nonzero(core)) / core_length  # which averages out the steps of its edges
        width = core_width / (1 - 2 * CORE_INSET)
        return cls(along, across, core_length + 2 * CORE_INSET * width, width)

    @property
    def is_whole(self) -> bool:
        return self.length >= _WHOLE_LENGTH * self.width

    def inside(self) -> Mask:
        """Generously. If only part of a slide was made out, it is not known where that ends."""
        slack = 1 + _SLACK * self.width
        if not self.is_whole:
            return np.ones(self.along.shape, bool)
        return np.asarray((abs(self.along) <= self.length / 2 + slack) & (abs(self.across) <= self.width / 2 + slack))

    def label_end(self, label: Scores) -> LabelEnd:
        """At whichever end is the more like a label."""
        ends = [self._cover_from(direction, label) for direction in (1, -1)]
        from_end, cover = max(ends, key=lambda end: end[1].sum())
        covered = np.flatnonzero(cover > _LABEL_ACROSS)
        found = from_end < covered.max() if len(covered) else np.zeros(label.shape, bool)
        usual = _USUAL_LABEL * self.width
        is_hinted = self.is_whole and len(covered) < usual / 2 and cover.sum() > _HINT_OF_LABEL * usual
        return LabelEnd(found, found | (from_end < usual) if is_hinted else found)

    def _cover_from(self, direction: int, label: Scores) -> tuple[Array, Array]:
        """Each cell's distance from one end, and for each distance the share of the width that is label."""
        from_end = self.length / 2 - direction * self.along
        near = (abs(self.across) < self.width / 2) & (from_end >= 0) & (from_end < _LONGEST_LABEL * self.width)
        steps = from_end[near].astype(int)
        return from_end, np.bincount(steps, label[near] / 255) / np.bincount(steps).clip(1)
