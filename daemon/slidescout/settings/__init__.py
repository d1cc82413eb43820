"""The settings file and its sections."""

from slidescout.settings.camera import Calibration, Camera
from slidescout.settings.config import Config
from slidescout.settings.holder import Holder, Slot
from slidescout.settings.scanner import Scanner

__all__ = ["Calibration", "Camera", "Config", "Holder", "Scanner", "Slot"]
