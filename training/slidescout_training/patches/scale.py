"""Which level of a slide to read, and how much to shrink it, for patches of the wanted scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from slidescout.data import Point
from slidescout.errors import BadSettings

_NEAR_ENOUGH = 0.01  # 0.499 um a pixel serves for 0.5: resampling by so little would only blur
_FINER_LEVEL_SPARED = 1.05  # a level that is this much too coarse is enlarged; the next has 4 to 16 times the pixels
_MOST_ENLARGED = 1.25


class Reading(NamedTuple):
    level: int
    shrink: Point = (1, 1)
    """The level's pixels in one pixel of a patch, across and down."""


@dataclass(frozen=True)
class Scale:
    """A level, or else a size of pixel."""

    level: int = 0
    um_per_px: float | None = None
    slide_um_per_px: float | None = None
    """For slides that do not state their own."""

    def __post_init__(self) -> None:
        if self.level < 0:
            raise BadSettings("level must not be negative")
        if self.level and self.um_per_px:
            raise BadSettings("give level or um_per_px, not both")
        for scale in (self.um_per_px, self.slide_um_per_px):
            if scale is not None and not 0 < scale < math.inf:
                raise BadSettings("um_per_px and slide_um_per_px must be above 0")

    def reading(self, name: str, downsamples: Sequence[float], stated_um: Point | None) -> Reading:
        """`stated_um` is the width and height of a level-0 pixel, if the slide's file has them."""
        if not self.um_per_px:
            if self.level >= len(downsamples):
                raise BadSettings(f"{name} has no level {self.level}: its levels are 0 to {len(downsamples) - 1}")
            return Reading(self.level)
        width_um, height_um = stated_um or self._assumed_um(name)
        if max(width_um, height_um) > _MOST_ENLARGED * self.um_per_px:
            raise BadSettings(f"{name} has {width_um:.4g} um a pixel, too coarse for patches of {self.um_per_px:g}")
        across = self.um_per_px / width_um
        down = self.um_per_px / height_um
        coarsest = _FINER_LEVEL_SPARED * min(across, down)
        level = max((level for level, downsample in enumerate(downsamples) if downsample <= coarsest), default=0)
        return Reading(level, (_snapped(across / downsamples[level]), _snapped(down / downsamples[level])))

    def _assumed_um(self, name: str) -> Point:
        if not self.slide_um_per_px:
            raise BadSettings(f"{name} does not state its scale: give slide_um_per_px (--slide-um-per-px)")
        return self.slide_um_per_px, self.slide_um_per_px


def _snapped(shrink: float) -> float:
    return 1 if abs(shrink - 1) <= _NEAR_ENOUGH else shrink
