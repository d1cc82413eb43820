"""What the tests share: drawn slides, a planner that is told the truth, and real processes."""

import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np

from slidescout import Config, Planner
from slidescout.data import ARTIFACT_KINDS
from slidescout.detection.found import Detection
from slidescout.detection.info import Thresholds
from slidescout.files.encode import encode_png
from slidescout.imaging.geometry import transform
from slidescout.imaging.pieces import pieces_of

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
SHARED = Path(os.environ.get("SLIDESCOUT_SHARED", ROOT.parent / "shared"))


def run(command, *arguments, check=True, **options):
    done = subprocess.run([BIN / command, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options)
    assert not check or done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def small_png(seed):
    """A quick image that no other seed gives."""
    picture = np.full((100, 300, 3), 235, np.uint8)
    picture[30:60, 100:160] = np.random.default_rng(seed).integers(120, 200, (30, 60, 3))
    return encode_png(picture)


class ToldDetector:
    """Reports these masks, or 8-bit scores, of 100 um cells. The glass is all that is not `not_glass`, unless given."""

    network = finder = SimpleNamespace(sha256="told")
    empty_holder = None

    def __init__(self, masks):
        nothing = np.zeros(masks["tissue"].shape, bool)
        planes = dict.fromkeys(ARTIFACT_KINDS, nothing) | masks
        self.glass = planes.pop("glass", ~planes["not_glass"])
        self.thresholds = planes.pop("thresholds", Thresholds())
        self.glare = planes.pop("glare", nothing)
        self.scores = {name: mask * np.uint8(255) if mask.dtype == bool else mask for name, mask in planes.items()}
        self.darkness = self.scores.pop("darkness", np.dstack([64 + self.scores["tissue"] // 3] * 3))

    def detect(self, rgb, um_per_px):
        return Detection(
            scores=self.scores,
            fine_tissue=self.scores["tissue"],
            darkness=self.darkness,
            glass=self.glass,
            inner_glass=self.glass,
            glare=self.glare,
            picture=rgb,
            slide=None,
            faults=[],
            thresholds=self.thresholds,
        )


def told(masks, **settings):
    """A planner with a `ToldDetector`, and a preview to give it."""
    rows, columns = masks["tissue"].shape
    return Planner(Config(**settings), ToldDetector(masks)), np.full((2 * rows, 2 * columns, 3), 235, np.uint8)


def plan_of(masks, options=None, **settings):
    planner, picture = told(masks, **settings)
    return planner.plan(picture, 50, **(options or {}))


def discs(*circles, shape=(250, 500), thickness=-1):
    """Circles as (x, y, radius), in cells."""
    mask = np.zeros(shape, np.uint8)
    for x, y, radius in circles:
        cv2.circle(mask, (int(x), int(y)), int(radius), 1, thickness)
    return mask.view(bool)


def cells_um(mask, plan):
    """The centres of a mask's pixels in the plan's frame. The mask may be coarser than the preview."""
    factor = plan.image_size[0] / mask.shape[1]
    return transform(np.array(plan.px_to_um), (np.argwhere(mask)[:, ::-1] + 0.5) * factor - 0.5)


def tiles_of(plan):
    return np.reshape([tile for region in plan.regions for tile in region.tiles_um], (-1, 2))


def points_of(plan):
    return np.reshape([(p.x_um, p.y_um) for region in plan.regions for p in region.focus_points], (-1, 2))


def blanks_of(plan):
    return np.reshape([(field.x_um, field.y_um) for field in plan.compensation], (-1, 2))


def within(points, centres, size):
    """For each point, whether it lies in a box of that size round any of the centres."""
    order, inside, half = np.argsort(points[:, 0]), np.zeros(len(points), bool), np.divide(size, 2) + 0.02
    xs, ys = points[order].T
    for x, y in centres:
        band = slice(*np.searchsorted(xs, (x - half[0], x + half[0])))
        inside[order[band]] |= np.abs(ys[band] - y) <= half[1]
    return inside


def covers(plan, mask):
    """For each pixel of a mask, whether a tile shows it."""
    return within(cells_um(mask, plan), tiles_of(plan), plan.field_um)


def lost_pieces(tissue, plan):
    """Pieces of at least 0.05 mm2 with over 5% outside the tiles."""
    pieces, covered = pieces_of(tissue), np.zeros_like(tissue)
    covered[tissue] = within(cells_um(tissue, plan), tiles_of(plan), plan.field_um)
    pixel_mm2 = abs(np.linalg.det(np.array(plan.px_to_um)[:, :2])) / 1e6
    return int(((pieces.count_in(covered) < 0.95 * pieces.areas) & (pieces.areas * pixel_mm2 >= 0.05)).sum())


def codes(plan):
    return {reason.code for reason in plan.reasons}
