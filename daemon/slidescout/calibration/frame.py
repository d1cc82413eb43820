"""How a preview's pixels map to micrometres."""

from typing import Literal, NamedTuple

import numpy as np

from slidescout.data.plan import Reason
from slidescout.errors import BadImage, TooLarge
from slidescout.imaging.types import Array
from slidescout.limits import MAX_FRAME_MM2, MAX_FRAME_SIDE_MM, SLIDE_WIDTH_UM
from slidescout.settings.config import Config

_FINE_UM_PER_PX = 50  # the margins are set for pixels up to this size; coarser ones blur an edge by so much more


class Frame(NamedTuple):
    name: Literal["stage", "preview"]
    px_to_um: Array
    um_per_px: float
    error_um: float
    notes: list[Reason]
    """One, if the scale was assumed."""


def frame_for(size: tuple[int, int], um_per_px: float | None, config: Config) -> Frame:
    """A calibration comes first, then the caller's scale, then the settings', then a slide's width."""
    if calibration := config.calibration:
        if size != calibration.image_size:
            sizes = "the image is {} x {} pixels, but the calibration is for {} x {}".format(
                *size, *calibration.image_size
            )
            raise BadImage(f"{sizes}: send the camera's whole frame, or calibrate again")
        frame = Frame("stage", np.array(calibration.px_to_um), calibration.um_per_px, calibration.residual_um, [])
    else:
        given = um_per_px or config.um_per_px
        scale = given or SLIDE_WIDTH_UM / min(size)
        message = f"no scale was given, so the short side was taken as 25 mm: {scale:.2f} um a pixel"
        frame = Frame(
            "preview", scale * np.eye(2, 3), scale, 0, [] if given else [Reason(code="scale_assumed", message=message)]
        )
    width_mm, height_mm = (side * frame.um_per_px / 1000 for side in size)
    if width_mm * height_mm > MAX_FRAME_MM2 or max(width_mm, height_mm) > MAX_FRAME_SIDE_MM:
        raise TooLarge(
            f"at {frame.um_per_px:.4g} um a pixel the image spans {width_mm:.0f} x {height_mm:.0f} mm; "
            f"the limit is {MAX_FRAME_MM2:,} mm2, and {MAX_FRAME_SIDE_MM} mm a side: check the scale"
        )
    return frame._replace(error_um=frame.error_um + max(0.0, frame.um_per_px - _FINE_UM_PER_PX))
