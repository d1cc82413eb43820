"""The scan loop on one slide."""

import cv2
import numpy as np
import pytest

from benches import BIOPSY, Bench, Images, Recording, drawn_slide
from helpers import codes, discs, plan_of, tiles_of
from slidescout.data.reasons import ReasonCode
from slidescout.errors import BadImage, BadRequest
from slidescout.scanning import preview_and_plan, scan_slide
from slidescout.scanning.flat_field import FlatField
from slidescout_sim.scanner.link import Planned


@pytest.fixture(scope="module")
def bench():
    return Bench()


@pytest.fixture(scope="module")
def plan(bench):
    return bench.plan()


def scanned(bench, plan, microscope=None, **options):
    images = Images()
    return scan_slide(microscope or bench.microscope(), plan, bench.config, images, **options), images


def doubted(plan, code):
    return plan.model_copy(update={"verdict": code.verdict, "reasons": [code.because("so the test says")]})


def unevenness(image):
    """Over parts so large that the tissue's grain averages out."""
    parts = cv2.resize(image, (4, 4), interpolation=cv2.INTER_AREA)
    return np.ptp(parts.astype(int)) / parts.mean()


def test_every_tile_of_the_plan_is_taken_in_its_order(bench, plan):
    result, images = scanned(bench, plan)
    assert [[tile.x_um, tile.y_um] for tile in images] == tiles_of(plan).tolist()
    assert (result.verdict, result.tiles_taken) == ("ok", len(images))


def test_the_lamps_shading_and_tint_are_taken_out_of_each_tile(bench, plan):
    _, images = scanned(bench, plan)
    inside_the_tissue = min(images, key=lambda tile: np.hypot(tile.x_um - 20_000, tile.y_um - 12_500))
    assert unevenness(images[inside_the_tissue]) < 0.1 < 0.2 < unevenness(images.blank)


def test_a_grey_camera_of_twelve_bits_is_corrected_at_its_own_depth():
    blank = np.tile(np.linspace(3000, 4000, 200).astype(np.uint16), (200, 1))
    corrected = FlatField(blank).correct(blank // 2)
    assert corrected.dtype == np.uint16 and np.abs(corrected - 1750.0).max() < 5


def test_dirt_that_the_preview_missed_does_not_get_into_the_blank_image(plan):
    first = plan.compensation[0]
    dirty = Bench(drawn_slide(pen=discs((first.x_um / 100, first.y_um / 100, 1))))
    assert scanned(dirty, plan)[0].blank_field == plan.compensation[1]


def test_a_clean_first_blank_field_is_kept(bench, plan):
    assert scanned(bench, plan)[0].blank_field == plan.compensation[0]


def test_with_no_blank_field_the_tiles_are_taken_and_said_to_be_uncorrected(bench, plan):
    result, images = scanned(bench, plan.model_copy(update={"compensation": []}))
    assert len(images) == result.tiles_planned and "no_flat_field" in codes(result)


def test_a_slide_that_needs_review_is_scanned_and_keeps_its_verdict(bench, plan):
    result, _ = scanned(bench, doubted(plan, ReasonCode.HEAVY_DIRT))
    assert (result.verdict, result.tiles_taken) == ("review", result.tiles_planned)


@pytest.mark.parametrize("code", [ReasonCode.SLIDE_NOT_FOUND, ReasonCode.SCALE_DOUBTFUL, ReasonCode.TOO_DARK])
def test_the_stage_does_not_move_for_a_plan_that_may_be_misplaced(bench, plan, code):
    microscope = bench.microscope(Recording)
    result, _ = scanned(bench, doubted(plan, code), microscope)
    assert microscope.moves == [] and "not_scanned" in codes(result)


def test_force_scans_such_a_plan(bench, plan):
    result, _ = scanned(bench, doubted(plan, ReasonCode.SLIDE_NOT_FOUND), force=True)
    assert result.tiles_taken == result.tiles_planned


def test_where_autofocus_finds_nothing_no_height_is_guessed(plan):
    result, images = scanned(Bench(drawn_slide(discs())), plan)
    assert (result.verdict, len(images)) == ("review", 0) and "tiles_missing" in codes(result)


def test_with_nowhere_safe_to_focus_the_suspects_are_tried_and_the_slide_stays_under_review(bench):
    unsure = plan_of({"tissue": BIOPSY * np.uint8(100)}).model_copy(update={"frame": "stage"})
    result, _ = scanned(bench, unsure)
    assert "no_focus_point" in codes(result)
    assert (result.verdict, result.tiles_taken) == ("review", result.tiles_planned)


def test_a_plan_in_the_previews_frame_does_not_drive_a_stage(bench, plan):
    with pytest.raises(BadRequest, match="no calibration"):
        scanned(bench, plan.model_copy(update={"frame": "preview"}))


def test_a_plan_from_other_settings_is_held_to_this_scanners_travel(plan):
    narrow = Bench(drawn_slide(BIOPSY), scanner={"travel_um": (0, 0, 20_500, 25_000)})
    microscope = narrow.microscope(Recording)
    result, _ = scanned(narrow, plan, microscope)
    assert max(x_um for x_um, _, _ in microscope.moves) <= 20_100
    assert result.verdict == "review" and 0 < result.tiles_taken < result.tiles_planned


@pytest.mark.parametrize(("side", "far_um"), [("higher", 300), ("lower", -300)])
def test_the_objective_is_drawn_back_on_the_way_to_a_slide_and_after_it(plan, side, far_um):
    bench = Bench(scanner={"coverslip_side": side})
    microscope = bench.microscope(Recording)
    scanned(bench, plan, microscope)
    assert microscope.moves[0][2] == microscope.heights_um[-1] == far_um


def test_a_bad_preview_is_taken_again(bench, plan):
    plans = iter([doubted(plan, ReasonCode.TOO_DARK), plan])
    previewed = preview_and_plan(bench.microscope(), lambda _: [Planned(next(plans), b"")])
    assert previewed.slides[0].plan == plan and "bad_preview" in previewed.retaken_because


def test_a_second_broken_frame_is_an_error(bench):
    def refuse(_):
        raise BadImage("cut short")

    with pytest.raises(BadImage):
        preview_and_plan(bench.microscope(), refuse)
