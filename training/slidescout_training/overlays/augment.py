"""Lay overlays on a slide."""

from collections.abc import Collection
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact
from slidescout.errors import BadSettings
from slidescout.imaging import size_of
from slidescout.labelled import Labelled
from slidescout_sim.render.canvas import add_artifacts
from slidescout_training.overlays.bank import KINDS, Overlay, OverlayBank
from slidescout_training.overlays.settings import OverlaySettings
from slidescout_training.overlays.transforms import combine, place, pose, vary_ink


class OverlayAugmenter:
    """A seeded callable on plain arrays, for any network. Tissue masks stay as they are; artifact masks grow."""

    def __init__(self, bank: OverlayBank, settings: OverlaySettings | None = None, seed: int = 0) -> None:
        self.bank = bank
        self.settings = settings or OverlaySettings()
        self._rng = np.random.default_rng(seed)

    def __call__(self, slide: Labelled, kinds: Collection[str] = KINDS, rng: Generator | None = None) -> Labelled:
        """A copy of `slide` with overlays of the kinds that suit it. `rng` replaces the augmenter's own stream."""
        if unknown := set(kinds) - set(KINDS):
            raise BadSettings(f"{min(unknown)!r} is no kind of overlay; the kinds are {', '.join(KINDS)}")
        rng = rng or self._rng
        shelves = [overlays for kind, overlays in self.bank.by_kind.items() if kind in kinds]
        slide = replace(slide, image=slide.image.copy(), artifacts=slide.artifacts.copy())
        if shelves and rng.random() < self.settings.probability:
            for _ in range(rng.integers(*self.settings.count, endpoint=True)):
                shelf = shelves[rng.integers(len(shelves))]
                self._lay(rng, slide, shelf[rng.integers(len(shelf))])
        return slide

    def _lay(self, rng: Generator, slide: Labelled, overlay: Overlay) -> None:
        affine, canvas = pose(rng, size_of(overlay.pixels), overlay.um_per_px / slide.um_per_px, self.settings)
        frame = size_of(slide.image)
        start = np.array([place(rng, *lengths) for lengths in zip(canvas, frame, strict=True)])
        x, y = start.clip(0)
        width, height = np.minimum(canvas, frame).tolist()
        affine[:, 2] += start.clip(max=0)  # only the part that lands on the slide is warped
        warped = cv2.warpAffine(overlay.pixels, affine, (width, height))
        ink = vary_ink(rng, cv2.cvtColor(warped, cv2.COLOR_RGBA2RGB), overlay.kind == "pen", self.settings)
        window = np.s_[y : y + height, x : x + width]
        slide.image[window] = combine(slide.image[window], ink)
        grown = (cv2.extractChannel(warped, 3) > 0) & (slide.artifacts[window] != Artifact.NOT_GLASS)
        add_artifacts(slide.artifacts[window], grown.view(np.uint8) * np.uint8(KINDS[overlay.kind]))
