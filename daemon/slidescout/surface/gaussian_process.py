"""The surface as a Gaussian process.

It is the slide's tilt and bow, which all pieces share, plus each piece's own level and warp, plus any steps and
roughness that the heights have shown. One height gives a constant, heights in a row a line, three a plane, and more a
smooth surface.
"""

from typing import NamedTuple

import numpy as np

from slidescout.imaging.types import Floats, Points
from slidescout.surface.neighbourhoods import neighbourhoods
from slidescout.surface.sites import MAIN_TERRACE, Sites

# What is expected before anything is measured: each part's standard deviation, and the length over which it varies.
_SLIDE_LEVEL_UM = 300.0  # about the mean of the heights; so wide that it has no say
TILT_UM_PER_MM = 6.0
_BOW_UM = 5.0
_BOW_LENGTH_MM = 14.0
_PIECE_LEVEL_UM = 2.0
_WARP_UM = 1.5
_WARP_LENGTH_MM = 5.0
_STEP_UM = 30.0
_ROUGHNESS_LENGTH_MM = 3.0
_AUTOFOCUS_NOISE_UM = 0.25


class Prediction(NamedTuple):
    z_um: Floats
    deviation_um: Floats


def predict(measured: Sites, z_um: Floats, targets: Sites) -> Prediction:
    """The height at each target, and its standard deviation. There must be at least one measured height."""
    whole = Prediction(np.empty(len(targets)), np.empty(len(targets)))
    for near in neighbourhoods(targets.mm, measured.mm):
        part = _predict_from_all(measured.at(near.heights), z_um[near.heights], targets.at(near.targets))
        whole.z_um[near.targets] = part.z_um
        whole.deviation_um[near.targets] = part.deviation_um
    return whole


def precision_of(measured: Sites) -> Floats:
    """The inverse of the measured heights' covariance."""
    whitener = _whitener(measured)
    return np.asarray(whitener.T @ whitener)


def influence_of(measured: Sites, precision: Floats, targets: Sites) -> Floats:
    """A row for each target: how far it moves with each height."""
    return np.asarray(_covariance(targets, measured, measured.mm.mean(axis=0)) @ precision)


def _predict_from_all(measured: Sites, z_um: Floats, targets: Sites) -> Prediction:
    middle_mm = measured.mm.mean(axis=0)
    whitener = _whitener(measured)
    loadings = _covariance(targets, measured, middle_mm) @ whitener.T
    mean_um = z_um.mean() + loadings @ (whitener @ (z_um - z_um.mean()))
    explained = np.einsum("ij,ij->i", loadings, loadings)
    variance = _variance(targets, middle_mm) - explained
    return Prediction(mean_um, np.sqrt(variance.clip(min=0)))


def _whitener(measured: Sites) -> Floats:
    """The matrix that turns the measured heights into independent numbers of unit variance."""
    covariance = _covariance(measured, measured, measured.mm.mean(axis=0))
    covariance += _AUTOFOCUS_NOISE_UM**2 * np.eye(len(measured))
    return np.asarray(np.linalg.inv(np.linalg.cholesky(covariance)), np.float64)


def _covariance(these: Sites, those: Sites, middle_mm: Points) -> Floats:
    """The slide tilts about `middle_mm`."""
    squared_mm2 = these.squared_separations_mm2(those)
    own = _PIECE_LEVEL_UM**2 + _WARP_UM**2 * _smooth_correlation(squared_mm2, _WARP_LENGTH_MM)
    if those.terrace.any():
        own += _STEP_UM**2 * (these.on_same_terrace(those) & (those.terrace != MAIN_TERRACE))
    if those.roughness_um.any():
        # This correlation has a cusp, so it follows a sudden change and does not ring.
        correlation = np.exp(-np.sqrt(squared_mm2) / _ROUGHNESS_LENGTH_MM)
        own += np.outer(these.roughness_um, those.roughness_um) * correlation

    total = own * these.on_same_piece(those)
    total += _BOW_UM**2 * _smooth_correlation(squared_mm2, _BOW_LENGTH_MM)
    total += TILT_UM_PER_MM**2 * (these.mm - middle_mm) @ (those.mm - middle_mm).T
    total += _SLIDE_LEVEL_UM**2
    return np.asarray(total)


def _variance(sites: Sites, middle_mm: Points) -> Floats:
    """Each site's covariance with itself."""
    everywhere = _SLIDE_LEVEL_UM**2 + _BOW_UM**2 + _PIECE_LEVEL_UM**2 + _WARP_UM**2
    tilt = TILT_UM_PER_MM**2 * np.square(sites.mm - middle_mm).sum(axis=1)
    step = _STEP_UM**2 * (sites.terrace != MAIN_TERRACE)
    return np.asarray(everywhere + tilt + step + sites.roughness_um**2)


def _smooth_correlation(squared_mm2: Floats, length_mm: float) -> Floats:
    return np.exp(squared_mm2 * (-0.5 / length_mm**2))
