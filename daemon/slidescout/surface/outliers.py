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
    above_um = np.full(len(z_um), np.nan)
    outliers: dict[OutlierCause, Mask] = {"beyond_z_travel": beyond_travel}
    nothing_trusted = np.zeros(len(z_um), bool)
    if not usable.any():
        return Screened(measured.sites, z_um, above_um, nothing_trusted, outliers)

    up_um = z_um if scanner.coverslip_side == "higher" else -z_um
    plane = find_plane(measured.sites.mm[usable], up_um[usable])
    above_um[usable] = plane.above_um
    if plane.undecided or off_plane(above_um).sum() > _MOST_OFF_PLANE_SHARE * usable.sum():
        return Screened(measured.sites, z_um, above_um, nothing_trusted, outliers)
    outliers["coverslip"] = on_coverslip(above_um)
    outliers["off_plane"] = off_plane(above_um)

    level = on_plane(above_um)
    terraces = measured.sites.terrace.copy()
    terraces[level] = find_terraces(measured.sites.at(level), z_um[level])
    sites = replace(measured.sites, terrace=terraces)

    off_surface = np.zeros(len(z_um), bool)
    roughness_um = np.zeros(len(z_um))
    off_surface[level], roughness_um[level] = leave_one_out(sites.at(level), z_um[level])
    outliers["off_surface"] = off_surface
    return Screened(replace(sites, roughness_um=roughness_um), z_um, above_um, level & ~off_surface, outliers)


def off_plane(above_um: Floats) -> Mask:
    """The heights that neither the slide's plane nor its coverslip accounts for."""
    return np.asarray(~np.isnan(above_um) & ~on_plane(above_um) & ~on_coverslip(above_um))
