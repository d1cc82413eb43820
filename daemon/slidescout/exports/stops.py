"""A plan as three lists of stage positions."""

from typing import NamedTuple

import numpy as np

from slidescout.data.plan import Plan, Region
from slidescout.data.surface import Surface
from slidescout.errors import BadRequest
from slidescout.imaging.geometry import nearest
from slidescout.settings.scanner import Scanner, tile_step_um

_SHORTEST_STEP_UM = 1


class Stop(NamedTuple):
    group: str
    name: str
    x_um: float
    y_um: float
    z_um: float | None = None
    column: int = 0
    row: int = 0


class Stops(NamedTuple):
    """Each in the plan's order."""

    tiles: list[Stop]
    focus_points: list[Stop]
    blank_fields: list[Stop]


class Suffixes(NamedTuple):
    """Of the file for each list."""

    tiles: str
    focus_points: str
    blank_fields: str

    @property
    def with_z(self) -> tuple[str, str]:
        return self.tiles, self.blank_fields


def region_name(region: Region) -> str:
    return f"R{region.id}"


def tile_name(region: Region, index: int) -> str:
    return f"{region_name(region)}-T{index}"


def blank_name(index: int) -> str:
    return f"B{index}"


def stops_of(plan: Plan, scanner: Scanner) -> Stops:
    tiles = [stop for region in _with_indices(plan, scanner) for stop in _tile_stops(region)]
    focus_points = [stop for region in plan.regions for stop in _focus_stops(region)]
    blanks = [Stop("blank", blank_name(index), blank.x_um, blank.y_um) for index, blank in enumerate(plan.compensation)]
    return Stops(tiles, focus_points, blanks)


def stops_in_focus(plan: Plan, scanner: Scanner, surface: Surface) -> Stops:
    """Only stops that have a safe Z. A blank field takes that of the nearest tile; the focus points are done with."""
    stops = stops_of(plan, scanner)
    heights_um = _tile_heights(plan, surface)
    tiles = [tile._replace(z_um=z_um) for tile, z_um in zip(stops.tiles, heights_um, strict=True) if z_um is not None]
    if not tiles:
        return Stops([], [], [])
    tiles_um = np.array([(tile.x_um, tile.y_um) for tile in tiles])
    blanks = []
    for blank in stops.blank_fields:
        neighbour = tiles[nearest(tiles_um, np.array([blank.x_um, blank.y_um]))]
        blanks.append(blank._replace(z_um=neighbour.z_um))
    return Stops(tiles, [], blanks)


def _tile_heights(plan: Plan, surface: Surface) -> list[float | None]:
    another_plans = BadRequest("the surface was not fitted to this plan")
    if len(surface.regions) != len(plan.regions):
        raise another_plans
    heights_um: list[float | None] = []
    for region, fitted in zip(plan.regions, surface.regions, strict=True):
        if fitted.z_um is not None and len(fitted.z_um) != len(region.tiles_um):
            raise another_plans
        heights_um += fitted.z_um or [None] * len(region.tiles_um)
    return heights_um


def _with_indices(plan: Plan, scanner: Scanner) -> list[Region]:
    """The regions. In a plan that came without `tile_indices`, they are worked out from the positions."""
    regions = [region for region in plan.regions if region.tiles_um]
    if all(len(region.tile_indices) == len(region.tiles_um) for region in regions):
        return regions
    step_um = np.maximum(tile_step_um(plan.field_um, plan.overlap or scanner.overlap), _SHORTEST_STEP_UM)
    first_um = np.concatenate([region.tiles_um for region in regions]).min(axis=0)
    indexed = []
    for region in regions:
        indices = np.round((region.tiles_um - first_um) / step_um).astype(int)
        indexed.append(region.model_copy(update={"tile_indices": indices.tolist()}))
    return indexed


def _tile_stops(region: Region) -> list[Stop]:
    stops = []
    for index, (x_um, y_um) in enumerate(region.tiles_um):
        column, row = region.tile_indices[index]
        stops.append(Stop(region_name(region), tile_name(region, index), x_um, y_um, column=column, row=row))
    return stops


def _focus_stops(region: Region) -> list[Stop]:
    group = region_name(region)
    return [Stop(group, f"{group}-F{index}", point.x_um, point.y_um) for index, point in enumerate(region.focus_points)]
