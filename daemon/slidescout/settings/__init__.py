"""The settings file and its sections."""

from slidescout.settings.camera import Calibration
from slidescout.settings.config import Config
from slidescout.settings.scanner import Scanner

__all__ = ["Calibration", "Config", "Scanner"]
