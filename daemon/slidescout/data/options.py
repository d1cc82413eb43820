"""What a caller can say about one slide, through any interface."""

import re
from typing import Any, Self

from pydantic import Field, model_validator

from slidescout.data.corrections import AnyCorrection, Correction, MaskCorrection, SuspectCorrection
from slidescout.data.geojson import corrections_from, is_geojson
from slidescout.data.record import Record
from slidescout.limits import MAX_CORRECTIONS, MAX_POLYGON_POINTS, MAX_UM_PER_PX, MIN_UM_PER_PX

SLOT_NAME = re.compile(r"[A-Za-z0-9_-]{1,32}")


class PlanOptions(Record):
    um_per_px: float | None = Field(default=None, ge=MIN_UM_PER_PX, le=MAX_UM_PER_PX)
    profile: str = Field(default="default", max_length=100)
    slot: str | None = Field(default=None, max_length=100)
    """The one slot of the holder to plan."""
    objective: str | None = Field(default=None, max_length=100)
    """One of the settings' `objectives`. Left out, `scanner` applies as it stands."""
    barcode: bool | None = None
    """Whether to read the label's code. Left out, the settings decide."""
    corrections: list[AnyCorrection] = Field(default_factory=list, max_length=MAX_CORRECTIONS)
    """Polygons, a mask, suspects and focus points, in order; or QuPath GeoJSON."""

    @model_validator(mode="before")
    @classmethod
    def _accept_geojson(cls, data: Any) -> Any:
        if isinstance(data, dict) and is_geojson(data.get("corrections")):
            return {**data, "corrections": corrections_from(data["corrections"])}
        return data

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        masks = [correction for correction in self.corrections if isinstance(correction, MaskCorrection)]
        if len(masks) > 1:
            raise ValueError("corrections may have one mask")
        outlined = [one for one in self.corrections if isinstance(one, Correction | SuspectCorrection)]
        rings = [ring for correction in outlined for ring in correction.rings()]
        if sum(map(len, rings)) > MAX_POLYGON_POINTS:
            raise ValueError(f"corrections may have {MAX_POLYGON_POINTS:,} points in all")
        return self
