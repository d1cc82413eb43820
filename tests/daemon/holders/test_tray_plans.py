import numpy as np
import pytest

from helpers import blanks_of, codes, plan_of, points_of, tiles_of, within
from slidescout import Config, Planner
from slidescout.data import PlanOptions
from slidescout.errors import BadImage, BadRequest, BadSettings, TooLarge
from slidescout.service.loading import warm_planner
from trays import CODES, HOLDER, SETTINGS, TISSUE_PX, UM_PER_PX, tray_picture


@pytest.fixture(scope="module")
def planning(planner):
    """Makes a planner of other settings, without loading the models again."""
    return lambda **settings: Planner(Config(**SETTINGS | settings), planner.detector)


@pytest.fixture(scope="module")
def analyses(planning):
    return {found.plan.slot: found for found in planning(barcode=True).analyse_tray(tray_picture(), PlanOptions())}


def test_each_slot_has_its_own_barcode(analyses):
    assert {slot: found.plan.barcode and found.plan.barcode.text for slot, found in analyses.items()} == CODES


@pytest.mark.parametrize("slot", TISSUE_PX)
def test_a_slots_plan_is_in_the_whole_pictures_coordinates(analyses, slot):
    plan = analyses[slot].plan
    assert within(UM_PER_PX * np.array([TISSUE_PX[slot]]), tiles_of(plan), plan.field_um).all()


@pytest.mark.parametrize("slot", TISSUE_PX)
@pytest.mark.parametrize("positions_of", [tiles_of, points_of, blanks_of])
def test_every_position_is_on_the_slots_own_slide(analyses, slot, positions_of):
    _, top, _, bottom = analyses[slot].box
    y_px = positions_of(analyses[slot].plan)[:, 1] / UM_PER_PX
    assert top < y_px.min() <= y_px.max() < bottom


def test_a_slots_mask_spans_the_preview_and_shows_only_its_own_tissue(analyses):
    mask = analyses["C"].mask()
    assert {slot: mask[y, x] for slot, (x, y) in TISSUE_PX.items()} == {"A": 0, "C": 255}


def test_one_slot_is_planned_as_it_is_in_the_tray(planning, analyses):
    assert planning(barcode=True).plan(tray_picture(), slot="C") == analyses["C"].plan


def test_an_empty_slot_differs_from_a_slide_with_no_tissue(planning):
    plans = planning().plan_tray(tray_picture(with_tissue=False))
    assert [plan.is_empty_slot for plan in plans] == [False, True, False]


def test_a_label_that_leaves_a_strip_of_glass_beside_it_is_still_a_slide(planning):
    picture = tray_picture().copy()
    picture[700:1120, 40:440] = 120
    assert not planning().plan(picture, slot="B").is_empty_slot


def test_an_empty_slot_is_not_scanned_by_any_profile(planning):
    plan = planning().plan(tray_picture(), slot="B", profile="everything")
    assert (plan.verdict, plan.regions, plan.compensation) == ("no_tissue", [], [])


def test_a_crumb_of_stain_that_the_network_missed_keeps_a_bare_slide_from_passing_for_none():
    darkness = np.full((290, 790, 3), 64, np.uint8)
    darkness[100:104, 400:404] = (110, 170, 120)
    masks = {"tissue": np.zeros((290, 790), bool), "darkness": darkness}
    assert plan_of(masks, holder={"slots": HOLDER["slots"][:1]}).regions


def test_an_operator_can_overrule_an_empty_slot(planning):
    added = [{"action": "add", "outline_px": [(700, 800), (800, 800), (800, 900), (700, 900)]}]
    plan = planning().plan(tray_picture(), slot="B", corrections=added)
    assert plan.verdict != "no_tissue"
    assert within(UM_PER_PX * np.array([(750, 850)]), tiles_of(plan), plan.field_um).all()


@pytest.mark.parametrize("level", [5, 255])
def test_a_picture_that_could_hide_slides_has_no_empty_slot(planning, level):
    assert planning().plan(np.full_like(tray_picture(), level), slot="B").verdict == "bad_preview"


def test_a_box_that_cuts_through_tissue_is_sent_to_review(planning):
    holder = {"slots": [{"name": "C", "box_px": [0, 1160, 1200, 1740]}]}
    assert "slot_cuts_tissue" in codes(planning(holder=holder).plan(tray_picture()))


def test_each_slot_is_divided_by_its_own_part_of_the_empty_holder(planner):
    dust = np.s_[1300:1360, 700:760]
    empty = np.full_like(tray_picture(), 235)
    empty[dust] = (190, 120, 180)
    dusty = (tray_picture() * (empty / 235)).astype(np.uint8)
    detector = type(planner.detector)(planner.detector.network, planner.detector.finder, empty)
    assert not Planner(Config(**SETTINGS), detector).analyse(dusty, PlanOptions(slot="C")).mask()[dust].any()


def test_with_no_scale_it_is_taken_from_a_slide_in_its_slot(planning):
    plan = planning(um_per_px=None).plan(tray_picture(), slot="B")
    assert plan.px_to_um[0][0] == pytest.approx(UM_PER_PX, rel=0.1)


def test_a_caller_who_expects_one_slide_is_not_given_one_of_several(planning):
    with pytest.raises(BadRequest, match=r"A, B, C.*plan_tray"):
        planning().plan(tray_picture())


def test_an_unknown_slot_is_named(planning):
    with pytest.raises(BadRequest, match=r"'D'.*A, B, C"):
        planning().plan_tray(tray_picture(), slot="D")


def test_with_no_holder_a_tray_is_one_plan_with_no_slot_key(planner):
    (plan,) = planner.plan_tray(tray_picture()[:580], UM_PER_PX)
    assert b'"slot"' not in plan.to_json()


def test_only_a_holder_allows_a_frame_of_250_by_200_mm(planner, planning):
    picture = np.full((800, 1000, 3), 235, np.uint8)
    assert planning(holder={"slots": [{"name": 1, "box_px": [0, 0, 320, 120]}]}).plan(picture, 250).slot == "1"
    with pytest.raises(TooLarge, match=r"holder\.slots"):
        planner.plan(picture, 250)


@pytest.mark.parametrize(("holder", "named"), [(HOLDER, "slot C"), (HOLDER | {"image_size": (1580, 1740)}, "1740")])
def test_a_picture_that_the_slots_do_not_suit_is_refused(planning, holder, named):
    with pytest.raises(BadImage, match=named):
        planning(holder=holder).plan_tray(tray_picture()[:1500])


@pytest.mark.parametrize(
    ("name", "box_px", "named"),
    [
        ("a", [0, 100, 300, 200], "two slots"),
        ("B", [0, 99, 300, 200], "overlap"),
        ("../B", [0, 100, 300, 200], "file names"),
        ("B", [300, 100, 0, 200], "box_px"),
        ("B", [0, 100, 300, 401], "calibration's size"),
    ],
)
def test_slots_that_cannot_be_used_are_refused(name, box_px, named):
    slots = [{"name": "A", "box_px": [0, 0, 300, 100]}, {"name": name, "box_px": box_px}]
    calibration = {"px_to_um": [[100, 0, 0], [0, 100, 0]], "image_size": [400, 400]}
    with pytest.raises(BadSettings, match=named):
        Config.load(holder={"slots": slots}, calibration=calibration)


def test_a_daemon_can_start_with_a_holder_and_no_scale():
    assert warm_planner(Config(holder=HOLDER)).config.slots()
