"""Where a scan may lie on a macro: normalised correlation at every shift, quarter turn, mirroring and scale."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.imaging import Affine, Array, Floats, Grey, Mask, Size, compose, size_of, stretch
from slidescout.imaging.masks import positions

_TURNS = [np.linalg.matrix_power([[0, -1], [1, 0]], quarters) for quarters in range(4)]
_ORIENTATIONS = [turn @ np.diag([mirror, 1]) for mirror in (1, -1) for turn in _TURNS]

_PATTERN_PX = 40  # the scan's content is shrunk to about this length
_CELLS_PER_PX = (1.5, 8.0)
_SCALE_STEP_PX = 2.0  # from one scale to the next, the content grows by this much
_BLUR_PX = 0.7
_OVERHANG_CELLS = 30  # a scan may reach past the glass that the macro shows
_NOISE_CODES = 3.0  # keeps bare glass from correlating with anything
_PEAKS = 8  # of each orientation and scale: a slide has up to about so many serial sections
_LEAST_CORRELATION = 0.3


class Candidate(NamedTuple):
    correlation: float
    to_macro: Affine
    """From the scan's cells to the macro's."""


def cells_per_px(compared: Mask) -> float:
    """How coarsely the search looks, and so how far off a candidate may be."""
    _, _, width, height = cv2.boundingRect(compared.view(np.uint8))
    return float(np.clip(max(width, height) / _PATTERN_PX, *_CELLS_PER_PX))


def search(macro: Grey, scan: Grey, compared: Mask, scales: tuple[float, float]) -> list[Candidate]:
    """The likeliest first. Only the `compared` cells of the scan count, so what it lacks elsewhere does no harm."""
    shrink = cells_per_px(compared)
    field, field_to_macro = _shrunk(_bounds(macro != 0), macro, shrink, _OVERHANG_CELLS)
    correlator = _Correlator(cv2.GaussianBlur(field, (0, 0), _BLUR_PX))
    layers = np.dstack([scan * compared, compared])
    pattern, pattern_to_scan = _shrunk(_bounds(compared), layers, shrink, 0)
    pattern = cv2.GaussianBlur(pattern, (0, 0), _BLUR_PX)
    scan_to_pattern = np.asarray(cv2.invertAffineTransform(pattern_to_scan), float)

    candidates = []
    for scale in _steps(scales, _SCALE_STEP_PX / max(size_of(pattern))):
        for orientation in _ORIENTATIONS:
            turned, to_turned = _turned(pattern, scale * orientation)
            for correlation, shift in correlator.peaks(turned):
                to_field = compose(to_turned, scan_to_pattern)
                to_field[:, 2] += shift
                candidates.append(Candidate(correlation, compose(field_to_macro, to_field)))
    return sorted(candidates, key=lambda candidate: -candidate.correlation)


def _bounds(mask: Mask) -> tuple[int, int, int, int]:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return x, y, max(1, width), max(1, height)


def _shrunk(bounds: tuple[int, int, int, int], cells: Array, shrink: float, margin: int) -> tuple[Array, Affine]:
    """That part of a picture with an empty margin, and the affine from its pixels back to the picture's."""
    x, y, width, height = bounds
    inside = cells[y : y + height, x : x + width].astype(np.float32)
    part = cv2.copyMakeBorder(inside, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
    size = (math.ceil(part.shape[1] / shrink), math.ceil(part.shape[0] / shrink))
    to_cells = stretch(size, size_of(part))
    to_cells[:, 2] += (x - margin, y - margin)
    return cv2.resize(part, size, interpolation=cv2.INTER_AREA), to_cells


def _steps(scales: tuple[float, float], step: float) -> Floats:
    """The middles of equal steps, by ratio, from the least scale to the greatest."""
    count = math.ceil(math.log(scales[1] / scales[0]) / step)
    return np.geomspace(*scales, 2 * count + 1)[1::2]


def _turned(pattern: Array, linear: Array) -> tuple[Array, Affine]:
    width, height = np.ceil(np.abs(linear) @ size_of(pattern)).astype(int).tolist()
    old_middle = np.subtract(size_of(pattern), 1) / 2
    new_middle = np.subtract((width, height), 1) / 2
    affine = np.column_stack([linear, new_middle - linear @ old_middle])
    return cv2.warpAffine(pattern, affine, (width, height)), affine


class _Correlator:
    """Weighted normalised correlation by the Fourier transform, which is taken of the field only once."""

    def __init__(self, field: Array) -> None:
        self._size: Size = size_of(field)
        self._padded_shape = [cv2.getOptimalDFTSize(side) for side in field.shape]
        self._field = self._spectrum(field)
        self._squares = self._spectrum(field * field)

    def peaks(self, pattern: Array) -> Iterator[tuple[float, Array]]:
        """The best correlations, each with the pattern's shift. Its layers are weighted darkness, and the weights."""
        columns, rows = np.subtract(self._size, size_of(pattern)) + 1
        if min(columns, rows) < 1:
            return
        correlations = self._correlations(pattern, rows, columns)
        is_peak = correlations >= cv2.dilate(correlations, np.ones((5, 5), np.uint8))
        shifts = positions(is_peak & (correlations > _LEAST_CORRELATION))
        heights = correlations[shifts[:, 1], shifts[:, 0]]
        for index in np.argsort(-heights)[:_PEAKS]:
            yield float(heights[index]), shifts[index]

    def _correlations(self, pattern: Array, rows: int, columns: int) -> Array:
        def slid_over(field: Array, spectrum: Array) -> Array:
            product = cv2.mulSpectrums(field, spectrum, 0, conjB=True)
            return cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)[:rows, :columns]

        weighted, weights = cv2.split(pattern / pattern[..., 1].sum())
        centred = weighted - weights * weighted.sum()
        pattern_variance = float(np.sum(centred**2 / weights.clip(np.finfo(np.float32).eps)))
        weights_spectrum = self._spectrum(weights)
        covariance = slid_over(self._field, self._spectrum(centred))
        mean = slid_over(self._field, weights_spectrum)
        variance = (slid_over(self._squares, weights_spectrum) - mean**2).clip(0)
        return np.asarray(covariance / np.sqrt((variance + _NOISE_CODES**2) * (pattern_variance + 1)))

    def _spectrum(self, picture: Array) -> Array:
        padded = np.zeros(self._padded_shape, np.float32)
        padded[: picture.shape[0], : picture.shape[1]] = picture
        return cv2.dft(padded)
