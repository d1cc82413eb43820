"""An image with its tissue and artifact masks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from slidescout.data.artifacts import Artifact
from slidescout.files.encode import encode_png
from slidescout.files.write import write_whole
from slidescout.imaging.colour import glass_colour
from slidescout.imaging.resize import rescale, rescale_labels, scaled_size
from slidescout.imaging.types import Array
from slidescout.labelled.names import tissue_mask_of

TISSUE = 255
UNSURE_TISSUE = 128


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
        write_whole(tissue_mask_of(path), encode_png(self.tissue_labels))
        write_whole(path.with_suffix(".artifact.png"), encode_png(self.artifacts))
