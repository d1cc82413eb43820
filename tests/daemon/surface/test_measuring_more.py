"""What the surface gains by the places that it asks for, beyond the plan's safe points."""

import numpy as np
import pytest

from focusing import COVERSLIP_UM, heights_at, layout, measure_until_sure, places_of, tile_values, tilted
from helpers import codes, discs, plan_of, points_of, tiles_of
from slidescout.errors import BadRequest
from slidescout.surface import fit_surface

SECTION = discs((120, 125, 70))
OTHER = discs((350, 125, 30))
SMUDGE = np.uint8(160)  # dirt that keeps safe points away, though autofocus may see through it


def sharp_share(plan, surface, truth):
    """Of the tiles that show tissue."""
    shows_tissue = [piece is not None for region in plan.regions for piece in region.tile_pieces]
    errors_um = np.abs(tile_values(plan, surface) - truth(tiles_of(plan)))
    return (errors_um[shows_tissue] < 1).mean()


def on_other(places_um):
    return places_um[:, 0] > 30_000


def near(places_um, centre_um, radius_um):
    return np.linalg.norm(places_um - centre_um, axis=1) < radius_um


@pytest.fixture(scope="module")
def smudged():
    plan = plan_of({"tissue": SECTION | OTHER, "dirt": OTHER * SMUDGE})
    assert not on_other(points_of(plan)).any()
    return plan


def test_a_piece_with_no_safe_point_is_measured_and_needs_no_review(smudged):
    def truth(places_um):
        return tilted(places_um) + 3 * on_other(places_um)

    surface, _ = measure_until_sure(smudged, truth)
    assert (sharp_share(smudged, surface, truth), surface.verdict) == (1, "ok")


@pytest.mark.parametrize("spoilt_um", [np.nan, COVERSLIP_UM], ids=["fails", "finds the coverslip"])
def test_where_autofocus_is_always_spoilt_a_few_tries_end_in_a_review(smudged, spoilt_um):
    def autofocus(places_um):
        z_um = tilted(places_um) + np.where(on_other(places_um), spoilt_um, 0)
        return [None if np.isnan(z) else z for z in z_um]

    surface, heights = measure_until_sure(smudged, autofocus)
    assert 2 <= len(heights) - len(points_of(smudged)) <= 6
    assert "piece_not_measured" in codes(surface) and sharp_share(smudged, surface, tilted) == 1


def test_ventures_that_hit_dirt_do_not_outvote_the_safe_points():
    plan = plan_of({"tissue": discs((200, 125, 14)) | OTHER, "dirt": OTHER * SMUDGE})
    spots_um = np.array(plan.focus_spots)[:, :2]
    dirty_um = spots_um[on_other(spots_um)][::2]
    heights = heights_at(points_of(plan), tilted(points_of(plan)))
    surface = fit_surface(plan, heights + heights_at(dirty_um, tilted(dirty_um) + COVERSLIP_UM))
    assert len(dirty_um) > 3 * len(heights)
    assert np.array_equal(places_of(surface.rejected), dirty_um) and "may_be_on_coverslip" not in codes(surface)


def test_a_venture_on_dirt_beyond_a_tight_z_travel_is_no_fault_of_the_travel(smudged):
    heights = heights_at(points_of(smudged), tilted(points_of(smudged)))
    asked_um = places_of(fit_surface(smudged, heights).measure_instead)
    heights += heights_at(asked_um, tilted(asked_um) + COVERSLIP_UM)
    surface = fit_surface(smudged, heights, z_travel_um=(900, 1200))
    assert {point.cause for point in surface.rejected} == {"beyond_z_travel"}
    assert "beyond_z_travel" not in codes(surface)


def test_a_surface_that_rests_on_ventures_alone_is_reviewed():
    plan = plan_of({"tissue": SECTION * np.uint8(100)})
    surface, _ = measure_until_sure(plan, tilted)
    assert not len(points_of(plan)) and codes(surface) == {"may_be_on_coverslip"}


@pytest.mark.parametrize("index", range(3))
def test_a_fold_that_passes_for_a_small_pieces_tilt_is_found_out(index):
    plan = plan_of({"tissue": discs((120, 125, 21), (200, 125, 21))})
    fold_um = places_of(plan.regions[0].focus_points)[index]

    def autofocus(places_um):
        return tilted(places_um) + 5 * near(places_um, fold_um, 200)

    surface, _ = measure_until_sure(plan, autofocus)
    assert sharp_share(plan, surface, tilted) == 1


def test_a_lifted_rim_that_only_one_height_shows_is_followed():
    plan = layout("section")
    rim_um = points_of(plan)[points_of(plan)[:, 0].argmax()]

    def truth(places_um):
        return tilted(places_um) + 6 * near(places_um, rim_um, 2000)

    surface, _ = measure_until_sure(plan, truth)
    lifted = near(tiles_of(plan), rim_um, 1000)
    assert np.abs(tile_values(plan, surface) - truth(tiles_of(plan)))[lifted].max() < 1


def test_a_step_that_bends_is_traced():
    plan = layout("section")

    def truth(places_um):
        return tilted(places_um) + 7 * near(places_um, (24_000, 12_500), 4500)

    surface, _ = measure_until_sure(plan, truth)
    assert sharp_share(plan, surface, truth) > 0.94 and surface.verdict == "ok"


def test_cores_that_the_profile_has_no_time_for_are_not_asked_for():
    cores = discs(*((30 + 18 * x, 30 + 18 * y, 5) for x in range(10) for y in range(10)))
    plan = plan_of({"tissue": cores}, {"profile": "fast"})
    _, heights = measure_until_sure(plan, tilted)
    assert len(heights) == len(points_of(plan)) == 40


@pytest.fixture(scope="module")
def far_crumb():
    crumb = discs((480, 125, 1))
    return plan_of({"tissue": SECTION | crumb})


def test_a_far_crumb_is_measured_so_that_it_costs_no_review(far_crumb):
    surface, _ = measure_until_sure(far_crumb, tilted)
    assert (sharp_share(far_crumb, surface, tilted), surface.verdict) == (1, "ok")


def test_a_far_crumb_on_which_autofocus_fails_is_held_near_the_heights_and_said_to_be_uncertain(far_crumb):
    def autofocus(places_um):
        return [None if is_far else z for is_far, z in zip(on_other(places_um), tilted(places_um), strict=True)]

    surface, _ = measure_until_sure(far_crumb, autofocus)
    uncertainty_um = tile_values(far_crumb, surface, "uncertainty_um")[on_other(tiles_of(far_crumb))]
    assert surface.verdict == "ok" and uncertainty_um.min() > 40


def test_a_plan_with_no_spots_still_gets_its_surface_and_its_review(smudged):
    surface, heights = measure_until_sure(smudged.model_copy(update={"focus_spots": []}), tilted)
    assert len(heights) == len(points_of(smudged)) and "piece_not_measured" in codes(surface)


@pytest.mark.parametrize("spot", [(1e200, 0, 0, 1, 1), (0, 0, -5, 1, 1), (0, 0, 0, -1, 1), (0, 0, 0, 1, 2)])
def test_a_spot_that_was_tampered_with_is_refused(smudged, spot):
    with pytest.raises(BadRequest, match="send the plan as it came"):
        fit_surface(smudged.model_copy(update={"focus_spots": [spot]}), [])
