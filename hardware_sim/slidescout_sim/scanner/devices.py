"""Micro-Manager cameras that show a simulated tray, wherever the core's own stages stand. They need the scan extra."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from pymmcore_plus import CMMCorePlus
from pymmcore_plus.experimental.unicore import SimpleCameraDevice

from slidescout.imaging import Array
from slidescout.settings import Scanner
from slidescout_sim.scanner.holder import SlideHolder
from slidescout_sim.scanner.microscope import SimulatedMicroscope
from slidescout_sim.scanner.rack import Rack
from slidescout_sim.scanner.rig import IMAGE_UM_PER_PX
from slidescout_sim.scanner.stage import Stage
from slidescout_sim.scanner.tray import Tray


@cache
def _microscope(seed: int, slots: int) -> SimulatedMicroscope:
    tray = Tray.load(Rack(seed), range(slots), Stage.of_seed(seed, slots))
    return SimulatedMicroscope(np.random.default_rng(seed), tray, Scanner(), IMAGE_UM_PER_PX)


class _TrayCamera(SimpleCameraDevice):
    """Its properties say which tray it shows."""

    def __init__(self) -> None:
        super().__init__()
        self._exposure_ms = 1.0
        self.register_property("Seed", property_type=int, default_value=0)
        self.register_property("Slots", property_type=int, default_value=1)

    def get_exposure(self) -> float:
        return self._exposure_ms

    def set_exposure(self, exposure: float) -> None:
        self._exposure_ms = exposure

    def dtype(self) -> DTypeLike:
        return np.uint8

    def _number(self, name: str) -> int:
        return int(self.get_property_value(name))

    def _simulator(self) -> SimulatedMicroscope:
        return _microscope(self._number("Seed"), self._number("Slots"))


class PreviewCamera(_TrayCamera):
    def sensor_shape(self) -> tuple[int, int, int]:
        width_px, height_px = SlideHolder(self._number("Slots")).size_px
        return height_px, width_px, 3

    def snap(self, buffer: Array) -> Mapping[str, Any]:
        buffer[:] = self._simulator().take_preview()
        return {}


class FieldCamera(_TrayCamera):
    """It is mounted a quarter turn from the stage's axes, as many a real one is."""

    def sensor_shape(self) -> tuple[int, int, int]:
        along_x_px, along_y_px = (round(side_um / IMAGE_UM_PER_PX) for side_um in Scanner().field_um)
        return along_x_px, along_y_px, 3

    def snap(self, buffer: Array) -> Mapping[str, Any]:
        core = CMMCorePlus.instance()  # a device is not told of its core, so this must be the program's first
        simulator = self._simulator()
        simulator.move_to(*core.getXYPosition())
        simulator.focus_to(core.getPosition())
        buffer[:] = np.rot90(simulator.take_image())
        return {}
