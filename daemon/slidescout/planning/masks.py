"""The detection cut into masks on the planning grid. The operator's corrections apply here, once."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import cv2
import numpy as np

from slidescout.calibration.pixel_map import PixelMap
from slidescout.data.artifacts import ARTIFACT_KINDS, ArtifactKind
from slidescout.detection.found import Detection
from slidescout.detection.prepare import GLASS_CODE
from slidescout.imaging import Grey, Mask, Rgb, Scores, Size, above, size_of
from slidescout.planning.corrections import Corrected
from slidescout.planning.grid import Grid

_POSSIBLE_FACTOR = 4  # what passes a threshold this much below the scan's may still be tissue


@dataclass(frozen=True)
class SlideMasks:
    grid: Grid
    scores: Mapping[str, Scores]
    tissue: Mask
    to_scan: Mask
    """Tissue by the scan's lower threshold."""
    in_doubt: Mask
    """Tissue by a still lower one."""
    focusable: Mask
    artifacts: Mapping[ArtifactKind, Mask]
    """Only the kinds that the model looks for."""
    avoid: Mask
    """Any hint of an artifact, and all that is not glass."""
    glass: Mask
    inner_glass: Mask
    glare: Mask
    darkness: Rgb
    grey: Grey
    """`darkness` in one channel."""
    added: Mask
    excluded: Mask
    """With `added`, what the operator drew. Nothing that is excluded is in the masks of tissue above."""
    dismissed: Mask
    """What would have been scanned, had it not been excluded."""

    def artifact(self, kind: ArtifactKind) -> Mask:
        return self.artifacts[kind] if kind in self.artifacts else np.zeros_like(self.tissue)

    def blinded(self) -> Self:
        """For a preview that cannot be trusted: nothing is known to be clean, or tissue unless the operator says so."""
        nowhere = np.zeros_like(self.tissue)
        return replace(
            self,
            tissue=self.added,
            to_scan=self.added,
            in_doubt=self.added,
            focusable=nowhere,
            artifacts=dict.fromkeys(self.artifacts, nowhere),
            avoid=~nowhere,
            glass=~nowhere,
            inner_glass=nowhere,
            glare=nowhere,
            darkness=np.full_like(self.darkness, GLASS_CODE),
            grey=np.full_like(self.grey, GLASS_CODE),
            dismissed=nowhere,
        )


def cut_masks(
    detection: Detection, image_size: Size, pixel_map: PixelMap, sensitivity: float, corrected: Corrected | None
) -> SlideMasks:
    thresholds = detection.thresholds
    scores = detection.scores
    tissue = scores["tissue"]
    grid = Grid.over(size_of(tissue), image_size, pixel_map)
    kinds = [kind for kind in ARTIFACT_KINDS if kind in scores]
    any_artifact = reduce(np.maximum, (scores[kind] for kind in kinds), np.zeros_like(tissue))
    nowhere = np.zeros(tissue.shape, bool)
    added, excluded = corrected.on_cells() if corrected else (nowhere, nowhere)

    def strictly(mask: Mask) -> Mask:
        """Resampled so that it can only shrink."""
        return ~grid.resample_mask(~mask, outside=True)

    def as_corrected(mask: Mask) -> Mask:
        return grid.resample_mask(mask & ~excluded | added if corrected else mask)

    # A higher sensitivity takes in fainter tissue, not more dirt.
    to_scan = above(tissue, min(thresholds.scan / sensitivity, thresholds.mask))
    if sensitivity > 1:
        to_scan &= ~above(any_artifact, thresholds.artifact) | above(tissue, thresholds.scan)
    darkness = grid.resample(detection.darkness)
    glass = strictly(detection.glass)
    return SlideMasks(
        grid=grid,
        scores={name: grid.resample(plane) for name, plane in scores.items()},
        tissue=as_corrected(above(tissue, thresholds.mask)),
        to_scan=as_corrected(to_scan),
        in_doubt=as_corrected(to_scan | above(tissue, thresholds.scan / _POSSIBLE_FACTOR)),
        focusable=strictly(above(tissue, thresholds.firm) & ~excluded),
        artifacts={kind: grid.resample_mask(above(scores[kind], thresholds.artifact)) for kind in kinds},
        avoid=grid.resample_mask(above(any_artifact, thresholds.avoid) | detection.glare) | ~glass,
        glass=glass,
        inner_glass=strictly(detection.inner_glass),
        glare=grid.resample_mask(detection.glare),
        darkness=darkness,
        grey=cv2.cvtColor(darkness, cv2.COLOR_RGB2GRAY),
        added=grid.resample_mask(added),
        excluded=strictly(excluded),
        dismissed=strictly(to_scan & excluded),
    )
