"""One layer, whichever format it came from."""

from dataclasses import dataclass, replace
from typing import Self

import cv2

from slidescout.errors import TooLarge
from slidescout.imaging import Array, Grey

OPAQUE = 255
MAX_LAYERS = 64
MAX_LAYER_PIXELS = 2**27  # a layer may reach past its canvas


@dataclass(frozen=True)
class Layer:
    name: str
    pixels: Array
    """Of the canvas's size: grey or RGB, with or without alpha, of 8 or 16 bits."""
    is_visible: bool = True
    erases: bool = False
    """Whether its blending mode takes paint away from the layers below."""
    layer_mask: Grey | None = None
    """Photoshop's layer mask, or Krita's transparency mask: the paint shows where it is white."""
    groups: tuple[str, ...] = ()
    """The names of the groups that hold it, innermost first."""

    def masked(self, layer_mask: Grey | None) -> Self:
        if layer_mask is None:
            return self
        if self.layer_mask is not None:
            layer_mask = cv2.multiply(self.layer_mask, layer_mask, scale=1 / OPAQUE)
        return replace(self, layer_mask=layer_mask)

    def in_group(self, name: str, is_visible: bool) -> Self:
        return replace(self, groups=(*self.groups, name), is_visible=self.is_visible and is_visible)


def check_layer_count(count: int) -> None:
    if count > MAX_LAYERS:
        raise TooLarge(f"it has {count} layers; the limit is {MAX_LAYERS}")


def check_layer_size(width: int, height: int) -> None:
    if width * height > MAX_LAYER_PIXELS:
        raise TooLarge(f"a layer is {width} x {height} pixels; the limit is {MAX_LAYER_PIXELS // 10**6} MP")
