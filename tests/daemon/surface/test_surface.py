from functools import partial

import numpy as np
import pytest

from daemons import daemon
from focusing import COVERSLIP_UM, flat, heights_at, layout, measure_until_sure, places_of, tile_values, tilted
from helpers import cells_um, codes, discs, plan_of, points_of, tiles_of, within
from slidescout import Client, Config
from slidescout.errors import BadRequest, BadSettings, TooLarge
from slidescout.limits import MAX_FOCUS_POINTS
from slidescout.surface import fit_surface


@pytest.fixture
def plan():
    return layout("two sections")


def fitted(plan, z_um, **settings):
    """The surface for heights at the plan's first focus points."""
    return fit_surface(plan, heights_at(points_of(plan)[: len(z_um)], z_um), **settings)


def errors_um(plan, surface, truth):
    return np.abs(tile_values(plan, surface) - truth(tiles_of(plan)))


def raised(plan, indices, by_um):
    """A tilted slide's heights, some of them wrong."""
    z_um = tilted(points_of(plan))
    z_um[indices] += by_um
    return z_um


def spares_of(plan):
    return {spare for region in plan.regions for spare in region.spare_focus_points}


def stepped(places_um, step_um=20):
    """A step runs aslant through the middle of the "section" layout."""
    return tilted(places_um) + step_um * (places_um @ (1, 0.3) > 24_000)


def bowed(places_um, raised_from_um=25_000):
    """The pieces beyond that x lie higher."""
    x_um = places_um[:, 0]
    return tilted(places_um) + 3 * np.sin(x_um / 9000) + 4 * (x_um > raised_from_um)


# Ordinary slides


def test_each_piece_keeps_its_own_level_on_a_tilted_bowed_slide(plan):
    surface = fitted(plan, bowed(points_of(plan)))
    assert errors_um(plan, surface, bowed).max() < 0.5


@pytest.mark.parametrize("name", ["section", "two sections", "far crumb", "scattered"])
def test_a_good_slide_is_ok_and_needs_nothing_more(name):
    plan = layout(name)
    surface = fitted(plan, bowed(points_of(plan), raised_from_um=28_000))
    assert (surface.verdict, surface.reasons, surface.rejected, surface.measure_instead) == ("ok", [], [], [])


@pytest.mark.parametrize(("count", "model"), [(1, "constant"), (2, "line"), (3, "plane"), (9, "smooth")])
def test_a_piece_says_what_its_own_points_determine(plan, count, model):
    surface = fitted(plan, tilted(points_of(plan))[:count])
    assert [piece.model for piece in surface.pieces] == [model, "borrowed"]


def test_three_points_give_a_small_sample_its_tilt():
    plan = layout("biopsy")
    surface = fitted(plan, tilted(points_of(plan))[:3])
    assert errors_um(plan, surface, tilted).max() < 0.3


@pytest.mark.parametrize("name", ["biopsy", "crumb"])
def test_a_small_sample_is_ok_once_measured(name):
    surface, _ = measure_until_sure(layout(name), tilted)
    assert surface.verdict == "ok"


def test_a_plan_with_no_tiles_has_an_empty_surface():
    surface = fit_surface(plan_of({"tissue": discs()}), [])
    assert (surface.verdict, surface.regions, surface.measure_instead) == ("ok", [], [])


def test_uncertainty_grows_away_from_the_heights(plan):
    own_count = len(plan.regions[0].focus_points)
    measured, borrowed = fitted(plan, flat(points_of(plan))[:own_count]).regions
    assert max(measured.uncertainty_um) < 1 < 3 < min(borrowed.uncertainty_um)


# Too few heights


def test_three_heights_with_the_rest_failed_do_not_run_away(plan):
    places_um = points_of(plan)
    nearest_first = np.argsort(np.linalg.norm(places_um - places_um[0], axis=1))
    surface = fit_surface(plan, heights_at(places_um[nearest_first], [25, 0, 0] + [None] * (len(places_um) - 3)))
    z_um = tile_values(plan, surface)
    assert not ((z_um < -20) | (z_um > 45)).any()
    assert surface.verdict == "review" and "too_few_heights" in codes(surface)


def test_a_steep_slope_through_a_small_samples_only_heights_is_not_trusted():
    plan = layout("biopsy")
    assert "too_few_heights" in codes(fitted(plan, [1025, 1000, 1000]))


def test_a_lone_height_is_checked_at_a_spare():
    plan = layout("crumb")
    assert {fitted(plan, [1000]).measure_instead[0]} == spares_of(plan)


def test_a_region_far_from_the_only_height_gets_none(plan):
    surface = fitted(plan, [1000])
    assert [region.z_um is None for region in surface.regions] == [False, True]
    assert "withheld" in codes(surface)


def test_no_height_is_invented(plan):
    surface = fitted(plan, [None] * len(points_of(plan)))
    assert all(region.z_um is None and region.uncertainty_um is None for region in surface.regions)
    assert (surface.verdict, codes(surface)) == ("review", {"no_usable_height"})


def test_failed_points_are_listed_and_their_spares_named(plan):
    surface = fitted(plan, [None] * len(points_of(plan)))
    assert [point.reason for point in surface.rejected] == ["failed"] * len(points_of(plan))
    assert surface.measure_instead and set(surface.measure_instead) <= spares_of(plan)


def test_a_section_with_no_height_of_its_own_is_reviewed(plan):
    surface = fitted(plan, flat(points_of(plan))[: len(plan.regions[0].focus_points)])
    assert "piece_not_measured" in codes(surface)


# The coverslip


@pytest.mark.parametrize("side", ["higher", "lower"])
@pytest.mark.parametrize("count", [1, 3, 6])
def test_hits_on_the_coverslip_are_rejected(plan, count, side):
    hits = np.sort(np.random.default_rng(count).choice(len(points_of(plan)), count, replace=False))
    surface = fitted(plan, raised(plan, hits, COVERSLIP_UM if side == "higher" else -COVERSLIP_UM), coverslip_side=side)
    assert np.array_equal(places_of(surface.rejected), points_of(plan)[hits])
    assert {(point.reason, point.cause) for point in surface.rejected} == {("outlier", "coverslip")}
    assert errors_um(plan, surface, tilted).max() < 1 and surface.verdict == "ok"


def test_a_hit_on_the_coverslip_is_replaced_by_its_spare(plan):
    (spare,) = fitted(plan, raised(plan, [4], COVERSLIP_UM)).measure_instead
    assert spare in spares_of(plan)
    assert np.linalg.norm(places_of([spare]) - points_of(plan)[4]) < 2000


def test_of_two_points_that_disagree_the_one_towards_the_coverslip_goes(plan):
    assert set(fitted(plan, [1170, 1000]).regions[0].z_um) == {1000}


def test_with_most_heights_on_the_coverslip_the_rest_give_the_surface(plan):
    hits = np.arange(len(points_of(plan))) % 3 > 0
    surface = fitted(plan, raised(plan, hits, COVERSLIP_UM))
    assert errors_um(plan, surface, tilted).max() < 1
    assert surface.verdict == "review" and "may_be_on_coverslip" in codes(surface)


def test_with_nine_in_ten_on_the_coverslip_the_right_ones_are_not_rejected_and_no_tile_is_wrong(plan):
    hits = np.arange(len(points_of(plan))) % 10 > 0
    surface = fitted(plan, raised(plan, hits, COVERSLIP_UM))
    assert not surface.rejected and all(region.z_um is None for region in surface.regions)
    assert surface.verdict == "review" and "may_be_on_coverslip" in codes(surface)


def test_one_low_height_among_many_is_rejected_but_reported(plan):
    surface = fitted(plan, raised(plan, [4], -COVERSLIP_UM))
    assert errors_um(plan, surface, tilted).max() < 1
    assert "may_be_on_coverslip" in codes(surface)


def test_a_far_hit_does_not_tilt_the_surface_over_a_narrow_piece():
    plan = layout("far crumb")
    surface = fitted(plan, raised(plan, points_of(plan)[:, 0] > 30_000, COVERSLIP_UM))
    assert errors_um(plan, surface, tilted).max() < 1
    assert "extrapolated" in codes(surface)


def test_a_far_crumb_that_is_barely_beyond_the_heights_is_held_near_them_and_costs_no_review():
    plan = plan_of({"tissue": discs((100, 125, 50), (260, 125, 1))})
    z_um = tilted(points_of(plan))
    surface = fitted(plan, z_um)
    assert tilted(tiles_of(plan)).max() > z_um.max() + 40 >= tile_values(plan, surface).max()
    assert surface.verdict == "ok"


def test_a_mistyped_side_is_refused(plan):
    with pytest.raises(BadRequest, match=r"coverslip_side.*'higher' or 'lower'"):
        fitted(plan, [1000], coverslip_side="Higher")


# Other wrong heights


def test_one_wild_height_costs_only_its_spare(plan):
    surface = fitted(plan, raised(plan, [4], -1000))
    assert ([point.cause for point in surface.rejected], surface.verdict) == (["off_plane"], "ok")


@pytest.mark.parametrize(("every", "has_heights"), [(5, True), (2, False)])
def test_an_autofocus_that_often_gives_zero_is_reviewed(plan, every, has_heights):
    z_um = tilted(points_of(plan))
    z_um[::every] = 0
    surface = fitted(plan, z_um)
    assert "inconsistent_heights" in codes(surface)
    assert {region.z_um is not None for region in surface.regions} == {has_heights}


@pytest.mark.parametrize("fold_um", [6, 25, -25, 60])
def test_a_height_on_a_fold_does_not_bend_the_surface(plan, fold_um):
    surface = fitted(plan, raised(plan, [6], fold_um))
    assert places_of(surface.rejected).tolist() == [points_of(plan)[6].tolist()]
    assert errors_um(plan, surface, tilted).max() < 0.5


def test_a_fold_is_in_doubt_until_its_spare_shows_it_to_be_small(plan):
    heights = heights_at(points_of(plan), raised(plan, [6], 25))
    first = fit_surface(plan, heights)
    spares_um = places_of(first.measure_instead)
    second = fit_surface(plan, heights + heights_at(spares_um, tilted(spares_um)))
    assert (first.verdict, second.verdict) == ("review", "ok")


# Steps


@pytest.mark.parametrize("step_um", [10, 20, -20])
def test_a_step_within_a_piece_is_noticed(step_um):
    plan = layout("section")
    surface = fitted(plan, stepped(points_of(plan), step_um))
    assert (surface.verdict, codes(surface)) == ("review", {"step", "uncertain"})


def test_tiles_away_from_a_step_keep_their_heights():
    plan = layout("section")
    surface = fitted(plan, stepped(points_of(plan)))
    away = np.abs(tiles_of(plan) @ (1, 0.3) - 24_000) > 2500
    assert errors_um(plan, surface, stepped)[away].max() < 0.5


def test_more_points_are_asked_for_along_a_step_and_on_tissue():
    plan = layout("section")
    asked_um = places_of(fitted(plan, stepped(points_of(plan))).measure_instead)
    assert len(asked_um) >= 3 and np.abs(asked_um @ (1, 0.3) - 24_000).max() < 4000
    assert within(asked_um, cells_um(discs((200, 125, 70)), plan), (150, 150)).all()


def test_no_point_is_asked_for_on_a_listed_artifact():
    pen = discs((202, 100, 12), (195, 150, 12))
    plan = plan_of({"tissue": discs((200, 125, 70)), "pen": pen})
    _, heights = measure_until_sure(plan, stepped)
    places_um = np.array([(height["x_um"], height["y_um"]) for height in heights])
    assert len(places_um) > len(points_of(plan))
    assert not within(cells_um(pen, plan), places_um, (400, 400)).any()


def test_measuring_what_is_asked_for_traces_a_step():
    plan = layout("section")
    surface, _ = measure_until_sure(plan, stepped)
    assert (errors_um(plan, surface, stepped) < 1).mean() > 0.98
    assert (surface.verdict, codes(surface)) == ("ok", {"step"})


@pytest.mark.parametrize("step_um", [4, 5, -6, 8])
def test_a_step_of_a_sections_thickness_is_traced(step_um):
    plan = layout("section")
    truth = partial(stepped, step_um=step_um)
    surface, _ = measure_until_sure(plan, truth)
    assert (errors_um(plan, surface, truth) < 1).mean() > 0.95
    assert (surface.verdict, codes(surface)) == ("ok", {"step"})


def test_a_wavy_section_is_not_taken_for_steps():
    plan = layout("section")
    surface = fitted(plan, tilted(points_of(plan)) + 2 * np.sin(points_of(plan) / 3000).sum(axis=1))
    assert (surface.reasons, surface.measure_instead) == ([], [])


# The z travel


def test_tiles_stop_at_the_z_travel():
    plan = layout("section")
    z_um = tilted(points_of(plan))
    travel_um = (z_um.min(), z_um.max())
    surface = fitted(plan, z_um, z_travel_um=travel_um)
    tiles_z_um = tile_values(plan, surface)
    assert (tiles_z_um.min(), tiles_z_um.max()) == travel_um
    assert (surface.verdict, codes(surface)) == ("review", {"beyond_z_travel"})


def test_heights_beyond_the_z_travel_are_not_used(plan):
    surface = fitted(plan, flat(points_of(plan)), z_travel_um=(0, 500))
    assert {point.cause for point in surface.rejected} == {"beyond_z_travel"}
    assert all(region.z_um is None for region in surface.regions)


def test_a_z_travel_must_rise():
    with pytest.raises(BadSettings, match=r"scanner\.z_travel_um.*lowest < highest"):
        Config.load(scanner={"z_travel_um": [1200, 900]})


def test_the_daemon_obeys_its_z_travel(tmp_path, plan):
    with daemon(tmp_path, scanner={"z_travel_um": [900, 1100]}) as running, Client(running.endpoint) as client:
        surface = client.surface(plan, heights_at(points_of(plan), tilted(points_of(plan))))
    assert np.nanmax(tile_values(plan, surface)) == 1100


# The request


def test_heights_may_be_anywhere_on_a_piece(plan):
    places_um = tiles_of(plan)[::7] + 123
    surface = fit_surface(plan, heights_at(places_um, bowed(places_um)))
    assert errors_um(plan, surface, bowed).max() < 0.5


def test_a_height_off_the_plan_is_refused(plan):
    with pytest.raises(BadRequest, match="no focus point or tile at x 0, y 0"):
        fit_surface(plan, heights_at([(0, 0)], [5]))


def test_a_place_that_is_measured_again_keeps_its_last_height(plan):
    wrong = heights_at(points_of(plan), raised(plan, [4], COVERSLIP_UM))
    again = heights_at(points_of(plan)[4:5] + 8, tilted(points_of(plan)[4:5]))
    assert not fit_surface(plan, wrong + again).rejected


@pytest.mark.parametrize("kind", [np.float32, np.int32])
def test_the_client_takes_numpy_numbers(served, plan, kind):
    places_um = points_of(plan).astype(kind)
    with Client(served.endpoint) as client:
        surface = client.surface(plan, heights_at(places_um, flat(places_um).astype(kind)))
    assert set(tile_values(plan, surface)) == {1000}


def test_a_height_that_is_no_number_is_named(plan):
    with pytest.raises(BadRequest, match=r"heights\.1: z_um"):
        fitted(plan, [1000, np.nan])


@pytest.mark.parametrize("change", [{"tile_pieces": []}, {"tiles_um": [(1e200, 0)], "tile_pieces": [0]}])
def test_a_plan_that_was_tampered_with_is_refused(plan, change):
    broken = plan.model_copy(update={"regions": [plan.regions[0].model_copy(update=change)]})
    with pytest.raises(BadRequest, match="send the plan as it came"):
        fit_surface(broken, [])


def test_too_many_heights_are_refused(plan):
    with pytest.raises(TooLarge):
        fit_surface(plan, heights_at(points_of(plan)[:1], [5]) * (MAX_FOCUS_POINTS + 1))


def test_the_most_heights_allowed_give_a_seamless_surface():
    plan = plan_of({"tissue": discs((130, 125, 110), (380, 125, 110))}, scanner={"field_um": (400, 400)})
    rng = np.random.default_rng(0)
    on_tissue = [piece is not None for region in plan.regions for piece in region.tile_pieces]
    places_um = rng.choice(tiles_of(plan)[on_tissue], MAX_FOCUS_POINTS, replace=False)
    z_um = bowed(places_um) + rng.normal(0, 0.15, len(places_um))
    z_um[:100] += COVERSLIP_UM
    surface = fit_surface(plan, heights_at(places_um, z_um))
    assert errors_um(plan, surface, bowed).max() < 0.3
