"""The files that answer for one image. `slidescout plan` and the watched folder write the same ones."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from slidescout import exports
from slidescout.data.export_formats import ExportFormat
from slidescout.files.encode import encode_jpeg, encode_mask
from slidescout.files.names import ERROR, MASK, OVERLAY, PLAN
from slidescout.files.write import write_whole
from slidescout.planner import Analysis
from slidescout.results.overlay import draw_overlay
from slidescout.settings.config import Config


def picture(analysis: Analysis, kind: str) -> bytes:
    return encode_mask(analysis.mask()) if kind == "mask" else encode_jpeg(draw_overlay(analysis))


def answer_files(analysis: Analysis, formats: Iterable[ExportFormat], config: Config) -> dict[str, bytes]:
    """By suffix, with the plan last: once it is there, so is the rest."""
    files = {MASK: picture(analysis, "mask"), OVERLAY: picture(analysis, "overlay")}
    for name in formats:
        files |= exports.export(analysis.plan, name, config)
    return files | {PLAN: analysis.plan.to_json()}


def error_files(code: str, message: str) -> dict[str, bytes]:
    return {ERROR: json.dumps({"ok": False, "error": {"code": code, "message": message}}).encode()}


def withdraw(out: Path, name: str) -> None:
    """Remove an earlier answer, the plan first, so that none of it is taken for the present image's."""
    for suffix in (PLAN, ERROR, MASK, OVERLAY, *exports.SUFFIXES):
        if os.path.lexists(path := out / (name + suffix)):
            path.unlink(missing_ok=True)


def publish(out: Path, name: str, files: dict[str, bytes]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    withdraw(out, name)
    for suffix, data in files.items():
        write_whole(out / (name + suffix), data)
