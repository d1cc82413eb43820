"""The detection cut into masks on the planning grid. The operator's corrections apply here, once."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self, TypeVar

import cv2
import numpy as np

from slidescout.calibration.pixel_map import PixelMap
from slidescout.data.artifacts import ARTIFACT_KINDS, ArtifactKind
from slidescout.data.reasons import verdict_of
from slidescout.detection.found import Detection
from slidescout.detection.prepare import GLASS_CODE
from slidescout.imaging import Grey, Mask, Rgb, Scores, Size, above, dilate, size_of, stretch
from slidescout.imaging.boxes import PixelBox
from slidescout.imaging.masks import square
from slidescout.planning.corrections import Corrected
from slidescout.planning.grid import Grid

_POSSIBLE_FACTOR = 4  # what passes a threshold this much below the scan's may still be tissue
_BORDER_CELLS = 5
_GRITTY_UM = 800
_SOLID_CODE = GLASS_CODE + 106  # it takes a quarter of the light

Name = TypeVar("Name", bound=str)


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
    knows_the_glass: bool
    """As the model's thresholds say."""
    glass: Mask
    inner_glass: Mask
    credible: Mask
    """Where a mere hint of tissue counts: on the inner glass, less what is faint in the grit along its border."""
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
            credible=nowhere,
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
    kinds = [kind for kind in ARTIFACT_KINDS if kind in scores]
    any_artifact = reduce(np.maximum, (scores[kind] for kind in kinds), np.zeros_like(tissue))
    nowhere = np.zeros(tissue.shape, bool)
    added, excluded = corrected.on_cells() if corrected else (nowhere, nowhere)
    grid = Grid.over(_part_that_matters(detection, added), pixel_map.after(stretch(size_of(tissue), image_size)))

    # A higher sensitivity takes in fainter tissue, not more dirt.
    to_scan = above(tissue, min(thresholds.scan / sensitivity, thresholds.mask))
    if sensitivity > 1:
        to_scan &= ~above(any_artifact, thresholds.artifact) | above(tissue, thresholds.scan)
    in_doubt = to_scan | above(tissue, thresholds.scan / _POSSIBLE_FACTOR)
    found = {"tissue": above(tissue, thresholds.mask), "to_scan": to_scan, "in_doubt": in_doubt}
    if corrected:
        found = {name: mask & ~excluded | added for name, mask in found.items()}
    to_avoid = above(any_artifact, thresholds.avoid) | detection.glare

    generous = _grown(grid, {**found, "avoid": to_avoid, "glare": detection.glare, "added": added})
    strict = _shrunk(
        grid,
        {
            "focusable": above(tissue, thresholds.firm) & ~excluded,
            "glass": detection.glass,
            "inner_glass": detection.inner_glass,
            "excluded": excluded,
            "dismissed": to_scan & excluded,
        },
    )
    generous["avoid"] = generous["avoid"] | ~strict["glass"]
    darkness = grid.resample(detection.darkness)
    grey = cv2.cvtColor(darkness, cv2.COLOR_RGB2GRAY)
    return SlideMasks(
        grid=grid,
        scores={name: grid.resample(plane) for name, plane in scores.items()},
        artifacts=_grown(grid, {kind: above(scores[kind], thresholds.artifact) for kind in kinds}),
        knows_the_glass=thresholds.knows_the_glass,
        darkness=darkness,
        grey=grey,
        credible=_credible(strict["inner_glass"], grey, grid),
        **generous,
        **strict,
    )


def _credible(inner_glass: Mask, grey: Grey, grid: Grid) -> Mask:
    past_the_grit = cv2.erode(inner_glass.view(np.uint8), square(grid.cells(_GRITTY_UM))).view(bool)
    return np.asarray(past_the_grit | inner_glass & dilate(grey > _SOLID_CODE, 1))


def _part_that_matters(detection: Detection, added: Mask) -> PixelBox:
    """The glass and what the operator added, with a border. In a bad preview the glass may be anywhere."""
    size = size_of(added)
    x, y, width, height = cv2.boundingRect((detection.glass | added).view(np.uint8))
    if not width or verdict_of(detection.faults) == "bad_preview":
        return PixelBox.whole(size)
    return PixelBox(
        x0=max(0, x - _BORDER_CELLS),
        y0=max(0, y - _BORDER_CELLS),
        x1=min(size[0], x + width + _BORDER_CELLS),
        y1=min(size[1], y + height + _BORDER_CELLS),
    )


def _grown(grid: Grid, masks: dict[Name, Mask]) -> dict[Name, Mask]:
    """Resampled so that they can only grow."""
    return dict(zip(masks, grid.resample_masks(list(masks.values())), strict=True)) if masks else {}


def _shrunk(grid: Grid, masks: dict[Name, Mask]) -> dict[Name, Mask]:
    """Resampled so that they can only shrink."""
    complements = grid.resample_masks([~mask for mask in masks.values()], outside=True)
    return {name: ~complement for name, complement in zip(masks, complements, strict=True)}
