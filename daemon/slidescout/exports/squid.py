"""Squid's coordinates CSV, in millimetres. Focus points use it too: Squid's focus map skips rows that have no Z."""

from slidescout.exports.stops import Stop
from slidescout.settings.scanner import Scanner

SUFFIXES = (".squid.csv", ".squid-focus.csv", ".squid-blank.csv")
_UM_PER_MM = 1000


def encode(stops: list[Stop], scanner: Scanner) -> bytes:
    lines = ["region,x (mm),y (mm)\n"]
    for stop in stops:
        x_mm = stop.x_um / _UM_PER_MM
        y_mm = stop.y_um / _UM_PER_MM
        lines.append(f"{stop.group},{x_mm:.5f},{y_mm:.5f}\n")
    return "".join(lines).encode()
