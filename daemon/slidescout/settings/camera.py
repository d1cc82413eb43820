"""The preview camera, and how its pixels map to the stage."""

import math
from typing import Self

from pydantic import Field, PositiveInt, model_validator

from slidescout.data.record import AffineRows, Record
from slidescout.imaging.geometry import affine_scale
from slidescout.limits import MAX_UM_PER_PX, MIN_UM_PER_PX


class Camera(Record):
    bits: int | None = Field(default=None, ge=8, le=16)
    """How many low bits of a 16-bit sample the camera fills. Left out, it is guessed from the bright pixels."""


class Calibration(Record):
    px_to_um: AffineRows
    image_size: tuple[PositiveInt, PositiveInt]
    residual_um: float = Field(default=0, ge=0, le=5000)
    """The fit's largest error. It widens the scan margin and every clearance."""

    @property
    def um_per_px(self) -> float:
        return affine_scale(self.px_to_um)

    @model_validator(mode="after")
    def _is_a_camera(self) -> Self:
        (a, b, _), (d, e, _) = self.px_to_um
        if not MIN_UM_PER_PX <= self.um_per_px <= MAX_UM_PER_PX:
            raise ValueError(
                f"px_to_um gives {self.um_per_px:.3g} um a pixel, outside {MIN_UM_PER_PX} to {MAX_UM_PER_PX}"
            )
        if math.hypot(a, b, d, e) > 2 * self.um_per_px:
            raise ValueError("px_to_um stretches one direction about four times as much as another, or more")
        return self
