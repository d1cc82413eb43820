"""What can be said of each object on the glass from its own cells."""

from typing import NamedTuple, Self

import numpy as np

from slidescout.data.artifacts import ArtifactKind
from slidescout.imaging import Array, Floats, Mask, pieces_of
from slidescout.imaging.pieces import Pieces
from slidescout.planning.masks import SlideMasks

# Between colour channels, in the network's input codes.
STAIN_CONTRAST_CODES = 24  # about 5% of the light
_NOT_BLUE_CODES = 2  # and a little more green than red, which blue ink does not
_PURPLE_CODES = 10  # the usual stains absorb so much more green than blue; red ink takes both alike


class Objects(NamedTuple):
    """The components of a mask. Each array has one value for each of them."""

    pieces: Pieces
    area_mm2: Floats
    tissue: Floats
    """Its mean probability."""
    artifacts: dict[ArtifactKind, Floats]
    darkness: Floats
    """Red, green and blue."""

    @classmethod
    def of(cls, mask: Mask, masks: SlideMasks) -> Self:
        pieces = pieces_of(mask)
        cells = np.flatnonzero(mask)
        owners = pieces.labels.ravel()[cells] - 1

        def mean(values: Array) -> Floats:
            return np.asarray(np.bincount(owners, values, len(pieces.areas)) / pieces.areas)

        def probability(output: str) -> Floats:
            return mean(masks.scores[output].take(cells)) / 255

        colours = masks.darkness.reshape(-1, 3).take(cells, axis=0)
        return cls(
            pieces=pieces,
            area_mm2=masks.grid.areas_mm2(pieces),
            tissue=probability("tissue"),
            artifacts={kind: probability(kind) for kind in masks.artifacts},
            darkness=np.column_stack([mean(channel) for channel in colours.T]),
        )

    def is_mostly_in(self, mask: Mask) -> Mask:
        return np.asarray(2 * self.pieces.count_in(mask) > self.pieces.areas)

    def is_a(self, kind: ArtifactKind) -> Mask:
        return self.artifacts.get(kind, np.zeros_like(self.tissue)) > 0.5

    def is_an_artifact(self) -> Mask:
        return np.asarray(sum(self.artifacts.values(), np.zeros_like(self.tissue)) > 0.5)

    def is_dyed(self) -> Mask:
        """Lamps and old glue tint the glass yellow. Stains absorb green or red."""
        red, green, blue = self.darkness.T
        is_coloured = np.ptp(self.darkness, axis=1) > STAIN_CONTRAST_CODES
        return np.asarray(is_coloured & (np.maximum(red, green) - np.minimum(red, blue) > STAIN_CONTRAST_CODES / 2))

    def is_pink_or_purple(self) -> Mask:
        red, green, blue = self.darkness.T
        return np.asarray(self.is_dyed() & (green > red + _NOT_BLUE_CODES) & (green - blue > _PURPLE_CODES))
