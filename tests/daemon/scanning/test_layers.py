"""Further layers, where a tile may be soft."""

import numpy as np

from benches import Bench, Recording, drawn_slide
from helpers import discs
from slidescout_sim.scoring.scan import carry_out

SECTION = drawn_slide(discs((200, 125, 40)))
RIDGE = np.s_[470:482, 700:900]  # 0.3 by 5 mm, in the simulator's raster


def bench_with(ridge_um, **settings):
    bench = Bench(SECTION, **settings)
    bench.slide.levels_um[:] = 0
    bench.slide.levels_um[RIDGE] = ridge_um
    return bench


def images_by_tile(bench):
    microscope = bench.microscope()
    plan = bench.plan()
    carry_out(microscope, bench.slide, plan, bench.config)
    return [microscope.exposures[tile].heights_um for region in plan.regions for tile in region.tiles_um]


def test_a_fold_that_the_surface_knows_nothing_of_comes_out_in_focus():
    assert bench_with(6).scan().sharp[RIDGE].mean() > 0.85


def test_so_does_one_on_the_other_side_of_the_surface():
    assert bench_with(-6).scan().sharp[RIDGE].mean() > 0.85


def test_the_tissue_beside_the_fold_stays_in_focus():
    score = bench_with(6).scan().score
    assert score.in_focus_px > 0.99 * score.tissue_px


def test_with_no_reach_each_tile_is_one_image():
    assert {len(heights) for heights in images_by_tile(bench_with(6, microscope={"layer_reach_um": 0}))} == {1}


def test_flat_tissue_takes_few_further_images():
    assert np.mean([len(heights) for heights in images_by_tile(bench_with(0))]) < 1.2


def test_no_layer_lies_beyond_the_reach():
    stacks = images_by_tile(bench_with(9, microscope={"layer_reach_um": 4}))
    assert 2.9 < max(abs(z_um - heights[0]) for heights in stacks for z_um in heights) < 3.1  # two steps of 1.5


def test_a_layer_outside_the_z_travel_is_left_out_and_its_tile_is_kept():
    stacks = images_by_tile(bench_with(-9))
    lowest_um = min(heights[0] for heights in stacks) - 0.5
    assert min(map(min, stacks)) < lowest_um
    bench = bench_with(-9, scanner={"z_travel_um": (lowest_um, 300)})
    microscope = bench.microscope(Recording)
    result = carry_out(microscope, bench.slide, bench.plan(), bench.config).result
    assert min(microscope.heights_um) >= lowest_um and result.tiles_taken == result.tiles_planned


def test_tissue_that_was_planned_as_a_suspect_comes_out_in_focus_too():
    bench = bench_with(0)
    bench.slide.levels_um[520:] = 1.2
    plan = bench.plan()
    (region,) = plan.regions
    pieces = [None if y_um > 13_000 else 0 for _, y_um in region.tiles_um]
    points = [point for point in region.focus_points if point.y_um < 12_500]
    region = region.model_copy(update={"tile_pieces": pieces, "focus_points": points, "spare_focus_points": []})
    scan = bench.scan(plan.model_copy(update={"regions": [region], "focus_spots": []}))
    assert scan.sharp[520:][bench.slide.tissue[520:]].mean() > 0.9
