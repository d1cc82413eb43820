"""The shipped model on the real test images. The floors lie just under the figures in docs/model-card.md."""

import json

import cv2
import numpy as np
import pytest

import hard_slides
from helpers import SHARED, cells_um, run, tiles_of, within
from slidescout import Config, Planner
from slidescout.labelled.mask_files import read_pair
from slidescout_sim.scanner.rack import real_tissue

F1_FLOORS = {"section": 0.97, "pen": 0.988, "tma": 0.95, "hard": 0.94, "preview": 0.92, "cytology": 0.98}
PREVIEWS = {"aperio_cmu1.png": 64.5, "aperio_cmu2.png": 64.5, "hamamatsu_cmu1.jpg": 64.0}


def test_the_scores_hold(tmp_path, data, served):
    run("python", SHARED / "tools/score.py", data, "--endpoint", served.endpoint, "--json", tmp_path / "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_text())
    for category, floor in F1_FLOORS.items():
        assert scores[category]["f1"] >= floor, category
    total = scores["all"]
    assert total["images"] == 72 and total["lost"] <= 1 and total["silent"] == 0 and total["covered"] >= 0.9997
    assert total["tiles_planned"] <= 1.15 * total["tiles_needed"] and total["tiles_planned"] >= 5 * total["focus_all"]
    assert total["focus_good"] >= 0.99 * total["focus_all"] and total["blank_good"] >= 0.99 * total["blank_all"]
    assert total["reach"] >= 0.99 and total["none"] <= 1 and total["review"] <= 5
    previews = scores["preview"]
    assert previews["tiles_planned"] <= 1.7 * previews["tiles_needed"] and previews["stray"] <= 2


def test_few_plans_go_wrong_under_the_faults_of_a_rig(tmp_path, data, served):
    run("python", SHARED / "tools/rigs.py", data, "--endpoint", served.endpoint, "--json", tmp_path / "faults.json")
    faults = json.loads((tmp_path / "faults.json").read_text())["all"]
    ceilings = {"silent": 1, "lost": 3, "leak": 0, "stray": 7, "focus": 7, "fuss": 12}
    assert faults["slides"] == 288
    assert {name: faults[name] for name, most in ceilings.items() if faults.get(name, 0) > most} == {}


def test_the_dirty_preview_goes_to_review_with_all_its_tissue_scanned(data, planner):
    slide = read_pair(data / "previews/hamamatsu_fluo_dirty.png", 64)
    plan = planner.plan(slide.image, 64)
    assert plan.verdict == "review" and within(cells_um(slide.tissue, plan), tiles_of(plan), plan.field_um).all()


@pytest.mark.parametrize("name", PREVIEWS)
def test_turning_or_mirroring_a_preview_changes_little(data, planner, name):
    hard_slides.check_turned_and_mirrored(planner, read_pair(data / "previews" / name, PREVIEWS[name]))


@pytest.mark.parametrize("name", PREVIEWS)
def test_a_camera_turned_by_92_degrees_and_mirrored_covers_all_tissue(data, name):
    slide = read_pair(data / "previews" / name, PREVIEWS[name])
    linear = cv2.getRotationMatrix2D((0, 0), 92, slide.um_per_px)[:, :2] * (-1, 1)
    calibration = {"px_to_um": np.column_stack([linear, (4000, 9000)]).tolist(), "image_size": slide.tissue.shape[::-1]}
    plan = Planner(Config(calibration=calibration, scanner={"field_um": (1000, 600)})).plan(slide.image)
    assert plan.frame == "stage" and within(cells_um(slide.tissue, plan), tiles_of(plan), (1000, 600)).all()


@pytest.fixture(scope="module")
def sections(data):
    return real_tissue(data, "test", "section")


@pytest.mark.parametrize("kind", hard_slides.KINDS)
def test_hard_slides_made_of_real_test_sections(planner, sections, kind):
    hard_slides.check(planner, hard_slides.draw(kind, sections, seed=0))
