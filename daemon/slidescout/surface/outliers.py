"""Decide which of the measured heights to trust."""

from dataclasses import dataclass, replace

import numpy as np

from slidescout.data.surface import OutlierCause
from slidescout.imaging.types import Floats, Mask
from slidescout.settings.scanner import Scanner
from slidescout.surface.leave_one_out import leave_one_out
from slidescout.surface.plan_layout import Measured
from slidescout.surface.plane import THINNEST_COVERSLIP_UM, find_plane, on_coverslip, on_plane
from slidescout.surface.sites import Sites
from slidescout.surface.terraces import find_terraces

LEAST_TO_CHECK = 4
"""Any three heights lie on a plane, so it takes one more to show that one is wrong."""
_MOST_OFF_PLANE_SHARE = 1 / 3  # with more, there is no telling that the plane is the slide's
_REFUTING_MM = 2.0  # a trusted height this near to an outlier shows that the tissue does not rise or fall there


@dataclass(frozen=True)
class Screened:
    """Every array has a row for each measured height."""

    sites: Sites
    """With the terraces and roughness that the trusted heights show."""
    z_um: Floats
    above_plane_um: Floats
    """Towards the coverslip. NaN for a height that failed or is beyond the travel."""
    is_venture: Mask
    trusted: Mask
    outliers: dict[OutlierCause, Mask]
    """If the heights are at odds as a whole, none is trusted, and none is blamed for it."""

    def unrefuted(self) -> Mask:
        """The outliers that could be the tissue after all, and that no trusted height nearby speaks against."""
        possible = ~self.trusted & (np.abs(self.above_plane_um) < THINNEST_COVERSLIP_UM)
        outliers = self.sites.at(possible)
        trusted = self.sites.at(self.trusted)
        refutes = outliers.on_same_piece(trusted) & (outliers.separations_mm(trusted) <= _REFUTING_MM)
        possible[possible] = ~refutes.any(axis=1)
        return possible


def screen(measured: Measured, scanner: Scanner) -> Screened:
    z_um = measured.z_um
    lowest_um, highest_um = scanner.z_limits_um
    beyond_travel = (z_um < lowest_um) | (z_um > highest_um)
    usable = ~measured.failed & ~beyond_travel
    up_um = z_um if scanner.coverslip_side == "higher" else -z_um
    above_um = np.full(len(z_um), np.nan)
    is_decided = False
    if usable.any():
        plane = find_plane(measured.sites.mm[usable], up_um[usable], measured.is_venture[usable])
        above_um[usable] = plane.above_um
        is_decided = not plane.undecided and off_plane(above_um).sum() <= _MOST_OFF_PLANE_SHARE * usable.sum()

    level = is_decided & on_plane(above_um)
    sites, off_surface = _against_each_other(measured.sites, z_um, level)
    outliers: dict[OutlierCause, Mask] = {
        "beyond_z_travel": beyond_travel,
        "coverslip": is_decided & on_coverslip(above_um),
        "off_plane": is_decided & off_plane(above_um),
        "off_surface": off_surface,
    }
    return Screened(sites, z_um, above_um, measured.is_venture, level & ~off_surface, outliers)


def _against_each_other(sites: Sites, z_um: Floats, level: Mask) -> tuple[Sites, Mask]:
    """From the heights that are `level` with the plane: the sites with terraces and roughness, and the outliers."""
    off_surface = np.zeros(len(sites), bool)
    if not level.any():
        return sites, off_surface
    terraces = sites.terrace.copy()
    terraces[level] = find_terraces(sites.at(level), z_um[level])
    stepped = replace(sites, terrace=terraces)
    roughness_um = np.zeros(len(sites))
    off_surface[level], roughness_um[level] = leave_one_out(stepped.at(level), z_um[level])
    return replace(stepped, roughness_um=roughness_um), off_surface


def off_plane(above_um: Floats) -> Mask:
    """The heights that neither the slide's plane nor its coverslip accounts for."""
    return np.asarray(~np.isnan(above_um) & ~on_plane(above_um) & ~on_coverslip(above_um))
