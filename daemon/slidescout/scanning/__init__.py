"""The `Microscope` protocol, the one scan loop, and its Micro-Manager adapter."""

from slidescout.scanning.mark_positions import measure_marks
from slidescout.scanning.micro_manager import MicroManager, open_micro_manager
from slidescout.scanning.microscope import Microscope, MicroscopeError, OutOfLimits

__all__ = ["MicroManager", "Microscope", "MicroscopeError", "OutOfLimits", "measure_marks", "open_micro_manager"]
