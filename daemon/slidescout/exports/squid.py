"""Squid's coordinates CSV, in millimetres. Focus points use it too: Squid's focus map skips rows that have no Z."""

from slidescout.exports.stops import Stop
from slidescout.settings.scanner import Scanner

SUFFIXES = (".squid.csv", ".squid-focus.csv", ".squid-blank.csv")


def encode(stops: list[Stop], scanner: Scanner) -> bytes:
    rows = (f"{stop.group},{stop.x_um / 1000:.5f},{stop.y_um / 1000:.5f}\n" for stop in stops)
    return ("region,x (mm),y (mm)\n" + "".join(rows)).encode()
