import numpy as np
import pytest

from helpers import discs, plan_of, points_of, tiles_of
from slidescout.data.surface import Height
from slidescout.errors import BadRequest
from slidescout.surface.fit import fit_surface


@pytest.fixture(scope="module")
def plan():
    return plan_of({"tissue": discs((120, 125, 70), (350, 125, 40))})


def plane(um):
    return 1000 + um @ (0.004, -0.002)


def fitted(plan, points, z, side="higher"):
    surface = fit_surface(plan, [Height(x_um=x, y_um=y, z_um=h) for (x, y), h in zip(points, z, strict=True)], side)
    return surface, np.concatenate([region.z_um or [] for region in surface.regions])


def test_each_piece_keeps_its_own_level_on_a_tilted_bowed_slide(plan):
    def truth(um):
        return plane(um) + 3 * np.sin(um[:, 0] / 9000) + 4 * (um[:, 0] > 25_000)

    surface, z = fitted(plan, points_of(plan), truth(points_of(plan)))
    assert np.abs(z - truth(tiles_of(plan))).max() < 0.5
    assert [piece.model for piece in surface.pieces] == ["smooth", "smooth"] and not surface.rejected


@pytest.mark.parametrize(("count", "model"), [(1, "constant"), (2, "line"), (3, "plane")])
def test_few_points_give_the_simplest_surface(plan, count, model):
    points = points_of(plan)[:count]
    surface, z = fitted(plan, points, plane(points))
    assert [piece.model for piece in surface.pieces] == [model, "borrowed"]
    own = len(plan.regions[0].tiles_um)
    if count == 1:
        assert np.ptp(z) == 0
    if count == 3:
        assert np.abs(z - plane(tiles_of(plan)))[:own].max() < 0.3


@pytest.mark.parametrize("seed", range(12))
def test_hits_on_the_coverslip_are_rejected_and_spares_named(plan, seed):
    rng, points, sign = np.random.default_rng(seed), points_of(plan), (-1) ** seed
    hits = rng.choice(len(points), 1 + seed // 2, replace=False)
    z = plane(points) + rng.normal(0, 0.1, len(points)) + sign * 170 * np.isin(np.arange(len(points)), hits)
    surface, tile_z = fitted(plan, points, z, "higher" if sign > 0 else "lower")
    assert {(r.x_um, r.y_um, r.reason) for r in surface.rejected} == {(*points[i], "outlier") for i in hits}
    assert np.abs(tile_z - plane(tiles_of(plan))).max() < 1
    assert surface.measure_instead
    assert set(surface.measure_instead) <= {spare for region in plan.regions for spare in region.spare_focus_points}


def test_a_lesser_outlier_is_rejected_among_many_points(plan):
    points = points_of(plan)
    surface, _ = fitted(plan, points, plane(points) + 25 * (np.arange(len(points)) == 6))
    assert [(r.x_um, r.y_um) for r in surface.rejected] == [tuple(points[6])]


def test_of_two_points_that_disagree_the_one_towards_the_coverslip_goes(plan):
    _, z = fitted(plan, points_of(plan)[:2], [1170, 1000])
    assert set(z) == {1000}


def test_no_height_is_invented(plan):
    surface, _ = fitted(plan, points_of(plan), [None] * len(points_of(plan)))
    assert all(region.z_um is None for region in surface.regions)
    assert {r.reason for r in surface.rejected} == {"failed"} and surface.measure_instead


def test_a_height_must_be_at_one_of_the_plans_points(plan):
    with pytest.raises(BadRequest, match="no focus point"):
        fitted(plan, [(0, 0)], [5])


def test_a_far_hit_does_not_tilt_the_surface_over_a_narrow_piece():
    plan = plan_of({"tissue": discs((100, 60, 35), (100, 170, 35), (400, 100, 8))})
    points = points_of(plan)
    surface, z = fitted(plan, points, plane(points) + 170 * (points[:, 0] > 30_000))
    assert surface.rejected and np.abs(z - plane(tiles_of(plan))).max() < 1
