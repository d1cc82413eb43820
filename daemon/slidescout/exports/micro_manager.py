"""Micro-Manager 2 position lists. Z is left out, since it is not known."""

import json

from slidescout.exports.stops import Stop
from slidescout.settings.scanner import Scanner

SUFFIXES = (".tiles.pos", ".focus.pos", ".blank.pos")


def _scalar(kind: str, value: object) -> dict[str, object]:
    return {"type": kind, "scalar": value}


def _array(kind: str, *values: object) -> dict[str, object]:
    return {"type": kind, "array": values}


def encode(stops: list[Stop], scanner: Scanner) -> bytes:
    positions = [_position(stop, scanner.xy_device) for stop in stops]
    document = {
        "encoding": "UTF-8",
        "format": "Micro-Manager Property Map",
        "major_version": 2,
        "minor_version": 0,
        "map": {"StagePositions": _array("PROPERTY_MAP", *positions)},
    }
    return json.dumps(document).encode()


def _position(stop: Stop, xy_device: str) -> dict[str, object]:
    device = _scalar("STRING", xy_device)
    device_position = {"Device": device, "Position_um": _array("DOUBLE", stop.x_um, stop.y_um)}
    return {
        "Label": _scalar("STRING", stop.name),
        "DefaultXYStage": device,
        "DefaultZStage": _scalar("STRING", ""),
        "GridRow": _scalar("INTEGER", stop.row),
        "GridCol": _scalar("INTEGER", stop.column),
        "Properties": _scalar("PROPERTY_MAP", {}),
        "DevicePositions": _array("PROPERTY_MAP", device_position),
    }
