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
from slidescout.imaging.types import Array, Grey, Mask, Rgb, Size, Window
from slidescout.labelled.names import artifact_mask_of, tissue_mask_of

TISSUE = 255
UNSURE_TISSUE = 128

_GLASS_STEP_PX = 5
_LEAST_GLASS_SAMPLES = 20
_BRIGHT_PERCENTILE = 80
_DIMMEST_GLASS = 0.85  # of the bright glass: an unmarked label or holder is darker


@dataclass(frozen=True)
class Labelled:
    image: Rgb
    tissue_labels: Grey
    """0, TISSUE or UNSURE_TISSUE."""
    artifacts: Grey
    """0 or an `Artifact`."""
    um_per_px: float

    @property
    def tissue(self) -> Mask:
        return np.asarray(self.tissue_labels == TISSUE)

    @property
    def marked(self) -> Mask:
        """Where an artifact is known to be."""
        return np.asarray((self.artifacts > 0) & (self.artifacts != Artifact.UNSURE))

    def glass(self) -> Array:
        """The colour of the bare glass."""
        sampled = np.s_[::_GLASS_STEP_PX, ::_GLASS_STEP_PX]
        is_bare = (self.tissue_labels == 0) & ~self.marked
        bare = self.image[sampled][is_bare[sampled]]
        if len(bare) < _LEAST_GLASS_SAMPLES:
            return glass_colour(self.image).clip(1)
        brightness = bare.sum(axis=1)
        is_glass = brightness >= _DIMMEST_GLASS * np.percentile(brightness, _BRIGHT_PERCENTILE)
        return np.asarray(np.median(bare[is_glass], axis=0).clip(1))

    def resized(self, size: Size) -> Self:
        return replace(
            self,
            image=rescale(self.image, size),
            tissue_labels=rescale_labels(self.tissue_labels, size),
            artifacts=rescale_labels(self.artifacts, size),
            um_per_px=self.um_per_px * self.image.shape[1] / size[0],
        )

    def at_scale(self, um_per_px: float) -> Self:
        return self.resized(scaled_size(self.image, self.um_per_px / um_per_px))

    def cropped(self, window: Window) -> Self:
        return self.mapped(lambda plane: plane[window])

    def mapped(self, move: Callable[[Array], Array]) -> Self:
        """Move the pixels of the image and both masks alike."""
        return replace(
            self,
            image=np.array(move(self.image), order="C"),
            tissue_labels=np.array(move(self.tissue_labels), order="C"),
            artifacts=np.array(move(self.artifacts), order="C"),
        )

    def save(self, path: Path) -> None:
        """Write the image as PNG, with its two masks beside it."""
        write_whole(path, encode_png(self.image))
        write_whole(tissue_mask_of(path), encode_png(self.tissue_labels))
        write_whole(artifact_mask_of(path), encode_png(self.artifacts))
