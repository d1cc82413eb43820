"""Tell whether a later preview shows the same slide, lying where it lay, without keeping a picture of its label."""

import cv2
import numpy as np

from slidescout.calibration.pixel_map import PixelMap
from slidescout.data.plan import Plan
from slidescout.data.record import Record
from slidescout.imaging.geometry import affine_scale, box_corners
from slidescout.imaging.resize import size_of
from slidescout.imaging.types import Rgb
from slidescout.scanning.tiles import tiles_of

_SPOT_UM = 200  # averages the sensor's noise away, and still shows a slide that has shifted by a tile's overlap
_MOST_TILES = 2000
# Two previews of one slide differ by less than this many grey levels, plus this share of the tissue's contrast.
_NOISE_LEVELS = 1.0
_CONTRAST_SHARE = 0.15


class Fingerprint(Record):
    levels: list[float]
    """The preview's brightness at four spots in each of the plan's tiles."""

    def matches(self, other: "Fingerprint") -> bool:
        levels = np.array(self.levels)
        others = np.array(other.levels)
        lamp_change = levels.mean() / max(1, others.mean())
        difference = np.sqrt(np.mean((levels - lamp_change * others) ** 2))
        return bool(difference <= _NOISE_LEVELS + _CONTRAST_SHARE * levels.std())


def fingerprint_of(preview: Rgb, plan: Plan) -> Fingerprint:
    tiles = tiles_of(plan)
    centres_um = [(tile.x_um, tile.y_um) for tile in tiles[:: 1 + len(tiles) // _MOST_TILES]]
    spots_um = box_corners(centres_um, np.divide(plan.field_um, 2)).reshape(-1, 2)
    spots_px = PixelMap.of(plan).to_px(spots_um)
    columns, rows = spots_px.round().astype(int).clip(0, np.subtract(size_of(preview), 1)).T

    spot_px = max(1, round(_SPOT_UM / affine_scale(plan.px_to_um)))
    smooth = cv2.blur(cv2.cvtColor(preview, cv2.COLOR_RGB2GRAY), (spot_px, spot_px))
    return Fingerprint(levels=smooth[rows, columns].tolist())
