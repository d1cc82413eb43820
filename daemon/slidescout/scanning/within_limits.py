"""Hold any microscope to the scanner's limits, whatever a plan or a surface says."""

import numpy as np

from slidescout.data.record import Point
from slidescout.imaging.types import Array
from slidescout.planning.stage_limits import allowed
from slidescout.scanning.microscope import Microscope, OutOfLimits
from slidescout.scanning.route import find_route
from slidescout.settings.config import Config


class WithinLimits:
    """A `Microscope` that refuses to leave `travel_um` or `z_travel_um`, and goes round `keep_out_um`."""

    def __init__(self, microscope: Microscope, config: Config) -> None:
        self._microscope = microscope
        self._scanner = config.scanner
        self._preview_at_um = config.microscope.preview_at_um
        self._sent_to_um: Point | None = None

    def take_preview(self) -> Array:
        if self._preview_at_um and self._preview_at_um != self._sent_to_um:
            self.retract()
            self._travel_to(self._preview_at_um)  # a place for loading may lie outside the limits for fields
        return self._microscope.take_preview()

    def position_um(self) -> Point:
        return self._microscope.position_um()

    def _can_reach(self, x_um: float, y_um: float) -> bool:
        return bool(allowed(np.array([[x_um, y_um]]), self._scanner)[0])

    def move_to(self, x_um: float, y_um: float) -> None:
        if not self._can_reach(x_um, y_um):
            raise OutOfLimits(f"a field at x {x_um:g}, y {y_um:g} um would leave travel_um or enter keep_out_um")
        self._travel_to((x_um, y_um))

    def focus_to(self, z_um: float) -> None:
        lowest_um, highest_um = self._scanner.z_limits_um
        if not lowest_um <= z_um <= highest_um:
            raise OutOfLimits(f"z {z_um:g} um is outside z_travel_um")
        self._microscope.focus_to(z_um)

    def autofocus(self) -> float | None:
        z_um = self._microscope.autofocus()
        lowest_um, highest_um = self._scanner.z_limits_um
        if z_um is not None and not lowest_um <= z_um <= highest_um:
            self.retract()  # an autofocus device keeps to its own limits
        return z_um

    def take_image(self) -> Array:
        return self._microscope.take_image()

    def retract(self) -> None:
        """Take the objective as far from the slide as the z travel allows. That is the coverslip's side."""
        if self._scanner.z_travel_um:
            lowest_um, highest_um = self._scanner.z_travel_um
            self._microscope.focus_to(highest_um if self._scanner.coverslip_side == "higher" else lowest_um)

    def _travel_to(self, end_um: Point) -> None:
        # Where the stage was sent is clear of every box. What it reports may be a micrometre inside one.
        start_um = self._sent_to_um or self._microscope.position_um()
        stops_um = find_route(start_um, end_um, self._scanner)
        if stops_um is None:
            x_um, y_um = end_um
            raise OutOfLimits(f"keep_out_um leaves no way to x {x_um:g}, y {y_um:g} um within travel_um")
        self._sent_to_um = None  # until the moves have succeeded
        for stop_um in stops_um:
            self._microscope.move_to(*stop_um)
        self._sent_to_um = end_um
