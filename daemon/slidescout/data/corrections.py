"""What an operator says of a slide: what is tissue, what is not, and where to focus.

What the plan gave is named in the plan's micrometres, and what the operator points at in the preview's pixels.
"""

import base64
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Discriminator, Field, Tag, model_validator

from slidescout.data.plan import Suspect
from slidescout.data.record import Point, Record
from slidescout.limits import MAX_COORDINATE

_LEAST_RING_POINTS = 3

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Place = tuple[Coordinate, Coordinate]
Ring = Annotated[list[Place], Field(min_length=_LEAST_RING_POINTS)]


class Correction(Record):
    """A polygon that an operator drew on the preview."""

    action: Literal["add", "exclude"]
    outline_px: Ring
    holes_px: list[Ring] = Field(default_factory=list)

    def rings(self) -> list[list[Point]]:
        return [self.outline_px, *self.holes_px]


def _from_base64(value: object) -> object:
    return base64.urlsafe_b64decode(value) if isinstance(value, str) else value


class MaskCorrection(Record):
    """A picture of the preview's size: white is added, black is excluded, and grey or transparent is left alone."""

    model_config = ConfigDict(ser_json_bytes="base64")

    mask_png: Annotated[bytes, BeforeValidator(_from_base64)]
    """The PNG file's bytes; in JSON, as Base64."""


class SuspectCorrection(Record):
    """Suspects that are tissue, or are not."""

    action: Literal["take", "dismiss"]
    suspects: list[Suspect] = Field(min_length=1)
    """Whole, as a plan of this preview gave them: an id alone means another suspect in the next plan."""

    def rings(self) -> list[list[Point]]:
        return [ring for suspect in self.suspects for ring in (suspect.outline_um, *suspect.holes_um)]

    @model_validator(mode="after")
    def _has_outlines(self) -> Self:
        for ring in self.rings():
            furthest_um = max((abs(value) for point in ring for value in point), default=0)
            if len(ring) < _LEAST_RING_POINTS or furthest_um > MAX_COORDINATE:
                raise ValueError("send each suspect as the plan gave it")
        return self


class FocusCorrection(Record):
    """One focus point to add, move or delete."""

    action: Literal["add_focus", "move_focus", "delete_focus"]
    from_um: Place | None = None
    """The point to move or delete, as the plan gave it."""
    to_px: Place | None = None
    """Where to add one, or move it to."""

    @model_validator(mode="after")
    def _has_its_places(self) -> Self:
        needed = {"add_focus": ["to_px"], "move_focus": ["from_um", "to_px"], "delete_focus": ["from_um"]}[self.action]
        given = [key for key in ("from_um", "to_px") if getattr(self, key)]
        if given != needed:
            raise ValueError(f"{self.action} takes {' and '.join(needed)}")
        return self


def _form(correction: object) -> str:
    """Which record it is meant to be, so that an error speaks of that one alone."""
    fields = dict(correction) if isinstance(correction, Record | Mapping) else {}
    if "mask_png" in fields:
        return "mask"
    if fields.get("action") in ("take", "dismiss"):
        return "suspects"
    if fields.get("action") in ("add_focus", "move_focus", "delete_focus"):
        return "focus"
    return "polygon"


AnyCorrection = Annotated[
    Annotated[Correction, Tag("polygon")]
    | Annotated[MaskCorrection, Tag("mask")]
    | Annotated[SuspectCorrection, Tag("suspects")]
    | Annotated[FocusCorrection, Tag("focus")],
    Discriminator(_form),
]
