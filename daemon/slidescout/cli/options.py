"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

from slidescout.data.export_formats import ExportFormat

ConfigFile = Annotated[Path | None, Option("--config", help="Settings, in YAML.")]
SettingsOut = Annotated[Path, Option("--out", help="The settings file. Its other keys and its comments are kept.")]
Exports = Annotated[list[ExportFormat] | None, Option("--export", help="Also write this format; may be repeated.")]
