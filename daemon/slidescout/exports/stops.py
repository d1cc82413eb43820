"""A plan as three lists of stage positions."""

from typing import NamedTuple

from slidescout.data.plan import Plan, Region
from slidescout.data.record import Point
from slidescout.settings.scanner import Scanner, tile_step_um


class Stop(NamedTuple):
    group: str
    name: str
    x_um: float
    y_um: float
    row: int = 0
    column: int = 0


def region_name(region: Region) -> str:
    return f"R{region.id}"


def tile_name(region: Region, index: int) -> str:
    return f"{region_name(region)}-T{index}"


def blank_name(index: int) -> str:
    return f"B{index}"


def stops_of(plan: Plan, scanner: Scanner) -> tuple[list[Stop], list[Stop], list[Stop]]:
    """Tiles, focus points and blank fields, each in the plan's order."""
    step_um = tile_step_um(plan.field_um, scanner.overlap)
    tiles = [stop for region in plan.regions for stop in _tile_stops(region, step_um)]
    focus_points = [stop for region in plan.regions for stop in _focus_stops(region)]
    blanks = [Stop("blank", blank_name(index), blank.x_um, blank.y_um) for index, blank in enumerate(plan.compensation)]
    return tiles, focus_points, blanks


def _tile_stops(region: Region, step_um: Point) -> list[Stop]:
    """Rows and columns count from the region's own first."""
    step_x_um, step_y_um = step_um
    left_um = min(x_um for x_um, _ in region.tiles_um)
    top_um = min(y_um for _, y_um in region.tiles_um)
    stops = []
    for index, (x_um, y_um) in enumerate(region.tiles_um):
        row = round((y_um - top_um) / step_y_um)
        column = round((x_um - left_um) / step_x_um)
        stops.append(Stop(region_name(region), tile_name(region, index), x_um, y_um, row, column))
    return stops


def _focus_stops(region: Region) -> list[Stop]:
    group = region_name(region)
    return [Stop(group, f"{group}-F{index}", point.x_um, point.y_um) for index, point in enumerate(region.focus_points)]
