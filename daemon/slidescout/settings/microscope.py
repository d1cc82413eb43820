"""How `slidescout scan` drives a rig."""

from typing import Literal

from pydantic import Field

from slidescout.data.record import Point, Record

Preset = tuple[str, str]
"""A configuration group of Micro-Manager, and one of its presets."""


class MicroscopeSettings(Record):
    preview_camera: str | None = None
    """The camera's name in Micro-Manager. Left out, it is the one camera besides the core's own."""
    preview_at_um: Point | None = None
    """Where the stage stands for a preview. Left out, it stays where it is."""
    preview_preset: Preset | None = None
    scan_preset: Preset | None = None
    autofocus: Literal["sweep", "device"] = "sweep"
    """A search for the sharpest image within `scanner.z_travel_um`, or the core's autofocus device."""
    layer_reach_um: float = Field(default=10, ge=0, le=30)
    """How far from the surface a tile that may be soft is given further layers. With 0, each tile is one image."""
