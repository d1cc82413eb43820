"""The files that answer for one image. `slidescout plan` and the watched folder write the same ones."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from pydantic import ValidationError

from slidescout import exports
from slidescout.data.export_formats import ExportFormat
from slidescout.data.plan import Plan
from slidescout.data.source import Source
from slidescout.files.encode import encode_jpeg, encode_mask
from slidescout.files.names import ERROR, MASK, OVERLAY, PLAN, SURFACE, TRAY
from slidescout.files.write import write_whole
from slidescout.planner import Analysis
from slidescout.results.overlay import draw_overlay
from slidescout.results.tray_file import TrayFile, for_slot, read_tray_file
from slidescout.settings.config import Config

Files = dict[str, bytes]
"""Contents by suffix, in the order of writing."""


def picture(analysis: Analysis, kind: str) -> bytes:
    if kind == "mask":
        return encode_mask(analysis.mask())
    return encode_jpeg(draw_overlay(analysis))


def plan_files(analysis: Analysis, formats: Iterable[ExportFormat], config: Config, source: Source | None) -> Files:
    """One slide's files. The plan comes last: once it is there, so is the rest."""
    files = {MASK: picture(analysis, "mask"), OVERLAY: picture(analysis, "overlay")}
    if not analysis.plan.is_held_back:
        for name in formats:
            files |= exports.export(analysis.plan, name, config)
    files[PLAN] = analysis.plan.model_copy(update={"source": source}).to_json()
    return {for_slot(analysis.plan.slot, suffix): content for suffix, content in files.items()}


def tray_files(
    analyses: Sequence[Analysis], formats: Sequence[ExportFormat], config: Config, source: Source | None
) -> Files:
    """The files of all the slides of one image."""
    files: Files = {}
    if slots := [analysis.plan.slot for analysis in analyses if analysis.plan.slot]:
        tray = TrayFile(slots=slots, image=analyses[0].plan.hashes.image, source=source)
        files[TRAY] = tray.model_dump_json().encode()
    for analysis in analyses:
        files |= plan_files(analysis, formats, config, source)
    return files


def error_files(code: str, message: str, source: Source) -> Files:
    answer = {"ok": False, "error": {"code": code, "message": message}, "source": source.model_dump()}
    return {ERROR: json.dumps(answer).encode()}


def publish(out: Path, name: str, files: Files) -> None:
    """Replace the answer for the image `name`."""
    withdraw(out, name)
    write(out, name, files)


def publish_slot(out: Path, name: str, plan: Plan, files: Files) -> None:
    """Replace the answer for one slot. The others' stay, if they are of the same picture."""
    tray = read_tray_file(out, name)
    if plan.slot is None or tray is None or tray.image != plan.hashes.image:
        publish(out, name, files)
        return
    _remove_slides(out, name, [plan.slot])
    slots = list(dict.fromkeys([*tray.slots, plan.slot]))
    write(out, name, files | {TRAY: tray.model_copy(update={"slots": slots}).model_dump_json().encode()})


def write(out: Path, name: str, files: Files) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for suffix, content in files.items():
        write_whole(out / (name + suffix), content)


def withdraw(out: Path, name: str) -> None:
    """Remove the answer for the image `name`, the plans first, so that none of it is taken for a later image's.

    If a file is stuck, the others still go, and OSError is raised. The error file then stays, as it may say so.
    """
    tray = read_tray_file(out, name)
    _remove_slides(out, name, [None, *(tray.slots if tray else [])])
    _remove(out / (name + TRAY))
    _remove(out / (name + ERROR))


def read_plan(out: Path, name: str, slot: str | None) -> Plan | None:
    """None unless there is a sound one. Raises OSError if it is there, and cannot be read now."""
    path = out / (name + for_slot(slot, PLAN))
    try:
        return Plan.model_validate_json(path.read_bytes(), extra="ignore") if os.path.lexists(path) else None
    except (FileNotFoundError, ValidationError):
        return None


def reviewed_source(out: Path, name: str) -> Source | None:
    """The file that the answer for the image `name` is for, if a person has decided on any of its slides."""
    tray = read_tray_file(out, name)
    slots: Sequence[str | None] = tray.slots if tray else [None]
    for slot in slots:
        with suppress(OSError):
            plan = read_plan(out, name, slot)
            if plan and plan.review:
                return plan.source
    return None


def has_answer(out: Path, name: str) -> bool:
    return any(os.path.lexists(out / (name + suffix)) for suffix in (PLAN, ERROR)) or _has_whole_tray(out, name)


def answered_names(out: Path) -> set[str]:
    """The names of the images that have all their plans, or an error file."""
    listing = os.listdir(out) if out.exists() else []

    def having(suffix: str) -> set[str]:
        return {name.removesuffix(suffix) for name in listing if name.endswith(suffix)}

    return having(PLAN) | having(ERROR) | {name for name in having(TRAY) if _has_whole_tray(out, name)}


def _has_whole_tray(out: Path, name: str) -> bool:
    tray = read_tray_file(out, name)
    return tray is not None and all(os.path.lexists(out / (name + for_slot(slot, PLAN))) for slot in tray.slots)


def _remove_slides(out: Path, name: str, slots: Sequence[str | None]) -> None:
    errors = []
    for suffix, slot in product((PLAN, SURFACE, MASK, OVERLAY, *exports.SUFFIXES), slots):
        try:
            _remove(out / (name + for_slot(slot, suffix)))
        except OSError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def _remove(path: Path) -> None:
    if os.path.lexists(path):  # False, where `unlink` would raise, if the name is too long
        path.unlink(missing_ok=True)
