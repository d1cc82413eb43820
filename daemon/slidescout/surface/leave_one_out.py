"""Check each height against the surface of the others, to find a fold, or dust under the coverslip."""

from typing import NamedTuple, Self

import numpy as np

from slidescout.imaging.types import Floats, Mask
from slidescout.surface.gaussian_process import precision_of
from slidescout.surface.neighbourhoods import neighbourhoods
from slidescout.surface.sites import Sites

# An outlier misses the others' surface by both of these.
_OUTLIER_UM = 3
_OUTLIER_DEVIATIONS = 5
_LEAST_TO_BLAME_ONE = 5  # among fewer heights, a miss could be any one's fault
_MOST_OUTLIER_SHARE = 0.25
_DEVIATIONS_PER_MEDIAN = 1.48  # for the sizes of normal errors


class Checked(NamedTuple):
    is_outlier: Mask
    roughness_um: Floats


class _Others(NamedTuple):
    """Some of the heights, with what is needed to predict each from the rest."""

    kept: Mask
    precision: Floats

    def without(self, index: int) -> Self:
        kept = self.kept.copy()
        kept[index] = False
        row = self.precision[index]
        return type(self)(kept, self.precision - np.outer(row, row) / row[index])

    def deviations_um(self) -> Floats:
        """How closely the rest should predict each height."""
        return np.asarray(np.where(self.kept, np.diag(self.precision), 1) ** -0.5)

    def misses_um(self, z_um: Floats) -> Floats:
        """How far the rest are from predicting each height; 0 for those that are not kept."""
        weights = self.precision @ (z_um - z_um[self.kept].mean())
        return np.asarray(np.abs(weights) * self.deviations_um() ** 2 * self.kept)


def leave_one_out(sites: Sites, z_um: Floats) -> Checked:
    whole = Checked(np.zeros(len(sites), bool), np.zeros(len(sites)))
    for near in neighbourhoods(sites.mm, sites.mm):
        part = _check_all(sites.at(near.heights), z_um[near.heights])
        own = near.heights.searchsorted(near.targets)
        whole.is_outlier[near.targets] = part.is_outlier[own]
        whole.roughness_um[near.targets] = part.roughness_um[own]
    return whole


def _check_all(sites: Sites, z_um: Floats) -> Checked:
    others = _Others(np.ones(len(sites), bool), precision_of(sites))
    most_outliers = int(_MOST_OUTLIER_SHARE * len(sites)) if len(sites) >= _LEAST_TO_BLAME_ONE else 0
    for _ in range(most_outliers):
        fewer = _without_worst(others, z_um)
        if fewer is None:
            break
        others = fewer
    # Where a height that is kept misses by as many deviations as an outlier, the tissue is rough.
    excess = others.misses_um(z_um) ** 2 - (_OUTLIER_DEVIATIONS * others.deviations_um()) ** 2
    return Checked(~others.kept, np.sqrt(excess.clip(min=0)))


def _without_worst(others: _Others, z_um: Floats) -> _Others | None:
    """None if the worst height is no outlier."""
    misses_um = others.misses_um(z_um)
    surprise = np.where(misses_um > _OUTLIER_UM, misses_um / others.deviations_um(), 0)
    worst = int(surprise.argmax())
    if surprise[worst] <= _OUTLIER_DEVIATIONS:
        return None
    # On a slide that is rough all over, it must also stand out from the heights that would be left.
    fewer = others.without(worst)
    left = (fewer.misses_um(z_um) / fewer.deviations_um())[fewer.kept]
    usual = _DEVIATIONS_PER_MEDIAN * np.median(left)
    return fewer if surprise[worst] > _OUTLIER_DEVIATIONS * usual else None
