"""The scanner's field, limits and timings."""

import math
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, model_validator

from slidescout.data.corrections import Coordinate
from slidescout.data.record import Box, Point, Record

_USUAL_Z_DEVICE = "ZStage"


def _ordered(box: Box) -> Box:
    x0, y0, x1, y1 = box
    if x0 >= x1 or y0 >= y1:
        raise ValueError("a box is [x0, y0, x1, y1], with x0 < x1 and y0 < y1")
    return box


def _rising(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] >= limits[1]:
        raise ValueError("a range is [lowest, highest], with lowest < highest")
    return limits


CoverslipSide = Literal["higher", "lower"]
Range = Annotated[tuple[float, float], AfterValidator(_rising)]
OrderedBox = Annotated[Box, AfterValidator(_ordered)]
FieldSide = Annotated[float, Field(ge=20, le=30_000)]
Overlap = Annotated[float, Field(ge=0, le=0.9)]


def tile_step_um(field_um: Point, overlap: tuple[float, float]) -> Point:
    """From one tile's centre to its neighbour's, along x and y."""
    width_um, height_um = field_um
    overlap_x, overlap_y = overlap
    return width_um * (1 - overlap_x), height_um * (1 - overlap_y)


class Scanner(Record):
    field_um: tuple[FieldSide, FieldSide] = (800.0, 800.0)
    overlap: tuple[Overlap, Overlap] = (0.1, 0.1)
    """The share of a field that its neighbour repeats, along x and y."""
    travel_um: OrderedBox | None = None
    """Every field lies wholly inside this box."""
    keep_out_um: tuple[OrderedBox, ...] = ()
    """No field enters these boxes."""
    # Left out of a dump while it is not set, so that the hash of settings that do not use it stays what it was.
    z_travel_um: Range | None = Field(default=None, exclude_if=lambda limits: limits is None)
    """Every height of a focus surface lies between these two."""
    pattern: Literal["tiles", "stripes", "boxes"] = "tiles"
    order: Literal["serpentine", "one-way"] = "serpentine"
    fast_axis: Literal["x", "y"] = "x"
    """The axis along which rows and stripes run."""
    tile_seconds: NonNegativeFloat = 0.1
    """A tile, with the step to its neighbour."""
    focus_seconds: NonNegativeFloat = 1.0
    speed_um_per_s: float = Field(default=20_000, ge=1)
    """For every longer move."""
    coverslip_side: CoverslipSide = "higher"
    """Whether the top of the coverslip has a higher or a lower z than the tissue."""
    xy_device: str = "XYStage"
    """The stage's name in Micro-Manager."""
    z_device: str = Field(default=_USUAL_Z_DEVICE, exclude_if=lambda name: name == _USUAL_Z_DEVICE)
    """The focus drive's, for exports with Z."""

    @property
    def step_um(self) -> Point:
        return tile_step_um(self.field_um, self.overlap)

    @property
    def z_limits_um(self) -> tuple[float, float]:
        return self.z_travel_um or (-math.inf, math.inf)

    @property
    def fast_axis_index(self) -> int:
        """0 for x, 1 for y."""
        return "xy".index(self.fast_axis)

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.travel_um is None:
            return self
        x0, y0, x1, y1 = self.travel_um
        width_um, height_um = self.field_um
        if x1 - x0 < width_um or y1 - y0 < height_um:
            raise ValueError("travel_um is smaller than one field; both are in micrometres")
        return self


class Objective(Scanner):
    """The scanner as it is with one objective in place."""

    offset_um: tuple[Coordinate, Coordinate] = (0.0, 0.0)
    """Added to every stage position: what centres a mark under this objective, less what the calibration says."""
