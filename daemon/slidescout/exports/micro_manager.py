"""Micro-Manager 2 position lists. Z is left out unless it is known."""

import json

from slidescout.exports.stops import Stop, Suffixes
from slidescout.settings.scanner import Scanner

SUFFIXES = Suffixes(".tiles.pos", ".focus.pos", ".blank.pos")


def _scalar(kind: str, value: object) -> dict[str, object]:
    return {"type": kind, "scalar": value}


def _array(kind: str, *values: object) -> dict[str, object]:
    return {"type": kind, "array": values}


def encode(stops: list[Stop], scanner: Scanner) -> bytes:
    positions = [_position(stop, scanner) for stop in stops]
    document = {
        "encoding": "UTF-8",
        "format": "Micro-Manager Property Map",
        "major_version": 2,
        "minor_version": 0,
        "map": {"StagePositions": _array("PROPERTY_MAP", *positions)},
    }
    return json.dumps(document).encode()


def _device_at(device: str, *position_um: float) -> dict[str, object]:
    return {"Device": _scalar("STRING", device), "Position_um": _array("DOUBLE", *position_um)}


def _position(stop: Stop, scanner: Scanner) -> dict[str, object]:
    devices = [_device_at(scanner.xy_device, stop.x_um, stop.y_um)]
    if stop.z_um is not None:
        devices.append(_device_at(scanner.z_device, stop.z_um))
    return {
        "Label": _scalar("STRING", stop.name),
        "DefaultXYStage": _scalar("STRING", scanner.xy_device),
        "DefaultZStage": _scalar("STRING", "" if stop.z_um is None else scanner.z_device),
        "GridRow": _scalar("INTEGER", stop.row),
        "GridCol": _scalar("INTEGER", stop.column),
        "Properties": _scalar("PROPERTY_MAP", {}),
        "DevicePositions": _array("PROPERTY_MAP", *devices),
    }
