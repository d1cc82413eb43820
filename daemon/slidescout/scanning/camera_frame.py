"""From a camera's frame to one field along the stage's axes."""

from typing import NamedTuple, Self

import numpy as np

from slidescout.data.record import Point
from slidescout.errors import BadSettings
from slidescout.imaging.resize import size_of
from slidescout.imaging.types import Array, Floats

_SHORTFALL_SHARE = 0.005  # a field that was typed in round numbers may exceed the frame by this much


class CameraMounting(NamedTuple):
    """To the nearest quarter turn. What is left of the angle is for the stitcher."""

    um_per_px: float
    swaps_axes: bool
    x_direction: int
    y_direction: int

    @classmethod
    def of(cls, um_per_px: float, px_to_um: Floats) -> Self:
        """`px_to_um` is 2 x 2: the stage's move that brings the next column, and the next row, to the centre."""
        swaps_axes = bool(abs(px_to_um[0, 1]) > abs(px_to_um[0, 0]))
        along_x, along_y = np.diag(px_to_um[:, ::-1] if swaps_axes else px_to_um)
        return cls(um_per_px, swaps_axes, x_direction=-1 if along_x < 0 else 1, y_direction=-1 if along_y < 0 else 1)

    def to_field(self, frame: Array, field_um: Point) -> Array:
        """A frame that shows more than the field is cropped to it."""
        if self.swaps_axes:
            frame = frame.swapaxes(0, 1)
        frame = frame[:: self.y_direction, :: self.x_direction]
        frame_px = np.array(size_of(frame))
        field_px = np.divide(field_um, self.um_per_px)
        if (frame_px < (1 - _SHORTFALL_SHARE) * field_px).any():
            seen = "{:g} x {:g} um".format(*frame_px * self.um_per_px)
            field = "{:g} x {:g}".format(*field_um)
            raise BadSettings(f"the camera sees {seen}, less than scanner.field_um, {field}: the tiles would have gaps")
        width_px, height_px = np.minimum(frame_px, field_px.round()).astype(int)
        left_px, top_px = (frame_px - (width_px, height_px)) // 2
        return np.ascontiguousarray(frame[top_px : top_px + height_px, left_px : left_px + width_px])
