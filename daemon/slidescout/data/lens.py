"""What an affine cannot say of a preview camera: its radial distortion and its perspective."""

from pydantic import PositiveFloat

from slidescout.data.record import Point, Record

HomographyRow = tuple[float, float, float]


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
