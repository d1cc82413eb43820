"""From a preview to a detection: find the slide, flatten its light, run the network, and check the picture."""

from dataclasses import replace

import cv2
import numpy as np

from slidescout.detection.empty_holder import EmptyHolder
from slidescout.detection.found import CELL_UM, Detection
from slidescout.detection.glass import GlassEdge
from slidescout.detection.light import FLAT_GLASS
from slidescout.detection.look import look_at
from slidescout.detection.network import Model
from slidescout.detection.picture_checks import Picture, check_picture
from slidescout.detection.prepare import to_model_scale, to_network_input
from slidescout.detection.scale import measure_scale
from slidescout.detection.slide import find_slide, inner
from slidescout.imaging import Rgb, above, rescale, rescale_mask, scaled_size, size_of

_PICTURE_UM = 50.0  # for a model that has no scale of its own
_RIM_UM = 700  # label and holder cast shadows and coloured fringes this far


class Detector:
    """Threads may share it."""

    def __init__(self, network: Model, finder: Model, empty_holder: Rgb | None = None) -> None:
        self.network = network
        self.finder = finder
        self.empty_holder = None if empty_holder is None else EmptyHolder(empty_holder)

    def measure_scale(self, rgb: Rgb) -> float | None:
        """Micrometres a pixel, if a slide's outline is in view and it is of the usual width."""
        return measure_scale(self.finder, rgb)

    def detect(self, rgb: Rgb, um_per_px: float) -> Detection:
        thresholds = self.network.info.thresholds
        cells = scaled_size(rgb, um_per_px / CELL_UM)
        picture = to_model_scale(rgb, um_per_px, self.network.info.um_per_px or _PICTURE_UM)
        if self.empty_holder:
            self.empty_holder.check_size(size_of(rgb))
            picture = self.empty_holder.divide(picture)

        slide = find_slide(self.finder, picture, um_per_px * rgb.shape[1] / picture.shape[1])
        edge = GlassEdge(slide, look_at(self.network, picture, cells, slide), thresholds)
        if slide.is_sure and edge.cuts_through_tissue():
            slide = replace(slide, is_sure=False)
            edge = GlassEdge(slide, look_at(self.network, picture, cells, slide), thresholds)
        return self._on_the_glass(picture, um_per_px, edge)

    def _on_the_glass(self, picture: Rgb, um_per_px: float, edge: GlassEdge) -> Detection:
        """Nothing is kept of what lies off it, or a label's writing would be traced as tissue, pen or dirt."""
        thresholds = self.network.info.thresholds
        slide = edge.slide
        look = edge.look
        glass = edge.exact_glass()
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
            fine_tissue=look.fine_tissue_on(edge.for_the_mask(glass)),
            darkness=look.placed(to_network_input(look.flat_cells, FLAT_GLASS), outside=255),
            glass=glass,
            inner_glass=inner(glass, _RIM_UM / CELL_UM, slide.slides),
            glare=glass & rescale_mask(slide.glare, look.cells),
            picture=picture,
            slide=slide,
            faults=check_picture(seen),
            thresholds=thresholds,
        )
