"""The simulated optics and stage, and the scores of a scan."""

import numpy as np
import pytest

from benches import SLIDE_PX, UM_PER_PX, Bench, drawn_slide
from helpers import discs, tiles_of
from slidescout.calibration import PixelMap
from slidescout.data import BlankField
from slidescout.files import decode
from slidescout.imaging import dilate, erode, frame_corners, rescale, transform
from slidescout.scanning import scan_tray
from slidescout.scanning.focus_sweep import find_focus, sharpness
from slidescout.settings import Scanner
from slidescout.surface import fit_surface
from slidescout_sim.scanner.optics import COVERSLIP_UM
from slidescout_sim.scanner.relief import tissue_levels_um
from slidescout_sim.scanner.stage import Z_TRAVEL_UM, Carriage, Stage
from slidescout_sim.scoring import pictures
from slidescout_sim.scoring.conventional import fit_once, plan_by_otsu

SECTION = drawn_slide(discs((200, 125, 70)), pen=discs((200, 125, 6), (400, 125, 6)))
FLAT_SEED = 1  # it gives that section no fold or step


@pytest.fixture(scope="module")
def bench():
    return Bench(SECTION, seed=FLAT_SEED)


@pytest.fixture(scope="module")
def plan(bench):
    return bench.plan()


@pytest.fixture(scope="module")
def score(bench, plan):
    return bench.scan(plan).score


# The optics


@pytest.mark.parametrize(("x_um", "above_glass_um"), [(17_000, 0), (20_000, COVERSLIP_UM)], ids=["tissue", "pen"])
def test_autofocus_finds_whatever_lies_on_top(bench, x_um, above_glass_um):
    at_um = np.array([x_um, 12_500])
    found_um = bench.slide.autofocus(np.random.default_rng(0), at_um)
    assert found_um == pytest.approx(bench.slide.glass_height_um(at_um) + above_glass_um, abs=1.5)


def test_autofocus_fails_on_bare_glass(bench):
    assert bench.slide.autofocus(np.random.default_rng(0), np.array([33_000, 12_500])) is None


@pytest.mark.parametrize("x_um", [17_000, 20_000, 33_000], ids=["tissue", "pen", "glass"])
def test_a_sweep_over_the_objectives_images_finds_what_the_simulated_autofocus_does(bench, x_um):
    microscope = bench.microscope(um_per_px=8)
    microscope.move_to(x_um, 12_500)

    def sharpness_at(z_um):
        microscope.focus_to(z_um)
        return sharpness(microscope.take_image(), (800, 800))

    assert find_focus(sharpness_at, Z_TRAVEL_UM, 0) == pytest.approx(microscope.autofocus(), abs=1.2)


def test_some_sections_have_a_fold_and_some_a_step_and_most_neither():
    raised_shares = []
    for seed in range(100):
        levels_um = tissue_levels_um(np.random.default_rng(seed), SECTION.tissue, UM_PER_PX)[SECTION.tissue]
        raised_shares.append(np.mean(levels_um > levels_um.min() + 2))
    flat, folded, stepped = np.histogram(raised_shares, [0, 1e-6, 0.025, 0.6])[0]
    assert flat > 50 and folded > 10 and stepped > 3


def test_slots_lie_at_different_levels():
    first, second = Bench(drawn_slide(), drawn_slide()).tray.mounted
    assert abs(first.glass_height_um(first.middle_um) - second.glass_height_um(second.middle_um)) > 10


# The stage


def stops_um(carriage):
    return [carriage.move(np.array([x_um, 0.0]))[0] for x_um in (0, 20_000, 40_000, 20_000)]


def test_the_stage_stops_short_by_its_backlash():
    _, going_out_um, _, coming_back_um = stops_um(Carriage(Scanner()))
    assert going_out_um < 20_000 < coming_back_um


def test_long_moves_take_time_at_the_stages_speed():
    carriage = Carriage(Scanner(speed_um_per_s=20_000))
    stops_um(carriage)
    assert carriage.seconds == 3


@pytest.mark.parametrize("seed", range(4))
def test_the_stages_calibration_is_right_to_its_residual_only_with_its_lens(seed):
    lens = Stage.of_seed(seed, 4).lens
    calibration = lens.calibration()
    corners_px = frame_corners(lens.size_px)
    with_lens_um = np.linalg.norm(PixelMap.of(calibration).to_um(corners_px) - lens.to_um(corners_px), axis=1)
    without_um = np.linalg.norm(transform(calibration.px_to_um, corners_px) - lens.to_um(corners_px), axis=1)
    assert 0 < with_lens_um.max() <= calibration.residual_um + 0.1 < without_um.max()


def test_the_true_lens_has_an_inverse():
    lens = Stage.of_seed(3, 4).lens
    corners_px = frame_corners(lens.size_px)
    assert np.allclose(lens.to_px(lens.to_um(corners_px)), corners_px, atol=0.01)


def test_a_wrong_calibration_does_not_move_the_slide():
    wrong = {"px_to_um": 1.29 * UM_PER_PX * np.eye(2, 3), "image_size": (500, 250)}
    score = Bench(SECTION, calibration=wrong).scan().score
    assert score.unscanned_px > 0.2 * score.tissue_px


# The scores


def test_a_good_plan_gives_a_sharp_scan_and_a_clean_blank_field(score):
    assert score.in_focus_px == score.tissue_px and score.blank_is_clean


def test_every_point_and_tile_takes_its_time(score):
    assert score.scan_seconds >= score.focus_points + 0.1 * score.tiles


def test_one_focus_point_blurs_a_section_unless_more_are_measured():
    bench = Bench(SECTION, seed=FLAT_SEED, profiles={"default": {"max_focus_points": 1}})
    first_only = bench.scan(fit=lambda *asked: fit_surface(*asked).model_copy(update={"measure_instead": []})).score
    assert first_only.in_focus_px < 0.5 * first_only.tissue_px < bench.scan().score.in_focus_px


def test_tissue_outside_the_tiles_counts_as_unscanned():
    score = Bench(SECTION, told=drawn_slide(discs((200, 125, 40)))).scan().score
    assert score.unscanned_px > 0.5 * score.tissue_px


def test_a_piece_outside_the_tiles_is_lost_unless_it_is_too_small_to_count():
    tissue = discs((200, 125, 16), (400, 60, 3))
    tissue[200, 400] = True
    score = Bench(drawn_slide(tissue), told=drawn_slide()).scan().score
    assert (score.pieces, score.lost_pieces) == (2, 1)


def test_a_blank_field_on_pen_is_not_clean(bench, plan):
    on_pen = BlankField(x_um=40_000, y_um=12_500, tissue_distance_um=0)
    assert not bench.scan(plan.model_copy(update={"compensation": [on_pen]})).score.blank_is_clean


def test_a_review_that_the_focus_surface_asks_for_counts():
    assert Bench(drawn_slide(discs()), told=drawn_slide()).scan().score.needs_review


# The rivals


@pytest.fixture(scope="module")
def far_crumb():
    slide = drawn_slide(discs((275, 125, 12), (440, 30, 2)))
    bench = Bench(slide)
    return bench, plan_by_otsu(slide.image, PixelMap.of(bench.config.calibration), bench.plan(), Scanner())


def test_a_far_crumb_in_the_conventional_box_costs_it_no_tile_and_not_all_its_heights(far_crumb):
    bench, plans = far_crumb
    score = bench.scan(plans.box, fit_once).score
    assert score.in_focus_px > 0 and score.tiles == len(tiles_of(plans.box))


def test_following_the_mask_scans_the_same_tissue_in_far_fewer_tiles(far_crumb):
    bench, plans = far_crumb
    score = bench.scan(plans.tiles, fit_once).score
    assert score.unscanned_px == 0 and score.tiles < 0.2 * len(tiles_of(plans.box))


def test_given_the_true_masks_the_planner_needs_nothing_from_the_preview(bench, plan):
    assert plan.regions and tiles_of(bench.planner.plan(np.full_like(SECTION.image, 230))).size == tiles_of(plan).size


def test_given_the_true_masks_the_planner_spends_no_tile_on_a_stain_that_is_not_tissue():
    stained = drawn_slide()
    stained.image[discs((400, 125, 30))] = (225, 150, 200)
    assert len(tiles_of(Bench(stained).plan())) == len(tiles_of(Bench().plan()))


# The demo


def test_the_saved_tiles_laid_at_their_positions_show_the_slide(tmp_path):
    slide = drawn_slide(discs((200, 125, 16), (330, 80, 9)))
    bench = Bench(slide)
    list(scan_tray(bench.microscope(), bench.planner, tmp_path))
    grey = rescale(decode(pictures.stitched(tmp_path / "slide", bench.slide, slide)), SLIDE_PX)[..., 1]
    shows_tissue = dilate(erode((grey > 85) & (grey < 130), 1), 1)  # the scan's own rim passes through that grey
    assert (shows_tissue & slide.tissue).sum() > 0.8 * (shows_tissue | slide.tissue).sum()
