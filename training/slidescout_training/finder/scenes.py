"""Whole frames of every kind: one slide at any turn and size, a tray of them, glass alone, and spoilt pictures."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact
from slidescout.detection import FinderOutput
from slidescout.imaging import Array, Mask, Rgb, dilate, rescale, scaled_size
from slidescout_sim.render.canvas import Canvas, Part
from slidescout_sim.render.frame import add_glare, arrange, light_from_the_side
from slidescout_sim.render.slide import SlideSpec, draw_slide, lay_specimen, soil, take_picture
from slidescout_sim.render.texture import blur, chance, log_uniform
from slidescout_training.data.dataset import Sample
from slidescout_training.data.prepared import bare_glass
from slidescout_training.data.scenes import SceneMaker, shows_a_whole_slide
from slidescout_training.recipe import Recipe

_OVERSAMPLING = 2
_SHAPED_OUTPUTS = ("label", "core")


class Frame(NamedTuple):
    picture: Rgb
    truth: Array
    """One channel for each output: how much of each pixel it covers, from 0 to 255."""
    known: Array
    """For each output, whether its truth is known."""


class FrameMaker:
    def __init__(self, samples: list[Sample], recipe: Recipe) -> None:
        assert recipe.model.um_per_px
        self._recipe = recipe
        self._um_per_px = recipe.model.um_per_px / _OVERSAMPLING
        self._scenes = SceneMaker(samples, recipe, self._um_per_px)

    def make(self, rng: Generator) -> Frame:
        is_real_preview = False
        if chance(rng, self._recipe.rendered_share):
            canvas = self._glass_alone(rng) if chance(rng, 0.08) else self._slides(rng)
        else:
            slide = self._scenes.real(rng).slide
            is_real_preview = shows_a_whole_slide(slide)
            canvas = Canvas.of(slide)
        _spoil(rng, canvas)
        outputs = self._recipe.model.outputs
        masks = _truth(canvas)
        truth = cv2.merge([masks[name] * np.uint8(255) for name in outputs])  # type: ignore[index]
        known = np.array([not (is_real_preview and name in _SHAPED_OUTPUTS) for name in outputs])
        # With no scale given, the daemon's first look is at a guessed one.
        zoom = log_uniform(rng, 0.45, 1.75) if chance(rng, 0.3) else 1
        size = scaled_size(canvas.light, zoom / _OVERSAMPLING)
        return Frame(rescale(canvas.light, size), rescale(truth, size), known)

    def _slides(self, rng: Generator) -> Canvas:
        spec = self._scenes.random_spec(rng)
        is_off_centre = chance(rng, 0.3) and spec.size_px[0] * spec.um_per_px > 72_000
        if is_off_centre:  # or the finder would learn where a slide ends from the frame's length
            spec = replace(spec, past_the_end_mm=rng.uniform(2, 12), loose_holder=chance(rng, 0.4))
        layout = rng.choice(["filling", "framed", "turned", "tray", "wide"], p=(0.56, 0.17, 0.16, 0.08, 0.03))
        if layout == "filling":
            canvas = draw_slide(rng, replace(spec, label_mm=(0, 0)) if chance(rng, 0.06) else spec)
        elif layout == "wide":
            canvas = draw_slide(rng, _sized(replace(spec, width_mm=51), rng.uniform(75, 84), rng.uniform(50, 56)))
        else:
            if layout == "tray" or not is_off_centre:
                spec = _sized(spec, rng.uniform(75, 79), rng.uniform(25, 27.5))
            slides = [draw_slide(rng, spec) for _ in range(rng.integers(2, 5) if layout == "tray" else 1)]
            degrees = rng.choice([rng.normal(0, 12), rng.uniform(-90, 90)]) if layout == "turned" else rng.normal(0, 1)
            canvas = arrange(rng, slides, degrees, log_uniform(rng, 2, 30 if layout == "framed" else 8))
        take_picture(rng, canvas, spec)
        return canvas

    def _glass_alone(self, rng: Generator) -> Canvas:
        """A view with no label and no edge, which may be filled with tissue."""
        spec = _sized(self._scenes.random_spec(rng), rng.uniform(15, 56), rng.uniform(12, 26))
        canvas = Canvas(spec.size_px, spec.um_per_px)
        area = (0, 0, *spec.size_px)
        if chance(rng, 0.25):
            canvas.lay(spec.source.fabric(rng, canvas.mm, canvas.shape).stamp(np.eye(3, dtype=np.float32)))
        elif spec.specimen != "none":
            lay_specimen(rng, canvas, area, spec)
        soil(rng, canvas, area, with_pen=True)
        take_picture(rng, canvas, spec)
        return canvas


def _sized(spec: SlideSpec, length_mm: float, height_mm: float) -> SlideSpec:
    return replace(spec, size_px=(int(1000 * length_mm / spec.um_per_px), int(1000 * height_mm / spec.um_per_px)))


def _spoil(rng: Generator, canvas: Canvas) -> None:
    """The label must be found, and hidden, in a bad picture too."""
    if chance(rng, 0.14):
        add_glare(rng, canvas)
    elif chance(rng, 0.05):
        light_from_the_side(rng, canvas)
    elif chance(rng, 0.06):
        canvas.light = cv2.convertScaleAbs(canvas.light, alpha=rng.uniform(1.1, 1.6))
    elif chance(rng, 0.05):
        canvas.light = blur(canvas.light, rng.uniform(0.15, 0.7) * canvas.mm)


def _truth(canvas: Canvas) -> dict[FinderOutput, Mask]:
    glass = canvas.artifacts != Artifact.NOT_GLASS
    glare = canvas.holds(Part.GLARE)
    return {
        "glass": glass,
        "label": canvas.holds(Part.LABEL),
        "core": canvas.holds(Part.CORE),
        "bare": ~dilate(~bare_glass(canvas.labelled()) | glare, 1),
        "glare": glare & glass,
    }
