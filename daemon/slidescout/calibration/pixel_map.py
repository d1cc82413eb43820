"""The exact map between a picture's pixels and micrometres, both ways."""

from dataclasses import dataclass, field, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from slidescout.data.lens import Lens
from slidescout.data.plan import Plan
from slidescout.imaging.geometry import compose, transform
from slidescout.imaging.lens import from_ideal, to_ideal
from slidescout.imaging.types import Affine, Points
from slidescout.settings.camera import Calibration


@dataclass(frozen=True)
class PixelMap:
    """Points are x, y rows, in arrays of any shape."""

    px_to_um: Affine
    lens: Lens | None = None
    to_preview: Affine = field(default_factory=lambda: np.eye(2, 3))
    """From the picture's pixels to the preview's, if it is only a part of that, or at another scale."""

    @classmethod
    def of(cls, source: Plan | Calibration) -> Self:
        return cls(np.array(source.px_to_um), source.lens)

    @property
    def affine(self) -> Affine:
        """All of the map if there is no lens, and else an approximation."""
        return compose(self.px_to_um, self.to_preview)

    def after(self, first: Affine) -> Self:
        """The map of another picture, whose pixels `first` takes to this one's."""
        return replace(self, to_preview=compose(self.to_preview, first))

    def to_um(self, points_px: ArrayLike) -> Points:
        if self.lens is None:
            return transform(self.affine, points_px)
        ideal_px = to_ideal(self.lens, transform(self.to_preview, points_px))
        return transform(self.px_to_um, ideal_px)

    def to_px(self, points_um: ArrayLike) -> Points:
        if self.lens is None:
            return transform(cv2.invertAffineTransform(self.affine), points_um)
        ideal_px = transform(cv2.invertAffineTransform(self.px_to_um), points_um)
        return transform(cv2.invertAffineTransform(self.to_preview), from_ideal(self.lens, ideal_px))
