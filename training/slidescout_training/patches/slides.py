"""Whole-slide files and ordinary images behind one interface."""

import os
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np
import openslide

from slidescout.errors import BadImage, BadSettings
from slidescout.files import read_named_preview
from slidescout.imaging import Array, rescale, scaled_size, size_of

_CHUNK_PX = 2048


class Slide(Protocol):
    name: str
    size: tuple[int, int]
    """Width and height at level 0."""
    downsample: float
    """Level-0 pixels in one pixel of the level that is read."""

    def read(self, x: int, y: int, width: int, height: int) -> Array:
        """Pixels of the chosen level, from a top-left corner at level 0."""

    def thumbnail(self, longest_px: int) -> Array: ...


class ImageSlide:
    """An image in memory, with any number of channels. Each level halves it; past its edge it is mirrored."""

    def __init__(self, pixels: Array, name: str = "image", level: int = 0) -> None:
        self.name = name
        self.size = size_of(pixels)
        self.downsample = float(2**level)
        self.pixels = rescale(pixels, scaled_size(pixels, 1 / self.downsample))

    def read(self, x: int, y: int, width: int, height: int) -> Array:
        x = int(x / self.downsample)
        y = int(y / self.downsample)
        patch = self.pixels[y : y + height, x : x + width]
        return cv2.copyMakeBorder(patch, 0, height - patch.shape[0], 0, width - patch.shape[1], cv2.BORDER_REFLECT)

    def thumbnail(self, longest_px: int) -> Array:
        return rescale(self.pixels, scaled_size(self.pixels, min(1, longest_px / max(self.pixels.shape))))


class WholeSlide:
    """A file that OpenSlide reads. Each process opens its own handle, so it can go to loader workers."""

    def __init__(self, path: Path, level: int = 0) -> None:
        self.name = str(path)
        self.path = path
        self.level = level
        self._handles: dict[int, openslide.OpenSlide] = {}
        if level >= self._handle.level_count:
            raise BadSettings(f"{path} has no level {level}: its levels are 0 to {self._handle.level_count - 1}")
        self.size: tuple[int, int] = self._handle.dimensions
        self.downsample: float = self._handle.level_downsamples[level]

    @property
    def _handle(self) -> openslide.OpenSlide:
        if os.getpid() not in self._handles:
            self._handles[os.getpid()] = openslide.OpenSlide(self.path)
        return self._handles[os.getpid()]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_handles": {}}

    def _region(self, x: int, y: int, level: int, size: tuple[int, int]) -> Array:
        try:
            rgba = np.asarray(self._handle.read_region((x, y), level, size))
        except openslide.OpenSlideError as error:
            raise BadImage(f"{self.path} is damaged near x {x}, y {y}: {error}") from None
        rgb = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
        alpha = cv2.extractChannel(rgba, 3)
        if cv2.countNonZero(alpha) < alpha.size:
            rgb[alpha == 0] = 255  # what was never scanned is glass
        return rgb

    def read(self, x: int, y: int, width: int, height: int) -> Array:
        return self._region(x, y, self.level, (width, height))

    def thumbnail(self, longest_px: int) -> Array:
        """Read in chunks: OpenSlide's own thumbnail loads a whole level, which may be the only one."""
        shrink = max(1.0, max(self.size) / longest_px)
        level = self._handle.get_best_level_for_downsample(shrink)
        per_cell = shrink / self._handle.level_downsamples[level]
        small = np.empty((max(1, round(self.size[1] / shrink)), max(1, round(self.size[0] / shrink)), 3), np.uint8)
        step = max(1, int(_CHUNK_PX / per_cell))
        for row in range(0, small.shape[0], step):
            for column in range(0, small.shape[1], step):
                part = small[row : row + step, column : column + step]
                chunk = self._region(int(column * shrink), int(row * shrink), level, scaled_size(part, per_cell))
                part[:] = rescale(chunk, size_of(part))
        return small


def open_slide(path: Path, level: int = 0) -> Slide:
    if not path.is_file():
        raise BadSettings(f"there is no slide {path}")
    if not openslide.OpenSlide.detect_format(path):
        return ImageSlide(read_named_preview(path), str(path), level)
    try:
        return WholeSlide(path, level)
    except openslide.OpenSlideError as error:
        raise BadImage(f"{path} cannot be opened: {error}") from None
