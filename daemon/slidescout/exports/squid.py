"""Squid's coordinates CSV, in millimetres. Focus points use it too: Squid's focus map skips rows that have no Z."""

from slidescout.exports.stops import Stop, Suffixes
from slidescout.settings.scanner import Scanner

SUFFIXES = Suffixes(".squid.csv", ".squid-focus.csv", ".squid-blank.csv")
_UM_PER_MM = 1000


def encode(stops: list[Stop], scanner: Scanner) -> bytes:
    """All the stops have a Z, or none has."""
    lines = ["region,x (mm),y (mm)" if stops[0].z_um is None else "region,x (mm),y (mm),z (mm)"]
    for stop in stops:
        lengths_um = [stop.x_um, stop.y_um] if stop.z_um is None else [stop.x_um, stop.y_um, stop.z_um]
        cells = [f"{length_um / _UM_PER_MM:.5f}" for length_um in lengths_um]
        lines.append(",".join([stop.group, *cells]))
    return "".join(f"{line}\n" for line in lines).encode()
