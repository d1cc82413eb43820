"""What can be made to go wrong."""

from enum import StrEnum


class Fault(StrEnum):
    LOST_REPLY = "lost-reply"
    HALF_WRITTEN = "half-written"
    DARK_FRAME = "dark-frame"
    REVERSED = "reversed"
    RESTART = "restart"
