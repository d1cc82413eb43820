"""Make a rough placing exact, by Gauss-Newton steps on ever sharper pictures, and say how well the details agree."""

import cv2
import numpy as np

from slidescout.audit.search import Candidate, cells_per_px
from slidescout.imaging import Affine, Array, Floats, Grey, Mask, Points, transform
from slidescout.imaging.masks import positions

_MOST_POINTS = 3000
_BLURS_CELLS = (6.0, 3.0, 1.5, 0.8)
_STEPS_AT_EACH_BLUR = 4
_SETTLED_CELLS = 0.05  # of the blur
_STIFFNESS_CELLS = 3.0  # content of this radius has as much say in scale, turn and shear as the rough placing
_OUTLIER_SIGMAS = 2.0  # where a tile was filled in, or a box drawn, the two pictures differ
_OUTLINE_BLUR_CELLS = 3.0  # serial sections share their outline; what is finer tells them apart
_NOISE_CODES = 1.0


class Aligner:
    """For one scan and one macro, both as darkness in cells. `compared` and `known` are of the scan."""

    def __init__(self, macro: Grey, scan: Grey, compared: Mask, known: Mask) -> None:
        cells = positions(compared)
        if len(cells) > _MOST_POINTS:
            cells = cells[np.random.default_rng(0).choice(len(cells), _MOST_POINTS, replace=False)]
        self.points: Points = cells.astype(float)
        self._middle = self.points.mean(axis=0)
        self._terms = np.column_stack([self.points - self._middle, np.ones(len(cells))])
        self._first_blur_cells = cells_per_px(compared)
        self._macro = {blur: _with_slopes(_blurred(macro, blur)) for blur in _BLURS_CELLS}
        self._scan = {blur: blurred_within(scan, known, blur)[cells[:, 1], cells[:, 0]] for blur in _BLURS_CELLS}

    def align(self, rough: Affine) -> Candidate:
        start = np.column_stack([rough[:, :2], transform(rough, self._middle)])
        centred = start
        for blur in _BLURS_CELLS:
            if blur > self._first_blur_cells:
                continue
            for _ in range(_STEPS_AT_EACH_BLUR):
                change = self._step(centred, start, blur)
                centred = centred + change
                if np.abs(self._terms @ change.T).max() < _SETTLED_CELLS * blur:
                    break
        linear = centred[:, :2]
        to_macro = np.column_stack([linear, centred[:, 2] - linear @ self._middle])
        return Candidate(self._agreement(centred), to_macro)

    def _sampled(self, centred: Affine, blur: float) -> Array:
        """The macro's darkness and its two slopes, under each point."""
        x, y = (centred @ self._terms.T).astype(np.float32)
        return np.asarray(cv2.remap(self._macro[blur], x[None], y[None], cv2.INTER_LINEAR)[0], float)

    def _step(self, centred: Affine, start: Affine, blur: float) -> Affine:
        """The macro is taken to be the scan times a gain plus an offset, but for the shift that is solved for."""
        macro, slope_x, slope_y = self._sampled(centred, blur).T
        scan = self._scan[blur] - self._scan[blur].mean()
        misfit = macro - macro.mean() - scan * (scan @ macro) / (scan @ scan + 1)
        weights = 1 / (1 + misfit**2 / (_OUTLIER_SIGMAS**2 * np.mean(misfit**2) + _NOISE_CODES))
        by_affine = np.hstack([self._terms * slope_x[:, None], self._terms * slope_y[:, None]])
        design = np.column_stack([by_affine, scan, np.ones_like(scan)])
        weighted = design.T * weights
        stiffness = _STIFFNESS_CELLS**2 * weights @ (slope_x**2 + slope_y**2)
        pull = stiffness * np.array([1, 1, 0, 1, 1, 0, 0, 0])
        way_back = np.append(start - centred, (0, 0))
        solution = np.linalg.solve(weighted @ design + np.diag(pull + 1), pull * way_back - weighted @ misfit)
        return np.asarray(solution[:6].reshape(2, 3))

    def _agreement(self, centred: Affine) -> float:
        sharp = _BLURS_CELLS[-1]
        macro = self._sampled(centred, sharp)[:, 0] - self._sampled(centred, _OUTLINE_BLUR_CELLS)[:, 0]
        scan = self._scan[sharp] - self._scan[_OUTLINE_BLUR_CELLS]
        (macro_variance, covariance), (_, scan_variance) = np.cov(macro, scan, bias=True)
        return float(covariance / np.sqrt((macro_variance + _NOISE_CODES) * (scan_variance + _NOISE_CODES)))


def _blurred(picture: Array, blur_cells: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(picture.astype(np.float32), (0, 0), blur_cells))


def blurred_within(picture: Grey, where: Mask, blur_cells: float) -> Floats:
    """What lies outside has no say."""
    support = _blurred(where, blur_cells).clip(np.finfo(np.float32).eps)
    return np.asarray(_blurred(picture * where, blur_cells) / support)


def _with_slopes(picture: Array) -> Array:
    slope_x = cv2.Sobel(picture, cv2.CV_32F, 1, 0, ksize=1, scale=0.5)
    slope_y = cv2.Sobel(picture, cv2.CV_32F, 0, 1, ksize=1, scale=0.5)
    return cv2.merge([picture, slope_x, slope_y])
