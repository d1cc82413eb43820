"""Read an image with the masks that lie beside it."""

from pathlib import Path

import cv2
import numpy as np

from slidescout.data.artifacts import Artifact
from slidescout.errors import BadSettings
from slidescout.files.read import read_named_preview
from slidescout.imaging.resize import size_of
from slidescout.imaging.types import Array
from slidescout.labelled.names import tissue_mask_of
from slidescout.labelled.slide import TISSUE, UNSURE_TISSUE, Labelled
from slidescout.limits import SLIDE_WIDTH_UM


def scale_of(image: Array, um_per_px: float | None) -> float:
    """The stated scale, or else the one that the daemon would assume."""
    return um_per_px or SLIDE_WIDTH_UM / min(size_of(image))


def read_pair(path: Path, um_per_px: float | None = None) -> Labelled:
    """An image with `<stem>.tissue.png` beside it, and `<stem>.artifact.png` unless its artifacts are unknown."""
    image = read_named_preview(path)
    tissue = read_mask(tissue_mask_of(path), image)
    if tissue.max() == 1:
        tissue = tissue * TISSUE
    # Painted masks have soft edges: mid-grey stays unsure, and the rest goes to its nearer end.
    labels = np.array([0, UNSURE_TISSUE, TISSUE], np.uint8)[np.digitize(tissue, (64, 192))]
    marks = path.with_suffix(".artifact.png")
    artifacts = read_mask(marks, image) if marks.exists() else np.full_like(labels, Artifact.UNSURE)
    if unknown := set(np.flatnonzero(np.bincount(artifacts.ravel())).tolist()) - {0, *Artifact}:
        raise BadSettings(f"{marks} holds the value {min(unknown)}; artifact masks hold 0 to 6, and 255 for unsure")
    return Labelled(image, labels, artifacts, scale_of(image, um_per_px))


def read_mask(path: Path, image: Array | None = None) -> Array:
    mask = cv2.imdecode(np.frombuffer(path.read_bytes() or b"\0", np.uint8), cv2.IMREAD_UNCHANGED)
    if mask is None:
        raise BadSettings(f"{path} is not a readable PNG")
    if image is not None and size_of(mask) != size_of(image):
        raise BadSettings(f"{path} must have its image's size, {image.shape[1]} x {image.shape[0]}")
    return mask_values(mask)


def mask_values(pixels: Array) -> Array:
    """One 8-bit value a pixel from a painted layer: its brightness, times its opacity if it has any."""
    if pixels.dtype == np.uint16 and pixels.max() > 255:
        pixels = pixels >> 8
    pixels = np.atleast_3d(pixels).astype(np.uint8)
    if pixels.shape[2] in (2, 4):
        return cv2.multiply(pixels[..., :-1].max(axis=2), pixels[..., -1].copy(), scale=1 / 255)
    return np.asarray(pixels.max(axis=2))
