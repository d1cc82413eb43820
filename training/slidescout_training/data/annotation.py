"""Annotations as multi-layer TIFFs: the preview, then a mask that is white for specimen, then any artifacts."""

import io
import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile
from psdtags import PsdChannelId, TiffImageSourceData

from slidescout.data import ARTIFACTS, Artifact
from slidescout.errors import BadImage, BadSettings, SlideScoutError
from slidescout.files import check_size, to_rgb8
from slidescout.imaging import Array
from slidescout.labelled import TISSUE, UNSURE_TISSUE, Labelled, mask_values, read_pair, scale_of
from slidescout_sim.render.canvas import add_artifacts, overlap

_PHOTOSHOP_LAYERS = 37724
_PAGE_NAME = 285
_LAYER_WORDS = {word: artifact for artifact, traits in ARTIFACTS.items() for word in traits.layer_words}

logging.getLogger("psdtags").setLevel(logging.ERROR)


class _Layer(NamedTuple):
    name: str
    pixels: Array
    x: int
    y: int


def read_annotation(path: str | Path, um_per_px: float | None = None) -> Labelled:
    """Read a layered TIFF, or an image that has `<stem>.tissue.png` beside it."""
    path = Path(path)
    if path.with_suffix(".tissue.png").exists():
        return read_pair(path, um_per_px)
    if path.suffix.lower() not in (".tif", ".tiff"):
        raise BadSettings(f"{path} has no mask: it needs {path.stem}.tissue.png beside it, or to be a layered TIFF")
    try:
        return _assemble(_read_layers(path), um_per_px)
    except SlideScoutError as error:
        raise type(error)(f"{path}: {error}") from None
    except (ValueError, RuntimeError, IndexError) as error:  # tifffile's and the codecs' errors
        raise BadImage(f"{path} is not a readable TIFF: {error}") from None


def _read_layers(path: Path) -> list[_Layer]:
    with tifffile.TiffFile(path) as tiff:
        pages = [page for frame in tiff.pages if not (page := frame.aspage()).is_reduced]
        check_size(pages[0].imagewidth, pages[0].imagelength)
        if tag := pages[0].tags.get(_PHOTOSHOP_LAYERS):  # the page itself is then the composite
            return _photoshop_layers(TiffImageSourceData.frombytes(tag.value))
        return [_page_layer(page) for page in pages]


def _page_layer(page: tifffile.TiffPage) -> _Layer:
    def offset(axis: str) -> int:
        position, resolution = (page.tags.valueof(axis + name, (0, 1)) for name in ("Position", "Resolution"))
        return round(float(position[0] / position[1] * resolution[0] / resolution[1]))

    name = page.tags.valueof("PageName") or page.tags.valueof("DocumentName") or ""
    pixels = np.moveaxis(page.asarray(), 0, -1) if page.axes.startswith("S") else page.asarray()
    return _Layer(str(name), pixels * np.uint8(255) if pixels.dtype == bool else pixels, offset("X"), offset("Y"))


def _photoshop_layers(data: TiffImageSourceData) -> list[_Layer]:
    layers = []
    for layer in data.layers:
        channels = {channel.channelid: channel.data for channel in layer.channels}
        order = [*(c for c in sorted(channels) if c >= 0), PsdChannelId.TRANSPARENCY_MASK]
        planes = [plane for c in order if (plane := channels.get(c)) is not None and plane.size]
        pixels = np.dstack(planes) if planes else np.zeros((1, 1), np.uint8)
        layers.append(_Layer(layer.name, pixels, layer.offset[1], layer.offset[0]))
    return layers


def _assemble(layers: list[_Layer], um_per_px: float | None) -> Labelled:
    if len(layers) < 2:
        raise BadSettings(
            "it has one layer, so it was flattened on export. In Krita, untick 'Flatten the image' "
            "and take the layers out of any group, since a group forces flattening"
        )
    image = to_rgb8(layers[0].pixels)

    def painted(layer: _Layer) -> Array:
        values = mask_values(layer.pixels)
        mask = np.zeros(image.shape[:2], bool)
        here, there = overlap(mask, values, layer.x - layers[0].x, layer.y - layers[0].y)
        mask[here] = values[there] > 127
        return mask

    tissue = painted(layers[1]) * np.uint8(TISSUE)
    artifacts = np.zeros_like(tissue)
    unsure = True
    for layer in layers[2:]:
        words = [
            word.removesuffix("s") if word != "glass" else word for word in re.findall("[a-z]+", layer.name.lower())
        ]
        if "unsure" in words:
            tissue[painted(layer)] = UNSURE_TISSUE
        elif kind := next((_LAYER_WORDS[word] for word in words if word in _LAYER_WORDS), None):
            add_artifacts(artifacts, painted(layer) * np.uint8(kind))
            unsure = False
        else:
            raise BadSettings(f"the layer {layer.name!r} must be named for one of: {', '.join(_LAYER_WORDS)}, unsure")
    if unsure:
        artifacts[:] = Artifact.UNSURE
    return Labelled(image, tissue, artifacts, scale_of(image, um_per_px))


def layered_tiff(image: Array, masks: Mapping[str, Array]) -> bytes:
    """The preview, then each mask as a layer that is white where it is set and transparent elsewhere."""
    buffer = io.BytesIO()
    layers = {"preview": np.dstack([image, np.full(image.shape[:2], 255, np.uint8)])}
    layers |= {name: np.dstack([mask * np.uint8(255)] * 4) for name, mask in masks.items()}
    with tifffile.TiffWriter(buffer) as tiff:
        for name, pixels in layers.items():
            tags = [(_PAGE_NAME, "s", 0, name, False)]
            tiff.write(
                pixels,
                photometric="rgb",
                extrasamples=["unassalpha"],
                compression="zlib",
                extratags=tags,
                metadata=None,
            )
    return buffer.getvalue()
