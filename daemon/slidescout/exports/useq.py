"""useq-schema's MDASequence, for pymmcore-plus."""

import json

from slidescout.exports.stops import Stop, Suffixes
from slidescout.settings.scanner import Scanner

SUFFIXES = Suffixes(".useq.json", ".useq-focus.json", ".useq-blank.json")


def encode(stops: list[Stop], scanner: Scanner) -> bytes:
    return json.dumps({"stage_positions": [_position(stop) for stop in stops]}).encode()


def _position(stop: Stop) -> dict[str, object]:
    height = {} if stop.z_um is None else {"z": stop.z_um}
    return {"x": stop.x_um, "y": stop.y_um, **height, "name": stop.name}
