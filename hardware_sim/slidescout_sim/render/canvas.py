"""A slide being drawn, and the things that are laid on it."""

from dataclasses import dataclass
from enum import IntFlag

import cv2
import numpy as np

from slidescout.data import Artifact
from slidescout.imaging import Array, size_of
from slidescout.labelled import Labelled


@dataclass(frozen=True)
class Stamp:
    """Something that lets light through: 255 in `light` is clear. The masks are as in `Labelled`."""

    light: Array
    tissue: Array | None = None
    artifacts: Array | None = None


def mark(cover: Array, colour: Array | float, kind: Artifact, where: Array) -> Stamp:
    """An artifact that passes the share `colour` of the light where the 8-bit `cover` is full."""
    table = 255 - np.arange(256)[:, None] * (1 - np.broadcast_to(colour, 3))
    light = cv2.LUT(cv2.merge([cover] * 3), table.round().clip(0, 255).astype(np.uint8)[None])
    return Stamp(light, artifacts=where.view(np.uint8) * np.uint8(kind))


def overlap(outer: Array, inner: Array, x: int, y: int) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """Where `inner`, with its top left at x, y, meets `outer`: the window in each."""
    rows = np.clip([y, y + inner.shape[0]], 0, outer.shape[0])
    columns = np.clip([x, x + inner.shape[1]], 0, outer.shape[1])
    return (slice(*rows), slice(*columns)), (slice(*(rows - y).clip(0)), slice(*(columns - x).clip(0)))


def add_artifacts(old: Array, new: Array) -> None:
    """Record `new` in `old`, in place. Taking one off sends 'none' to the top, so that the lowest kind wins."""
    old[...] = np.minimum(old - np.uint8(1), new - np.uint8(1)) + np.uint8(1)


class Part(IntFlag):
    """What a pixel belongs to, besides its masks. It may be several at once."""

    SLIDE = 1
    CORE = 2
    """The slide, less its rim: the cores of slides that touch still lie apart."""
    LABEL = 4
    GLARE = 8


class Canvas:
    def __init__(self, size_px: tuple[int, int], um_per_px: float, glass: int = 255) -> None:
        self.shape = size_px[1], size_px[0]
        self.mm = 1000 / um_per_px
        """Pixels in a millimetre."""
        self.light: Array = np.full((*self.shape, 3), glass, np.uint8)
        self.tissue = np.zeros(self.shape, np.uint8)
        self.artifacts = np.zeros(self.shape, np.uint8)
        self.parts = np.zeros(self.shape, np.uint8)

    @classmethod
    def of(cls, slide: Labelled) -> "Canvas":
        canvas = cls(size_of(slide.image), slide.um_per_px)
        canvas.lay(Stamp(slide.image, slide.tissue_labels, slide.artifacts))
        return canvas

    def sheet(self) -> Array:
        return np.zeros(self.shape, np.uint8)

    def lay(self, stamp: Stamp, centre_px: Array | tuple[float, float] | None = None) -> None:
        """Lay a stamp at a point, or else in the middle."""
        x, y = (self.shape[1] / 2, self.shape[0] / 2) if centre_px is None else centre_px
        height, width = stamp.light.shape[:2]
        here, there = overlap(self.light, stamp.light, round(x - width / 2), round(y - height / 2))
        if not self.light[here].size:
            return
        self.light[here] = cv2.multiply(self.light[here], stamp.light[there], scale=1 / 255)
        if stamp.tissue is not None:
            np.maximum(self.tissue[here], stamp.tissue[there], out=self.tissue[here])
        if stamp.artifacts is not None:
            add_artifacts(self.artifacts[here], stamp.artifacts[there])

    def cover(self, sheet: Array, picture: Array) -> None:
        """Hide what lies under the 8-bit `sheet` behind something that is not glass: a colour, or a picture."""
        x, y, width, height = cv2.boundingRect(sheet)
        if not width:
            return
        here = slice(y, y + height), slice(x, x + width)
        top = picture[here] if picture.ndim == 3 else cv2.merge([np.full_like(sheet[here], v) for v in picture])
        alpha = cv2.merge([sheet[here]] * 3)
        under = cv2.multiply(self.light[here], cv2.bitwise_not(alpha), scale=1 / 255)
        self.light[here] = cv2.add(under, cv2.multiply(top, alpha, scale=1 / 255))
        hidden = sheet[here] > 127
        np.copyto(self.tissue[here], 0, where=hidden)
        np.copyto(self.artifacts[here], np.uint8(Artifact.NOT_GLASS), where=hidden)

    def cover_with_label(self, sheet: Array, picture: Array) -> None:
        self.cover(sheet, picture)
        self.record(sheet, Part.LABEL)

    def record(self, sheet: Array, part: Part) -> None:
        """Note that what lies under the 8-bit `sheet`, laid at the top left, is that part."""
        height, width = sheet.shape
        self.parts[:height, :width] |= (sheet > 127) * np.uint8(part)

    def holds(self, part: Part) -> Array:
        return np.asarray(self.parts & np.uint8(part) > 0)

    def labelled(self) -> Labelled:
        return Labelled(self.light, self.tissue, self.artifacts, 1000 / self.mm)
