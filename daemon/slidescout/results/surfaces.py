"""The files of a stored plan's focus surface."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from slidescout import exports
from slidescout.data.export_formats import ExportFormat
from slidescout.data.plan import Plan
from slidescout.data.record import explain
from slidescout.data.surface import Surface
from slidescout.errors import BadSettings
from slidescout.exports.formats import suffixes_with_z
from slidescout.files.names import PLAN, SURFACE
from slidescout.files.text import read_json
from slidescout.results import answers
from slidescout.settings.config import Config


def read_plan(path: Path) -> Plan:
    try:
        return Plan.model_validate(read_json(path), extra="ignore")  # a later version may have written it
    except ValidationError as error:
        raise BadSettings(f"{path} is not one slide's plan: {explain(error)}") from None


def publish_surface(
    out: Path, plan_file: Path, plan: Plan, surface: Surface, formats: Sequence[ExportFormat], config: Config
) -> list[Path]:
    """They are named after the plan's file. No export stays whose Z may be an earlier surface's."""
    name = plan_file.name.removesuffix(PLAN) if plan_file.name.endswith(PLAN) else plan_file.stem
    files: answers.Files = {}
    for export_format in formats:
        files |= exports.export(plan, export_format, config, surface)
    files[SURFACE] = surface.model_dump_json().encode()

    earlier = out / (name + SURFACE)
    has_changed = earlier.exists() and earlier.read_bytes() != files[SURFACE]
    for suffix in suffixes_with_z(ExportFormat if has_changed else formats):
        (out / (name + suffix)).unlink(missing_ok=True)
    answers.write(out, name, files)
    return [out / (name + suffix) for suffix in files]
