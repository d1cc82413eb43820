"""Measured focus heights, and the surface that is fitted to them: plain data."""

from typing import Literal

from slidescout.data.options import Coordinate
from slidescout.data.plan import FocusPoint
from slidescout.data.record import Record


class Height(Record):
    x_um: Coordinate
    y_um: Coordinate
    z_um: Coordinate | None
    """Null where autofocus failed."""


class Rejected(Record):
    x_um: float
    y_um: float
    reason: Literal["failed", "outlier"]


class PieceFit(Record):
    piece: int
    points: int
    model: Literal["borrowed", "constant", "line", "plane", "smooth"]
    """What the piece's own points determine. The rest comes from the other pieces."""


class RegionHeights(Record):
    id: int
    z_um: list[float] | None
    """One for each tile, in the plan's order. Null if no height at all could be used."""


class Surface(Record):
    regions: list[RegionHeights]
    pieces: list[PieceFit]
    rejected: list[Rejected]
    measure_instead: list[FocusPoint]
    """Spares for the rejected points. Measure them, and ask again with all the heights."""
