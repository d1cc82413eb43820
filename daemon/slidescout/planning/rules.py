"""All that planning is told besides the picture."""

from typing import NamedTuple

from slidescout.config import Scanner
from slidescout.profiles import Profile


class Rules(NamedTuple):
    profile: Profile
    scanner: Scanner
    error_um: float
    """How far positions may be off, by the calibration and by coarse pixels. It widens every margin and clearance."""
