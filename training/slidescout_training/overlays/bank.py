"""A stock of artifacts, cut from real slides or drawn."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from slidescout.data import ARTIFACTS
from slidescout.imaging import Array, dilate, pieces_of
from slidescout.labelled import Labelled
from slidescout_sim.render import marks, printed
from slidescout_sim.render.canvas import Stamp

KINDS = {traits.overlay: artifact for artifact, traits in ARTIFACTS.items() if traits.overlay}
_GROUP_UM = 1500  # marks this close are cut out as one
_TISSUE_CLEARANCE_UM = 75  # mask edges are only good to a few pixels
_SMALLEST_MM2: dict[str, float] = {"pen": 1.0, "bubble": 0.05, "dirt": 0.02, "brand": 0.2}


@dataclass(frozen=True)
class Overlay:
    kind: str
    pixels: Array
    """Four channels: the ink (255 minus the artifact's RGB, zero outside its mask), then the mask, 0 or 255."""
    um_per_px: float

    @classmethod
    def of(cls, kind: str, picture: Array, mask: Array, um_per_px: float) -> Self:
        """From an artifact on white, and its boolean mask."""
        opaque = np.full(mask.shape, 255, np.uint8)
        pixels = np.dstack([~picture, opaque]) * mask[..., None]
        return cls(kind, pixels, um_per_px)


def cut_overlays(slide: Labelled) -> Iterator[Overlay]:
    """The marked artifacts that lie on bare glass, with the glass's own colour divided out."""
    if not slide.marked.any():
        return
    bare = ~dilate(slide.tissue_labels > 0, max(1, _TISSUE_CLEARANCE_UM / slide.um_per_px))
    on_white = cv2.transform(slide.image, np.diag(255 / slide.glass()))
    for kind, code in KINDS.items():
        mask = (slide.artifacts == code) & bare
        if not mask.any():
            continue
        groups = pieces_of(dilate(mask, _GROUP_UM / 2 / slide.um_per_px))
        areas_mm2 = groups.count_in(mask) * (slide.um_per_px / 1000) ** 2
        for index in np.flatnonzero(areas_mm2 >= _SMALLEST_MM2[kind]).tolist():
            window = groups.window(index)
            yield Overlay.of(kind, on_white[window], mask[window] & groups.alone(index), slide.um_per_px)


def draw_overlays(count: int, um_per_px: float, seed: int) -> Iterator[Overlay]:
    """So many of each kind, from the simulator."""
    rng = np.random.default_rng(seed)
    mm = 1000 / um_per_px
    for index in range(count):
        dusty = (int(10 * mm),) * 2
        stamps: dict[str, Stamp] = {
            "pen": marks.pen(rng, mm),
            "bubble": marks.bubble(rng, mm),
            "dirt": marks.smudge(rng, mm) if index % 2 else marks.dust(rng, mm, dusty, rng.uniform(10, 80)),
            "brand": printed.brand(rng, mm) if index % 2 else printed.plus_sign(rng, mm),
        }
        for kind, stamp in stamps.items():
            if stamp.artifacts is not None and stamp.artifacts.any():
                yield Overlay.of(kind, stamp.light, stamp.artifacts > 0, um_per_px)


class OverlayBank:
    def __init__(self, overlays: Iterable[Overlay]) -> None:
        self.by_kind: dict[str, list[Overlay]] = {}
        self.add(overlays)

    def add(self, overlays: Iterable[Overlay]) -> None:
        for overlay in overlays:
            self.by_kind.setdefault(overlay.kind, []).append(overlay)

    @classmethod
    def build(cls, slides: Iterable[Labelled] = (), drawn: int = 0, um_per_px: float = 50, seed: int = 0) -> Self:
        """Cut from `slides`, and add `drawn` of each kind at `um_per_px`."""
        cut = [overlay for slide in slides for overlay in cut_overlays(slide)]
        return cls([*cut, *draw_overlays(drawn, um_per_px, seed)])
