"""What the layers of an annotation mean: the preview, a mask for specimen, and any artifacts."""

import re
import zlib
from collections.abc import Sequence
from enum import Enum

import numpy as np

from slidescout.data import ARTIFACTS, Artifact
from slidescout.errors import BadSettings
from slidescout.files import to_rgb8
from slidescout.imaging import Array, Grey, Mask
from slidescout.labelled import TISSUE, UNSURE_TISSUE, Labelled, mask_values, scale_of
from slidescout_sim.render.canvas import add_artifacts
from slidescout_training.data.layers.layer import OPAQUE, Layer


class _Role(Enum):
    MASK = "mask"
    UNSURE = "unsure"


_ARTIFACT_WORDS = {word: artifact for artifact, traits in ARTIFACTS.items() for word in traits.layer_words}
_MASK_WORDS = {"mask", "tissue", "specimen"}
_DRAFT_MARK = re.compile(r"\(draft ([0-9a-f]{8})\)")
_HALF = 127
_LEAST_COLOUR = 32  # between a pixel's strongest and weakest channel; a colour profile shifts grey by less


def preview_name(drafted: Labelled) -> str:
    """A draft's bottom layer carries a checksum of its masks: a name is all that every save by Krita keeps."""
    return f"preview (draft {_checksum(drafted)})"


def is_as_drafted(layers: Sequence[Layer], slide: Labelled) -> bool:
    """A draft that needs no correction is passed by putting the word `checked` in a layer's name."""
    is_checked = any("checked" in _words(layer.name) for layer in layers)
    return not is_checked and _drafted_checksum(layers) == _checksum(slide)


def _checksum(slide: Labelled) -> str:
    return f"{zlib.crc32(slide.tissue_labels.tobytes() + slide.artifacts.tobytes()):08x}"


def _drafted_checksum(layers: Sequence[Layer]) -> str | None:
    marks = (_DRAFT_MARK.search(layer.name) for layer in layers)
    return next((mark[1] for mark in marks if mark), None)


def labelled_from(layers: Sequence[Layer], um_per_px: float | None) -> Labelled:
    if len(layers) < 2:
        raise BadSettings(
            "it has one layer, so it was flattened. In Krita, save it as .kra or .ora; "
            "a TIFF keeps its layers only with 'Flatten the image' unticked and no layer in a group"
        )
    is_draft = _drafted_checksum(layers) is not None
    preview, *others = _preview_first(layers)
    image = to_rgb8(preview.pixels)
    masks = _mask_layers(others, is_draft)
    tissue = np.zeros(image.shape[:2], np.uint8)
    for layer in masks:
        tissue[_painted(layer, is_draft)] = TISSUE

    artifacts = np.zeros_like(tissue)
    are_artifacts_marked = False
    for layer in others:
        role = _role(layer)
        if role == _Role.MASK or any(layer is mask for mask in masks):
            continue
        painted = _painted(layer, is_draft)
        if role == _Role.UNSURE:
            tissue[painted] = UNSURE_TISSUE
        elif isinstance(role, Artifact):
            add_artifacts(artifacts, painted * np.uint8(role))
            are_artifacts_marked = True
        elif painted.any():
            raise _unknown_layer(layer)
    if not are_artifacts_marked:
        artifacts[:] = Artifact.UNSURE
    return Labelled(image, tissue, artifacts, scale_of(image, um_per_px))


def _preview_first(layers: Sequence[Layer]) -> list[Layer]:
    """The preview is the bottom layer, unless a draft's layers were put in another order."""
    return sorted(layers, key=lambda layer: not _DRAFT_MARK.search(layer.name))


def _mask_layers(layers: Sequence[Layer], is_draft: bool) -> list[Layer]:
    """Those that are named so, less any hidden spare copy; else the one next above the preview."""
    named = [layer for layer in layers if _role(layer) == _Role.MASK]
    if named:
        return [layer for layer in named if layer.is_visible] or named
    if is_draft and _role(layers[0]):
        raise BadSettings("it has no layer named mask")
    return [layers[0]]


def _role(layer: Layer) -> _Role | Artifact | None:
    """By a word in the layer's name, or else in the name of a group that holds it."""
    for name in (layer.name, *layer.groups):
        words = _words(name)
        artifacts = [_ARTIFACT_WORDS[word] for word in words if word in _ARTIFACT_WORDS]
        if "unsure" in words:
            return _Role.UNSURE
        if artifacts:
            return artifacts[0]
        if _MASK_WORDS.intersection(words):
            return _Role.MASK
    return None


def _words(name: str) -> list[str]:
    """In the singular."""
    return [word if word == "glass" else word.removesuffix("s") for word in re.findall("[a-z]+", name.lower())]


def _unknown_layer(layer: Layer) -> BadSettings:
    if not layer.name:
        return BadSettings("its layers have no names, as when Krita exports a TIFF: save it as .kra or .ora")
    words = ", ".join(["mask", *_ARTIFACT_WORDS, "unsure"])
    return BadSettings(f"the layer {layer.name!r} must be named for one of: {words}")


def _painted(layer: Layer, is_draft: bool) -> Mask:
    """On a draft's clear layers, and on any that is coloured, all paint counts: Krita's brush starts out black.
    On other layers white counts, and black does not."""
    if layer.erases:
        raise BadSettings(f"the layer {layer.name!r} erases from those below it: merge it with them")
    pixels = np.atleast_3d(layer.pixels)
    opacity = _opacity(pixels, layer.layer_mask)
    covered = opacity > _HALF
    if not covered.all() and (is_draft or _has_colour(pixels[covered])):
        return np.asarray(covered)
    return np.asarray(_through(mask_values(pixels), layer.layer_mask) > _HALF)


def _opacity(pixels: Array, layer_mask: Grey | None) -> Grey:
    has_alpha = pixels.shape[2] in (2, 4)
    alpha = mask_values(pixels[..., -1]) if has_alpha else np.full(pixels.shape[:2], OPAQUE, np.uint8)
    return _through(alpha, layer_mask)


def _through(values: Grey, layer_mask: Grey | None) -> Grey:
    return values if layer_mask is None else mask_values(np.dstack([values, layer_mask]))


def _has_colour(paint: Array) -> bool:
    """`paint` has a row of channels for each pixel."""
    if paint.shape[1] < 3:
        return False
    spread = np.ptp(paint[:, :3], axis=1)
    return bool((spread > _LEAST_COLOUR / OPAQUE * np.iinfo(paint.dtype).max).any())
