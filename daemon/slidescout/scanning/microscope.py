"""What the scan loop needs of a microscope."""

from typing import Protocol

from slidescout.data.record import Point
from slidescout.errors import SlideScoutError
from slidescout.imaging.types import Array


class MicroscopeError(SlideScoutError):
    """A device failed."""


class OutOfLimits(MicroscopeError):
    """A move was refused, because it would leave the scanner's limits."""


class Microscope(Protocol):
    """Positions are the stage's, in micrometres. Each call returns once the hardware is at rest."""

    def take_preview(self) -> Array:
        """The preview camera's whole frame: grey or RGB, of 8 or 16 bits."""

    def position_um(self) -> Point:
        """The x and y that are under the objective."""

    def move_to(self, x_um: float, y_um: float) -> None:
        """Bring that place under the objective."""

    def focus_to(self, z_um: float) -> None:
        """Move the focus drive."""

    def autofocus(self) -> float | None:
        """Focus on what is under the objective, and give its z; or None, if there is nothing to focus on."""

    def take_image(self) -> Array:
        """One field through the objective: grey or RGB, of 8 or 16 bits.

        It spans `scanner.field_um`. The stage's x grows along each row, and its y down each column.
        """
