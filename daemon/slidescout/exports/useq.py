"""useq-schema's MDASequence, for pymmcore-plus."""

import json

from slidescout.exports.stops import Stop
from slidescout.settings.scanner import Scanner

SUFFIXES = (".useq.json", ".useq-focus.json", ".useq-blank.json")


def encode(stops: list[Stop], scanner: Scanner) -> bytes:
    positions = [{"x": stop.x_um, "y": stop.y_um, "name": stop.name} for stop in stops]
    return json.dumps({"stage_positions": positions}).encode()
