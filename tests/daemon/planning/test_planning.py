import numpy as np
import pytest

from helpers import blanks_of, cells_um, codes, covers, discs, plan_of, points_of, tiles_of, within
from slidescout.data.options import PlanOptions
from slidescout.errors import BadImage, TooLarge

SECTION = discs((200, 125, 70))


def test_a_crumb_beside_a_large_section_is_scanned_and_borrows_its_focus():
    crumb = discs((450, 30, 0))
    plan = plan_of({"tissue": SECTION | crumb})
    assert plan.verdict == "ok" and covers(plan, crumb).all()
    large, small = plan.regions
    assert not small.focus_points and small.borrow_focus_from == large.id and "focus_borrowed" in codes(plan)


def test_many_regions_that_borrow_give_one_reason():
    plan = plan_of({"tissue": SECTION | discs((450, 30, 0), (450, 125, 0), (450, 220, 0))})
    (reason,) = (reason for reason in plan.reasons if reason.code == "focus_borrowed")
    assert "3 of the 4 regions" in reason.message


def test_a_piece_below_the_profiles_size_is_listed():
    plan = plan_of({"tissue": SECTION | discs((450, 30, 0))}, {"profile": "fast"})
    assert [(piece.reason, piece.area_mm2) for piece in plan.left_out] == [("too_small", 0.01)]


def test_the_margin_and_the_calibrations_residual_are_scanned():
    calibration = {"px_to_um": [[50, 0, 0], [0, 50, 0]], "image_size": [1000, 500], "residual_um": 500}
    plan = plan_of({"tissue": SECTION}, calibration=calibration, profiles={"default": {"margin_um": 1000}})
    assert covers(plan, discs((200, 125, 84))).all()


def test_near_pieces_share_a_region_and_the_distance_is_a_setting():
    tissue = discs((100, 100, 20), (146, 100, 20), (230, 100, 20))
    assert len(plan_of({"tissue": tissue}).regions) == 2
    assert len(plan_of({"tissue": tissue}, profiles={"default": {"merge_um": 6000}}).regions) == 1


def test_a_small_hole_is_filled_and_a_large_one_is_not_scanned_or_used_as_blank():
    small, large = discs((130, 125, 11)), discs((250, 125, 50))
    plan = plan_of({"tissue": discs((210, 125, 115)) & ~small & ~large})
    assert covers(plan, small).all() and not covers(plan, discs((250, 125, 30))).any()
    assert len(plan.compensation) == 5 and not within(cells_um(large, plan), blanks_of(plan), plan.field_um).any()


@pytest.mark.parametrize(("order", "directions"), [("serpentine", {-1, 1}), ("one-way", {1})])
def test_rows_run_in_the_order_asked(order, directions):
    moves = np.diff(tiles_of(plan_of({"tissue": SECTION}, scanner={"order": order})), axis=0)
    rows = [np.sign(row[1:, 0]) for row in np.split(np.vstack([(0, 1), moves]), np.flatnonzero(moves[:, 1]) + 1)]
    assert (moves[:, 1] >= 0).all() and {row[0] for row in rows} == directions
    assert all((row == (-1) ** (index * (order == "serpentine"))).all() for index, row in enumerate(rows))


def test_regions_are_visited_along_the_slide():
    plan = plan_of({"tissue": discs(*((x, 100 + x % 60, 5) for x in (400, 40, 310, 130, 220)))})
    xs = [region.bounds_um[0] for region in plan.regions]
    assert len(xs) == 5 and xs == sorted(xs)


def test_all_of_a_smear_is_scanned():
    film = discs((200, 125, 80)) & ~discs((200, 125, 22))
    grain = np.random.default_rng(0).integers(70, 150, film.shape, np.uint8)
    plan = plan_of({"tissue": film, "darkness": np.dstack([np.where(film, grain, np.uint8(64))] * 3)})
    assert plan.specimen == "smear" and covers(plan, discs((200, 125, 80))).all()


def test_an_empty_slide_has_no_tissue():
    plan = plan_of({"tissue": np.zeros_like(SECTION), "dirt": discs((90, 90, 1))})
    assert (plan.verdict, plan.specimen, plan.regions) == ("no_tissue", "none", [])


def test_the_everything_profile_scans_all_glass_but_not_the_label():
    label = np.zeros_like(SECTION)
    label[:, :100] = True
    plan = plan_of({"tissue": SECTION, "not_glass": label}, {"profile": "everything"})
    assert covers(plan, ~label).all() and tiles_of(plan)[:, 0].min() > 9000 and plan.compensation


def test_an_assumed_scale_is_said(planner):
    plan = planner.plan(np.full((1200, 400, 3), 230, np.uint8))
    assert plan.scale_assumed and "scale_assumed" in codes(plan) and plan.px_to_um[0][0] == 62.5


def test_frames_that_do_not_fit_the_settings_are_refused(planner):
    with pytest.raises(BadImage, match="1000 x 500 pixels, but the calibration is for 1001 x 500"):
        plan_of({"tissue": SECTION}, calibration={"px_to_um": [[50, 0, 0], [0, 50, 0]], "image_size": [1001, 500]})
    with pytest.raises(TooLarge, match="check the scale"):
        planner.plan(np.zeros((1000, 3000), np.uint8), 500)
    with pytest.raises(TooLarge, match="fields"):
        plan_of({"tissue": SECTION}, scanner={"field_um": [20, 20], "overlap": [0.9, 0.9]})


@pytest.mark.parametrize(
    ("shape", "um_per_px"), [((100, 100), 0.5), ((16, 700), 3), ((101, 333), 500), ((9001, 17), 20)]
)
def test_odd_frames_are_planned(planner, shape, um_per_px):
    picture = np.random.default_rng(0).integers(150, 250, (*shape, 3), np.uint8)
    assert planner.analyse(picture, PlanOptions(um_per_px=um_per_px)).mask().shape == shape


def test_the_estimate_follows_the_scanners_timings():
    plan = plan_of({"tissue": SECTION}, scanner={"tile_seconds": 0.5, "focus_seconds": 3, "speed_um_per_s": 1e9})
    assert plan.estimate.scan_seconds == pytest.approx(0.5 * (len(tiles_of(plan)) + 1) + 3 * len(points_of(plan)))


def test_a_shard_on_otherwise_featureless_glass_is_seen(planner):
    frame = np.full((500, 1500, 3), 238, np.uint8)
    frame[:, :400] = 10
    assert planner.plan(frame, 50).verdict == "no_tissue"
    shard = discs((1460, 250, 4), shape=(500, 1500))
    frame[shard] = np.random.default_rng(0).normal((200, 130, 185), 12, (shard.sum(), 3))
    assert covers(planner.plan(frame, 50), shard).all()
