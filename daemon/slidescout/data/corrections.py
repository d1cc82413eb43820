"""What an operator says is tissue, or is not."""

import base64
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Discriminator, Field, Tag

from slidescout.data.record import Record
from slidescout.limits import MAX_COORDINATE

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Ring = Annotated[list[tuple[Coordinate, Coordinate]], Field(min_length=3)]


class Correction(Record):
    """A polygon that an operator drew on the preview."""

    action: Literal["add", "exclude"]
    outline_px: Ring
    holes_px: list[Ring] = Field(default_factory=list)


def _from_base64(value: object) -> object:
    return base64.urlsafe_b64decode(value) if isinstance(value, str) else value


class MaskCorrection(Record):
    """A picture of the preview's size: white is added, black is excluded, and grey or transparent is left alone."""

    model_config = ConfigDict(ser_json_bytes="base64")

    mask_png: Annotated[bytes, BeforeValidator(_from_base64)]
    """The PNG file's bytes; in JSON, as Base64."""


def _form(correction: object) -> str:
    is_mask = isinstance(correction, MaskCorrection) or (isinstance(correction, dict) and "mask_png" in correction)
    return "mask" if is_mask else "polygon"


AnyCorrection = Annotated[
    Annotated[Correction, Tag("polygon")] | Annotated[MaskCorrection, Tag("mask")], Discriminator(_form)
]
