"""The simulated optics and stage, and the scores of a scan."""

import numpy as np
import pytest

from helpers import discs, plan_of
from slidescout.data import Artifact, BlankField
from slidescout.labelled import TISSUE, Labelled
from slidescout.settings import Scanner
from slidescout.surface import fit_surface
from slidescout_sim.scanner.optics import COVERSLIP_UM, Mounted
from slidescout_sim.scanner.stage import Carriage
from slidescout_sim.scoring.conventional import plan_by_otsu
from slidescout_sim.scoring.scan import carry_out

SECTION = discs((200, 125, 70))
PEN = discs((200, 125, 6), (400, 125, 6))


def mounted(tissue=SECTION, pen=PEN):
    picture = np.full((*tissue.shape, 3), 230, np.uint8)
    picture[tissue] = 120
    truth = Labelled(picture, tissue * np.uint8(TISSUE), pen * np.uint8(Artifact.PEN), 100)
    return Mounted(np.random.default_rng(0), truth, 100 * np.eye(2, 3))


@pytest.fixture(scope="module")
def plan():
    return plan_of({"tissue": SECTION, "pen": PEN})


def score_of(plan, slide=None, **options):
    return carry_out(np.random.default_rng(0), plan, slide or mounted(), Scanner(), fit_surface, **options).score


@pytest.mark.parametrize(("x_um", "above_glass_um"), [(17_000, 0), (20_000, COVERSLIP_UM)], ids=["tissue", "pen"])
def test_autofocus_finds_whatever_lies_on_top(x_um, above_glass_um):
    slide = mounted()
    at_um = np.array([x_um, 12_500])
    found_um = slide.autofocus(np.random.default_rng(0), at_um)
    assert found_um == pytest.approx(slide.glass_height_um(at_um) + above_glass_um, abs=1.5)


def test_autofocus_fails_on_bare_glass():
    assert mounted().autofocus(np.random.default_rng(0), np.array([33_000, 12_500])) is None


def test_a_good_plan_gives_a_sharp_scan_and_a_clean_blank_field(plan):
    score = score_of(plan)
    assert score.in_focus_px == score.tissue_px and score.blank_is_clean


def test_every_point_and_tile_takes_its_time(plan):
    score = score_of(plan)
    assert score.scan_seconds >= score.focus_points + 0.1 * score.tiles


def test_one_focus_point_blurs_a_section_unless_more_are_measured():
    plan = plan_of({"tissue": SECTION, "pen": PEN}, profiles={"default": {"max_focus_points": 1}})
    alone = score_of(plan, measure_more=False)
    assert alone.in_focus_px < 0.5 * alone.tissue_px < score_of(plan).in_focus_px


def test_tissue_outside_the_tiles_counts_as_unscanned():
    score = score_of(plan_of({"tissue": discs((200, 125, 40))}))
    assert score.unscanned_px > 0.5 * score.tissue_px


def test_a_blank_field_on_pen_is_not_clean(plan):
    on_pen = BlankField(x_um=40_000, y_um=12_500, tissue_distance_um=0)
    assert not score_of(plan.model_copy(update={"compensation": [on_pen]})).blank_is_clean


def test_a_far_crumb_in_the_conventional_box_does_not_cost_it_all_its_heights(plan):
    shape = (250, 750)
    tissue = discs((300, 125, 12), (680, 30, 2), shape=shape)
    slide = mounted(tissue, pen=np.zeros(shape, bool))
    like = plan.model_copy(update={"px_to_um": ((100, 0, 0), (0, 100, 0))})
    picture = np.where(tissue[..., None], 120, np.full((*shape, 3), 230)).astype(np.uint8)
    assert score_of(plan_by_otsu(picture, like, Scanner()), slide, measure_more=False).in_focus_px > 0


def stops_um(carriage):
    return [carriage.move(np.array([x_um, 0.0]))[0] for x_um in (0, 20_000, 40_000, 20_000)]


def test_the_stage_stops_short_by_its_backlash():
    _, going_out_um, _, coming_back_um = stops_um(Carriage(Scanner()))
    assert going_out_um < 20_000 < coming_back_um


def test_long_moves_take_time_at_the_stages_speed():
    carriage = Carriage(Scanner(speed_um_per_s=20_000))
    stops_um(carriage)
    assert carriage.seconds == 3
