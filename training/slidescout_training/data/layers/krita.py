"""Krita's own format (`.kra`): a tree of layers in XML, and each layer's pixels as LZF-compressed tiles."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

import imagecodecs
import numpy as np

from slidescout.errors import BadSettings
from slidescout.files import check_size
from slidescout.imaging import Array, Grey
from slidescout_training.canvas import paste
from slidescout_training.data.layers.archive import read_member
from slidescout_training.data.layers.layer import Layer, check_layer_count


class _PixelFormat(NamedTuple):
    sample: str
    channels: list[int]
    """Where red, green and blue, or grey, and then alpha are stored."""


_PIXEL_FORMATS = {
    "RGBA": _PixelFormat("u1", [2, 1, 0, 3]),
    "RGBA16": _PixelFormat("<u2", [2, 1, 0, 3]),
    "GRAYA": _PixelFormat("u1", [0, 1]),
    "GRAYAU16": _PixelFormat("<u2", [0, 1]),
}
_VIEWING_AIDS = ("adjustmentlayer", "filtermask", "selectionmask", "referenceimages")
"""Kinds of node that change how the picture looks or where a brush works, and mark nothing."""
_ERASING_MODES = ("erase", "destination-in", "clear")
_TILE_PX = 64
_TILE_HEADER_LINES = 5
_COMPRESSED = 1


def read_krita(path: Path) -> list[Layer]:
    with ZipFile(path) as archive:
        return _Document(archive).layers()


class _Document:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        root = ElementTree.fromstring(read_member(archive, "maindoc.xml"))
        (self.image,) = root.findall("{*}IMAGE")
        self.width = int(self.image.attrib["width"])
        self.height = int(self.image.attrib["height"])
        # The folder is named for the picture, in a way that differs between versions.
        self.members = {name.rpartition("/layers/")[2]: name for name in archive.namelist()}

    def layers(self) -> list[Layer]:
        check_size(self.width, self.height)
        check_layer_count(len(self.image.findall(".//{*}layer")))
        return list(self._layers_in(self.image))

    def _layers_in(self, parent: Element) -> Iterator[Layer]:
        for node in reversed(parent.findall("{*}layers/{*}layer")):
            if node.get("nodetype") in _VIEWING_AIDS:
                continue
            layers = self._layers_of(node)
            for layer_mask in self._layer_masks(node):
                layers = [layer.masked(layer_mask) for layer in layers]
            yield from layers

    def _layers_of(self, node: Element) -> list[Layer]:
        name = node.get("name", "")
        if node.get("nodetype") == "grouplayer":
            return [layer.in_group(name, _is_visible(node)) for layer in self._layers_in(node)]
        pixel_format = _PIXEL_FORMATS.get(node.get("colorspacename", ""))
        if node.get("nodetype") != "paintlayer" or not pixel_format:
            raise _unsupported(node)
        stored = self._pixel_bytes(node, node.attrib["filename"])
        pixels = stored.view(pixel_format.sample)[..., pixel_format.channels]
        return [Layer(name, pixels, _is_visible(node), erases=node.get("compositeop") in _ERASING_MODES)]

    def _layer_masks(self, node: Element) -> Iterator[Grey]:
        for mask in node.findall("{*}masks/{*}mask"):
            if mask.get("nodetype") in _VIEWING_AIDS or not _is_visible(mask):
                continue
            member = mask.attrib["filename"] + ".pixelselection"
            if mask.get("nodetype") != "transparencymask" or member not in self.members:
                raise _unsupported(mask)
            yield self._pixel_bytes(mask, member)[..., 0]

    def _pixel_bytes(self, node: Element, member: str) -> Array:
        """Rows of columns of each pixel's bytes. Where no tile is stored, the node has its default pixel."""
        default = np.frombuffer(self._read(member + ".defaultpixel"), np.uint8)
        canvas = np.tile(default, (self.height, self.width, 1))
        left = int(node.get("x", 0))
        top = int(node.get("y", 0))
        for x, y, tile in _tiles(self._read(member), len(default)):
            paste(canvas, tile, left + x, top + y)
        return canvas

    def _read(self, member: str) -> bytes:
        return read_member(self.archive, self.members[member])


def _is_visible(node: Element) -> bool:
    return node.get("visible") != "0"


def _unsupported(node: Element) -> BadSettings:
    return BadSettings(
        f"{node.get('name')!r} is no paint layer in RGB or grey of 8 or 16 bits: "
        "in Krita, convert it to one, or save the picture as .ora"
    )


def _tiles(data: bytes, bytes_per_pixel: int) -> Iterator[tuple[int, int, Array]]:
    """Each tile's x and y, and its rows of columns of bytes."""
    stream = io.BytesIO(data)
    header = dict(stream.readline().decode().split() for _ in range(_TILE_HEADER_LINES))
    if header["VERSION"] != "2":
        raise ValueError(f"its tiles are of version {header['VERSION']}, not 2")
    for _ in range(int(header["DATA"])):
        x, y, _, length = stream.readline().split(b",")
        stored = stream.read(int(length))
        if stored[0] == _COMPRESSED:  # every pixel's first byte, then every pixel's second, and so on
            unpacked = imagecodecs.lzf_decode(stored[1:], out=bytes_per_pixel * _TILE_PX**2)
            planes = np.frombuffer(unpacked, np.uint8).reshape(bytes_per_pixel, _TILE_PX, _TILE_PX)
            tile = np.moveaxis(planes, 0, -1)
        else:
            tile = np.frombuffer(stored[1:], np.uint8).reshape(_TILE_PX, _TILE_PX, bytes_per_pixel)
        yield int(x), int(y), tile
