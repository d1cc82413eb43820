"""With no scale given, take it from the slides' own width."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from slidescout.detection.network import Model
from slidescout.detection.slide import FoundSlide, find_slide
from slidescout.imaging import Rgb, size_of
from slidescout.limits import MAX_FRAME, SLIDE_WIDTH_UM

_MOST_CHECKS = 2
_GUESSED_SIDES_UM = (30_000, 55_000, 90_000)  # a frame's short side, likeliest first
_AGREEMENT = 0.12
_SLACK = 1.3  # a guess may make the frame this much larger than its limit
_WIDEST_FILLED_FRAME_UM = 36_000

Found = TypeVar("Found")


class Measurement(NamedTuple, Generic[Found]):
    found: Found
    um_per_px: float
    """The scale at which what was found is of a slide's usual width."""


def settle(
    look: Callable[[float], Measurement[Found] | None], guess_um_per_px: float, agreement: float
) -> Measurement[Found] | None:
    """The finder is at its best near the true scale. So look again at the scale that a look gives, until two agree."""
    measured = look(guess_um_per_px)
    for _ in range(_MOST_CHECKS):
        if measured is None:
            return None
        check = look(measured.um_per_px)
        if check and abs(check.um_per_px / measured.um_per_px - 1) <= agreement:
            return check
        measured = check
    return None


def measure_scale(finder: Model, rgb: Rgb) -> float | None:
    """Micrometres a pixel, if one slide's outline is in view and it is of the usual width."""
    size = size_of(rgb)

    def look(um_per_px: float) -> Measurement[FoundSlide] | None:
        if not MAX_FRAME.holds(size, um_per_px / _SLACK):
            return None
        slide = find_slide(finder, rgb, um_per_px)
        if not (slide.width_um and slide.is_sure):
            return None
        return Measurement(slide, um_per_px * SLIDE_WIDTH_UM / slide.width_um)

    in_part = None
    for short_side_um in _GUESSED_SIDES_UM:
        measured = settle(look, short_side_um / min(size), _AGREEMENT)
        if measured is None or not MAX_FRAME.holds(size, measured.um_per_px):
            continue
        # A square-cut section on bare glass can pass for a small slide, but it has no label.
        fills_frame = measured.um_per_px * min(size) < _WIDEST_FILLED_FRAME_UM
        if measured.found.is_whole and (fills_frame or not measured.found.is_label_missing):
            return measured.um_per_px
        if fills_frame:  # at a wrong scale the finder can make up part of a slide, so a whole one goes first
            in_part = in_part or measured.um_per_px
    return in_part
