"""The report's pictures, as JPEGs. None shows the label."""

import cv2
import numpy as np

from slidescout.data import Artifact
from slidescout.files import decode, encode_jpeg
from slidescout.imaging import Array, compose, rescale, scaled_size, size_of, stretch
from slidescout.labelled import Labelled
from slidescout.results import HIDDEN
from slidescout_sim.scanner.optics import Mounted
from slidescout_sim.scoring.scan import Scan

_WIDTH_PX = 1100
_QUALITY = 80
_UNSCANNED, _MISSED, _BLURRED = (44, 47, 54), (255, 40, 40), (255, 170, 0)


def _fitted(rgb: Array) -> Array:
    return rescale(rgb, scaled_size(rgb, _WIDTH_PX / rgb.shape[1]))


def preview(truth: Labelled) -> bytes:
    small = truth.resized(size_of(_fitted(truth.image)))
    return encode_jpeg(
        np.where((small.artifacts == Artifact.NOT_GLASS)[..., None], np.array(HIDDEN, np.uint8), small.image), _QUALITY
    )


def plan(overlay: bytes) -> bytes:
    return encode_jpeg(_fitted(decode(overlay)), _QUALITY)


def scan(taken: Scan, slide: Mounted, truth: Labelled) -> bytes:
    """What the scan would look like, turned as the preview is. Blurred tissue is tinted, and missed tissue is red."""
    seen, blurred = slide.picture.copy(), slide.tissue & taken.scanned & ~taken.sharp
    if blurred.any():
        cv2.copyTo(cv2.blur(seen, (15, 15)), blurred.view(np.uint8), seen)
        seen[blurred] = 0.6 * seen[blurred] + 0.4 * np.array(_BLURRED)
    picture = cv2.merge([np.full(blurred.shape, value, np.uint8) for value in _UNSCANNED])
    picture[slide.tissue] = _MISSED
    gain = np.ones((2, 2, 3), np.float32)
    if taken.blank and (blank := slide.picture[taken.blank]).size:
        # Only what lies in the blank field marks the tiles: the preview camera's noise is not the objective's.
        spoilt = slide.tissue[taken.blank] | (slide.artifacts[taken.blank] > 0)
        gain = (240 / np.maximum(np.where(spoilt[..., None], blank, np.percentile(blank, 70, axis=(0, 1))), 40)).astype(
            np.float32
        )
    for window in taken.tiles:
        if (tile := seen[window]).size:
            picture[window] = cv2.multiply(tile, cv2.resize(gain, size_of(tile)), dtype=cv2.CV_8U)
    picture[(slide.artifacts == Artifact.NOT_GLASS) & taken.scanned] = HIDDEN
    size = scaled_size(truth.image, 2 * _WIDTH_PX / truth.image.shape[1])
    back = compose(slide.from_px, stretch(size, size_of(truth.image)))
    return encode_jpeg(
        _fitted(cv2.warpAffine(picture, back, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)), _QUALITY
    )
