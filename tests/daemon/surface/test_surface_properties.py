"""What must hold for any heights, however few or wrong."""

from typing import NamedTuple

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from focusing import COVERSLIP_UM, LAYOUTS, heights_at, layout, measure_until_sure, places_of, tile_values
from helpers import points_of, tiles_of, within
from slidescout import Plan
from slidescout.surface import fit_surface

quick = settings(max_examples=120, derandomize=True, deadline=None, database=None)

WORKING_DISTANCE_UM = 200
plans = st.sampled_from(sorted(LAYOUTS)).map(layout)
tilts = st.tuples(st.floats(-0.005, 0.005), st.floats(-0.005, 0.005))
FAULTS = {
    "none": st.just(0.0),
    "failed": st.none(),
    "coverslip": st.floats(100, 250),
    "fold": st.floats(-60, 60),
    "wild": st.floats(-3000, 3000),
}


class Case(NamedTuple):
    plan: Plan
    places_um: np.ndarray
    z_um: list
    tilt: tuple

    def fit(self, **settings):
        return fit_surface(self.plan, heights_at(self.places_um, self.z_um), **settings)

    def beyond_kept_um(self, surface):
        """How far the furthest tile is outside the range of the heights that were not rejected."""
        rejected = within(self.places_um, places_of(surface.rejected), (1, 1))
        kept_um = np.array(self.z_um, float)[~rejected]
        tiles_um = tile_values(self.plan, surface)
        given_um = tiles_um[~np.isnan(tiles_um)]
        if not len(given_um):
            return 0
        return max(kept_um.min() - given_um.min(), given_um.max() - kept_um.max())


@st.composite
def cases(draw, faults=tuple(FAULTS), plans=plans):
    """A tilted slide, measured at some or all of its points, with a few kinds of fault."""
    plan = draw(plans)
    places_um = np.array(draw(st.permutations(points_of(plan).tolist())))
    places_um = places_um[: draw(st.none() | st.integers(0, 6))]
    tilt = draw(tilts)
    kinds = draw(st.lists(st.sampled_from(faults), min_size=1, max_size=4))
    z_um = []
    for true_um in 1000 + places_um @ tilt:
        error_um = draw(FAULTS[draw(st.sampled_from(kinds))])
        z_um.append(None if error_um is None else true_um + error_um)
    return Case(plan, places_um, z_um, tilt)


@quick
@given(cases())
def test_under_ok_every_tile_has_a_height_near_the_range_that_was_measured(case):
    surface = case.fit()
    if surface.verdict == "ok":
        assert all(region.z_um for region in surface.regions)
        assert case.beyond_kept_um(surface) <= 40.001


@quick
@given(cases())
def test_whatever_the_verdict_extrapolation_is_bounded_by_how_many_heights_support_it(case):
    surface = case.fit()
    kept = len(case.z_um) - len(surface.rejected)
    assert case.beyond_kept_um(surface) <= min(150, 20 + 10 * max(0, kept - 3)) + 0.001


@quick
@given(cases(faults=("none", "failed", "coverslip")))
def test_a_loop_that_ignores_the_verdict_never_drives_the_objective_into_the_slide(case):
    below_tissue_um = 1000 + tiles_of(case.plan) @ case.tilt - tile_values(case.plan, case.fit())
    assert not (below_tissue_um > WORKING_DISTANCE_UM).any()


@quick
@given(cases(faults=("none", "failed")))
def test_right_heights_are_never_outliers(case):
    assert {point.reason for point in case.fit().rejected} <= {"failed"}


@quick
@given(cases(faults=("none", "failed")))
def test_the_uncertainty_covers_the_error_of_right_heights(case):
    surface = case.fit()
    errors_um = np.abs(tile_values(case.plan, surface) - (1000 + tiles_of(case.plan) @ case.tilt))
    assert not (errors_um > 3 * tile_values(case.plan, surface, "uncertainty_um")).any()


@quick
@given(cases(), st.floats(700, 1200), st.floats(1, 400))
def test_no_tile_leaves_the_z_travel(case, lowest_um, length_um):
    z_um = tile_values(case.plan, case.fit(z_travel_um=(lowest_um, lowest_um + length_um)))
    assert not ((z_um < lowest_um) | (z_um > lowest_um + length_um)).any()


@quick
@given(cases())
def test_a_review_has_a_reason_and_an_ok_at_most_notes_a_step(case):
    surface = case.fit()
    grave = [reason for reason in surface.reasons if reason.code != "step"]
    assert bool(grave) == (surface.verdict == "review")


@quick
@given(cases())
def test_a_stage_whose_z_runs_the_other_way_gets_the_same_surface(case):
    mirrored = case._replace(z_um=[None if z is None else -z for z in case.z_um])
    z_um = tile_values(case.plan, case.fit())
    mirrored_um = tile_values(case.plan, mirrored.fit(coverslip_side="lower"))
    assert np.allclose(z_um, -mirrored_um, atol=0.002, equal_nan=True)


@settings(quick, max_examples=30)
@given(plans, st.integers(0, 1000), st.sampled_from([0.1, 3, 20, 500]), st.floats(0, 0.9), st.floats(0, 0.9))
def test_a_loop_that_measures_all_that_is_asked_ends_and_measures_no_place_twice(plan, seed, noise_um, fails, hits):
    rng = np.random.default_rng(seed)

    def autofocus(places_um):
        z_um = rng.normal(1000, noise_um, len(places_um)) + COVERSLIP_UM * (rng.random(len(places_um)) < hits)
        return [None if rng.random() < fails else z for z in z_um]

    _, heights = measure_until_sure(plan, autofocus)
    places = {(height["x_um"], height["y_um"]) for height in heights}
    assert len(places) == len(heights) <= max(40, 4 * len(points_of(plan)))
