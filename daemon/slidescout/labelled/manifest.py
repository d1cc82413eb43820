"""A folder of labelled slides, and the manifest that lists them."""

from pathlib import Path

from pydantic import ConfigDict, Field, field_validator

from slidescout.data.record import Record, validated
from slidescout.errors import BadSettings
from slidescout.files.text import read_table
from slidescout.labelled.names import files_of_slide, slides_in
from slidescout.limits import MAX_UM_PER_PX, MIN_UM_PER_PX

MANIFEST = "manifest.csv"


class Entry(Record):
    """One row of a manifest. Columns that are not named here are the user's own."""

    model_config = ConfigDict(extra="ignore")

    file: Path
    split: str = Field(default="train", pattern="^(train|test)$")
    category: str = "all"
    case: str = ""
    um_per_px: float | None = Field(default=None, ge=MIN_UM_PER_PX, le=MAX_UM_PER_PX)
    overlays: str | None = None
    """The overlay kinds that suit this slide, separated by spaces; or `none`."""

    @field_validator("um_per_px", mode="before")
    @classmethod
    def _decimal_comma(cls, value: object) -> object:
        return value.replace(",", ".") if isinstance(value, str) else value

    @field_validator("split", "overlays", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value


def read_manifest(folder: Path) -> list[Entry]:
    path = folder / MANIFEST
    entries = []
    for line, row in read_table(path, ("file",)).items():
        cells: dict[str, object] = {"case": row["file"]} | {key: value for key, value in row.items() if value}
        file = folder / row["file"].replace("\\", "/")
        if not (file.is_file() or files_of_slide(file)):
            raise BadSettings(f"{path}, line {line}: there is no file {row['file']!r}")
        entries.append(validated(Entry, cells | {"file": file}, f"{path}, line {line}"))
    return entries


def find_entries(folder: Path) -> list[Entry]:
    """The manifest's rows; with no manifest, each slide is a case of its own."""
    if not folder.is_dir():
        raise BadSettings(f"the data folder {folder} does not exist")
    if (folder / MANIFEST).exists():
        return read_manifest(folder)
    images = slides_in(folder)
    if not images:
        raise BadSettings(f"{folder} holds no {MANIFEST} and no images")
    return [Entry(file=path, case=path.name) for path in images]
