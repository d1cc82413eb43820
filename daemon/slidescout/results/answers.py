"""The files that answer for one image. `slidescout plan` and the watched folder write the same ones."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from slidescout import exports
from slidescout.data.export_formats import ExportFormat
from slidescout.data.source import Source
from slidescout.files.encode import encode_jpeg, encode_mask
from slidescout.files.names import ERROR, MASK, OVERLAY, PLAN
from slidescout.files.write import write_whole
from slidescout.planner import Analysis
from slidescout.results.overlay import draw_overlay
from slidescout.settings.config import Config

Files = dict[str, bytes]
"""Contents by suffix, in the order of writing."""


def picture(analysis: Analysis, kind: str) -> bytes:
    if kind == "mask":
        return encode_mask(analysis.mask())
    return encode_jpeg(draw_overlay(analysis))


def plan_files(analysis: Analysis, formats: Iterable[ExportFormat], config: Config, source: Source | None) -> Files:
    """The plan comes last: once it is there, so is the rest."""
    files = {MASK: picture(analysis, "mask"), OVERLAY: picture(analysis, "overlay")}
    for name in formats:
        files |= exports.export(analysis.plan, name, config)
    files[PLAN] = analysis.plan.model_copy(update={"source": source}).to_json()
    return files


def error_files(code: str, message: str, source: Source) -> Files:
    answer = {"ok": False, "error": {"code": code, "message": message}, "source": source.model_dump()}
    return {ERROR: json.dumps(answer).encode()}


def publish(out: Path, name: str, files: Files) -> None:
    """Replace the answer for the image `name`."""
    withdraw(out, name)
    write(out, name, files)


def write(out: Path, name: str, files: Files) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for suffix, content in files.items():
        write_whole(out / (name + suffix), content)


def withdraw(out: Path, name: str) -> None:
    """Remove the answer for the image `name`, the plan first, so that none of it is taken for a later image's.

    If a file is stuck, the others still go, and OSError is raised. The error file then stays, as it may say so.
    """
    errors = []
    for suffix in (PLAN, MASK, OVERLAY, *exports.SUFFIXES):
        try:
            _remove(out / (name + suffix))
        except OSError as error:
            errors.append(error)
    if errors:
        raise errors[0]
    _remove(out / (name + ERROR))


def has_answer(out: Path, name: str) -> bool:
    return any(os.path.lexists(out / (name + suffix)) for suffix in (PLAN, ERROR))


def answered_names(out: Path) -> set[str]:
    """The names of the images that have a plan or an error file."""
    listing = os.listdir(out) if out.exists() else []
    return {name.removesuffix(suffix) for suffix in (PLAN, ERROR) for name in listing if name.endswith(suffix)}


def _remove(path: Path) -> None:
    if os.path.lexists(path):  # False, where `unlink` would raise, if the name is too long
        path.unlink(missing_ok=True)
