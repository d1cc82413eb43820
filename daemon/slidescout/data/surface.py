"""Measured focus heights, and the surface that is fitted to them: plain data."""

from collections.abc import Iterable, Mapping
from typing import Literal, SupportsFloat

from slidescout.data.corrections import Coordinate
from slidescout.data.plan import FocusPoint
from slidescout.data.record import Record, validated
from slidescout.errors import BadRequest

SurfaceVerdict = Literal["ok", "review"]
SurfaceReasonCode = Literal[
    "no_usable_height",
    "too_few_heights",
    "inconsistent_heights",
    "may_be_on_coverslip",
    "beyond_z_travel",
    "piece_not_measured",
    "step",
    "uncertain",
    "extrapolated",
    "withheld",
]
OutlierCause = Literal["beyond_z_travel", "coverslip", "off_plane", "off_surface"]
PieceModel = Literal["borrowed", "constant", "line", "plane", "smooth"]


class Height(Record):
    x_um: Coordinate
    y_um: Coordinate
    z_um: Coordinate | None
    """Null where autofocus failed."""


HeightLike = Height | Mapping[str, SupportsFloat | None]


def as_heights(heights: Iterable[HeightLike]) -> list[Height]:
    """Checked, and in Python's own numbers, whatever kind they came in."""
    return [validated(Height, height, f"heights.{index}", BadRequest) for index, height in enumerate(heights)]


class Rejected(Record):
    x_um: float
    y_um: float
    reason: Literal["failed", "outlier"]
    cause: OutlierCause | None
    """What makes it an outlier. Null if it failed."""


class PieceFit(Record):
    piece: int
    points: int
    model: PieceModel
    """What the piece's own points determine. The rest comes from the other pieces."""


class RegionHeights(Record):
    id: int
    z_um: list[float] | None
    """One for each tile, in the plan's order. Null if it would not be safe to go to them."""
    uncertainty_um: list[float] | None
    """For each tile, about one standard deviation of its height. Null if `z_um` is."""


class SurfaceReason(Record):
    code: SurfaceReasonCode
    message: str


class Surface(Record):
    verdict: SurfaceVerdict
    reasons: list[SurfaceReason]
    regions: list[RegionHeights]
    pieces: list[PieceFit]
    rejected: list[Rejected]
    measure_instead: list[FocusPoint]
    """Spares for the rejected points, then places where the surface is unsure. Measure them, and ask again with all
    the heights."""
