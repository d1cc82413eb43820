"""Whole-slide files and ordinary images behind one interface."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import openslide

from slidescout.data import Box, Point
from slidescout.errors import BadImage, BadSettings, TooLarge
from slidescout.files import is_slide_file, read_named_preview
from slidescout.imaging import Array, Rgb, Size, rescale, scaled_size, size_of
from slidescout_training.patches.scale import Reading, Scale
from slidescout_training.patches.tiff_level import VENDORS, TiffLevel

_CHUNK_PX = 2048
_MAX_READ_PIXELS = 2**27
_TILE_CACHE_BYTES = 32 * 2**20
_PRINT_UM_PER_PX = 40  # 600 dots an inch, or fewer, is a program's default and no scale
_WHITE = 255


class Slide(ABC):
    name: str
    size: Size
    """At level 0."""
    bounds: Box
    """The part that was scanned."""
    properties: Mapping[str, str]
    """OpenSlide's."""
    downsample: float
    """Level-0 pixels in one pixel of the level that is read."""
    shrink: Point
    """That level's pixels in one pixel of a patch, across and down."""

    @abstractmethod
    def thumbnail(self, longest_px: int) -> Rgb: ...

    @abstractmethod
    def _read_level(self, left: int, top: int, size: Size) -> Array:
        """In the level's own pixels."""

    def span(self, size: Size) -> Point:
        """The width and height that a patch of this size covers at level 0."""
        width, height = self._size_in_level(size)
        return width * self.downsample, height * self.downsample

    def corner_near(self, point: Point, span: Point) -> tuple[int, int]:
        """The nearest top-left corner that lies on the level's own pixels, and keeps a patch inside the slide."""
        return self._snapped(point[0], self.size[0] - span[0]), self._snapped(point[1], self.size[1] - span[1])

    def read(self, x: int, y: int, width: int, height: int) -> Array:
        """A patch, from its top-left corner at level 0."""
        size = self._size_in_level((width, height))
        if size[0] * size[1] > _MAX_READ_PIXELS:
            raise TooLarge(f"{self.name} has no level near that scale: a patch takes {size[0]} x {size[1]} pixels")
        pixels = self._read_level(round(x / self.downsample), round(y / self.downsample), size)
        if size == (width, height):
            return pixels
        interpolation = cv2.INTER_AREA if min(self.shrink) >= 1 else cv2.INTER_CUBIC
        return cv2.resize(pixels, (width, height), interpolation=interpolation)

    def _size_in_level(self, size: Size) -> Size:
        return round(size[0] * self.shrink[0]), round(size[1] * self.shrink[1])

    def _snapped(self, position_px: float, last_px: float) -> int:
        in_level = min(round(position_px / self.downsample), int(last_px / self.downsample))
        return round(max(0, in_level) * self.downsample)


class ImageSlide(Slide):
    """An image in memory, with any number of channels. Each level halves it; past its edge it is mirrored."""

    def __init__(self, pixels: Array, name: str = "image", scale: Scale | None = None) -> None:
        self.name = name
        self.size = size_of(pixels)
        self.bounds = (0, 0, *self.size)
        self.properties = {}
        downsamples = [2.0**level for level in range(min(self.size).bit_length())]
        level, self.shrink = scale.reading(name, downsamples, None) if scale else Reading(0)
        self.downsample = downsamples[level]
        for _ in range(level):
            pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        self.pixels = pixels

    def _read_level(self, left: int, top: int, size: Size) -> Array:
        width, height = size
        patch = self.pixels[top : top + height, left : left + width]
        return cv2.copyMakeBorder(patch, 0, height - patch.shape[0], 0, width - patch.shape[1], cv2.BORDER_REFLECT)

    def thumbnail(self, longest_px: int) -> Rgb:
        factor = min(1, longest_px / max(size_of(self.pixels)))
        return rescale(self.pixels, scaled_size(self.pixels, factor))


class _Handles(NamedTuple):
    slide: openslide.OpenSlide
    tiff_level: TiffLevel | None


@cache
def _tile_cache(process_id: int) -> openslide.OpenSlideCache:
    """One for all of a process's slides, so that memory does not grow with their number."""
    return openslide.OpenSlideCache(_TILE_CACHE_BYTES)


class WholeSlide(Slide):
    """A file that OpenSlide reads. Each process opens its own handles, so it can go to loader workers."""

    def __init__(self, path: Path, scale: Scale) -> None:
        self.name = str(path)
        self.path = path
        self._by_process: dict[int, _Handles] = {}
        with openslide.OpenSlide(path) as slide:
            self.size = slide.dimensions
            self.properties = dict(slide.properties)
            self.level, self.shrink = scale.reading(self.name, slide.level_downsamples, stated_um(self.properties))
            self.downsample = slide.level_downsamples[self.level]
        left = int(self.properties.get(openslide.PROPERTY_NAME_BOUNDS_X, 0))
        top = int(self.properties.get(openslide.PROPERTY_NAME_BOUNDS_Y, 0))
        width = int(self.properties.get(openslide.PROPERTY_NAME_BOUNDS_WIDTH, self.size[0]))
        height = int(self.properties.get(openslide.PROPERTY_NAME_BOUNDS_HEIGHT, self.size[1]))
        self.bounds = (left, top, left + width, top + height)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_by_process": {}}

    @property
    def _handles(self) -> _Handles:
        process_id = os.getpid()
        if process_id not in self._by_process:
            slide = openslide.OpenSlide(self.path)
            slide.set_cache(_tile_cache(process_id))
            tiff_level = None
            if not self.downsample.is_integer() and self.properties[openslide.PROPERTY_NAME_VENDOR] in VENDORS:
                tiff_level = TiffLevel.find(self.path, slide.level_dimensions[self.level])
            self._by_process[process_id] = _Handles(slide, tiff_level)
        return self._by_process[process_id]

    def _read_level(self, left: int, top: int, size: Size) -> Rgb:
        x = round(left * self.downsample)
        y = round(top * self.downsample)
        tiff_level = self._handles.tiff_level
        if not tiff_level:
            return self._region(x, y, self.level, size)
        try:
            return tiff_level.read(left, top, size)
        except (ValueError, RuntimeError) as error:  # tifffile's and the codecs' errors
            raise self._damaged(x, y, error) from None

    def _region(self, x: int, y: int, level: int, size: Size) -> Rgb:
        try:
            rgba = np.asarray(self._handles.slide.read_region((x, y), level, size))
        except openslide.OpenSlideError as error:
            raise self._damaged(x, y, error) from None
        rgb = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
        alpha = cv2.extractChannel(rgba, 3)
        if cv2.countNonZero(alpha) < alpha.size:
            rgb[alpha == 0] = _WHITE  # what was never scanned is glass
        return rgb

    def _damaged(self, x: int, y: int, error: Exception) -> BadImage:
        return BadImage(f"{self.path} is damaged near x {x}, y {y}: {error}")

    def thumbnail(self, longest_px: int) -> Rgb:
        """Read in chunks: OpenSlide's own thumbnail loads a whole level, which may be the only one."""
        cell_px = max(1.0, max(self.size) / longest_px)
        slide = self._handles.slide
        level = slide.get_best_level_for_downsample(cell_px)
        level_px_per_cell = cell_px / slide.level_downsamples[level]
        width, height = thumbnail_size(self.size, longest_px)
        small = np.empty((height, width, 3), np.uint8)
        step = max(1, int(_CHUNK_PX / level_px_per_cell))
        for row in range(0, height, step):
            for column in range(0, width, step):
                part = small[row : row + step, column : column + step]
                chunk_size = scaled_size(part, level_px_per_cell)
                chunk = self._region(int(column * cell_px), int(row * cell_px), level, chunk_size)
                part[:] = rescale(chunk, size_of(part))
        return small


def thumbnail_size(size: Size, longest_px: int) -> Size:
    cell_px = max(1.0, max(size) / longest_px)
    return max(1, round(size[0] / cell_px)), max(1, round(size[1] / cell_px))


def stated_um(properties: Mapping[str, str]) -> Point | None:
    """The width and height of a level-0 pixel."""
    width_um = float(properties.get(openslide.PROPERTY_NAME_MPP_X, 0))
    height_um = float(properties.get(openslide.PROPERTY_NAME_MPP_Y, width_um))
    is_stated = 0 < width_um < _PRINT_UM_PER_PX and 0 < height_um < _PRINT_UM_PER_PX
    return (width_um, height_um) if is_stated else None


def open_slide(path: Path, scale: Scale | None = None) -> Slide:
    scale = scale or Scale()
    if not path.is_file():
        raise BadSettings(f"there is no slide {path}")
    if not (openslide.OpenSlide.detect_format(path) or is_slide_file(path)):
        return ImageSlide(read_named_preview(path), str(path), scale)
    try:
        return WholeSlide(path, scale)
    except openslide.OpenSlideError as error:
        raise BadImage(f"{path} cannot be opened: {error}") from None
