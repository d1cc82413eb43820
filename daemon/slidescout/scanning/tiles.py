"""A plan's tiles, and where their images go."""

from typing import NamedTuple, Protocol

from slidescout.data.plan import Plan
from slidescout.data.surface import Surface
from slidescout.imaging.types import Array


class Tile(NamedTuple):
    number: int
    """From 0, in the plan's order."""
    x_um: float
    y_um: float


class TileStore(Protocol):
    def has(self, tile: Tile) -> bool:
        """Whether an earlier run took it."""

    def start(self, surface: Surface, blank: Array | None) -> None:
        """Comes before the first tile."""

    def put(self, tile: Tile, z_um: float, image: Array) -> None:
        """The image is flat-field corrected, if there is a blank."""


def tiles_of(plan: Plan) -> list[Tile]:
    centres_um = [centre_um for region in plan.regions for centre_um in region.tiles_um]
    return [Tile(number, x_um, y_um) for number, (x_um, y_um) in enumerate(centres_um)]


def heights_of(plan: Plan, surface: Surface) -> list[float | None]:
    """For each of the plan's tiles; None where it would not be safe to go."""
    heights_um: list[float | None] = []
    for region, fitted in zip(plan.regions, surface.regions, strict=True):
        heights_um += fitted.z_um or [None] * len(region.tiles_um)
    return heights_um
