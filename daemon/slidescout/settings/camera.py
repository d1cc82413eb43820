"""The preview camera, and how its pixels map to the stage."""

import math
from typing import Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from slidescout.data.lens import Lens
from slidescout.data.record import AffineRows, Record
from slidescout.imaging.geometry import affine_scale, frame_lattice
from slidescout.imaging.lens import least_magnification, to_ideal
from slidescout.limits import MAX_UM_PER_PX, MIN_UM_PER_PX

_MOST_NORM_OVER_SCALE = 2  # square pixels give 1.41; those 3.7 times as long as wide give 2
_LEAST_MAGNIFICATION = 0.4
_MOST_BENDING = 0.25  # how far a lens may move a pixel, in half diagonals of the frame


class Camera(Record):
    bits: int | None = Field(default=None, ge=8, le=16)
    """How many low bits of a 16-bit sample the camera fills. Left out, it is guessed from the bright pixels."""


class Calibration(Record):
    px_to_um: AffineRows
    image_size: tuple[PositiveInt, PositiveInt]
    residual_um: float = Field(default=0, ge=0, le=5000)
    """The largest error at a point that was left out of the fit."""
    # These are left out of a dump while not set, so that the hash of settings that do not use them stays what it was.
    unchecked_um: float = Field(default=0, ge=0, le=5000, exclude_if=lambda error_um: error_um == 0)
    """Room for a further error that the layout of the points could not have shown."""
    lens: Lens | None = Field(default=None, exclude_if=lambda lens: lens is None)

    @property
    def error_um(self) -> float:
        """It widens the scan margin and every clearance."""
        return self.residual_um + self.unchecked_um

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

    @model_validator(mode="after")
    def _lens_is_gentle(self) -> Self:
        if self.lens is None:
            return self
        frame_px = frame_lattice(self.image_size)
        with np.errstate(all="ignore"):
            bending_px = np.linalg.norm(to_ideal(self.lens, frame_px) - frame_px, axis=1).max()
            is_gentle = bending_px <= _MOST_BENDING * math.hypot(*self.image_size) / 2
            if not (is_gentle and least_magnification(self.lens.radial) >= _LEAST_MAGNIFICATION):
                raise ValueError("lens bends the picture more than a preview camera does, or folds it over")
        return self
