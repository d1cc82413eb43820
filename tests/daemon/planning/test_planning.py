from itertools import combinations

import cv2
import numpy as np
import pytest

from helpers import blanks_of, cells_um, codes, discs, plan_of, points_of, tiles_of, told, within
from slidescout.data.options import PlanOptions
from slidescout.errors import BadImage, BadRequest, TooLarge

SECTION = discs((200, 125, 70))


def covers(plan, mask):
    return within(cells_um(mask, plan), tiles_of(plan), plan.field_um)


def test_a_crumb_beside_a_large_section_is_scanned_and_borrows_its_focus():
    crumb = discs((450, 30, 0))
    plan = plan_of({"tissue": SECTION | crumb})
    assert plan.verdict == "ok" and covers(plan, crumb).all()
    large, small = plan.regions
    assert not small.focus_points and small.borrow_focus_from == large.id and "focus_borrowed" in codes(plan)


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


def test_all_of_a_smear_is_scanned():
    film = discs((200, 125, 80)) & ~discs((200, 125, 22))
    grain = np.random.default_rng(0).integers(70, 150, film.shape, np.uint8)
    plan = plan_of({"tissue": film, "darkness": np.dstack([np.where(film, grain, np.uint8(64))] * 3)})
    assert plan.specimen == "smear" and covers(plan, discs((200, 125, 80))).all()


def test_blank_fields_are_apart_near_the_tissue_and_under_the_coverslip():
    edge = np.zeros_like(SECTION)
    edge[:, 280] = True
    blanks = blanks_of(plan_of({"tissue": SECTION, "edge": edge}))
    assert len(blanks) == 5 and (blanks[:, 0] < 27_600).all()
    assert all(np.linalg.norm(a - b) >= 2000 for a, b in combinations(blanks, 2))
    assert (np.linalg.norm(blanks - (20_000, 12_500), axis=1) < 12_000).all()


def test_with_no_room_there_is_no_blank_field_but_a_reason():
    plan = plan_of({"tissue": np.ones_like(SECTION)})
    assert plan.compensation == [] and "no_blank_field" in codes(plan) and plan.verdict == "ok"


def test_an_empty_slide_has_no_tissue():
    plan = plan_of({"tissue": np.zeros_like(SECTION), "dirt": discs((90, 90, 1))})
    assert (plan.verdict, plan.specimen, plan.regions) == ("no_tissue", "none", [])


PATCH = discs((400, 125, 35))
OPEN_RING = discs((400, 125, 45), thickness=6) & ~discs((445, 125, 7))
STAINED = np.where(PATCH[..., None], np.uint8([90, 150, 110]), np.uint8(64))
DOUBTS = {
    "uncertain_tissue": ({"tissue": SECTION * np.uint8(255) + PATCH * np.uint8(100)}, PATCH),
    "heavy_dirt": ({"tissue": SECTION, "dirt": PATCH | discs((60, 60, 45))}, PATCH),
    "tissue_under_pen": ({"tissue": discs((400, 125, 20)), "pen": PATCH}, PATCH),
    "empty_pen_ring": ({"tissue": SECTION, "pen": OPEN_RING}, PATCH),
    "bubble_or_tissue": ({"tissue": SECTION & False, "bubble": PATCH, "darkness": STAINED // 10 * 17}, PATCH),
    "no_bare_glass": ({"tissue": SECTION, "not_glass": ~SECTION}, PATCH),
    "stain_left_out": ({"tissue": SECTION, "darkness": STAINED}, PATCH),
}


@pytest.mark.parametrize("code", DOUBTS)
def test_doubt_gives_review_and_a_larger_scan(code):
    masks, suspect = DOUBTS[code]
    plan = plan_of(masks)
    assert plan.verdict == "review" and code in codes(plan)
    assert covers(plan, suspect).all() and covers(plan, masks["tissue"] > 0).all()


@pytest.mark.parametrize(("darkness", "verdict"), [((150, 200, 150), "review"), ((230, 200, 100), "ok")])
def test_ink_of_a_stains_colour_is_scanned_but_blue_ink_is_not(darkness, verdict):
    ink = np.where(PATCH[..., None], np.uint8(darkness), np.uint8(64))
    plan = plan_of({"tissue": SECTION, "pen": PATCH, "darkness": np.maximum(ink, SECTION[..., None] * np.uint8(150))})
    assert plan.verdict == verdict and covers(plan, PATCH).all() == (verdict == "review")


def test_tinted_glass_is_no_stain():
    plan = plan_of({"tissue": SECTION, "darkness": np.full((*SECTION.shape, 3), (90, 125, 110), np.uint8)})
    assert plan.verdict == "ok" and plan.compensation


def test_a_ring_round_tissue_is_no_doubt():
    assert plan_of({"tissue": discs((400, 125, 15)), "pen": OPEN_RING}).verdict == "ok"


@pytest.mark.parametrize(("level", "code"), [(0, "too_dark"), (18, "too_dark"), (255, "blown_out")])
def test_a_dark_or_blown_frame_is_a_bad_preview(planner, level, code):
    frame = np.full((400, 1200, 3), level, np.uint8)
    plan = planner.plan(frame, 62.5)
    assert (plan.verdict, codes(plan), plan.regions, plan.compensation) == ("bad_preview", {code}, [], [])
    assert len(tiles_of(planner.plan(frame, 62.5, profile="everything"))) > 3000


def square(x, y, half):
    return [
        [x - half, y - half],
        [x + half, y - half],
        [x + half, y + half],
        [x - half, y + half],
        [x - half, y - half],
    ]


def test_corrections_add_and_exclude_as_polygons_or_as_geojson():
    def feature(name, ring):
        geometry = {"type": "Polygon", "coordinates": [np.add(ring, 0.5).tolist()]}
        return {"type": "Feature", "geometry": geometry, "properties": {"classification": {"name": name}}}

    add, drop = square(800, 100, 40), square(120, 400, 70)
    planner, picture = told({"tissue": SECTION | discs((60, 200, 20))})
    polygons = [{"action": "add", "outline_px": add}, {"action": "exclude", "outline_px": drop}]
    analysis = planner.analyse(picture, PlanOptions(um_per_px=50, corrections=polygons))
    assert covers(analysis.plan, discs((400, 50, 19))).all() and not covers(analysis.plan, discs((60, 200, 20))).any()
    assert [piece.reason for piece in analysis.plan.left_out] == ["excluded"]
    assert (analysis.mask()[100, 800], analysis.mask()[400, 120]) == (255, 0)
    geojson = {"type": "FeatureCollection", "features": [feature("Add", add), feature("Ignore*", drop)]}
    assert planner.plan(picture, 50, corrections=geojson) == analysis.plan
    with pytest.raises(BadRequest, match="Tumor"):
        planner.plan(picture, 50, corrections=[feature("Tumor", add)])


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


def test_a_piece_with_no_sure_spot_gets_points_of_low_quality_but_none_on_pen():
    unsure, pen = discs((400, 125, 30)), discs((400, 125, 12))
    plan = plan_of({"tissue": SECTION * np.uint8(255) + unsure * np.uint8(190), "pen": pen})
    own = plan.regions[1].focus_points
    assert own and max(point.quality for point in own) <= 0.5
    assert not within(cells_um(pen, plan), points_of(plan), (400, 400)).any()


def test_a_speck_too_small_for_the_network_demotes_its_blank_field():
    planner, picture = told({"tissue": SECTION})
    first = planner.plan(picture, 50).compensation[0]
    picture[round(first.y_um / 50), round(first.x_um / 50)] -= 12
    assert first not in planner.plan(picture, 50).compensation


def test_a_speck_that_is_more_likely_dirt_is_listed_and_scanned_only_in_doubt():
    speck = discs((450, 30, 0), (451, 30, 0))
    masks = {"tissue": SECTION * np.uint8(255) + speck * np.uint8(70), "dirt": speck}
    plan = plan_of(masks)
    assert plan.verdict == "ok" and [piece.reason for piece in plan.left_out] == ["speck"]
    for plan in (
        plan_of(masks | {"pen": SECTION}),
        plan_of(masks, {"profile": "pale"}),
        plan_of({"tissue": masks["tissue"]}),
    ):
        assert covers(plan, speck).all() and not plan.left_out
    assert plan_of({"tissue": speck * np.uint8(70), "dirt": speck}).verdict == "no_tissue"


def test_a_shard_on_otherwise_featureless_glass_is_seen(planner):
    frame = np.full((500, 1500, 3), 238, np.uint8)
    frame[:, :400] = 10
    assert planner.plan(frame, 50).verdict == "no_tissue"
    shard = discs((1460, 250, 4), shape=(500, 1500))
    frame[shard] = np.random.default_rng(0).normal((200, 130, 185), 12, (shard.sum(), 3))
    assert covers(planner.plan(frame, 50), shard).all()
