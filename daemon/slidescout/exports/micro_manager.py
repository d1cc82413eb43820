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
    device = _scalar("STRING", scanner.xy_device)
    positions = (
        {
            "Label": _scalar("STRING", stop.name),
            "DefaultXYStage": device,
            "DefaultZStage": _scalar("STRING", ""),
            "GridRow": _scalar("INTEGER", stop.row),
            "GridCol": _scalar("INTEGER", stop.column),
            "Properties": _scalar("PROPERTY_MAP", {}),
            "DevicePositions": _array(
                "PROPERTY_MAP", {"Device": device, "Position_um": _array("DOUBLE", stop.x_um, stop.y_um)}
            ),
        }
        for stop in stops
    )
    header = {"encoding": "UTF-8", "format": "Micro-Manager Property Map", "major_version": 2, "minor_version": 0}
    return json.dumps({**header, "map": {"StagePositions": _array("PROPERTY_MAP", *positions)}}).encode()
