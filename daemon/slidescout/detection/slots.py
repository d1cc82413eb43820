"""Propose a holder's slots from one preview in which every slot holds a slide."""

from itertools import combinations, pairwise
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from slidescout.data.record import validated
from slidescout.detection.network import Model
from slidescout.detection.outline import CORE_INSET, Outline
from slidescout.detection.scale import Measurement, settle
from slidescout.detection.slide import finder_scores
from slidescout.errors import BadImage
from slidescout.imaging import Floats, Rgb, Size, above, pieces_of, size_of
from slidescout.imaging.boxes import PixelBox
from slidescout.limits import SLIDE_WIDTH_UM
from slidescout.settings.holder import Holder

_SLIDE_LENGTH_UM = 75_000
_MARGIN_UM = 2000  # for the finder's error, and a slide's play in its slot
_LEAST_CORE_MM2 = 450  # a third of a whole slide's: less is a scrap of the holder, or mostly out of view
_GUESSED_LONG_SIDES_MM = (90, 130, 185, 260)
_LONGEST_TRIED_MM = 330
_AGREEMENT = 0.05


class Proposal(NamedTuple):
    holder: Holder
    um_per_px: float


class _Slide(NamedTuple):
    box_px: Floats
    """x0, y0, x1, y1, from the picture's corner."""
    width_um: float
    length_um: float

    @property
    def long_axis(self) -> int:
        """0 for x, 1 for y."""
        return int((self.box_px[2:] - self.box_px[:2]).argmax())


def propose_slots(finder: Model, rgb: Rgb, um_per_px: float | None) -> Proposal:
    """They are named in reading order. With no scale, the slides are taken to be 25 mm wide."""
    um_per_px = um_per_px or _measure_scale(finder, rgb)
    slides = _find_slides(finder, rgb, um_per_px) if um_per_px else []
    if not (um_per_px and slides):
        raise BadImage("no slide was found: load every slot with a labelled slide, and check the scale")
    slides = [_seen_alone(finder, rgb, um_per_px, slide) for slide in slides]
    boxes = _in_reading_order(_apart(slides, um_per_px, size_of(rgb)))
    names = ascii_uppercase if len(boxes) <= len(ascii_uppercase) else [str(n + 1) for n in range(len(boxes))]
    slots = [{"name": name, "box_px": box} for name, box in zip(names, boxes, strict=False)]
    holder = validated(Holder, {"slots": slots, "image_size": size_of(rgb)}, "the slides that were found", BadImage)
    return Proposal(holder, um_per_px)


def _measure_scale(finder: Model, rgb: Rgb) -> float | None:
    """Of the scales at which the slides come out 25 mm wide, the one that shows the most of slides' proportions."""

    def look(um_per_px: float) -> Measurement[float] | None:
        """What it finds is the length of all the slides, in usual slides."""
        if um_per_px * max(size_of(rgb)) > 1000 * _LONGEST_TRIED_MM:
            return None
        slides = _find_slides(finder, rgb, um_per_px)
        if not slides:
            return None
        factor = SLIDE_WIDTH_UM / float(np.median([slide.width_um for slide in slides]))
        lengths = [factor * slide.length_um / _SLIDE_LENGTH_UM for slide in slides]
        return Measurement(sum(min(length, 1 / length) for length in lengths), factor * um_per_px)

    guesses = [1000 * side_mm / max(size_of(rgb)) for side_mm in _GUESSED_LONG_SIDES_MM]
    measurements = [measured for guess in guesses if (measured := settle(look, guess, _AGREEMENT))]
    return max(measurements).um_per_px if measurements else None


def _find_slides(finder: Model, rgb: Rgb, um_per_px: float) -> list[_Slide]:
    cores = pieces_of(above(finder_scores(finder, rgb, um_per_px)["core"], 0.5))
    px_per_cell = np.divide(size_of(rgb), size_of(cores.labels))
    cell_um = float(px_per_cell.mean()) * um_per_px
    slides = []
    for index in np.flatnonzero(cores.areas * (cell_um / 1000) ** 2 >= _LEAST_CORE_MM2):
        outline = Outline.round(cores.labels == index + 1)
        corner, size = cores.boxes[index].reshape(2, 2)
        inset = CORE_INSET * outline.width
        box_px = np.array([corner - inset, corner + size + inset]) * px_per_cell
        slides += _split(_Slide(box_px.ravel(), outline.width * cell_um, outline.length * cell_um))
    return slides


def _seen_alone(finder: Model, rgb: Rgb, um_per_px: float, slide: _Slide) -> _Slide:
    """A second look, without the neighbours: the finder places one slide better than many."""
    box = _in_picture(_with_margin(slide, um_per_px), size_of(rgb))
    again = max(_find_slides(finder, rgb[box.window], um_per_px), key=lambda found: found.length_um, default=None)
    if again is None:
        return slide
    return again._replace(box_px=again.box_px + np.tile(box[:2], 2))


def _split(found: _Slide) -> list[_Slide]:
    """Slides that lie end to end can come out as one."""
    count = max(1, round(found.length_um / _SLIDE_LENGTH_UM))
    axis = found.long_axis
    parts = []
    for ends_px in pairwise(np.linspace(found.box_px[axis], found.box_px[axis + 2], count + 1)):
        box_px = found.box_px.copy()
        box_px[axis::2] = ends_px
        parts.append(_Slide(box_px, found.width_um, found.length_um / count))
    return parts


def _apart(slides: list[_Slide], um_per_px: float, image_size: Size) -> list[PixelBox]:
    """Each slide's box with its margin. Where two would overlap, they share what both want of the gap."""
    boxes = [_with_margin(slide, um_per_px) for slide in slides]
    for pair in combinations(range(len(slides)), 2):
        one, other = (slides[index].box_px for index in pair)
        gaps_px = np.maximum(one[:2] - other[2:], other[:2] - one[2:])
        axis = int(gaps_px.argmax())
        before, after = sorted(pair, key=lambda index: slides[index].box_px[axis])
        if boxes[before][axis + 2] > boxes[after][axis]:
            first_px = max(boxes[after][axis], slides[before].box_px[axis + 2])
            last_px = min(boxes[before][axis + 2], slides[after].box_px[axis])
            midway_px = (first_px + last_px) / 2
            boxes[before][axis + 2] = min(boxes[before][axis + 2], midway_px)
            boxes[after][axis] = max(boxes[after][axis], midway_px)
    return [_in_picture(box, image_size) for box in boxes]


def _in_picture(box_px: Floats, image_size: Size) -> PixelBox:
    return PixelBox(*box_px.clip(0, np.tile(image_size, 2)).round().astype(int).tolist())


def _with_margin(slide: _Slide, um_per_px: float) -> Floats:
    """A dark label can pass for the holder. If the slide comes out short, the rest may be at either end."""
    margins_um = np.full(2, float(_MARGIN_UM))
    margins_um[slide.long_axis] += max(0, _SLIDE_LENGTH_UM - slide.length_um)
    return np.asarray(slide.box_px + np.concatenate([-margins_um, margins_um]) / um_per_px)


def _in_reading_order(boxes: list[PixelBox]) -> list[PixelBox]:
    """Row by row. A box whose middle is below the first of a row starts the next."""
    rows: list[list[PixelBox]] = []
    for box in sorted(boxes, key=lambda box: box.y0):
        if not rows or (box.y0 + box.y1) / 2 > rows[-1][0].y1:
            rows.append([])
        rows[-1].append(box)
    return [box for row in rows for box in sorted(row)]
