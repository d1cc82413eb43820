"""What a maker says of the scan's place on the macro. Models differ, so it only chooses among places that fit alike."""

import re
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from slidescout.files.scan_overview import ScanArea
from slidescout.imaging import Mask, Points, dilate, distances, size_of

_STATED_PLACE_UM = 2500  # makers count from the slide's edge or the stage's, which are near the macro's
_SLIDE_SIDES_UM = (20_000, 110_000)
_DRAWN_SLACK_PX = 4
_DRAWN_SHARE = 0.8  # of the outline
_POINTS_A_SIDE = 25
_APERIO_CROP = re.compile(r"\[(\d+),(\d+) \d+x\d+\]")


class StatedPlace(NamedTuple):
    """The scan's middle lies `offset_um` from a point of the macro."""

    anchor: tuple[float, float]
    """That point, in shares of the macro's width and height."""
    offset_um: Points


class Hints(NamedTuple):
    drawn_lines: Mask
    """At the macro's size."""
    place: StatedPlace | None
    um_per_px: float | None
    """The macro's."""

    @classmethod
    def of(cls, properties: Mapping[str, str], area: ScanArea, drawn_lines: Mask) -> Self:
        try:
            match properties["openslide.vendor"]:
                case "aperio":
                    return cls(drawn_lines, _aperio(properties, area), None)
                case "hamamatsu":
                    return cls(drawn_lines, _hamamatsu(properties), None)
                case "leica":
                    return cls(drawn_lines, _leica(area), _leica_scale(properties, area, drawn_lines.shape[1]))
        except (KeyError, ValueError):  # de-identification removes such keys, or blanks them
            pass
        return cls(drawn_lines, None, None)

    def point_to(self, corners_px: Points, um_per_px: float) -> bool:
        """Whether a scan with these corners on the macro is where the file states, or in a box that is drawn there."""
        if self.place:
            stated_px = np.multiply(self.place.anchor, size_of(self.drawn_lines)) + self.place.offset_um / um_per_px
            if distances(corners_px.mean(axis=0)[None], stated_px)[0] * um_per_px < _STATED_PLACE_UM:
                return True
        outline_px = np.linspace(corners_px, np.roll(corners_px, 1, axis=0), _POINTS_A_SIDE).reshape(-1, 2)
        x, y = outline_px.round().astype(int).clip(0, np.subtract(size_of(self.drawn_lines), 1)).T
        return bool(dilate(self.drawn_lines, _DRAWN_SLACK_PX)[y, x].mean() >= _DRAWN_SHARE)


def _aperio(properties: Mapping[str, str], area: ScanArea) -> StatedPlace:
    """Its top-left corner is in millimetres from the slide's bottom left. A part cut out keeps the whole scan's."""
    corner_um = 1000 * np.array([float(properties["aperio.Left"]), -float(properties["aperio.Top"])])
    if crop := _APERIO_CROP.search(properties["openslide.comment"]):
        corner_um += area.um_per_px * (int(crop[1]), int(crop[2]))
    return StatedPlace((0, 1), corner_um + area.size_um / 2)


def _leica(area: ScanArea) -> StatedPlace:
    """Its macro spans the canvas of level 0."""
    return StatedPlace((0, 0), area.um_per_px * area.corner_px + area.size_um / 2)


def _leica_scale(properties: Mapping[str, str], area: ScanArea, macro_width_px: int) -> float | None:
    canvas_um = int(properties["openslide.level[0].width"]) * float(area.um_per_px[0])
    narrowest_um, longest_um = _SLIDE_SIDES_UM
    return canvas_um / macro_width_px if narrowest_um <= canvas_um <= longest_um else None


def _hamamatsu(properties: Mapping[str, str]) -> StatedPlace:
    offset_nm = [float(properties[f"hamamatsu.{axis}OffsetFromSlideCentre"]) for axis in "XY"]
    return StatedPlace((0.5, 0.5), np.divide(offset_nm, 1000))
