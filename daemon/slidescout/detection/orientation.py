"""Show the network every preview the same way up, so that how a slide was loaded cannot change what is found."""

from typing import NamedTuple, Self

import cv2

from slidescout.imaging.types import Array

_FLIP_CODES = {(True, False): 1, (False, True): 0, (True, True): -1}


class Orientation(NamedTuple):
    transposed: bool
    mirrored: tuple[bool, bool]
    """Along x and y, after any transposing."""

    @classmethod
    def upright(cls, darkness: Array) -> Self:
        """Long side across, with the darker halves to the left and at the top."""
        height, width = darkness.shape[:2]

        def total(part: Array) -> float:
            return float(sum(cv2.sumElems(part)))

        x = total(darkness[:, : width // 2]) < total(darkness[:, width - width // 2 :])
        y = total(darkness[: height // 2]) < total(darkness[height - height // 2 :])
        return cls(True, (y, x)) if height > width else cls(False, (x, y))

    def apply(self, image: Array) -> Array:
        return self._mirror(cv2.transpose(image) if self.transposed else image)

    def undo(self, image: Array) -> Array:
        image = self._mirror(image)
        return cv2.transpose(image) if self.transposed else image

    def _mirror(self, image: Array) -> Array:
        return cv2.flip(image, _FLIP_CODES[self.mirrored]) if any(self.mirrored) else image
