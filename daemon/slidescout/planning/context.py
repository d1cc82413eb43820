"""All that planning is told besides the picture."""

from typing import NamedTuple

from slidescout.settings.profiles import Profile
from slidescout.settings.scanner import Scanner


class PlanContext(NamedTuple):
    profile: Profile
    scanner: Scanner
    error_um: float
    """How far positions may be off, by the calibration and by coarse pixels. It widens every margin and clearance."""
