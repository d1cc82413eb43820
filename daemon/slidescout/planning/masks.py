"""The detection cut into masks on the planning grid, with the operator's corrections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import cv2
import numpy as np

from slidescout.data.options import Correction
from slidescout.detection.detector import Detection
from slidescout.imaging.geometry import stretch, transform
from slidescout.imaging.masks import dilate
from slidescout.imaging.resize import size_of
from slidescout.imaging.types import Array
from slidescout.planning.grid import Grid

ADDED, EXCLUDED = 1, 2
ARTIFACT_KINDS = ("pen", "bubble", "dirt", "edge", "not_glass")
_OVER_TISSUE = ("pen", "bubble")  # finding these says nothing against tissue
_DOUBT_FACTOR = 4  # in doubt, the scan threshold is this much lower again


@dataclass(frozen=True)
class SlideMasks:
    grid: Grid
    tissue: Array
    likely: Array
    """Tissue by the scan's lower threshold."""
    possible: Array
    """Tissue by a still lower one."""
    firm: Array
    outvoted: Array
    """Not tissue by the mask's threshold, and more likely dirt, coverslip edge, label or holder."""
    artifacts: Mapping[str, Array]
    """Only the kinds that the model looks for."""
    avoid: Array
    """Any hint of an artifact, and all that is outside the picture."""
    pictured: Array
    glass: Array
    """Inside the picture, and neither label nor holder."""
    darkness: Array
    grey: Array
    """`darkness` in one channel."""
    added: Array
    excluded: Array

    def artifact(self, kind: str) -> Array:
        return self.artifacts[kind] if kind in self.artifacts else np.zeros_like(self.tissue)

    def blinded(self) -> Self:
        """For a preview that cannot be trusted: nothing is known to be tissue, or to be clean."""
        none, everywhere = np.zeros_like(self.tissue), np.ones_like(self.tissue)
        artifacts = dict.fromkeys(self.artifacts, none)
        return replace(
            self,
            tissue=none,
            likely=none,
            possible=none,
            firm=none,
            artifacts=artifacts,
            avoid=everywhere,
            glass=everywhere,
        )


def draw_corrections(corrections: Sequence[Correction], size: tuple[int, int], image_size: tuple[int, int]) -> Array:
    """ADDED, EXCLUDED or 0 for each cell of a grid that spans the image. Later polygons lie on top."""
    drawn, from_px = np.zeros(size[::-1], np.uint8), cv2.invertAffineTransform(stretch(size, image_size))
    for correction in corrections:
        rings = [transform(from_px, np.array(ring)) for ring in (correction.outline_px, *correction.holes_px)]
        value = ADDED if correction.action == "add" else EXCLUDED
        cv2.fillPoly(drawn, [ring.round().clip(-(2**15), 2**15).astype(np.int32) for ring in rings], value)
    return drawn


def survey(
    detection: Detection,
    image_size: tuple[int, int],
    px_to_um: Array,
    sensitivity: float,
    corrections: Sequence[Correction],
) -> SlideMasks:
    scores, cut = detection.scores, detection.thresholds
    tissue = scores["tissue"]
    grid = Grid.over(size_of(tissue), image_size, px_to_um)
    kinds = [kind for kind in ARTIFACT_KINDS if kind in scores]
    foreign = reduce(np.maximum, (scores[kind] for kind in kinds if kind not in _OVER_TISSUE), np.zeros_like(tissue))
    worst = reduce(np.maximum, (scores[kind] for kind in kinds if kind in _OVER_TISSUE), foreign)
    drawn = draw_corrections(corrections, size_of(tissue), image_size)

    def above(plane: Array, probability: float, outside: bool = False) -> Array:
        return grid.carry_mask(plane > int(255 * probability), outside)

    darkness = grid.carry(detection.darkness)
    scan = min(cut.scan / sensitivity, cut.mask)
    excluded = ~grid.carry_mask(drawn != EXCLUDED, outside=True)
    return SlideMasks(
        grid=grid,
        tissue=above(tissue, cut.mask),
        likely=above(tissue, scan),
        possible=above(tissue, scan / _DOUBT_FACTOR),
        firm=~grid.carry_mask(tissue <= int(255 * cut.firm), outside=True),
        outvoted=~grid.carry_mask((tissue > int(255 * cut.mask)) | (tissue >= foreign)),
        artifacts={kind: above(scores[kind], cut.artifact) for kind in kinds},
        avoid=above(worst, cut.avoid, outside=True),
        pictured=grid.carry_mask(np.ones(tissue.shape, bool)),
        glass=~above(scores.get("not_glass", np.zeros_like(tissue)), cut.artifact, outside=True),
        darkness=darkness,
        grey=cv2.cvtColor(darkness, cv2.COLOR_RGB2GRAY),
        added=grid.carry_mask(drawn == ADDED),
        # A cell that the polygon's edge cuts through may hold tissue that was not excluded.
        excluded=~dilate(~excluded, 1) if corrections else excluded,
    )
