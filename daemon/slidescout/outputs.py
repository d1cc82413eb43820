"""The files that answer for one image. `slidescout plan` and the watched folder write the same ones."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from slidescout import exports
from slidescout.config import Config, ExportFormat
from slidescout.files import IMAGE_SUFFIXES, LABEL_SUFFIXES, encode_jpeg, encode_mask, write_whole
from slidescout.overlay import draw_overlay
from slidescout.planner import Analysis

PLAN, ERROR, MASK, OVERLAY = ".plan.json", ".error.json", ".mask.png", ".overlay.jpg"
_OUR_PICTURES = (*LABEL_SUFFIXES, *(image + picture for image in IMAGE_SUFFIXES for picture in (MASK, OVERLAY)))


def is_input(name: str) -> bool:
    """An image by its name, but not a hidden file, as copies in progress are, nor a mask or overlay."""
    lower = name.lower()
    return lower.endswith(IMAGE_SUFFIXES) and not lower.startswith(".") and not lower.endswith(_OUR_PICTURES)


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
