"""A small picture of a whole-slide file's scan, in a time that does not grow with the scan's size."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from slidescout.errors import BadImage
from slidescout.files.tile_table import TileTable, read_tile_table
from slidescout.imaging import Array, Floats, Mask, Rgb, Size, rescale
from slidescout.imaging.masks import positions
from slidescout.limits import MAX_FRAME

if TYPE_CHECKING:
    from openslide import OpenSlide

OVERVIEW_UM_PER_PX = 50.0

_COARSEST_LEVEL_UM_PER_PX = 70
_COARSEST_STATED_UM_PER_PX = 80  # anything coarser is a printer's resolution, which software writes by default
_UM_PER_PX_TIMES_POWER = 10  # a 20x scan has about 0.5 um a pixel
_QUICK_LEVEL_PX = 3_000_000
_BEARABLE_LEVEL_PX = 12_000_000
_LARGEST_LEVEL_PX = 64_000_000
_CHUNK_PX = 1024
_THUMBNAIL_SLACK_PX = 2
_WHITE = 255
_HALF = 127

# A tile of tissue packs into several times the bytes of a tile of glass.
_LARGEST_TILE_UM = 300
_GLASS_PERCENTILE = 5
_TISSUE_PERCENTILE = 99.5
_LEAST_TISSUE_BYTES_RATIO = 1.5
_TISSUE_DARKNESS = 0.6
_LOOKS_BLANK_DARKNESS = 0.02
_SPOT_CHECKS = 32
_SPOT_SPREAD_LEVELS = 30


class ScanArea(NamedTuple):
    """The box round all that was scanned, in the pixels of level 0. Some makers lay it in a far larger canvas."""

    corner_px: tuple[int, int]
    size_px: Size
    um_per_px: Floats
    """Across and down."""

    @property
    def size_um(self) -> Floats:
        return np.asarray(self.um_per_px * self.size_px)

    @property
    def overview_size(self) -> Size:
        width, height = (max(1, round(side_um / OVERVIEW_UM_PER_PX)) for side_um in self.size_um)
        return width, height


class ScanOverview(NamedTuple):
    rgb: Rgb
    """It spans the area. What the file does not hold is white."""
    stored: Mask
    """What the file holds pixels for. A skipped tile may be there too, filled with one colour."""
    area: ScanArea


def read_overview(slide: "OpenSlide", path: Path) -> ScanOverview:
    area = _area_of(slide)
    table = read_tile_table(path, slide.dimensions)
    rgb, stored = _quickest_picture(slide, area, table)
    if table:
        has_bytes = np.uint8(255) * (table.byte_counts > 0)
        stored &= _spread(table, has_bytes, area) > _HALF
    rgb[~stored] = _WHITE
    return ScanOverview(rgb, stored, area)


def _area_of(slide: "OpenSlide") -> ScanArea:
    stated = slide.properties
    x = int(stated.get("openslide.bounds-x", 0))
    y = int(stated.get("openslide.bounds-y", 0))
    width = int(stated.get("openslide.bounds-width", slide.dimensions[0]))
    height = int(stated.get("openslide.bounds-height", slide.dimensions[1]))
    area = ScanArea((x, y), (width, height), _scale_of(slide))
    if not MAX_FRAME.holds(area.size_px, area.um_per_px.max()):
        width_mm, height_mm = area.size_um / 1000
        raise BadImage(f"by its stated scale the scan is {width_mm:.0f} x {height_mm:.0f} mm, which no slide is")
    return area


def _scale_of(slide: "OpenSlide") -> Floats:
    stated = slide.properties
    um_per_px = np.array([float(stated.get(f"openslide.mpp-{axis}", 0)) for axis in "xy"])
    if um_per_px.min() > 0 and um_per_px.max() <= _COARSEST_STATED_UM_PER_PX:
        return um_per_px
    power = float(stated.get("openslide.objective-power", 0))
    if power > 0:
        return np.full(2, _UM_PER_PX_TIMES_POWER / power)
    raise BadImage("the file states neither the scan's scale nor its objective")


def _quickest_picture(slide: "OpenSlide", area: ScanArea, table: TileTable | None) -> tuple[Rgb, Mask]:
    level = slide.get_best_level_for_downsample(_COARSEST_LEVEL_UM_PER_PX / area.um_per_px.max())
    level_px = math.prod(area.size_px) / slide.level_downsamples[level] ** 2
    rgb = None
    if level_px > _QUICK_LEVEL_PX:
        rgb = _from_thumbnail(slide, area)
    if rgb is None and table and level_px > _BEARABLE_LEVEL_PX:
        rgb = _from_tile_sizes(slide, area, table)
    if rgb is not None:
        return rgb, np.ones(rgb.shape[:2], bool)
    if level_px > _LARGEST_LEVEL_PX:
        raise BadImage(f"the scan's smallest level has {level_px / 1e6:,.0f} MP: save the file with a pyramid")
    return _from_level(slide, area, level)


def _from_level(slide: "OpenSlide", area: ScanArea, level: int) -> tuple[Rgb, Mask]:
    """Each chunk is shrunk by a whole factor as it is read, so the level is never in memory."""
    downsample = slide.level_downsamples[level]
    factor = max(1, int(OVERVIEW_UM_PER_PX / (downsample * area.um_per_px.max())))
    cell_px = factor * downsample
    width, height = (max(1, round(side_px / cell_px)) for side_px in area.size_px)
    shrunk = np.empty((height, width, 4), np.uint8)
    step = max(1, _CHUNK_PX // factor)
    for row in range(0, height, step):
        for column in range(0, width, step):
            part = shrunk[row : row + step, column : column + step]
            rows, columns = part.shape[:2]
            corner_px = (area.corner_px[0] + round(column * cell_px), area.corner_px[1] + round(row * cell_px))
            chunk = np.asarray(slide.read_region(corner_px, level, (columns * factor, rows * factor)))
            part[:] = cv2.resize(chunk, (columns, rows), interpolation=cv2.INTER_AREA)
    *colours, alpha = cv2.split(cv2.resize(shrunk, area.overview_size, interpolation=cv2.INTER_AREA))
    # What is transparent is also black, and has darkened the pixels that it was averaged into.
    rgb = cv2.merge([cv2.divide(colour, alpha, scale=_WHITE) for colour in colours])
    return rgb, alpha > _HALF


def _from_thumbnail(slide: "OpenSlide", area: ScanArea) -> Rgb | None:
    """Aperio's thumbnail is the scan, shrunk. Other makers give that name to a photo of the slide."""
    if slide.properties["openslide.vendor"] != "aperio" or "thumbnail" not in slide.associated_images:
        return None
    width = int(slide.properties["openslide.associated.thumbnail.width"])
    height = int(slide.properties["openslide.associated.thumbnail.height"])
    shrink = max(width, height) / max(slide.dimensions)
    shrunk_px = np.multiply(slide.dimensions, shrink)
    has_the_shape = np.abs(shrunk_px - (width, height)).max() <= _THUMBNAIL_SLACK_PX
    is_fine_enough = area.um_per_px.max() / shrink <= _COARSEST_STATED_UM_PER_PX
    if not (has_the_shape and is_fine_enough) or width * height > _BEARABLE_LEVEL_PX:
        return None
    box_px = shrink * np.array([*area.corner_px, *np.add(area.corner_px, area.size_px)])
    left, top, right, bottom = box_px.round().astype(int).tolist()
    thumbnail = np.array(slide.associated_images["thumbnail"].convert("RGB"))
    return rescale(thumbnail[top:bottom, left:right], area.overview_size)


def _from_tile_sizes(slide: "OpenSlide", area: ScanArea, table: TileTable) -> Rgb | None:
    """A grey picture in which a tile is the darker, the more bytes it takes. None if that is no guide to tissue."""
    is_stored = table.byte_counts > 0
    if (area.um_per_px * table.tile_px).max() > _LARGEST_TILE_UM or not is_stored.any():
        return None
    glass_bytes, tissue_bytes = np.percentile(table.byte_counts[is_stored], (_GLASS_PERCENTILE, _TISSUE_PERCENTILE))
    if tissue_bytes < _LEAST_TISSUE_BYTES_RATIO * glass_bytes:
        return None
    darkness = _TISSUE_DARKNESS * ((table.byte_counts - glass_bytes) / (tissue_bytes - glass_bytes)).clip(0, 1)
    if not _are_alike(slide, positions(is_stored & (darkness < _LOOKS_BLANK_DARKNESS)), table.tile_px):
        return None
    grey = _spread(table, (_WHITE * (1 - darkness)).astype(np.uint8), area)
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)


def _spread(table: TileTable, values: Array, area: ScanArea) -> Array:
    return table.over(values, area.corner_px, area.size_px, area.overview_size)


def _are_alike(slide: "OpenSlide", tiles: Array, tile_px: Size) -> bool:
    """Whether a few of these tiles all have one colour, as glass has. Smooth tissue can pack as small."""
    chosen = np.random.default_rng(0).choice(tiles, _SPOT_CHECKS)
    spots = [np.asarray(slide.read_region((x, y), 0, (1, 1))) for x, y in (chosen * tile_px).tolist()]
    return bool(np.ptp(spots, axis=0).max() <= _SPOT_SPREAD_LEVELS)
