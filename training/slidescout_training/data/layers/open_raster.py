"""OpenRaster (`.ora`), which Krita and GIMP open and save with every layer's name, opacity and lock."""

import io
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement
from zipfile import ZipFile

import imagecodecs
import numpy as np

from slidescout.files import check_size, encode_png
from slidescout.imaging import Array, Rgb, Size, rescale, scaled_size, size_of
from slidescout_training.canvas import on_canvas
from slidescout_training.data.layers.archive import read_member
from slidescout_training.data.layers.layer import OPAQUE, Layer, check_layer_count, check_layer_size

_STACK = "stack.xml"
_ERASING_MODES = ("svg:dst-out", "svg:dst-in", "svg:clear")
_PNG_SIZE_AT = 16
_THUMBNAIL_PX = 256  # the most that the format allows


class NewLayer(NamedTuple):
    name: str
    rgba: Array
    opacity: float = 1
    is_locked: bool = False
    is_selected: bool = False


def read_open_raster(path: Path) -> list[Layer]:
    with ZipFile(path) as archive:
        image = ElementTree.fromstring(read_member(archive, _STACK))
        size = int(image.attrib["w"]), int(image.attrib["h"])
        check_size(*size)
        check_layer_count(len(image.findall(".//layer")))
        return [layer for stack in image.findall("stack") for layer in _read_stack(archive, stack, size)]


def _read_stack(archive: ZipFile, stack: Element, size: Size) -> Iterator[Layer]:
    for element in reversed(stack):
        name = element.get("name", "")
        is_visible = element.get("visibility") != "hidden"
        if element.tag == "stack":
            yield from (layer.in_group(name, is_visible) for layer in _read_stack(archive, element, size))
        elif element.tag == "layer":
            pixels = _decode_png(read_member(archive, element.attrib["src"]))
            x = int(element.get("x", 0))
            y = int(element.get("y", 0))
            erases = element.get("composite-op") in _ERASING_MODES
            yield Layer(name, on_canvas(pixels, x, y, size), is_visible, erases)


def _decode_png(png: bytes) -> Array:
    check_layer_size(*struct.unpack_from(">II", png, _PNG_SIZE_AT))
    return np.asarray(imagecodecs.png_decode(png))


def open_raster(layers: Sequence[NewLayer]) -> bytes:
    """A file of these layers, bottom first. The bottom one is opaque, and all have its size."""
    width, height = size_of(layers[0].rgba)
    image = Element("image", version="0.0.5", w=str(width), h=str(height))
    stack = SubElement(image, "stack")
    merged = _merged(layers)
    thumbnail = rescale(merged, scaled_size(merged, min(1, _THUMBNAIL_PX / max(width, height))))
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr("mimetype", "image/openraster")  # first, and not compressed: programs know the format by it
        for number, layer in enumerate(reversed(layers)):
            source = f"data/layer{number}.png"
            archive.writestr(source, encode_png(layer.rgba))
            stack.append(_layer_element(layer, source))
        archive.writestr(_STACK, ElementTree.tostring(image, encoding="UTF-8", xml_declaration=True))
        archive.writestr("mergedimage.png", encode_png(merged))
        archive.writestr("Thumbnails/thumbnail.png", encode_png(thumbnail))
    return buffer.getvalue()


def _layer_element(layer: NewLayer, source: str) -> Element:
    element = Element("layer", name=layer.name, src=source, x="0", y="0", opacity=str(layer.opacity))
    element.set("visibility", "visible")
    element.set("composite-op", "svg:src-over")
    if layer.is_locked:
        element.set("edit-locked", "true")
    if layer.is_selected:
        element.set("selected", "true")
    return element


def _merged(layers: Sequence[NewLayer]) -> Rgb:
    merged = layers[0].rgba[..., :3].copy()
    for layer in layers[1:]:
        painted = layer.rgba[..., 3] > 0
        paint = layer.rgba[painted]
        cover = paint[:, 3:] * (layer.opacity / OPAQUE)
        merged[painted] = np.rint(cover * paint[:, :3] + (1 - cover) * merged[painted])
    return merged
