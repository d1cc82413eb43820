"""What an affine cannot say of a preview camera: its radial distortion and its perspective."""

from typing import Self

from pydantic import PositiveFloat, model_validator

from slidescout.data.record import Point, Record

HomographyRow = tuple[float, float, float]

_DETERMINANTS = (0.1, 10)  # that of an ideal camera is 1


class Lens(Record):
    """Takes a pixel to where an ideal camera would have shown it. `px_to_um` then takes that to micrometres."""

    centre_px: Point
    """Of the radial distortion."""
    radius_px: PositiveFloat
    """The unit of r. No pixel is further than this from the centre."""
    radial: tuple[float, float]
    """k1 and k2: a pixel at r from the centre first moves to r (1 + k1 r^2 + k2 r^4)."""
    homography: tuple[HomographyRow, HomographyRow, HomographyRow]
    """Applied second."""

    @model_validator(mode="after")
    def _has_an_inverse(self) -> Self:
        (a, b, c), (d, e, f), (g, h, i) = self.homography
        determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
        least, most = _DETERMINANTS
        if not least < determinant < most:
            raise ValueError("homography is no camera's: write it with 'slidescout calibrate'")
        return self
