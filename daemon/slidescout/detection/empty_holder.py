"""Remove a camera's own shading and dust, by a preview that it took with no slide."""

import cv2
import numpy as np

from slidescout.errors import BadImage
from slidescout.imaging import Array, Rgb, Size, glass_colour, rescale, size_of

_DARKEST_SHARE = 0.25  # of the lamp's light. Below it the holder is, and a quotient would be noise


class EmptyHolder:
    def __init__(self, rgb: Rgb) -> None:
        self.rgb = rgb
        self._gain: Array | None = None

    def check_size(self, size: Size) -> None:
        if size != size_of(self.rgb):
            sizes = (*size, *size_of(self.rgb))
            raise BadImage("the image is {} x {}, but the empty_holder picture is {} x {}".format(*sizes))

    def divide(self, picture: Rgb) -> Rgb:
        """`picture` is a preview at any scale."""
        gain = self._gain
        if gain is None or gain.shape != picture.shape:
            empty = rescale(self.rgb, size_of(picture))
            light = glass_colour(empty)
            levels = np.arange(256)[:, None]
            table = np.where(levels > _DARKEST_SHARE * light, light / np.maximum(levels, 1), 1)
            gain = self._gain = cv2.LUT(empty, table.astype(np.float32)[None])
        return cv2.multiply(picture, gain, dtype=cv2.CV_8U)
