import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import codes, covers, discs, plan_of, points_of, tiles_of, within
from slidescout.errors import BadRequest
from slidescout.surface import fit_surface

SECTION = discs((200, 125, 70))
CRUMB = discs((400, 60, 4))
LABEL = np.zeros_like(SECTION)
LABEL[:, :140] = True
PEN = discs((240, 125, 8))
SLIDE = {"tissue": SECTION & ~LABEL, "not_glass": LABEL, "pen": PEN}
WITH_A_SUSPECT = {"tissue": np.maximum(SECTION * np.uint8(255), CRUMB * np.uint8(80))}
TRAVEL = {"travel_um": [0, 0, 50_000, 17_000]}


def corrected(*corrections, masks=SLIDE):
    return plan_of(masks, {"corrections": list(corrections)}, scanner=TRAVEL)


def add_at(x_px, y_px):
    return {"action": "add_focus", "to_px": [x_px, y_px]}


def test_an_added_point_comes_first_and_counts_in_the_scan_time():
    before = corrected()
    after = corrected(add_at(380, 200))
    assert points_of(after).tolist() == [[19_000, 10_000], *points_of(before).tolist()]
    assert after.estimate.scan_seconds == before.estimate.scan_seconds + 1


def test_a_deleted_point_goes_and_the_others_stay():
    first, *others = points_of(corrected()).tolist()
    assert points_of(corrected({"action": "delete_focus", "from_um": first})).tolist() == others


def test_no_spot_beside_a_deleted_point_is_to_be_tried():
    first = points_of(corrected())[0]
    spots = np.array(corrected({"action": "delete_focus", "from_um": first.tolist()}).focus_spots)
    is_beside = np.linalg.norm(spots[:, :2] - first, axis=1) < 700
    assert set(spots[is_beside, -1]) == {0}


def test_a_moved_point_is_at_its_new_place_alone():
    first, *others = points_of(corrected()).tolist()
    plan = corrected({"action": "move_focus", "from_um": first, "to_px": [380, 200]})
    assert points_of(plan).tolist() == [[19_000, 10_000], *others]


def test_deleting_every_point_leaves_no_spare_and_asks_for_a_review():
    plan = corrected(*({"action": "delete_focus", "from_um": point} for point in points_of(corrected()).tolist()))
    assert "no_focus_point" in codes(plan) and not plan.regions[0].spare_focus_points


@pytest.mark.parametrize(
    ("place_px", "cause"),
    [
        ([270, 250], "off the glass"),
        ([-50, 250], "off the glass"),
        ([400, 370], "stage's limits"),
        ([800, 100], "outside the scanned tissue"),
        ([480, 250], "on pen"),
    ],
)
def test_a_move_to_an_unsafe_place_changes_nothing_and_says_why(place_px, cause):
    before = points_of(corrected()).tolist()
    plan = corrected({"action": "move_focus", "from_um": before[0], "to_px": place_px})
    (refusal,) = [reason for reason in plan.reasons if reason.code == "focus_point_refused"]
    assert points_of(plan).tolist() == before and cause in refusal.message


@given(st.lists(st.tuples(st.floats(200, 600), st.floats(50, 450)), min_size=1, max_size=20))
@settings(derandomize=True, max_examples=15, deadline=None)
def test_wherever_an_operator_points_every_focus_point_is_in_a_tile_and_gives_a_surface(places_px):
    plan = corrected(*(add_at(*place) for place in places_px))
    assert within(points_of(plan), tiles_of(plan), plan.field_um).all()
    heights = [{"x_um": x, "y_um": y, "z_um": 1000} for x, y in points_of(plan)]
    assert fit_surface(plan, heights).verdict == "ok"


def test_a_point_needs_the_places_of_its_action():
    with pytest.raises(BadRequest, match="move_focus takes from_um and to_px"):
        corrected({"action": "move_focus", "to_px": [1, 2]})


def test_a_dismissed_suspect_is_cleared_and_not_scanned():
    suspects = corrected(masks=WITH_A_SUSPECT).suspects
    plan = corrected({"action": "dismiss", "suspects": suspects}, masks=WITH_A_SUSPECT)
    assert suspects and not plan.suspects and not covers(plan, CRUMB).any()


def test_dismissing_a_suspect_leaves_plain_tissue_that_its_outline_takes_in():
    suspect = corrected(masks=WITH_A_SUSPECT).suspects[0]
    wide = suspect.model_copy(update={"outline_um": [(0, 0), (45_000, 0), (45_000, 9000), (0, 9000)]})
    plan = corrected({"action": "dismiss", "suspects": [wide]}, masks=WITH_A_SUSPECT)
    assert covers(plan, SECTION & discs((200, 60, 20))).all() and not covers(plan, CRUMB).any()


def test_a_taken_suspect_is_cleared_and_gets_a_focus_point():
    suspects = [suspect.model_dump(mode="json") for suspect in corrected(masks=WITH_A_SUSPECT).suspects]
    plan = corrected({"action": "take", "suspects": suspects}, masks=WITH_A_SUSPECT)
    assert not plan.suspects and within(points_of(plan), [(40_000, 6000)], (1200, 1200)).any()


def test_a_suspect_with_no_outline_is_refused():
    suspect = corrected(masks=WITH_A_SUSPECT).suspects[0].model_dump() | {"outline_um": []}
    with pytest.raises(BadRequest, match="as the plan gave it"):
        corrected({"action": "take", "suspects": [suspect]})


def test_a_loose_outline_round_visible_tissue_puts_no_focus_point_on_the_glass():
    mistaken = discs((400, 80, 12))
    darkness = np.dstack([64 + 100 * mistaken.astype(np.uint8)] * 3)
    loop = {"action": "add", "outline_px": [[700, 60], [900, 60], [900, 260], [700, 260]]}
    plan = corrected(loop, masks={"tissue": np.zeros_like(SECTION), "dirt": mistaken, "darkness": darkness})
    assert len(points_of(plan)) and within(points_of(plan), [(40_000, 8000)], (2500, 2500)).all()
