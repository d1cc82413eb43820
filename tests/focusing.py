"""What the tests of the focus surface share: slides whose heights are known, and a loop that measures them."""

from functools import cache

import numpy as np

from helpers import discs, plan_of
from slidescout.surface import fit_surface

COVERSLIP_UM = 170
LAYOUTS = {
    "section": [(200, 125, 70)],
    "two sections": [(120, 125, 70), (350, 125, 40)],
    "biopsy": [(200, 125, 14)],
    "crumb": [(200, 125, 7)],
    "far crumb": [(100, 60, 35), (100, 170, 35), (350, 100, 8)],
    "scattered": [(60, 60, 12), (150, 180, 20), (300, 70, 9), (440, 200, 15)],
}


@cache
def layout(name):
    return plan_of({"tissue": discs(*LAYOUTS[name])})


def flat(places_um):
    return np.full(len(places_um), 1000.0)


def tilted(places_um):
    return 1000 + places_um @ (0.004, -0.002)


def heights_at(places_um, z_um):
    return [{"x_um": x, "y_um": y, "z_um": z} for (x, y), z in zip(places_um, z_um, strict=True)]


def places_of(points):
    return np.reshape([(point.x_um, point.y_um) for point in points], (-1, 2))


def tile_values(plan, surface, name="z_um"):
    """One for each of the plan's tiles, and NaN where the surface gives none."""
    pairs = zip(plan.regions, surface.regions, strict=True)
    return np.concatenate([getattr(fitted, name) or np.full(len(region.tiles_um), np.nan) for region, fitted in pairs])


def measure_until_sure(plan, autofocus):
    """Measure the focus points, and then whatever is asked for. Gives the last surface and all the heights."""
    heights = []
    wanted = [point for region in plan.regions for point in region.focus_points]
    while True:
        places_um = places_of(wanted)
        heights += heights_at(places_um, autofocus(places_um))
        surface = fit_surface(plan, heights)
        wanted = surface.measure_instead
        if not wanted:
            return surface, heights
