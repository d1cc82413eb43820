"""Read an image with the masks that lie beside it."""

from pathlib import Path

import cv2
import numpy as np

from slidescout.data.artifacts import Artifact
from slidescout.errors import BadSettings
from slidescout.files.read import read_named_preview
from slidescout.imaging.resize import size_of
from slidescout.imaging.types import Array, Grey, Rgb
from slidescout.labelled.names import artifact_mask_of, tissue_mask_of
from slidescout.labelled.slide import TISSUE, UNSURE_TISSUE, Labelled
from slidescout.limits import SLIDE_WIDTH_UM

_MID_GREY = (64, 192)


def scale_of(image: Array, um_per_px: float | None) -> float:
    """The stated scale, or else the one that the daemon would assume."""
    return um_per_px or SLIDE_WIDTH_UM / min(size_of(image))


def read_pair(path: Path, um_per_px: float | None = None) -> Labelled:
    """An image with `<stem>.tissue.png` beside it, and `<stem>.artifact.png` unless its artifacts are unknown."""
    image = read_named_preview(path)
    tissue = _read_tissue(tissue_mask_of(path), image)
    artifacts = _read_artifacts(artifact_mask_of(path), image)
    return Labelled(image, tissue, artifacts, scale_of(image, um_per_px))


def _read_tissue(path: Path, image: Rgb) -> Grey:
    """Painted masks have soft edges: mid-grey stays unsure, and the rest goes to its nearer end."""
    values = read_mask(path, image)
    if values.max() == 1:
        values = values * TISSUE
    labels = np.array([0, UNSURE_TISSUE, TISSUE], np.uint8)
    return labels[np.digitize(values, _MID_GREY)]


def _read_artifacts(path: Path, image: Rgb) -> Grey:
    if not path.exists():
        return np.full(image.shape[:2], Artifact.UNSURE, np.uint8)
    artifacts = read_mask(path, image)
    present = np.flatnonzero(np.bincount(artifacts.ravel())).tolist()
    if unknown := set(present) - {0, *Artifact}:
        raise BadSettings(f"{path} holds the value {min(unknown)}; artifact masks hold 0 to 6, and 255 for unsure")
    return artifacts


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
