"""The `Microscope` protocol, the one scan loop, and its Micro-Manager adapter."""

from slidescout.scanning.focusing import SurfaceFitter
from slidescout.scanning.mark_positions import measure_marks
from slidescout.scanning.micro_manager import MicroManager, open_micro_manager
from slidescout.scanning.microscope import Microscope, MicroscopeError, OutOfLimits
from slidescout.scanning.preview import preview_and_plan
from slidescout.scanning.result import ScanResult
from slidescout.scanning.slide import scan_slide
from slidescout.scanning.tiles import Tile, TileImage, TileStore
from slidescout.scanning.tray import scan_tray

__all__ = [
    "MicroManager",
    "Microscope",
    "MicroscopeError",
    "OutOfLimits",
    "ScanResult",
    "SurfaceFitter",
    "Tile",
    "TileImage",
    "TileStore",
    "measure_marks",
    "open_micro_manager",
    "preview_and_plan",
    "scan_slide",
    "scan_tray",
]
