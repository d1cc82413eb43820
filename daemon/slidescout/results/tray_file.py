"""The file that lists a tray's slots. It is written first and removed last, so that none of theirs is left behind."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from slidescout.data.options import SLOT_NAME
from slidescout.data.record import Record
from slidescout.data.source import Source
from slidescout.files.names import TRAY


class TrayFile(Record):
    slots: list[Annotated[str, Field(pattern=f"^{SLOT_NAME.pattern}$")]]
    image: str
    """The `hashes.image` of their plans."""
    source: Source | None = Field(default=None, exclude_if=lambda source: source is None)


def read_tray_file(out: Path, name: str) -> TrayFile | None:
    """That of the image `name`, if it has a sound one that can be read now."""
    try:
        return TrayFile.model_validate_json((out / (name + TRAY)).read_bytes(), extra="ignore")
    except (OSError, ValidationError):
        return None


def for_slot(slot: str | None, suffix: str) -> str:
    """What follows the image's name in the name of one of a slot's files."""
    return suffix if slot is None else f".{slot}{suffix}"
