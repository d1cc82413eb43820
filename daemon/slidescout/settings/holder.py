"""A holder that shows several slides in one preview."""

from itertools import combinations
from typing import Annotated, Self

from pydantic import BeforeValidator, ConfigDict, Field, PositiveInt, field_validator, model_validator

from slidescout.data.options import SLOT_NAME
from slidescout.data.record import Record
from slidescout.imaging.boxes import PixelBox
from slidescout.imaging.types import Size
from slidescout.limits import MAX_COORDINATE, MAX_SLOTS, MIN_SIDE_PX


def _rounded(value: object) -> object:
    return round(value) if isinstance(value, float) and abs(value) <= MAX_COORDINATE else value


_Pixel = Annotated[int, BeforeValidator(_rounded), Field(ge=0, le=MAX_COORDINATE)]


class Slot(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str
    box_px: tuple[_Pixel, _Pixel, _Pixel, _Pixel]
    """x0, y0, x1, y1, round the whole slide with its label. The column x1 and the row y1 are the first outside."""

    @property
    def box(self) -> PixelBox:
        return PixelBox(*self.box_px)

    @field_validator("name")
    @classmethod
    def _suits_a_file(cls, name: str) -> str:
        if not SLOT_NAME.fullmatch(name):
            raise ValueError("a slot's name goes into file names, so it is up to 32 letters, digits, - and _")
        return name

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if min(self.box.size) < MIN_SIDE_PX:
            raise ValueError(f"box_px is [x0, y0, x1, y1], and at least {MIN_SIDE_PX} pixels each way")
        return self


class Holder(Record):
    slots: tuple[Slot, ...] = Field(min_length=1, max_length=MAX_SLOTS)
    image_size: tuple[PositiveInt, PositiveInt] | None = None
    """Of the preview that the boxes were drawn on. If it is given, a preview of any other size is an error."""

    @property
    def least_size(self) -> Size:
        """Of a preview that shows every slot."""
        return max(slot.box.x1 for slot in self.slots), max(slot.box.y1 for slot in self.slots)

    def misfit(self, size: Size) -> str | None:
        """Why the slots do not suit a preview of this size, if they do not."""
        width, height = size
        if self.image_size and self.image_size != size:
            own_width, own_height = self.image_size
            return f"the holder's slots are for {own_width} x {own_height} pixels, not {width} x {height}"
        for slot in self.slots:
            if slot.box.x1 > width or slot.box.y1 > height:
                return f"slot {slot.name} reaches outside a preview of {width} x {height} pixels"
        return None

    @model_validator(mode="after")
    def _slots_are_distinct(self) -> Self:
        for one, other in combinations(self.slots, 2):
            if one.name.lower() == other.name.lower():  # on Windows they would share their files
                raise ValueError(f"two slots are named {other.name}")
            if one.box.overlaps(other.box):
                raise ValueError(f"slots {one.name} and {other.name} overlap, so two slides could be mixed up")
        if self.image_size and (misfit := self.misfit(self.image_size)):
            raise ValueError(misfit)
        return self
