"""The holder: where each slide lies in the preview."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from slidescout.imaging import Affine, Points, Rgb, Size, Window
from slidescout.settings import Holder, Slot
from slidescout_sim.render.slide import SlideSpec

_RIB_PX = 90  # between two slots: about 2 mm
_RIB_LEVEL = 25
_EMPTY_LEVEL = 235
_SLOT_WIDTH_PX, _SLOT_HEIGHT_PX = SlideSpec.size_px


@dataclass(frozen=True)
class SlideHolder:
    """Its slots lie one below the other."""

    slots: int

    @property
    def size_px(self) -> Size:
        return _SLOT_WIDTH_PX, self.slots * (_SLOT_HEIGHT_PX + _RIB_PX) - _RIB_PX

    def name(self, slot: int) -> str | None:
        """A scanner that takes one slide has no holder in its settings."""
        return ascii_uppercase[slot] if self.slots > 1 else None

    def corner_px(self, slot: int) -> Points:
        return np.array([0.0, self._top_px(slot)])

    def to_preview(self, slot: int) -> Affine:
        """From the pixels of a slide's own picture."""
        return np.column_stack([np.eye(2), self.corner_px(slot)])

    def window(self, slot: int) -> Window:
        top_px = self._top_px(slot)
        return slice(top_px, top_px + _SLOT_HEIGHT_PX), slice(0, _SLOT_WIDTH_PX)

    def settings(self) -> Holder | None:
        slots = []
        for slot in range(self.slots):
            if name := self.name(slot):
                rows, columns = self.window(slot)
                slots.append(Slot(name=name, box_px=(columns.start, rows.start, columns.stop, rows.stop)))
        return Holder(slots=tuple(slots)) if slots else None

    def picture(self, slides: Sequence[Rgb]) -> Rgb:
        """Any slots that are left over are empty."""
        width_px, height_px = self.size_px
        picture = np.full((height_px, width_px, 3), _RIB_LEVEL, np.uint8)
        for slot in range(self.slots):
            picture[self.window(slot)] = slides[slot] if slot < len(slides) else _EMPTY_LEVEL
        return picture

    def _top_px(self, slot: int) -> int:
        return slot * (_SLOT_HEIGHT_PX + _RIB_PX)
