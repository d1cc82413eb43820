import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import codes, covers, discs, plan_of
from slidescout.detection import Thresholds
from slidescout.imaging import transform

SECTION = discs((200, 125, 70))


PATCH = discs((400, 125, 35))
OPEN_RING = discs((400, 125, 45), thickness=6) & ~discs((445, 125, 7))
CRUMBS = discs(*((x, y, 4) for x in range(290, 490, 14) for y in range(10, 240, 14)))
PURPLE = (90, 150, 110)
BLUE = (170, 150, 110)
GREY = (170, 170, 170)


def faint(mask, probability, beside=SECTION):
    return np.maximum(beside * np.uint8(255), mask * np.uint8(255 * probability))


def coloured(mask, darkness):
    return np.where(mask[..., None], np.uint8(darkness), 64 + 90 * SECTION[..., None].astype(np.uint8))


DOUBTS = {
    "uncertain_tissue": {"tissue": faint(PATCH, 0.4)},
    "stain_left_out": {"tissue": SECTION, "darkness": coloured(PATCH, PURPLE)},
    "heavy_dirt": {"tissue": SECTION, "dirt": CRUMBS, "darkness": coloured(CRUMBS, GREY)},
    "tissue_under_pen": {"tissue": discs((400, 125, 20)), "pen": PATCH},
    "empty_pen_ring": {"tissue": SECTION, "pen": OPEN_RING},
    "bubble_or_tissue": {
        "tissue": faint(PATCH, 0.02, beside=SECTION & False),
        "bubble": PATCH,
        "darkness": coloured(PATCH, GREY) * PATCH[..., None],
    },
    "no_bare_glass": {
        "tissue": SECTION,
        "not_glass": ~SECTION,
        "glass": SECTION | True,
        "darkness": coloured(~SECTION, GREY),
    },
}


def correction(action, suspect, plan):
    to_px = cv2.invertAffineTransform(np.array(plan.px_to_um))
    outline, *holes = (transform(to_px, np.array(ring)).tolist() for ring in (suspect.outline_um, *suspect.holes_um))
    return {"action": action, "outline_px": outline, "holes_px": holes}


@pytest.mark.parametrize("code", DOUBTS)
def test_each_doubt_gives_review_and_names_its_suspects(code):
    plan = plan_of(DOUBTS[code])
    (reason,) = (reason for reason in plan.reasons if reason.code == code)
    assert plan.verdict == "review" and reason.suspects
    assert [plan.suspects[number].id for number in reason.suspects] == reason.suspects


@pytest.mark.parametrize("code", DOUBTS.keys() - {"heavy_dirt", "bubble_or_tissue"})
def test_a_suspect_that_may_well_be_tissue_is_scanned(code):
    assert covers(plan_of(DOUBTS[code]), PATCH).all()


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("code", DOUBTS)
def test_excluding_the_suspects_clears_them_and_their_doubt(code, turned):
    turn = cv2.getRotationMatrix2D((0, 0), 33, 50).tolist()
    options = {"calibration": {"px_to_um": turn, "image_size": (1000, 500)}} if turned else {}
    plan = plan_of(DOUBTS[code], **options)
    corrections = [correction("exclude", suspect, plan) for suspect in plan.suspects]
    corrected = plan_of(DOUBTS[code], {"corrections": corrections}, **options)
    assert corrected.suspects == [] and code not in codes(corrected)
    assert corrected.tissue_mm2 == pytest.approx(plan.tissue_mm2, rel=0.02)


@pytest.mark.parametrize("code", DOUBTS)
def test_adding_the_suspects_makes_them_tissue(code):
    plan = plan_of(DOUBTS[code])
    corrected = plan_of(DOUBTS[code], {"corrections": [correction("add", suspect, plan) for suspect in plan.suspects]})
    assert corrected.suspects == [] and code not in codes(corrected)
    assert corrected.tissue_mm2 >= plan.tissue_mm2 + sum(suspect.area_mm2 for suspect in plan.suspects)


def test_doubt_about_one_object_enlarges_the_scan_round_it_alone():
    haze = discs((60, 40, 30))
    masks = {"tissue": np.maximum(faint(PATCH, 0.4), faint(haze, 0.05))}
    plan = plan_of(masks)
    assert plan.verdict == "review" and not covers(plan, haze | discs((200, 125, 86)) & ~discs((200, 125, 84))).any()
    assert [suspect.decision for suspect in plan.suspects] == ["scanned", "listed"]


@pytest.mark.parametrize(("probability", "decision"), [(0, "listed"), (0.05, "scanned")])
def test_a_crumb_that_looks_like_dirt_is_scanned_on_a_hint_of_tissue_and_else_listed(probability, decision):
    crumb = discs((450, 30, 2))
    plan = plan_of({"tissue": faint(crumb, probability), "dirt": crumb, "darkness": coloured(crumb, GREY)})
    (suspect,) = plan.suspects
    assert (plan.verdict, suspect.looks_like, suspect.decision) == ("ok", "dirt", decision)
    assert covers(plan, crumb).all() == (decision == "scanned")


@pytest.mark.parametrize(("darkness", "is_scanned"), [((150, 200, 150), True), ((230, 200, 100), False)])
def test_ink_of_a_stains_colour_is_scanned_but_blue_ink_is_not(darkness, is_scanned):
    plan = plan_of({"tissue": SECTION, "pen": PATCH, "darkness": coloured(PATCH, darkness)})
    assert covers(plan, PATCH).all() == is_scanned


@pytest.mark.parametrize(("probability", "verdict"), [(0, "ok"), (0.08, "review")])
def test_purple_ink_needs_a_look_only_if_the_network_doubts_it(probability, verdict):
    plan = plan_of({"tissue": faint(PATCH, probability), "pen": PATCH, "darkness": coloured(PATCH, (150, 200, 150))})
    assert plan.verdict == verdict


def test_a_model_that_knows_the_glass_leaves_its_colour_alone():
    plan = plan_of(DOUBTS["stain_left_out"] | {"thresholds": Thresholds(knows_the_glass=True)})
    assert (plan.verdict, plan.suspects) == ("ok", []) and not covers(plan, PATCH).any()


def test_such_a_model_still_has_a_crumb_scanned_on_a_hint():
    crumb = discs((400, 125, 3))
    scores = {"tissue": faint(crumb, 0.05), "darkness": coloured(PATCH, PURPLE)}
    assert covers(plan_of(scores | {"thresholds": Thresholds(knows_the_glass=True)}), crumb).all()


@pytest.mark.parametrize(
    ("stain", "dirt", "verdict"), [(PURPLE, GREY, "ok"), (BLUE, GREY, "ok"), (BLUE, BLUE, "review")]
)
def test_crumbs_need_a_look_only_if_they_have_the_specimens_colour(stain, dirt, verdict):
    darkness = np.where(SECTION[..., None], np.uint8(stain), coloured(CRUMBS, dirt))
    assert plan_of(DOUBTS["heavy_dirt"] | {"darkness": darkness}).verdict == verdict


@pytest.mark.parametrize(("probability", "is_scanned"), [(0, False), (0.016, True)])
def test_a_dab_that_looks_like_ink_is_scanned_on_a_hint_of_tissue(probability, is_scanned):
    dab = discs((400, 125, 12))
    plan = plan_of({"tissue": faint(dab, probability), "pen": dab, "darkness": coloured(dab, (200, 220, 235))})
    assert plan.verdict == "ok" and covers(plan, dab).all() == is_scanned


def test_a_ring_round_tissue_is_no_doubt():
    assert plan_of({"tissue": discs((400, 125, 15)), "pen": OPEN_RING}).verdict == "ok"


def test_what_glare_hides_is_scanned():
    plan = plan_of({"tissue": SECTION, "glare": PATCH})
    assert covers(plan, PATCH).all() and [suspect.looks_like for suspect in plan.suspects] == ["glare"]


def test_a_faint_speck_is_scanned_near_tissue_and_listed_far_from_it():
    near = discs((290, 125, 0), (291, 125, 0))
    far = discs((450, 30, 0), (451, 30, 0))
    plan = plan_of({"tissue": faint(near | far, 0.3)})
    assert covers(plan, near).all() and not covers(plan, far).any()
    assert plan.verdict == "ok" and [piece.reason for piece in plan.left_out] == ["speck"]


def test_specks_alone_are_no_tissue():
    specks = discs((450, 30, 0), (451, 30, 0), (100, 100, 0))
    assert plan_of({"tissue": specks * np.uint8(70), "dirt": specks}).verdict == "no_tissue"


@pytest.mark.parametrize(("count", "verdict"), [(2, "no_tissue"), (12, "review")])
def test_with_no_other_tissue_a_few_doubtful_crumbs_are_dirt_and_many_are_a_sample(count, verdict):
    crumbs = discs(*((100 + 20 * number, 100, 2) for number in range(count)))
    darkness = np.dstack([64 + 100 * crumbs.astype(np.uint8)] * 3)
    plan = plan_of({"tissue": crumbs * np.uint8(15), "dirt": crumbs, "darkness": darkness})
    assert plan.verdict == verdict and len(plan.suspects) == count
    assert covers(plan, crumbs).all() == (verdict == "review")


def test_the_pale_profile_takes_fainter_tissue_but_no_more_dirt():
    haze = discs((60, 40, 30))
    plan = plan_of({"tissue": faint(haze | PATCH, 0.028), "dirt": PATCH}, {"profile": "pale"})
    assert covers(plan, haze).all() and not covers(plan, PATCH).any()


SHAPE = (120, 200)
THINGS = st.tuples(
    st.tuples(st.integers(0, 199), st.integers(0, 119), st.sampled_from([0, 1, 2, 4, 9, 25])),
    st.sampled_from([0, 0.04, 0.2, 0.6, 1]),
    st.sampled_from([None, "pen", "bubble", "dirt"]),
    st.sampled_from([(64, 64, 64), GREY, PURPLE]),
)


def slide_with(things):
    masks = {kind: np.zeros(SHAPE, bool) for kind in ("pen", "bubble", "dirt")}
    masks |= {"tissue": np.zeros(SHAPE, np.uint8), "darkness": np.full((*SHAPE, 3), 64, np.uint8)}
    for circle, probability, kind, darkness in things:
        thing = discs(circle, shape=SHAPE)
        masks["tissue"][thing] = 255 * probability
        masks["darkness"][thing] = darkness
        if kind:
            masks[kind] |= thing
    return masks


@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    st.lists(THINGS, min_size=1, max_size=8), st.tuples(st.integers(0, 199), st.integers(0, 119), st.integers(1, 60))
)
def test_adding_tissue_never_takes_other_tissue_or_a_suspect_out_of_the_scan(things, circle):
    masks = slide_with(things)
    before = plan_of(masks)
    occupied = discs(*((x, y, radius + 3) for (x, y, radius), *_ in things), shape=SHAPE)
    more = discs(circle, shape=SHAPE) & ~occupied
    after = plan_of(masks | {"tissue": masks["tissue"] | more * np.uint8(255)})
    # Tiles also show what merely lies beside the scan, so only what was meant to be scanned is asked for.
    meant = masks["tissue"] > 127
    for suspect in before.suspects:
        if suspect.decision == "scanned" and suspect.looks_like != "empty_ring":
            outline, *holes = (np.int32(np.array(ring) // 100) for ring in (suspect.outline_um, *suspect.holes_um))
            inside = cv2.erode(cv2.fillPoly(np.zeros(SHAPE, np.uint8), [outline, *holes], 1), np.ones((5, 5)))
            meant |= inside.view(bool) & ((masks["tissue"] > 0) | (masks["darkness"][..., 1] > 64))
    assert covers(after, meant)[covers(before, meant)].all()


def test_a_suspects_tiles_show_no_piece_so_that_the_focus_surface_need_not_vouch_for_them():
    section, suspect = plan_of({"tissue": faint(discs((450, 30, 5)), 0.2)}).regions
    assert set(section.tile_pieces) - {None} and set(suspect.tile_pieces) == {None}
