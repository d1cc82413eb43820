"""Flatten a picture's light, by a smooth field that is measured on its bare glass alone."""

import cv2
import numpy as np

from slidescout.imaging import Array, Mask, Rgb, glass_colour, rescale, scaled_size, size_of

FLAT_GLASS = 224
"""The level of bare glass in a flattened picture. It leaves room for what is brighter."""

_CELL_UM = 600
_DIMMEST_GLASS = 16  # a darker picture is not stretched any further
_WHOLLY_BARE = 240  # of 255
_LEAST_BARE_CELLS = 8
_SMOOTHING_UM = (5000, 1500)  # the first bridges a section, and the second follows a shadow on open glass
_LEAST_SUPPORT = 0.03  # where less of its surroundings is bare, a cell keeps to the smoother field
_OUTLIER = 0.025  # a cell that is this share off the field is dirt, print or unseen tissue
_STIFFNESS = 0.05  # keeps the vignette's fit from swinging where little glass is bare
_WIDEST_RANGE = 4.0  # the field stays within this factor of its mean


def flatten(picture: Rgb, um_per_px: float, bare: Mask) -> Rgb:
    """`bare` spans the picture, at any resolution. With no bare glass in view, the brightest parts stand for it."""
    cells = rescale(picture, scaled_size(picture, um_per_px / _CELL_UM))
    bare_cells = rescale(bare * np.uint8(255), size_of(cells)) > _WHOLLY_BARE
    if np.count_nonzero(bare_cells) < _LEAST_BARE_CELLS:
        return cv2.transform(picture, np.diag(FLAT_GLASS / glass_colour(picture).clip(_DIMMEST_GLASS)))
    log_light = np.log(cells.clip(1), dtype=np.float32)
    deviation = np.abs(_fit_field(log_light, bare_cells) - log_light).mean(axis=2)
    clean = bare_cells & (deviation <= max(_OUTLIER, float(np.percentile(deviation[bare_cells], 70))))
    field = np.exp(_fit_field(log_light, clean))
    glass = field[clean].mean(axis=0)
    field = field.clip(glass / _WIDEST_RANGE, glass * _WIDEST_RANGE).clip(_DIMMEST_GLASS)
    # In 8 bits the division is several times as quick; stretched to their full range, they are fine enough.
    stretch = 255 / float(field.max())
    divisor = cv2.resize(cv2.convertScaleAbs(field, alpha=stretch), size_of(picture))
    return cv2.divide(picture, divisor, scale=FLAT_GLASS * stretch)


def _fit_field(log_light: Array, bare: Mask) -> Array:
    """A quadratic for the vignette, then what is left of the light, smoothed over the bare cells."""
    field = _fit_quadratic(log_light, bare)
    weight = bare.astype(np.float32)
    for smoothing_um in _SMOOTHING_UM:
        window = (1 + 2 * round(smoothing_um / _CELL_UM),) * 2
        weighted = cv2.merge([*cv2.split((log_light - field) * weight[..., None]), weight])
        smooth = cv2.blur(cv2.blur(weighted, window), window)
        field += smooth[..., :3] / np.maximum(smooth[..., 3:], _LEAST_SUPPORT)
    return field


def _fit_quadratic(log_light: Array, bare: Mask) -> Array:
    y, x = (np.indices(bare.shape, np.float32) + 0.5) * (2 / max(bare.shape))
    x -= x[bare].mean()
    y -= y[bare].mean()
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=2)
    design = terms[bare]
    ridge = np.diag(np.array([0, 1, 1, 1, 1, 1], np.float32) * _STIFFNESS)
    coefficients = np.linalg.solve(design.T @ design + ridge, design.T @ log_light[bare])
    return np.asarray(terms @ coefficients, np.float32)
