"""The report's pictures, as JPEGs. None shows the label."""

from pathlib import Path

import cv2
import numpy as np
import tifffile

from slidescout.data import Artifact
from slidescout.files import decode, encode_jpeg
from slidescout.imaging import Array, Rgb, Size, Window, compose, rescale, scaled_size, size_of, stretch
from slidescout.labelled import Labelled
from slidescout.results import HIDDEN
from slidescout_sim.scanner.optics import Mounted
from slidescout_sim.scoring.scan import Scan

_WIDTH_PX = 1100
_JPEG_QUALITY = 80
_OVERSAMPLING = 2  # a scan is turned at this many times the picture's size, and then shrunk, to keep it smooth

_UNSCANNED_RGB = (44, 47, 54)
_MISSED_RGB = (255, 40, 40)
_BLURRED_RGB = (255, 170, 0)
_BLURRED_TINT = 0.4
_BLUR_PX = (15, 15)

# Flat-field correction takes the blank field to white, and lifts no pixel by more than white over the darkest.
_WHITE_LEVEL = 240
_DARKEST_LEVEL = 40
_GLASS_PERCENTILE = 70


def preview(truth: Labelled) -> bytes:
    small = truth.resized(_shown_size(truth.image))
    picture = small.image.copy()
    picture[small.artifacts == Artifact.NOT_GLASS] = HIDDEN
    return _jpeg(picture)


def plan(overlay: bytes) -> bytes:
    return _jpeg(decode(overlay))


def stitched(folder: Path, slide: Mounted, truth: Labelled) -> bytes:
    """The tiles that a scan left in its folder, each laid where its own OME metadata puts it."""
    picture = _unscanned(slide)
    for path in sorted(folder.glob("*.ome.tif")):
        with tifffile.TiffFile(path) as tiff:
            tile = tiff.asarray()
            pixels = tifffile.xml2dict(tiff.ome_metadata or "")["OME"]["Image"]["Pixels"]
        centre_um = np.array([pixels["Plane"]["PositionX"], pixels["Plane"]["PositionY"]])
        field_um = np.multiply(size_of(tile), (pixels["PhysicalSizeX"], pixels["PhysicalSizeY"]))
        place = picture[slide.window(centre_um, field_um)]
        if place.size:
            place[:] = rescale(tile, size_of(place))
    picture[slide.artifacts == Artifact.NOT_GLASS] = HIDDEN
    return _jpeg(_turned_as_preview(picture, slide, truth.image))


def scan(taken: Scan, slide: Mounted, truth: Labelled) -> bytes:
    """What the scan would look like, turned as the preview is. Blurred tissue is tinted, and missed tissue is red."""
    picture = _unscanned(slide)
    picture[slide.tissue] = _MISSED_RGB
    seen = _through_the_objective(taken, slide)
    gain = _flat_field_gain(taken.blank, slide)
    for window in taken.tiles:
        tile = seen[window]
        if tile.size:
            picture[window] = cv2.multiply(tile, cv2.resize(gain, size_of(tile)), dtype=cv2.CV_8U)
    picture[(slide.artifacts == Artifact.NOT_GLASS) & taken.scanned] = HIDDEN
    return _jpeg(_turned_as_preview(picture, slide, truth.image))


def _unscanned(slide: Mounted) -> Rgb:
    return cv2.merge([np.full(slide.tissue.shape, value, np.uint8) for value in _UNSCANNED_RGB])


def _through_the_objective(taken: Scan, slide: Mounted) -> Rgb:
    seen = slide.light.copy()
    blurred = slide.tissue & taken.scanned & ~taken.sharp
    if blurred.any():
        cv2.copyTo(cv2.blur(seen, _BLUR_PX), blurred.view(np.uint8), seen)
        seen[blurred] = (1 - _BLURRED_TINT) * seen[blurred] + _BLURRED_TINT * np.array(_BLURRED_RGB)
    return seen


def _flat_field_gain(blank: Window | None, slide: Mounted) -> Array:
    """What each tile is multiplied by."""
    if blank is None or not slide.light[blank].size:
        return np.ones((2, 2, 3), np.float32)
    field = slide.light[blank]
    is_spoilt = slide.tissue[blank] | (slide.artifacts[blank] > 0)
    glass_rgb = np.percentile(field, _GLASS_PERCENTILE, axis=(0, 1))
    levels = np.where(is_spoilt[..., None], field, glass_rgb).clip(min=_DARKEST_LEVEL)
    return np.asarray(_WHITE_LEVEL / levels, np.float32)


def _turned_as_preview(picture: Rgb, slide: Mounted, preview_rgb: Rgb) -> Rgb:
    size = _shown_size(preview_rgb, _OVERSAMPLING)
    to_picture = compose(slide.from_px, stretch(size, size_of(preview_rgb)))
    return cv2.warpAffine(picture, to_picture, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def _shown_size(rgb: Rgb, factor: int = 1) -> Size:
    return scaled_size(rgb, factor * _WIDTH_PX / rgb.shape[1])


def _jpeg(rgb: Rgb) -> bytes:
    return encode_jpeg(rescale(rgb, _shown_size(rgb)), _JPEG_QUALITY)
