"""Write a calibration into a settings file."""

from pathlib import Path

from slidescout.files.yaml_text import set_yaml_key
from slidescout.settings.camera import Calibration


def save_calibration(calibration: Calibration, path: Path) -> None:
    """Set the `calibration` key of a settings file, and leave the rest as it was typed."""
    set_yaml_key(path, "calibration", calibration.model_dump(mode="json"))
