"""How long a focus surface takes, up to the largest request that is allowed: python benchmarks/surface.py"""

import math
from functools import partial

import numpy as np
from common import median_ms, show

from slidescout import Config, Planner
from slidescout.surface import fit_surface
from slidescout_sim.render.slide import SlideSpec, render

REPEATS = 4
SECTION_SEED = 3
COVERSLIP_UM = 170
STEP_UM = 7
MOST_TILES = 50_000


def plan_with_field(slide, side_um):
    config = Config.load(scanner={"field_um": (side_um, side_um)})
    return Planner(config).plan(slide.image, slide.um_per_px)


def tiles_of(plan):
    return np.array([tile for region in plan.regions for tile in region.tiles_um])


def heights_on(plan, count, is_hard):
    """A tilted, bowed slide. A hard one also has a step, and one height in twenty on the coverslip."""
    rng = np.random.default_rng(0)
    shows_tissue = [piece is not None for region in plan.regions for piece in region.tile_pieces]
    places_um = rng.choice(tiles_of(plan)[shows_tissue], count, replace=False)
    x_um, y_um = places_um.T
    z_um = 0.003 * x_um + 2 * np.sin(y_um / 9000) + rng.normal(0, 0.15, count)
    if is_hard:
        z_um += STEP_UM * (y_um > np.quantile(y_um, 0.7))
        z_um[::20] += COVERSLIP_UM
    return [{"x_um": x, "y_um": y, "z_um": z} for x, y, z in zip(x_um, y_um, z_um, strict=True)]


def main():
    slide = render(np.random.default_rng(SECTION_SEED), SlideSpec("section"))
    usual = plan_with_field(slide, 800)
    side_um = 800 * math.sqrt(usual.estimate.tiles / MOST_TILES)
    largest = plan_with_field(slide, side_um)
    side_um *= 1.005 * math.sqrt(largest.estimate.tiles / MOST_TILES)  # a margin weighs less beside small fields
    largest = plan_with_field(slide, side_um)
    for plan, count in ((usual, 30), (largest, 250), (largest, 2000)):
        for is_hard in (False, True):
            name = f"{count:,} heights on {plan.estimate.tiles:,} tiles{', with a step and dirt' if is_hard else ''}"
            show(name, median_ms(partial(fit_surface, plan), [heights_on(plan, count, is_hard)] * REPEATS))


if __name__ == "__main__":
    main()
