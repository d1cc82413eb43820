"""Images with their tissue and artifact masks, and the folders that hold them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from slidescout.arrays import Array, rescale, rescale_labels, scaled_size, size_of
from slidescout.detection.prepare import glass_colour
from slidescout.errors import BadSettings
from slidescout.files import encode_png, read_named_preview, write_whole
from slidescout.limits import SLIDE_WIDTH_UM

TISSUE, UNSURE_TISSUE = 255, 128


class Artifact(IntEnum):
    """The values of an artifact mask. Where two overlap, the lower one is recorded."""

    PEN = 1
    BUBBLE = 2
    DIRT = 3
    PRINT = 4
    EDGE = 5
    NOT_GLASS = 6
    UNSURE = 255


@dataclass(frozen=True)
class Labelled:
    image: Array
    """8-bit RGB."""
    tissue_labels: Array
    """0, TISSUE or UNSURE_TISSUE."""
    artifacts: Array
    """0 or an `Artifact`."""
    um_per_px: float

    @property
    def tissue(self) -> Array:
        return np.asarray(self.tissue_labels == TISSUE)

    @property
    def marked(self) -> Array:
        """Where an artifact is known to be."""
        return np.asarray((self.artifacts > 0) & (self.artifacts != Artifact.UNSURE))

    def glass(self) -> Array:
        """The colour of the bare glass."""
        bare = self.image[::5, ::5][((self.tissue_labels == 0) & ~self.marked)[::5, ::5]]
        if len(bare) < 20:
            return glass_colour(self.image).clip(1)
        brightness = bare.sum(axis=1)  # an unmarked label or holder is among the darker part
        return np.asarray(np.median(bare[brightness >= 0.85 * np.percentile(brightness, 80)], axis=0).clip(1))

    def resized(self, size: tuple[int, int]) -> Self:
        return replace(
            self,
            image=rescale(self.image, size),
            tissue_labels=rescale_labels(self.tissue_labels, size),
            artifacts=rescale_labels(self.artifacts, size),
            um_per_px=self.um_per_px * self.image.shape[1] / size[0],
        )

    def at_scale(self, um_per_px: float) -> Self:
        return self.resized(scaled_size(self.image, self.um_per_px / um_per_px))

    def cropped(self, window: tuple[slice, slice]) -> Self:
        return self.mapped(lambda plane: plane[window])

    def mapped(self, move: Callable[[Array], Array]) -> Self:
        """Move the pixels of the image and both masks alike."""
        image, tissue, artifacts = (
            np.array(move(p), order="C") for p in (self.image, self.tissue_labels, self.artifacts)
        )
        return replace(self, image=image, tissue_labels=tissue, artifacts=artifacts)

    def save(self, path: Path) -> None:
        """Write the image as PNG, with its two masks beside it."""
        write_whole(path, encode_png(self.image))
        write_whole(path.with_suffix(".tissue.png"), encode_png(self.tissue_labels))
        write_whole(path.with_suffix(".artifact.png"), encode_png(self.artifacts))


def scale_of(image: Array, um_per_px: float | None) -> float:
    """The stated scale, or else the one that the daemon would assume."""
    return um_per_px or SLIDE_WIDTH_UM / min(size_of(image))


def read_pair(path: Path, um_per_px: float | None = None) -> Labelled:
    """An image with `<stem>.tissue.png` beside it, and `<stem>.artifact.png` unless its artifacts are unknown."""
    image = read_named_preview(path)
    tissue = read_mask(path.with_suffix(".tissue.png"), image)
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
