"""A labelled slide as the daemon would hand it to the network, with its truth in place of the slide finder."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact
from slidescout.detection import GLASS_BORDER_UM, flatten
from slidescout.imaging import Mask, dilate, window_round
from slidescout.labelled import Labelled

PALE_LIGHT = 0.88
"""Tissue is pale if it passes more than this share of the glass's green, which the usual stains absorb most."""

_NOT_BARE = (Artifact.PEN, Artifact.BUBBLE, Artifact.PRINT, Artifact.NOT_GLASS)
_CLEARANCE_UM = 300
_STEP_UM = 200
_FAINT = 0.93  # of the glass's light: the finder can overlook what passes more


def bare_glass(slide: Labelled) -> Mask:
    """Specks and coverslip edges do not count against it: the flattening ignores them by itself."""
    table = np.isin(np.arange(256), _NOT_BARE).view(np.uint8)
    return np.asarray((cv2.LUT(slide.artifacts, table) == 0) & (slide.tissue_labels == 0))


def flattened(slide: Labelled, rng: Generator | None = None) -> Labelled:
    """With `rng`, the light is now and then misjudged, as the daemon's may be."""
    coarse = slide.at_scale(max(_STEP_UM, slide.um_per_px))
    bare = ~dilate(~bare_glass(coarse), _CLEARANCE_UM / coarse.um_per_px)
    if (slide.artifacts == Artifact.UNSURE).all():  # an unmarked label or holder is among the darker part
        bare &= coarse.image.mean(axis=2) > 0.6 * coarse.glass().mean()
    if rng:
        bare = _misjudged(rng, bare, coarse)
    return replace(slide, image=flatten(slide.image, slide.um_per_px, bare))


def _misjudged(rng: Generator, bare: Mask, slide: Labelled) -> Mask:
    brightness = slide.image.mean(axis=2)
    match rng.choice(["right", "none", "wary", "shadows", "faint"], p=(0.45, 0.04, 0.21, 0.1, 0.2)):
        case "none":
            return np.zeros_like(bare)
        case "wary":
            return bare & ~dilate(slide.tissue_labels > 0, rng.uniform(500, 3000) / slide.um_per_px)
        case "shadows" if bare.any():
            return np.asarray(bare & (brightness >= np.percentile(brightness[bare], rng.uniform(15, 55))))
        case "faint":
            faint = brightness > _FAINT * slide.glass().mean()
            return np.asarray(bare | faint & (slide.artifacts != Artifact.NOT_GLASS))
    return bare


def glass_alone(slide: Labelled, border_factor: float = 1) -> Labelled:
    """Cropped to its glass, with the border that the daemon leaves, or a multiple of that."""
    glass = slide.artifacts != Artifact.NOT_GLASS
    if not glass.any():
        return slide
    return slide.cropped(window_round(glass, int(border_factor * GLASS_BORDER_UM / slide.um_per_px)))
