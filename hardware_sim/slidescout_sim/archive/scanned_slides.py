"""Slides of a rack, scanned by the conventional planners and saved as whole-slide files."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from slidescout import Planner
from slidescout.calibration import PixelMap
from slidescout.data import Artifact, Plan
from slidescout.imaging import (
    Affine,
    Mask,
    Rgb,
    box_corners,
    compose,
    rescale,
    scaled_size,
    size_of,
    stretch,
    transform,
)
from slidescout.labelled import TISSUE
from slidescout_sim.archive.writer import WRITERS, Scan
from slidescout_sim.render.camera import CameraModel, photograph
from slidescout_sim.render.texture import blur, chance
from slidescout_sim.scanner.rack import Rack, Slide
from slidescout_sim.scanner.tray import light_of
from slidescout_sim.scoring.conventional import plan_by_otsu

_MACRO_UM_PER_PX = (30, 70)
_MACRO_MARGIN_UM = 3000  # of holder, at most, to each side of the slide
_MOST_TILT_DEGREES = 1.5
_MOST_STRETCH = 0.015
_HOLDER = (20, 20, 20)
_BOX_COLOURS = ((0, 255, 0), (0, 0, 255), (255, 0, 0))
_ON_THE_COVERSLIP = (Artifact.PEN, Artifact.DIRT)
_DEFOCUS_UM = 80


class ScannedSlide(NamedTuple):
    """A file, and its truth. The masks are in the pixels of the slide's own preview."""

    path: Path
    planner: str
    tissue: Mask
    scanned: Mask
    um_per_px: float
    to_macro: Affine


def scan_slide(rack: Rack, index: int, planner: Planner, folder: Path) -> ScannedSlide | None:
    """The makers take turns, and so do the two planners. None if the planner saw nothing to scan."""
    slide = rack.slide(index)
    rng = np.random.default_rng([rack.seed, index, 1])
    um_per_px = slide.truth.um_per_px
    like = planner.plan(slide.truth.image, um_per_px)
    plans = plan_by_otsu(slide.truth.image, PixelMap.of(like), like, planner.config.scanner)
    planner_name, plan = ("otsu_tiles", plans.tiles) if index % 2 else ("otsu", plans.box)
    scanned = _under_tiles(plan)
    if not scanned.any():
        return None

    suffix = list(WRITERS)[index % len(WRITERS)]
    macro, to_macro = _photograph_macro(rng, slide, is_registered=suffix == ".scn")
    if suffix == ".svs":
        _draw_box(rng, macro, scanned, to_macro)
    path = folder / (slide.name + suffix)
    WRITERS[suffix](path, Scan(_through_the_objective(rng, slide), scanned, um_per_px), macro)
    return ScannedSlide(path, planner_name, slide.truth.tissue_labels == TISSUE, scanned, um_per_px, to_macro)


def _under_tiles(plan: Plan) -> Mask:
    scanned = np.zeros(plan.image_size[::-1], bool)
    tiles_um = [tile for region in plan.regions for tile in region.tiles_um]
    for corners_px in PixelMap.of(plan).to_px(box_corners(tiles_um, plan.field_um)):
        left, top = np.ceil(corners_px.min(axis=0)).astype(int).clip(0)
        right, bottom = np.ceil(corners_px.max(axis=0)).astype(int).clip(0)
        scanned[top:bottom, left:right] = True
    return scanned


def _through_the_objective(rng: Generator, slide: Slide) -> Rgb:
    """Pen and dirt lie on the coverslip, out of focus."""
    light = light_of(slide)
    defocused = blur(light, _DEFOCUS_UM / slide.truth.um_per_px)
    on_top = np.isin(slide.truth.artifacts, _ON_THE_COVERSLIP)
    seen = np.where(on_top[..., None], defocused, light)
    return photograph(rng, seen, slide.truth.um_per_px, CameraModel.scanning_optics(rng))


def _photograph_macro(rng: Generator, slide: Slide, is_registered: bool) -> tuple[Rgb, Affine]:
    """The preview at another scale. Unless it is registered to the scan, it is askew, and maybe turned or mirrored."""
    preview = slide.truth.image
    um_per_px = rng.uniform(*_MACRO_UM_PER_PX)
    small = rescale(preview, scaled_size(preview, slide.truth.um_per_px / um_per_px))
    to_small = stretch(size_of(preview), size_of(small))
    if is_registered:
        return small, to_small

    tilt = np.radians(rng.uniform(-_MOST_TILT_DEGREES, _MOST_TILT_DEGREES))
    orientation = np.eye(2)
    if chance(rng, 0.5):
        orientation = np.linalg.matrix_power([[0, -1], [1, 0]], rng.integers(4)) @ np.diag([rng.choice([1, -1]), 1])
    askew = np.array([[np.cos(tilt), -np.sin(tilt)], [np.sin(tilt), np.cos(tilt)]])
    linear = orientation @ askew @ np.diag(1 + rng.uniform(-_MOST_STRETCH, _MOST_STRETCH, 2))
    margins_px = rng.uniform(0, _MACRO_MARGIN_UM, 2) / um_per_px
    width, height = (np.abs(orientation) @ size_of(small) + 2 * margins_px).astype(int).tolist()
    shift = np.divide((width, height), 2) - linear @ np.divide(size_of(small), 2)
    small_to_macro = np.column_stack([linear, shift])
    macro = cv2.warpAffine(small, small_to_macro, (width, height), borderValue=_HOLDER)
    return macro, compose(small_to_macro, to_small)


def _draw_box(rng: Generator, macro: Rgb, scanned: Mask, to_macro: Affine) -> None:
    x, y, width, height = cv2.boundingRect(scanned.view(np.uint8))
    corners_px = transform(to_macro, box_corners((x + width / 2, y + height / 2), (width, height)))
    cv2.polylines(macro, list(corners_px.round().astype(np.int32)), True, _BOX_COLOURS[rng.integers(3)], 2)
