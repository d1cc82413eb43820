"""All that planning is told besides the picture."""

from typing import NamedTuple

from slidescout.config import Scanner
from slidescout.profiles import Profile


class Rules(NamedTuple):
    profile: Profile
    scanner: Scanner
    error_um: float
    """How far the calibration may be off. It widens every margin and clearance."""
