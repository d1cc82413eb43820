"""Places on the slide, as the surface sees them. Across the slide it works in millimetres, and upwards in um."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from slidescout.imaging.types import Floats, Indices, Mask, Points

UM_PER_MM = 1000
NO_PIECE = -1
MAIN_TERRACE = 0


@dataclass(frozen=True)
class Sites:
    mm: Points
    piece: Indices
    terrace: Indices
    """Where a piece has a step, which side of it the site is on."""
    roughness_um: Floats
    """How far the tissue there departs from a smooth surface."""

    @classmethod
    def smooth(cls, mm: Points, piece: Indices) -> Self:
        """Sites of which no step or roughness is known."""
        return cls(mm, piece, np.full(len(mm), MAIN_TERRACE), np.zeros(len(mm)))

    def __len__(self) -> int:
        return len(self.mm)

    def at(self, chosen: Mask | Indices) -> Self:
        return type(self)(self.mm[chosen], self.piece[chosen], self.terrace[chosen], self.roughness_um[chosen])

    def squared_separations_mm2(self, others: Self) -> Floats:
        return squared_separations_mm2(self.mm, others.mm)

    def separations_mm(self, others: Self) -> Floats:
        return np.sqrt(self.squared_separations_mm2(others))

    def on_same_piece(self, others: Self) -> Mask:
        return np.asarray(self.piece[:, None] == others.piece)

    def on_same_terrace(self, others: Self) -> Mask:
        return np.asarray(self.on_same_piece(others) & (self.terrace[:, None] == others.terrace))


def squared_separations_mm2(these_mm: Points, those_mm: Points) -> Floats:
    """A row for each of these, and a column for each of those."""
    squared = np.square(these_mm[:, :1] - those_mm[:, 0])
    squared += np.square(these_mm[:, 1:] - those_mm[:, 1])
    return np.asarray(squared)


def nearest_among(separations: Floats, eligible: Mask) -> Indices:
    """For each row, the nearest of its eligible columns; or the nearest of all, if it has none."""
    ruled_out = ~eligible & eligible.any(axis=1, keepdims=True)
    return np.asarray(np.where(ruled_out, np.inf, separations).argmin(axis=1))
