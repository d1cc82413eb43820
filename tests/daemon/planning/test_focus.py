import cv2
import numpy as np
import pytest

from helpers import cells_um, covers, discs, plan_of, points_of, within

SECTION = discs((200, 125, 70))


def test_focus_points_are_about_3_mm_apart_and_reach_the_rim():
    plan = plan_of({"tissue": SECTION})
    points = points_of(plan)
    gaps = np.linalg.norm(points[:, None] - points, axis=2) + 1e9 * np.eye(len(points))
    assert 2400 < np.median(gaps.min(axis=1)) < 3600
    assert np.linalg.norm(cells_um(SECTION, plan)[:, None] - points, axis=2).min(axis=1).max() < 3000
    assert cv2.contourArea(points[:3].astype(np.float32)) > 20e6, "the first three alone give the tilt"
    assert len(plan.regions[0].spare_focus_points) == len(points)


def test_a_needle_core_has_points_along_it():
    core = np.zeros_like(SECTION)
    core[100:110, 100:280] = True
    plan = plan_of({"tissue": core})
    assert plan.specimen == "biopsy" and len(points_of(plan)) >= 5 and np.ptp(points_of(plan)[:, 0]) > 15_000


def test_each_core_of_a_microarray_has_one_point_while_time_allows():
    cores = {"tissue": discs(*((30 + 18 * x, 30 + 18 * y, 5) for x in range(20) for y in range(10)))}
    plan = plan_of(cores)
    assert plan.specimen == "tma"
    assert sorted(p.piece for region in plan.regions for p in region.focus_points) == list(range(200))
    assert len(points_of(plan_of(cores, {"profile": "fast"}))) == 40


def test_a_piece_with_no_sure_spot_gets_points_of_low_quality_but_none_on_pen():
    unsure, pen = discs((400, 125, 30)), discs((400, 125, 12))
    plan = plan_of({"tissue": SECTION * np.uint8(255) + unsure * np.uint8(190), "pen": pen})
    own = plan.regions[1].focus_points
    assert own and max(point.quality for point in own) <= 0.5
    assert not within(cells_um(pen, plan), points_of(plan), (400, 400)).any()


def test_a_piece_of_a_third_of_a_millimetre_gets_a_point():
    crumb = np.zeros_like(SECTION)
    crumb[30:33, 450:453] = True
    assert within(points_of(plan_of({"tissue": SECTION | crumb})), [(45_125, 3125)], (300, 300)).sum() == 1


@pytest.mark.parametrize("seen_by", ["the network", "its density"])
def test_a_fold_is_scanned_but_carries_no_point(seen_by):
    fold = discs((200, 125, 66), (200, 125, 30), thickness=4)
    darkness = np.dstack([np.select([fold, SECTION], [220, 160], 64).astype(np.uint8)] * 3)
    plan = plan_of({"tissue": SECTION} | ({"dirt": fold} if seen_by == "the network" else {"darkness": darkness}))
    assert plan.verdict == "ok" and covers(plan, SECTION).all()
    assert not within(cells_um(fold, plan), points_of(plan), (400, 400)).any()


def spots_to_try_um(plan):
    return np.array([(x_um, y_um) for x_um, y_um, _, _, quality in plan.focus_spots if quality])


def test_the_spots_account_for_all_the_tissue():
    plan = plan_of({"tissue": SECTION | discs((450, 30, 1))})
    _, _, pieces, tissue_mm2, _ = np.transpose(plan.focus_spots)
    assert len(set(pieces)) == 2 and tissue_mm2.sum() == pytest.approx(plan.tissue_mm2, rel=0.01)


def test_a_spot_on_what_is_probably_pen_is_not_to_be_tried():
    pen = discs((200, 125, 20))
    plan = plan_of({"tissue": SECTION, "pen": pen * np.uint8(160)})
    assert 0 < len(spots_to_try_um(plan)) < len(plan.focus_spots)
    assert not within(cells_um(pen, plan), spots_to_try_um(plan), (500, 500)).any()


def test_a_spot_is_to_be_tried_only_where_the_stage_may_go():
    plan = plan_of({"tissue": SECTION}, scanner={"travel_um": (0, 0, 20_000, 25_000)})
    assert 18_500 < spots_to_try_um(plan)[:, 0].max() <= 19_600
