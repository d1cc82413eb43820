"""How a preview's pixels map to micrometres."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple, Self

import numpy as np

from slidescout.calibration.pixel_map import PixelMap
from slidescout.data.reasons import Reason, ReasonCode
from slidescout.data.record import Point
from slidescout.errors import BadImage, TooLarge
from slidescout.imaging.boxes import PixelBox
from slidescout.imaging.resize import size_of
from slidescout.imaging.types import Rgb, Size
from slidescout.limits import MAX_FRAME, MAX_TRAY, SLIDE_WIDTH_UM, Extent
from slidescout.settings.camera import Calibration
from slidescout.settings.config import Config

_FINE_UM_PER_PX = 50  # the margins are set for pixels up to this size; coarser ones blur an edge by so much more

MeasureScale = Callable[[Rgb], float | None]


class Frame(NamedTuple):
    name: Literal["stage", "preview"]
    pixel_map: PixelMap
    um_per_px: float
    error_um: float
    notes: list[Reason]
    """One, if the scale was assumed."""

    def shifted(self, offset_um: Point) -> Self:
        """For an objective that looks at another spot than the one that the stage was calibrated with."""
        if self.name != "stage":
            return self
        px_to_um = self.pixel_map.px_to_um.copy()
        px_to_um[:, 2] += offset_um
        return self._replace(pixel_map=replace(self.pixel_map, px_to_um=px_to_um))


def frame_for(rgb: Rgb, um_per_px: float | None, config: Config, measure: MeasureScale) -> Frame:
    """A calibration comes first, then the caller's scale, then the settings', then a slide's own width."""
    size = size_of(rgb)
    if config.holder and (misfit := config.holder.misfit(size)):
        raise BadImage(f"{misfit}: send the camera's whole frame, or run 'slidescout slots' again")
    if config.calibration:
        frame = _calibrated(size, config.calibration)
    elif given := um_per_px or config.um_per_px:
        frame = _at_scale(given, [])
    else:
        frame = _measured(rgb, config, measure)
    _check_extents(size, frame.um_per_px, config)
    return frame._replace(error_um=frame.error_um + max(0.0, frame.um_per_px - _FINE_UM_PER_PX))


def check_calibrated_size(size: Size, calibration: Calibration) -> None:
    if size != calibration.image_size:
        sizes = "the image is {} x {} pixels, but the calibration is for {} x {}".format(*size, *calibration.image_size)
        raise BadImage(f"{sizes}: send the camera's whole frame, or calibrate again")


def check_tray_extent(size: Size, um_per_px: float) -> None:
    _check_extent("the image", size, um_per_px, MAX_TRAY, "check the scale")


def _calibrated(size: Size, calibration: Calibration) -> Frame:
    check_calibrated_size(size, calibration)
    return Frame("stage", PixelMap.of(calibration), calibration.um_per_px, calibration.error_um, [])


def _measured(rgb: Rgb, config: Config, measure: MeasureScale) -> Frame:
    """All the slots share one scale: that of the first slide which shows its outline."""
    boxes = [slot.box for slot in config.holder.slots] if config.holder else [PixelBox.whole(size_of(rgb))]
    scales = (measure(rgb[box.window]) for box in boxes)
    measured = next(filter(None, scales), None)
    scale = measured or SLIDE_WIDTH_UM / min(boxes[0].size)
    short_side = "the first slot's short side" if config.holder else "the picture's short side"
    what = "the slide's width" if measured else short_side
    message = f"no scale was given, so {what} was taken as 25 mm: {scale:.2f} um a pixel"
    return _at_scale(scale, [ReasonCode.SCALE_ASSUMED.because(message)])


def _at_scale(um_per_px: float, notes: list[Reason]) -> Frame:
    return Frame("preview", PixelMap(um_per_px * np.eye(2, 3)), um_per_px, 0, notes)


def _check_extents(size: Size, um_per_px: float, config: Config) -> None:
    if not config.holder:
        advice = "check the scale, or for a tray of slides set holder.slots"
        _check_extent("the image", size, um_per_px, MAX_FRAME, advice)
        return
    check_tray_extent(size, um_per_px)
    for slot in config.holder.slots:
        advice = "check the scale and its box_px"
        _check_extent(f"slot {slot.name}", slot.box.size, um_per_px, MAX_FRAME, advice)


def _check_extent(what: str, size: Size, um_per_px: float, limit: Extent, advice: str) -> None:
    if limit.holds(size, um_per_px):
        return
    width_mm, height_mm = (side * um_per_px / 1000 for side in size)
    raise TooLarge(
        f"at {um_per_px:.4g} um a pixel {what} spans {width_mm:.0f} x {height_mm:.0f} mm; "
        f"the limit is {limit.area_mm2:,} mm2, and {limit.side_mm} mm a side: {advice}"
    )
