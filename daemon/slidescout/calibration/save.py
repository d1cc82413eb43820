"""Write a calibration into a settings file."""

import re
from pathlib import Path

import yaml

from slidescout.errors import BadSettings
from slidescout.files.text import read_text, read_yaml
from slidescout.files.write import write_whole
from slidescout.settings.camera import Calibration


def save_calibration(calibration: Calibration, path: Path) -> None:
    """Set the `calibration` key of a settings file, and leave the rest as it was typed."""
    text, settings = (read_text(path), read_yaml(path)) if path.exists() else ("", {})
    section = {"calibration": calibration.model_dump(mode="json")}
    block = yaml.safe_dump(section, default_flow_style=None, sort_keys=False)
    rest = re.sub(r"^calibration:.*\n?(?:[ \t].*\n?)*", "", text, flags=re.MULTILINE).rstrip()
    text = f"{rest}\n\n{block}".lstrip("\n")
    try:
        kept = yaml.safe_load(text) == settings | section
    except yaml.YAMLError:
        kept = False
    if not kept:
        raise BadSettings(f"{path} is laid out so that its calibration cannot be replaced: give --out a new file")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path.resolve(), text.encode())
