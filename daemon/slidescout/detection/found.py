"""What is where on a preview, on a grid of cells that spans the image."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from slidescout.data.reasons import Reason, verdict_of
from slidescout.detection.info import Thresholds
from slidescout.detection.slide import FoundSlide
from slidescout.imaging import Mask, Rgb, Scores, above, dilate, erode, rescale_mask, size_of

CELL_UM = 100.0
"""An eighth of a usual field: fine enough to place tiles, and coarse enough to plan in milliseconds."""

_LABEL_RIM_CELLS = 5
_THINNEST_STICKER_CELLS = 20


@dataclass(frozen=True)
class Detection:
    scores: Mapping[str, Scores]
    """For each of the model's outputs. Off the glass there is nothing but `not_glass`."""
    fine_tissue: Scores
    """At the model's own resolution, for the mask."""
    darkness: Rgb
    """Each cell as the network saw it: 64 is glass, and 255 black."""
    glass: Mask
    inner_glass: Mask
    """Well away from the label, the holder and the slide's edge."""
    glare: Mask
    picture: Rgb
    """The preview at the model's scale."""
    slide: FoundSlide
    faults: list[Reason]
    thresholds: Thresholds

    def hidden(self) -> Mask:
        """The cells that may show a label. It can name a patient, so doubt hides more."""
        if not self.slide.is_sure or verdict_of(self.faults) == "bad_preview":
            return np.ones_like(self.glass)
        tissue = above(self.scores["tissue"], self.thresholds.firm) & self.inner_glass
        if self.slide.is_label_missing:
            return ~dilate(tissue, _LABEL_RIM_CELLS)
        hidden = ~self.glass | rescale_mask(self.slide.label, size_of(self.glass))
        if "not_glass" in self.scores:  # such as a second sticker, in the middle of the glass
            stickers = above(self.scores["not_glass"], self.thresholds.avoid) & self.inner_glass
            hidden |= dilate(erode(stickers, _THINNEST_STICKER_CELLS / 2), _THINNEST_STICKER_CELLS)
        return dilate(hidden, _LABEL_RIM_CELLS) & ~tissue
