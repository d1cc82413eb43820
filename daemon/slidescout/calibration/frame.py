"""How a preview's pixels map to micrometres."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from slidescout.data.reasons import Reason, ReasonCode
from slidescout.errors import BadImage, TooLarge
from slidescout.imaging.types import Affine, Size
from slidescout.limits import MAX_FRAME_MM2, MAX_FRAME_SIDE_MM, SLIDE_WIDTH_UM
from slidescout.settings.camera import Calibration
from slidescout.settings.config import Config

_FINE_UM_PER_PX = 50  # the margins are set for pixels up to this size; coarser ones blur an edge by so much more


class Frame(NamedTuple):
    name: Literal["stage", "preview"]
    px_to_um: Affine
    um_per_px: float
    error_um: float
    notes: list[Reason]
    """One, if the scale was assumed."""


def frame_for(size: Size, um_per_px: float | None, config: Config, measure: Callable[[], float | None]) -> Frame:
    """A calibration comes first, then the caller's scale, then the settings', then the slide's own width."""
    if config.calibration:
        frame = _calibrated(size, config.calibration)
    elif given := um_per_px or config.um_per_px:
        frame = _at_scale(given, [])
    else:
        measured = measure()
        scale = measured or SLIDE_WIDTH_UM / min(size)
        what = "the slide's width" if measured else "the picture's short side"
        message = f"no scale was given, so {what} was taken as 25 mm: {scale:.2f} um a pixel"
        frame = _at_scale(scale, [ReasonCode.SCALE_ASSUMED.because(message)])
    _check_extent(size, frame.um_per_px)
    return frame._replace(error_um=frame.error_um + max(0.0, frame.um_per_px - _FINE_UM_PER_PX))


def _calibrated(size: Size, calibration: Calibration) -> Frame:
    if size != calibration.image_size:
        sizes = "the image is {} x {} pixels, but the calibration is for {} x {}".format(*size, *calibration.image_size)
        raise BadImage(f"{sizes}: send the camera's whole frame, or calibrate again")
    return Frame("stage", np.array(calibration.px_to_um), calibration.um_per_px, calibration.residual_um, [])


def _at_scale(um_per_px: float, notes: list[Reason]) -> Frame:
    return Frame("preview", um_per_px * np.eye(2, 3), um_per_px, 0, notes)


def _check_extent(size: Size, um_per_px: float) -> None:
    width_mm, height_mm = (side * um_per_px / 1000 for side in size)
    if width_mm * height_mm > MAX_FRAME_MM2 or max(width_mm, height_mm) > MAX_FRAME_SIDE_MM:
        raise TooLarge(
            f"at {um_per_px:.4g} um a pixel the image spans {width_mm:.0f} x {height_mm:.0f} mm; "
            f"the limit is {MAX_FRAME_MM2:,} mm2, and {MAX_FRAME_SIDE_MM} mm a side: check the scale"
        )
