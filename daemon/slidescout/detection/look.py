"""One look by the network: flatten a window of the picture, and score its cells."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.detection.found import CELL_UM
from slidescout.detection.light import flatten
from slidescout.detection.network import Model
from slidescout.detection.prepare import is_upright, network_input
from slidescout.detection.slide import FoundSlide
from slidescout.imaging import Array, Mask, Rgb, Scores, Size, Window, rescale, rescale_labels, rescale_mask, size_of
from slidescout.imaging.masks import window_round


class Look(NamedTuple):
    cells: Size
    """Of the whole picture."""
    window: Window
    """The cells that were looked at. All else here spans that window."""
    picture: Rgb
    flat_cells: Rgb
    scores: dict[str, Scores]
    fine_tissue: Scores

    def placed(self, part: Array, outside: int = 0) -> Array:
        """The window's cells among all of the picture's."""
        return _placed(part, self.window, self.cells, outside)

    def fine_tissue_on(self, glass: Mask) -> Scores:
        """For the whole picture, at a whole multiple of the cells' resolution."""
        on_glass = glass[self.window].view(np.uint8)
        factor = max(1, round(self.fine_tissue.shape[1] / on_glass.shape[1]))
        whole = (factor * self.cells[0], factor * self.cells[1])
        size = (factor * on_glass.shape[1], factor * on_glass.shape[0])
        tissue = rescale(self.fine_tissue, size) * rescale_labels(on_glass, size)
        return _placed(tissue, _rescaled(self.window, self.cells, whole), whole, 0)


def look_at(network: Model, picture: Rgb, cells: Size, slide: FoundSlide) -> Look:
    """At the glass alone, if that is known and the model has a scale of its own."""
    window = np.s_[0 : cells[1], 0 : cells[0]]
    if slide.is_sure and network.info.um_per_px:
        window = _rescaled(window_round(slide.may_be_glass), size_of(slide.may_be_glass), cells)
    part = picture[_rescaled(window, cells, size_of(picture))]
    bare = rescale_mask(slide.bare, cells)[window]
    flat = flatten(part, CELL_UM * cells[0] / picture.shape[1], bare)
    planes = dict[str, Scores](zip(network.info.outputs, _run(network, flat), strict=True))
    scores = {name: _to_cells(plane, size_of(bare)) for name, plane in planes.items()}
    return Look(cells, window, part, rescale(flat, size_of(bare)), scores, planes["tissue"])


def _run(network: Model, flat: Rgb) -> list[Scores]:
    """The network's planes, each of which spans the picture."""
    image = network_input(flat, network.info)
    planes = network(image)
    stride = len(image) // planes.shape[1]
    width, height = network.info.input_size or size_of(flat)
    unpadded = planes[:, : math.ceil(height / stride), : math.ceil(width / stride)]
    if network.info.input_size and is_upright(flat):
        unpadded = unpadded.swapaxes(1, 2)
    return list(np.ascontiguousarray(unpadded))


def _to_cells(plane: Scores, cells: Size) -> Scores:
    """A finer model's smallest finds must not be averaged away."""
    if size_of(plane) == cells:
        return plane
    finer = np.divide(plane.shape, cells[::-1]).round().clip(1).astype(int)
    return cv2.resize(cv2.dilate(plane, np.ones(finer, np.uint8)), cells)


def _rescaled(window: Window, old: Size, new: Size) -> Window:
    """The same part of the picture, on a grid of another size."""

    def span(part: slice, old_side: int, new_side: int) -> slice:
        start = part.start * new_side // old_side
        return slice(start, max(start + 1, round(part.stop * new_side / old_side)))

    return span(window[0], old[1], new[1]), span(window[1], old[0], new[0])


def _placed(part: Array, window: Window, size: Size, outside: int) -> Array:
    whole = np.full((size[1], size[0], *part.shape[2:]), outside, part.dtype)
    whole[window] = part
    return whole
