"""From a preview to a detection: find the slide, flatten its light, run the network, and check the picture."""

from dataclasses import replace

import cv2
import numpy as np

from slidescout.detection.empty_holder import EmptyHolder
from slidescout.detection.found import CELL_UM, Detection
from slidescout.detection.glass import cuts_through_tissue, exact_glass, glass_for_the_mask
from slidescout.detection.light import FLAT_GLASS
from slidescout.detection.look import Look, look_at
from slidescout.detection.network import Model
from slidescout.detection.picture_checks import Picture, check_picture
from slidescout.detection.prepare import to_model_scale, to_network_input
from slidescout.detection.slide import FoundSlide, find_slide, inner
from slidescout.imaging import Mask, Rgb, above, rescale, rescale_mask, scaled_size, size_of
from slidescout.limits import MAX_FRAME_MM2, MAX_FRAME_SIDE_MM, SLIDE_WIDTH_UM

_PICTURE_UM = 50.0  # for a model that has no scale of its own
_GUESSED_SIDES_UM = (30_000, 55_000, 90_000)  # a frame's short side, likeliest first
_AGREEMENT = 0.12
_SLACK = 1.3  # a guess may make the frame this much larger than its limit
_WIDEST_FILLED_FRAME_UM = 36_000
_RIM_UM = 700  # label and holder cast shadows and coloured fringes this far


class Detector:
    """Threads may share it."""

    def __init__(self, network: Model, finder: Model, empty_holder: Rgb | None = None) -> None:
        self.network = network
        self.finder = finder
        self.empty_holder = None if empty_holder is None else EmptyHolder(empty_holder)

    def measure_scale(self, rgb: Rgb) -> float | None:
        """Micrometres a pixel, if a slide's outline is in view and it is of the usual width."""
        for short_side_um in _GUESSED_SIDES_UM:
            guess = short_side_um / min(size_of(rgb))
            # The second look is at about the right scale, where the finder is at its best, and must agree.
            first = _scale_of(self._find_at(rgb, guess), guess)
            slide = self._find_at(rgb, first) if first else None
            second = _scale_of(slide, first) if first else None
            if not (slide and first and second) or abs(second / first - 1) > _AGREEMENT:
                continue
            # A square-cut section on bare glass can pass for a small slide, but it has no label.
            fills_frame = second * min(size_of(rgb)) < _WIDEST_FILLED_FRAME_UM
            if _fits(rgb, second) and (fills_frame or (slide.is_whole and not slide.is_label_missing)):
                return second
        return None

    def _find_at(self, rgb: Rgb, um_per_px: float) -> FoundSlide | None:
        return find_slide(self.finder, rgb, um_per_px) if _fits(rgb, um_per_px / _SLACK) else None

    def detect(self, rgb: Rgb, um_per_px: float) -> Detection:
        thresholds = self.network.info.thresholds
        cells = scaled_size(rgb, um_per_px / CELL_UM)
        picture = to_model_scale(rgb, um_per_px, self.network.info.um_per_px or _PICTURE_UM)
        if self.empty_holder:
            self.empty_holder.check_size(size_of(rgb))
            picture = self.empty_holder.divide(picture)

        slide = find_slide(self.finder, picture, um_per_px * rgb.shape[1] / picture.shape[1])
        look = look_at(self.network, picture, cells, slide)
        if slide.is_sure and cuts_through_tissue(slide, look, thresholds):
            slide = replace(slide, is_sure=False)
            look = look_at(self.network, picture, cells, slide)
        glass = exact_glass(slide, look, thresholds)
        return self._on_the_glass(picture, um_per_px, slide, look, glass)

    def _on_the_glass(self, picture: Rgb, um_per_px: float, slide: FoundSlide, look: Look, glass: Mask) -> Detection:
        """Nothing is kept of what lies off it, or a label's writing would be traced as tissue, pen or dirt."""
        thresholds = self.network.info.thresholds
        on_glass = glass[look.window]
        scores = {name: look.placed(plane * on_glass) for name, plane in look.scores.items()}
        if "not_glass" in scores:
            scores["not_glass"] |= ~glass * np.uint8(255)
        seen = Picture(
            raw=rescale(look.picture, size_of(on_glass)),
            flat=cv2.cvtColor(look.flat_cells, cv2.COLOR_RGB2GRAY),
            glass=on_glass,
            tissue=above(scores["tissue"][look.window], thresholds.mask),
            source_um_per_px=um_per_px,
            slide=slide,
        )
        return Detection(
            scores=scores,
            fine_tissue=look.fine_tissue_on(glass_for_the_mask(glass, slide, look, thresholds)),
            darkness=look.placed(to_network_input(look.flat_cells, FLAT_GLASS), outside=255),
            glass=glass,
            inner_glass=inner(glass, _RIM_UM / CELL_UM, slide.slides),
            glare=glass & rescale_mask(slide.glare, look.cells),
            picture=picture,
            slide=slide,
            faults=check_picture(seen),
            thresholds=thresholds,
        )


def _scale_of(slide: FoundSlide | None, guess_um_per_px: float) -> float | None:
    if not (slide and slide.width_um and slide.is_sure):
        return None
    return guess_um_per_px * SLIDE_WIDTH_UM / slide.width_um


def _fits(rgb: Rgb, um_per_px: float) -> bool:
    width_mm, height_mm = (side * um_per_px / 1000 for side in size_of(rgb))
    return max(width_mm, height_mm) <= MAX_FRAME_SIDE_MM and width_mm * height_mm <= MAX_FRAME_MM2
