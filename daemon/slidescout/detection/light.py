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
_OUTLIER = 0.015  # a cell that is this share off the field is dirt, print or unseen tissue
_LEAST_CLEAN_SHARE = 0.7  # of the bare cells, however mottled they are
# Keeps the vignette's fit from swinging where little glass is bare. Its constant term is free.
_RIDGE = 0.05 * np.diag(np.array([0, 1, 1, 1, 1, 1], np.float32))
_MEAN_OF_CHANNELS = np.full(3, 1 / 3, np.float32)
_MEDIAN_CELLS = 5
_WIDEST_RANGE = 4.0  # the field stays within this factor of its mean


def flatten(picture: Rgb, um_per_px: float, bare: Mask) -> Rgb:
    """`bare` spans the picture, at any resolution. With no bare glass in view, the brightest parts stand for it."""
    cells = rescale(picture, scaled_size(picture, um_per_px / _CELL_UM))
    bare_cells = rescale(bare * np.uint8(255), size_of(cells)) > _WHOLLY_BARE
    if np.count_nonzero(bare_cells) < _LEAST_BARE_CELLS:
        return cv2.transform(picture, np.diag(FLAT_GLASS / glass_colour(picture).clip(_DIMMEST_GLASS)))
    field = _light_field(cells, bare_cells)
    # In 8 bits the division is several times as quick; stretched to their full range, they are fine enough.
    stretch = 255 / float(field.max())
    divisor = cv2.resize(cv2.convertScaleAbs(field, alpha=stretch), size_of(picture))
    return cv2.divide(picture, divisor, scale=FLAT_GLASS * stretch)


def _light_field(cells: Rgb, bare: Mask) -> Array:
    """The colour that bare glass would have in each cell.

    A line or a speck would pull the fit towards itself, so those go first. What is broader and fainter stands out
    from a first fit, and is left out of the second.
    """
    log_light = np.log(cells.clip(1), dtype=np.float32)
    neighbours = np.log(cv2.medianBlur(cells, _MEDIAN_CELLS).clip(1), dtype=np.float32)
    even = _close_to(neighbours, log_light, bare)
    clean = _close_to(_fit_field(log_light, even), log_light, even)
    field = np.exp(_fit_field(log_light, clean))
    glass = np.array(cv2.mean(field, clean.view(np.uint8))[:3])
    field = cv2.min(field, glass * _WIDEST_RANGE)
    return cv2.max(field, (glass / _WIDEST_RANGE).clip(_DIMMEST_GLASS))


def _close_to(expected: Array, log_light: Array, bare: Mask) -> Mask:
    """The bare cells, less the outliers."""
    deviation = cv2.absdiff(expected, log_light) @ _MEAN_OF_CHANNELS
    deviations = np.sort(deviation[bare])
    usual_deviation = float(deviations[int(_LEAST_CLEAN_SHARE * (len(deviations) - 1))])
    return np.asarray(bare & (deviation <= max(_OUTLIER, usual_deviation)))


def _fit_field(log_light: Array, bare: Mask) -> Array:
    """A quadratic for the vignette, then what is left of the light, smoothed over the bare cells."""
    field = _fit_quadratic(log_light, bare)
    weight = cv2.merge([bare.astype(np.float32)] * 3)
    for smoothing_um in _SMOOTHING_UM:
        support = np.maximum(_smoothed(weight, smoothing_um), _LEAST_SUPPORT)
        field += _smoothed((log_light - field) * weight, smoothing_um) / support
    return field


def _smoothed(cells: Array, reach_um: float) -> Array:
    window = (1 + 2 * round(reach_um / _CELL_UM),) * 2
    return cv2.blur(cv2.blur(cells, window), window)


def _fit_quadratic(log_light: Array, bare: Mask) -> Array:
    """By least squares, about the middle of the bare glass."""
    weight = bare.ravel().astype(np.float32)
    y, x = np.indices(bare.shape, np.float32).reshape(2, -1) * (2 / max(bare.shape))
    x -= np.average(x, weights=weight)
    y -= np.average(y, weights=weight)
    terms = np.array([np.ones_like(x), x, y, x * x, x * y, y * y])
    on_bare = terms * weight
    coefficients = np.linalg.solve(on_bare @ terms.T + _RIDGE, on_bare @ log_light.reshape(-1, 3))
    return np.asarray(terms.T @ coefficients, np.float32).reshape(log_light.shape)
