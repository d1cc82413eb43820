"""Whether the preview can be trusted. Each check gives a reason, or nothing; add a new one to `_CHECKS`."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data.reasons import Reason, ReasonCode
from slidescout.detection.slide import FoundSlide, inner
from slidescout.imaging import Grey, Mask, Rgb, rescale, rescale_mask, size_of
from slidescout.imaging.colour import percentiles

_DARKEST_GLASS = 40  # of 255; below it, pale tissue is less than one grey level
_BRIGHTEST_DARK_FIELD = 90
_LEAST_GLOW = 20  # grey levels by which things on dark glass stand out more by their light than by their shade
_CLIPPED = 254
_CLIPPED_GLASS_SHARE = 0.4  # of a whole slide's bare glass
_WHITE_GLASS_SHARE = 0.9
_WHITE_TISSUE_SHARE = 0.3
_SLIDE_WIDTH_UM = (16_000, 70_000)  # slides are 25 to 52 mm wide
_EDGE_SPAN = 4  # an edge is measured over so many cells each way
_STRONGEST_CELLS = 40
_FAINTEST_EDGE = 20  # grey levels
_LEAST_SHARPNESS = 0.39  # of an edge's step, the share that falls in the middle quarter of its span
_CRISP_SHARE = 0.6
_HOLDER_REACH_CELLS = 15
_COARSEST_SHARP_PX_UM = 180  # the span grows with coarser pixels, which are not a fault of focus


class Picture(NamedTuple):
    """The glass and its border, in the detection's cells."""

    raw: Rgb
    flat: Grey
    glass: Mask
    tissue: Mask
    source_um_per_px: float
    slide: FoundSlide


def check_picture(picture: Picture) -> list[Reason]:
    return [reason for check in _CHECKS if (reason := check(picture))]


def _several_slides(picture: Picture) -> Reason | None:
    if picture.slide.slides < 2:
        return None
    return ReasonCode.SEVERAL_SLIDES.because(f"{picture.slide.slides} slides are in view: send a picture of each")


def _dark(picture: Picture) -> Reason | None:
    if picture.slide.glass_level >= _BRIGHTEST_DARK_FIELD:
        return None
    sample = np.s_[::2, ::2]
    glass = picture.glass[sample] if picture.glass[sample].any() else np.ones_like(picture.glass[sample])
    red, green, blue = cv2.split(np.ascontiguousarray(picture.raw[sample]))
    brightness = cv2.max(cv2.max(red, green), blue)
    darkest, level, light, brightest = percentiles(brightness, (0.5, 50, 90, 99.7), glass)
    if level >= _BRIGHTEST_DARK_FIELD:
        return None
    has_bare_glass = picture.slide.slides > 0 or light < _BRIGHTEST_DARK_FIELD  # else dark tissue may fill the view
    if has_bare_glass and brightest - level > 3 * (level - darkest) + _LEAST_GLOW:
        return ReasonCode.DARK_FIELD.because("the glass is darker than what lies on it: light it from behind")
    if light < _DARKEST_GLASS:
        return ReasonCode.TOO_DARK.because("the preview is dark: check the lamp and the exposure, or set camera.bits")
    return None


def _overexposed(picture: Picture) -> Reason | None:
    """A picture of glass alone is often white by design, as overviews are: it is judged by its tissue."""
    white = cv2.inRange(picture.raw, np.full(3, _CLIPPED), np.full(3, 255)) > 0
    share = _share(white, picture.glass & ~picture.tissue)
    is_all_white = share >= _WHITE_GLASS_SHARE
    if is_all_white and not picture.tissue.any():
        return ReasonCode.BLOWN_OUT.because(
            "the glass is pure white, so tissue could not be seen: shorten the exposure"
        )
    is_clipped_slide = picture.slide.slides > 0 and share >= _CLIPPED_GLASS_SHARE
    if is_clipped_slide or (is_all_white and _share(white, picture.tissue) > _WHITE_TISSUE_SHARE):
        message = f"{share:.0%} of the glass is pure white, so pale tissue may not show: shorten the exposure"
        return ReasonCode.OVEREXPOSED.because(message)
    return None


def _share(mask: Mask, of: Mask) -> float:
    return int(np.count_nonzero(mask & of)) / max(1, int(np.count_nonzero(of)))


def _glare(picture: Picture) -> Reason | None:
    area_mm2 = np.count_nonzero(picture.slide.glare) * (picture.slide.cell_um / 1000) ** 2
    if not area_mm2:
        return None
    return ReasonCode.GLARE.because(f"glare hides {area_mm2:.0f} mm2 of the glass, which is scanned: shade the slide")


def _blurred(picture: Picture) -> Reason | None:
    """Defocus softens the strongest edges in every direction, and shake in one."""
    grey = picture.flat
    if (coarser := picture.source_um_per_px / _COARSEST_SHARP_PX_UM) > 1:
        width, height = size_of(grey)
        grey = rescale(grey, (max(1, round(width / coarser)), max(1, round(height / coarser))))
    if min(grey.shape) <= 4 * _EDGE_SPAN:
        return None
    for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
        middle_steps = _steps(grey, down, across)
        if np.count_nonzero(middle_steps >= math.ceil(_LEAST_SHARPNESS * 255)) >= _STRONGEST_CELLS:
            continue  # sharp, whatever the whole step is
        whole_steps = _steps(grey, down * _EDGE_SPAN, across * _EDGE_SPAN)
        whole_step = _strongest(whole_steps)
        is_sharp = np.count_nonzero(middle_steps >= math.ceil(_LEAST_SHARPNESS * whole_step)) >= _STRONGEST_CELLS
        if whole_step >= _FAINTEST_EDGE and not is_sharp and not _is_crisp_inside(middle_steps, whole_steps, picture):
            return ReasonCode.BLURRED.because("the preview is out of focus or shaken, so small pieces may not show")
    return None


def _is_crisp_inside(middle_steps: Grey, whole_steps: Grey, picture: Picture) -> bool:
    """On a clean slide the strongest edges are the holder's, which stands out of focus. What is on the glass counts."""
    inside = rescale_mask(inner(picture.glass, _HOLDER_REACH_CELLS, slides=1), size_of(middle_steps))
    least_step = max(_FAINTEST_EDGE, _CRISP_SHARE * _strongest(whole_steps * inside))
    return _strongest(middle_steps * inside) >= least_step


def _steps(grey: Grey, down: int, across: int) -> Grey:
    """Between the cells that lie so far to either side of each cell."""
    height, width = grey.shape

    def shifted(sign: int) -> Grey:
        top = _EDGE_SPAN + sign * down
        left = _EDGE_SPAN + sign * across
        return grey[top : top + height - 2 * _EDGE_SPAN, left : left + width - 2 * _EDGE_SPAN]

    return cv2.absdiff(shifted(1), shifted(-1))


def _strongest(steps: Grey) -> int:
    """Leaving out the very strongest few."""
    counts = cv2.calcHist([steps], [0], None, [256], [0, 256])
    return 255 - int(np.searchsorted(counts.ravel()[::-1].cumsum(), _STRONGEST_CELLS))


def _slide_not_found(picture: Picture) -> Reason | None:
    if picture.slide.is_sure:
        return None
    message = "the glass could not be told from the label and the holder, so the picture is hidden: check the plan"
    return ReasonCode.SLIDE_NOT_FOUND.because(message)


def _wrong_scale(picture: Picture) -> Reason | None:
    width_um = picture.slide.width_um
    narrowest_um, widest_um = _SLIDE_WIDTH_UM
    if width_um is None or narrowest_um <= width_um <= widest_um:
        return None
    return ReasonCode.SCALE_DOUBTFUL.because(f"at this scale the slide is {width_um / 1000:.0f} mm wide: check it")


_CHECKS: tuple[Callable[[Picture], Reason | None], ...] = (
    _dark,
    _several_slides,
    _overexposed,
    _glare,
    _blurred,
    _slide_not_found,
    _wrong_scale,
)
