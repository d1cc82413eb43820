"""Masks as annotations: white on black for one class, or a label map with a value for each."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data import Box
from slidescout.errors import BadSettings
from slidescout.imaging import Array, Mask, rescale_labels, size_of
from slidescout.labelled import TISSUE, UNSURE_TISSUE
from slidescout_training.patches.annotations.mask_pixels import read_mask_values
from slidescout_training.patches.annotations.shapes import Annotation
from slidescout_training.patches.areas import MaskArea
from slidescout_training.patches.classes import IGNORE
from slidescout_training.patches.slides import Slide

_MAX_CLASSES = 64
_LEAST_WHITE = 128  # a lone value below this is a class's number, unless it is 1
_SOFT_THRESHOLD = 0.75  # of the highest value
_LEAST_SOFT_VALUES = 4
_MOST_FLAT_SHARE = 0.25  # of a soft edge's pixels; those of a class mostly have neighbours of their own value
_SHAPE_ERROR_PX = 2
_SHAPE_ERROR_SHARE = 0.01
_LEAST_SCANNED_SHARE = 0.9


class _MaskClass(NamedTuple):
    label: str
    mask: Mask
    value: int | None = None
    is_in_label_map: bool = False


def read_masks(files: Mapping[str, Path], slide: Slide) -> list[Annotation]:
    """An annotation for each piece of each class. All are put on the finest mask's grid."""
    pictures = {label: read_mask_values(path) for label, path in files.items()}
    left, top, right, bottom = _spanned_box(list(pictures.values()), list(files.values()), slide)
    width, height = max(map(size_of, pictures.values()))
    cell = ((right - left) / width, (bottom - top) / height)
    annotations = []
    for label, values in pictures.items():
        for found in _classes_in(values, label, files[label]):
            mask = rescale_labels(found.mask.view(np.uint8), (width, height)).view(bool)
            pieces = MaskArea(found.label, mask, cell, (left, top)).parts()
            annotations += [Annotation(piece, found.value, found.is_in_label_map) for piece in pieces]
    return annotations


def _spanned_box(pictures: Sequence[Array], paths: Sequence[Path], slide: Slide) -> Box:
    """The whole slide; or its scanned part, which is what QuPath exports."""
    whole = (0, 0, *slide.size)
    fit_whole = all(_has_shape_of(values, whole) for values in pictures)
    fit_bounds = all(_has_shape_of(values, slide.bounds) for values in pictures)
    if fit_whole and (not fit_bounds or all(_lies_in_bounds(values, slide) for values in pictures)):
        return whole
    if fit_bounds:
        return slide.bounds
    misfit = next(path for path, values in zip(paths, pictures, strict=True) if not _has_shape_of(values, whole))
    width, height = slide.size
    raise BadSettings(f"{misfit} must span its slide, which is {width} x {height}, but it has another shape")


def _has_shape_of(values: Array, box: Box) -> bool:
    left, top, right, bottom = box
    width, height = size_of(values)
    expected_height = width * (bottom - top) / (right - left)
    return abs(expected_height - height) <= _SHAPE_ERROR_PX + _SHAPE_ERROR_SHARE * height


def _lies_in_bounds(values: Array, slide: Slide) -> bool:
    """Whether what a mask marks was scanned, if the mask spans the whole slide."""
    cells_per_px = values.shape[1] / slide.size[0]
    left, top, right, bottom = (round(side * cells_per_px) for side in slide.bounds)
    scanned = np.count_nonzero(values[top:bottom, left:right])
    return bool(scanned >= _LEAST_SCANNED_SHARE * np.count_nonzero(values))


def _classes_in(values: Array, label: str, path: Path) -> Iterator[_MaskClass]:
    present = np.unique(values[values > 0]).tolist()
    if label == "tissue" and set(present) <= {UNSURE_TISSUE, TISSUE}:  # as training's own masks are
        yield _MaskClass(label, values == TISSUE)
        yield _MaskClass(IGNORE, values == UNSURE_TISSUE)
    elif _is_soft(values, present):
        yield _MaskClass(label, values > _SOFT_THRESHOLD * present[-1])
    elif len(present) > _MAX_CLASSES:
        raise BadSettings(f"{path} has {len(present)} values; a label map may have {_MAX_CLASSES} classes")
    else:
        for value in present:
            is_in_label_map = len(present) > 1 or 1 < value < _LEAST_WHITE
            yield _MaskClass(label, values == value, value, is_in_label_map)


def _is_soft(values: Array, present: list[int]) -> bool:
    """Whether the values between black and white are a brush's or a resized mask's edge, and not classes."""
    if len(present) < _LEAST_SOFT_VALUES or present[-1] < _LEAST_WHITE:
        return False
    is_between = (values > 0) & (values < present[-1])
    is_flat = cv2.morphologyEx(values, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    return bool(is_flat[is_between].mean() < _MOST_FLAT_SHARE)
