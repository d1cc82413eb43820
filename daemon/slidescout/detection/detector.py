"""What is where on a preview, on a grid of cells that spans the image."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from slidescout.detection.info import Thresholds
from slidescout.detection.network import Network
from slidescout.detection.orientation import Orientation
from slidescout.detection.prepare import GLASS_CODE, pad, to_model_scale, to_network_input
from slidescout.detection.skip import worth_a_look
from slidescout.errors import BadImage
from slidescout.imaging.colour import glass_colour
from slidescout.imaging.resize import rescale, scaled_size, size_of
from slidescout.imaging.types import Array

CELL_UM = 100.0
"""An eighth of a usual field: fine enough to place tiles, and coarse enough to plan in milliseconds."""


@dataclass(frozen=True)
class Detection:
    scores: Mapping[str, Array]
    """For each of the model's outputs, each cell's probability from 0 to 255."""
    tissue: Array
    """The tissue's probability at the model's own resolution, for the mask."""
    darkness: Array
    """Each cell's RGB as the network saw it: 64 is glass, and 255 black."""
    picture: Array
    """The preview at the model's scale."""
    glass: Array
    thresholds: Thresholds


class Detector:
    def __init__(self, network: Network, empty_holder: Array | None = None) -> None:
        self.network, self._empty_holder = network, empty_holder

    def detect(self, rgb: Array, um_per_px: float) -> Detection:
        info = self.network.info
        picture = to_model_scale(rgb, um_per_px, info)
        if self._empty_holder is not None:
            picture = _flattened(picture, self._empty_holder, size_of(rgb))
        glass = glass_colour(picture)
        toned = to_network_input(picture, glass)
        turn = Orientation.upright(toned)
        planes, stride = self._run(turn.apply(toned))
        native = dict(zip(info.outputs, map(turn.undo, planes), strict=True))
        width, height = size_of(native["tissue"])
        cells = (width, height) if stride * (info.um_per_px or 0) == CELL_UM else scaled_size(rgb, um_per_px / CELL_UM)
        scores: dict[str, Array] = {name: _to_cells(plane, cells) for name, plane in native.items()}
        return Detection(scores, native["tissue"], rescale(toned, cells), picture, glass, info.thresholds)

    def _run(self, toned: Array) -> tuple[Array, int]:
        """The network's planes for the whole picture, and how many pixels wide one of their cells is."""
        info = self.network.info
        can_skip = "not_glass" in info.outputs and info.um_per_px
        rows, columns = worth_a_look(toned, info.multiple) if can_skip else np.s_[0:, 0:]
        padded = pad(toned[rows, columns], info.multiple)
        found = self.network(padded)
        stride = len(padded) // found.shape[1]
        width, height = (-(-side // stride) for side in size_of(toned[rows, columns]))
        planes = np.zeros((len(found), -(-toned.shape[0] // stride), -(-toned.shape[1] // stride)), np.uint8)
        part = planes[:, rows.start // stride :, columns.start // stride :][:, :height]
        if can_skip:  # what was skipped is black, or else just like the last column that was looked at
            solid = info.outputs.index("not_glass")
            planes[solid] = 255
            if width < part.shape[2] and toned[len(toned) // 2, -1].max() < 2 * GLASS_CODE:
                part[solid] = found[solid, :height, width - 1 : width]
        part[..., :width] = found[:, :height, :width]
        return planes, stride


def _to_cells(plane: Array, cells: tuple[int, int]) -> Array:
    """A finer model's smallest finds must not be averaged away."""
    finer = max(1, round(plane.shape[1] / cells[0])), max(1, round(plane.shape[0] / cells[1]))
    return plane if size_of(plane) == cells else cv2.resize(cv2.dilate(plane, np.ones(finer[::-1], np.uint8)), cells)


def _flattened(picture: Array, empty_holder: Array, frame_size: tuple[int, int]) -> Array:
    """Divide by the empty picture, except where that is dark: there the holder is, and the quotient is noise."""
    if size_of(empty_holder) != frame_size:
        raise BadImage(
            "the image is {} x {}, but the empty_holder picture is {} x {}".format(*frame_size, *size_of(empty_holder))
        )
    empty = rescale(empty_holder, size_of(picture))
    light = glass_colour(empty)
    table = np.where(np.arange(256)[:, None] > 0.25 * light, light / np.maximum(np.arange(256), 1)[:, None], 1)
    return cv2.multiply(picture, cv2.LUT(empty, table.astype(np.float32)[None]), dtype=cv2.CV_8U)
