"""A plan as three lists of stage positions."""

from typing import NamedTuple

from slidescout.data.plan import Plan
from slidescout.settings.scanner import Scanner, tile_step_um


class Stop(NamedTuple):
    group: str
    name: str
    x_um: float
    y_um: float
    row: int = 0
    column: int = 0


def stops_of(plan: Plan, scanner: Scanner) -> tuple[list[Stop], list[Stop], list[Stop]]:
    """Tiles, focus points and blank fields, each in the plan's order."""
    step_x, step_y = tile_step_um(plan.field_um, scanner.overlap)
    tiles, focus = [], []
    for region in plan.regions:
        group, (left, top) = f"R{region.id}", map(min, zip(*region.tiles_um, strict=True))
        for index, (x, y) in enumerate(region.tiles_um):
            tiles.append(Stop(group, f"{group}-T{index}", x, y, round((y - top) / step_y), round((x - left) / step_x)))
        focus += [Stop(group, f"{group}-F{index}", p.x_um, p.y_um) for index, p in enumerate(region.focus_points)]
    return tiles, focus, [Stop("blank", f"B{index}", b.x_um, b.y_um) for index, b in enumerate(plan.compensation)]
