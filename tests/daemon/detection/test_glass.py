"""The glass's edge, where the finder's outline falls short. Row 50 is its last, and the holder starts at row 56."""

from dataclasses import fields

import numpy as np

from slidescout.detection import FLAT_GLASS, FoundSlide, Thresholds
from slidescout.detection.glass import GlassEdge
from slidescout.detection.look import Look

ROWS, COLUMNS = np.indices((70, 100))
PINK = (200, 140, 190)
GREY = (170, 170, 170)
BLOOD = (70, 20, 20)


def glass_with(thing, colour, probability):
    masks = {
        "glass": ROWS <= 50,
        "bays": (ROWS >= 48) | thing,
        "surely_glass": ROWS <= 38,
        "may_be_glass": ROWS <= 62,
        "label": COLUMNS < 5,
        "cell_um": 100,
        "is_sure": True,
    }
    slide = FoundSlide(**{field.name: masks.get(field.name) for field in fields(FoundSlide)})
    flat = np.full((70, 100, 3), FLAT_GLASS, np.uint8)
    flat[ROWS >= 56] = 0
    flat[thing] = colour
    scores = {"tissue": thing * np.uint8(255 * probability), "not_glass": (ROWS >= 56) * np.uint8(255)}
    look = Look((100, 70), np.s_[0:70, 0:100], flat, flat, scores, scores["tissue"])
    return GlassEdge(slide, look, Thresholds()).exact_glass()


def test_a_stained_core_that_crosses_the_outline_lies_on_the_glass():
    core = np.hypot(ROWS - 50, COLUMNS - 50) < 5
    assert glass_with(core, PINK, 0.7)[core].all()


def test_a_shadow_there_does_not_move_the_outline():
    shadow = np.hypot(ROWS - 50, COLUMNS - 50) < 5
    assert not glass_with(shadow, GREY, 0.7)[ROWS > 50].any()


def test_a_clot_that_reaches_the_holder_is_no_clip():
    clot = (abs(ROWS - 45) < 12) & (abs(COLUMNS - 50) < 5)
    assert glass_with(clot, BLOOD, 0.3)[clot & (ROWS <= 50)].all()


def test_a_black_thing_of_that_shape_is_a_clip():
    clip = (abs(ROWS - 45) < 12) & (abs(COLUMNS - 50) < 5)
    assert not glass_with(clip, (15, 15, 15), 0.3)[clip & (ROWS > 38)].any()


def test_so_is_one_that_is_full_of_coloured_noise():
    clip = (abs(ROWS - 45) < 12) & (abs(COLUMNS - 50) < 5)
    noise = np.random.default_rng(0).integers(0, 110, (clip.sum(), 3))
    assert not glass_with(clip, noise, 0.7)[clip & (ROWS > 38)].any()
