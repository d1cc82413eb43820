"""A plan's tiles, and where their images go."""

from typing import NamedTuple, Protocol

from slidescout.data.plan import Plan
from slidescout.data.surface import Surface
from slidescout.imaging.types import Array

_UNSURE_UM = 1.0  # an error of about the depth of field does not show in one image, so the surface must tell of it


class Tile(NamedTuple):
    number: int
    """From 0, in the plan's order."""
    x_um: float
    y_um: float


class TileHeight(NamedTuple):
    z_um: float
    uncertainty_um: float
    is_on_tissue: bool
    """Otherwise the tile is of a margin or a suspect."""

    @property
    def is_sure(self) -> bool:
        return self.uncertainty_um <= _UNSURE_UM


class TileImage(NamedTuple):
    pixels: Array
    """Flat-field corrected, if there is a blank."""
    z_um: float
    """The surface's height."""
    layers_um: Array | None = None
    """If further layers were taken, the height that each pixel is from."""
    is_in_focus: bool = False
    """Whether the surface vouches for that, or the layers have shown it."""


class TileStore(Protocol):
    def has(self, tile: Tile) -> bool:
        """Whether an earlier run took it."""

    def start(self, surface: Surface, blank: Array | None) -> None:
        """Comes before the first tile."""

    def put(self, tile: Tile, image: TileImage) -> None:
        """A camera may use the pixels' memory again, once this has returned."""


def tiles_of(plan: Plan) -> list[Tile]:
    centres_um = [centre_um for region in plan.regions for centre_um in region.tiles_um]
    return [Tile(number, x_um, y_um) for number, (x_um, y_um) in enumerate(centres_um)]


def heights_of(plan: Plan, surface: Surface) -> list[TileHeight | None]:
    """For each of the plan's tiles; None where it would not be safe to go."""
    heights: list[TileHeight | None] = []
    for region, fitted in zip(plan.regions, surface.regions, strict=True):
        if fitted.z_um and fitted.uncertainty_um:
            on_tissue = [piece is not None for piece in region.tile_pieces]
            heights += map(TileHeight, fitted.z_um, fitted.uncertainty_um, on_tissue)
        else:
            heights += [None] * len(region.tiles_um)
    return heights
