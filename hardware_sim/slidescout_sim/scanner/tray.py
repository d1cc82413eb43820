"""A holder's load of slides, on the stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from slidescout.imaging import Array, Points, Rgb
from slidescout_sim.scanner.optics import Mounted
from slidescout_sim.scanner.rack import Rack, Slide
from slidescout_sim.scanner.stage import Stage

_RELIEF_STREAM = 1  # keeps a slide's heights apart from the random numbers that drew it


@dataclass(frozen=True)
class Tray:
    slides: list[Slide]
    mounted: list[Mounted]
    preview: Rgb

    @classmethod
    def load(cls, rack: Rack, indices: Sequence[int], stage: Stage, is_reversed: bool = False) -> Self:
        """One camera sees them all. Reversed, they lie with their labels at the other end."""
        first = rack.slide(indices[0])
        slides = [first, *(rack.slide(index, first.look) for index in indices[1:])]
        if is_reversed:
            slides = [_reversed(slide) for slide in slides]
        mounted = []
        for slot, (index, slide) in enumerate(zip(indices, slides, strict=True)):
            rng = np.random.default_rng([rack.seed, index, _RELIEF_STREAM])
            mounted.append(Mounted(rng, slide.truth, light_of(slide), stage.lens, stage.holder.corner_px(slot)))
        return cls(slides, mounted, stage.holder.picture([slide.truth.image for slide in slides]))

    def under(self, at_um: Points) -> Mounted:
        """The slide whose middle is nearest."""
        if len(self.mounted) == 1:
            return self.mounted[0]
        return min(self.mounted, key=lambda slide: float(np.linalg.norm(slide.middle_um - at_um)))


def light_of(slide: Slide) -> Rgb:
    return slide.truth.image if slide.light is None else slide.light


def _reversed(slide: Slide) -> Slide:
    def turned(plane: Array) -> Array:
        return cv2.rotate(plane, cv2.ROTATE_180)

    return slide._replace(truth=slide.truth.mapped(turned), light=turned(light_of(slide)))
