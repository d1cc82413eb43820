"""The simulated scanner as a `Microscope`, with a clock."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from slidescout.data import Point
from slidescout.imaging import Points, Rgb
from slidescout.settings import Scanner
from slidescout_sim.scanner.objective import COARSEST_UM_PER_PX, ObjectiveCamera
from slidescout_sim.scanner.stage import Carriage
from slidescout_sim.scanner.tray import Tray

_LAMP_OFF_DIVISOR = 24  # of every pixel, in a dark frame


class Exposure(NamedTuple):
    """Where a place's images were truly taken."""

    at_um: Points
    heights_um: list[float]


class SimulatedMicroscope:
    """`um_per_px` is that of its images. The default is enough to score a scan by."""

    def __init__(self, rng: Generator, tray: Tray, scanner: Scanner, um_per_px: float = COARSEST_UM_PER_PX) -> None:
        self.exposures: dict[Point, Exposure] = {}
        """Those of the last visit to each place that the stage was sent to."""
        self.is_lamp_late = False
        """Set it, and the next preview is dark."""
        self._rng = rng
        self._tray = tray
        self._scanner = scanner
        self._camera = ObjectiveCamera(rng, scanner.field_um, um_per_px)
        self._carriage = Carriage(scanner)
        self._sent_to_um: Point = (0.0, 0.0)
        self._at_um = np.zeros(2)
        self._z_um = 0.0

    @property
    def seconds(self) -> float:
        return self._carriage.seconds

    def take_preview(self) -> Rgb:
        if self.is_lamp_late:
            self.is_lamp_late = False
            return self._tray.preview // _LAMP_OFF_DIVISOR
        return self._tray.preview

    def position_um(self) -> Point:
        return self._sent_to_um  # its encoders are on the motors, and do not see the backlash

    def move_to(self, x_um: float, y_um: float) -> None:
        self._sent_to_um = (x_um, y_um)
        self.exposures.pop(self._sent_to_um, None)
        self._at_um = self._carriage.move(np.array(self._sent_to_um))

    def focus_to(self, z_um: float) -> None:
        self._z_um = z_um

    def autofocus(self) -> float | None:
        self._carriage.seconds += self._scanner.focus_seconds
        z_um = self._tray.under(self._at_um).autofocus(self._rng, self._at_um)
        if z_um is not None:
            self._z_um = z_um
        return z_um

    def take_image(self) -> Rgb:
        self._carriage.seconds += self._scanner.tile_seconds
        self.exposures.setdefault(self._sent_to_um, Exposure(self._at_um, [])).heights_um.append(self._z_um)
        return self._camera.image(self._tray.under(self._at_um), self._at_um, self._z_um)
