"""The preview camera, and how its pixels map to the stage."""

import math
from typing import Self

from pydantic import Field, PositiveInt, model_validator

from slidescout.data.lens import Lens
from slidescout.data.record import AffineRows, Record
from slidescout.imaging.geometry import affine_scale
from slidescout.limits import MAX_UM_PER_PX, MIN_UM_PER_PX

_MOST_NORM_OVER_SCALE = 2  # square pixels give 1.41; those 3.7 times as long as wide give 2


class Camera(Record):
    bits: int | None = Field(default=None, ge=8, le=16)
    """How many low bits of a 16-bit sample the camera fills. Left out, it is guessed from the bright pixels."""


class Calibration(Record):
    px_to_um: AffineRows
    image_size: tuple[PositiveInt, PositiveInt]
    residual_um: float = Field(default=0, ge=0, le=5000)
    """The largest error to expect. It widens the scan margin and every clearance."""
    # Left out of a dump while it is not set, so that the hash of settings that do not use it stays what it was.
    lens: Lens | None = Field(default=None, exclude_if=lambda lens: lens is None)

    @property
    def um_per_px(self) -> float:
        return affine_scale(self.px_to_um)

    @model_validator(mode="after")
    def _is_a_camera(self) -> Self:
        if not MIN_UM_PER_PX <= self.um_per_px <= MAX_UM_PER_PX:
            allowed = f"{MIN_UM_PER_PX} to {MAX_UM_PER_PX}"
            raise ValueError(f"px_to_um gives {self.um_per_px:.3g} um a pixel, outside {allowed}")
        x_row, y_row = self.px_to_um
        frobenius_norm = math.hypot(*x_row[:2], *y_row[:2])
        if frobenius_norm > _MOST_NORM_OVER_SCALE * self.um_per_px:
            raise ValueError("px_to_um stretches one direction about four times as much as another, or more")
        return self
