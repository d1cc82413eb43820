"""A spoilt picture gets a named reason, with tissue on the slide or without."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from drawn import CAMERA, MM, UM_PER_PX, ordinary_slide, photographed
from helpers import codes, covers, tiles_of
from slidescout_sim.render.frame import arrange, light_from_the_side


def glare(canvas):
    image = photographed(canvas).image
    spot = cv2.circle(np.zeros(canvas.shape, np.uint8), (round(46 * MM), round(12 * MM)), round(3 * MM), 255, -1)
    return cv2.add(cv2.convertScaleAbs(image, alpha=0.85), np.dstack([cv2.GaussianBlur(spot, (0, 0), MM)] * 3))


def overexposed(canvas):
    return photographed(canvas, replace(CAMERA, exposure=1.25)).image


def defocused(canvas):
    return photographed(canvas, replace(CAMERA, blur_um=450)).image


def shaken(canvas):
    return cv2.blur(photographed(canvas).image, (1, round(1.5 * MM)))


def dark_field(canvas):
    light_from_the_side(np.random.default_rng(0), canvas)
    return photographed(canvas).image


def tray(canvas):
    return photographed(arrange(np.random.default_rng(0), [canvas, ordinary_slide(7), ordinary_slide(8)], 0, 3)).image


SPOILT = {
    glare: {"glare"},
    overexposed: {"overexposed", "blown_out"},
    defocused: {"blurred"},
    shaken: {"blurred"},
    dark_field: {"dark_field", "too_dark"},
    tray: {"several_slides"},
}


@pytest.mark.parametrize("with_tissue", [True, False])
@pytest.mark.parametrize("spoil", SPOILT)
def test_a_spoilt_picture_is_named_and_never_passes(planner, spoil, with_tissue):
    plan = planner.plan(spoil(ordinary_slide(1, with_tissue)), UM_PER_PX)
    assert plan.verdict in ("review", "bad_preview") and codes(plan) & SPOILT[spoil]


def test_tissue_under_glare_is_scanned(planner):
    canvas = ordinary_slide(1)
    assert covers(planner.plan(glare(canvas), UM_PER_PX), canvas.tissue > 0).all()


def test_with_several_slides_in_view_no_barcode_is_given(planner):
    assert planner.plan(tray(ordinary_slide(1)), UM_PER_PX, barcode=True).barcode is None


def test_a_scale_that_makes_the_slide_far_too_narrow_is_doubted(planner):
    assert "scale_doubtful" in codes(planner.plan(photographed(ordinary_slide(1)).image, UM_PER_PX / 2))


@pytest.mark.parametrize("um_per_px", [100, 170, 250])
def test_coarse_pixels_are_no_fault_of_focus(planner, um_per_px):
    coarse = photographed(ordinary_slide(1)).at_scale(um_per_px)
    assert "blurred" not in codes(planner.plan(coarse.image, um_per_px))


@pytest.mark.parametrize(("level", "code"), [(0, "too_dark"), (18, "too_dark"), (255, "blown_out")])
def test_a_dark_or_blown_frame_is_a_bad_preview(planner, level, code):
    frame = np.full((400, 1200, 3), level, np.uint8)
    plan = planner.plan(frame, 62.5)
    assert (plan.verdict, codes(plan), plan.regions, plan.compensation) == ("bad_preview", {code}, [], [])
    assert len(tiles_of(planner.plan(frame, 62.5, profile="everything"))) > 3000


def test_a_holder_that_is_out_of_focus_is_no_fault_of_a_sharp_picture(planner):
    grain = np.random.default_rng(0).integers(170, 230, (40, 40), np.uint8)
    grey = np.full((250, 550), 230, np.uint8)
    grey[85:165, 230:310] = grain.repeat(2, axis=0).repeat(2, axis=1)
    grey[:12] = np.linspace(20, 230, 12)[:, None]
    assert "blurred" not in codes(planner.plan(grey, 100))
