"""Gather the approved slides in a folder that `slidescout-train fit --data` reads."""

import csv
import io
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from slidescout.errors import BadSettings
from slidescout.files.names import LABEL_SUFFIXES
from slidescout.files.text import read_table
from slidescout.files.write import write_whole
from slidescout.labelled import MANIFEST
from slidescout.review.labels import can_teach, labels_of
from slidescout.service.activity import HASH_DIGITS
from slidescout.service.desk import archive
from slidescout.service.desk.shelf import UNREADABLE, Shelf
from slidescout.service.desk.work import Work

Fate = Literal["written", "unchanged", "withdrawn", "repeated", "hidden", "unreadable", "not_approved"]
Row = dict[str, str]


class TrainingFolder:
    """It outlasts the desk: slides that are no longer kept stay in it, as do the user's own rows and columns."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        manifest = folder / MANIFEST
        if not manifest.exists() and folder.is_dir() and any(folder.iterdir()):
            raise BadSettings(f"{folder} has files and no {MANIFEST}, so a new one would hide them: use another folder")
        rows = read_table(manifest, ("file",)).values() if manifest.exists() else []
        self._rows: dict[str, Row] = {row["file"]: row for row in rows}
        self._fates: dict[str, Fate] = {}

    def gather(self, shelf: Shelf, slide_ids: set[str], advance: Callable[[], None]) -> Counter[Fate]:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._write_manifest()
        try:
            for slide_id in sorted(slide_ids):
                file_name = f"{slide_id}.png"
                self._fates[file_name] = self._update(shelf, slide_id, file_name)
                advance()
        finally:
            self._write_manifest()
        return Counter(self._fates.values())

    def _update(self, shelf: Shelf, slide_id: str, file_name: str) -> Fate:
        try:
            if shelf.read_slide(slide_id).decision is None:
                return "not_approved"
            _, work = shelf.read(slide_id)
            if work.state != "approved":
                return self._withdraw(file_name)
            return self._add(file_name, work, shelf.archive(slide_id))
        except UNREADABLE:  # the daemon may just have removed it
            return "unreadable"

    def _add(self, file_name: str, work: Work, archive_path: Path) -> Fate:
        assert work.decision
        approved_at = work.decision.at.isoformat()
        earlier = self._rows.get(file_name, {})
        if earlier.get("approved_at") == approved_at and (self._folder / file_name).exists():
            return "unchanged"  # someone may have painted its masks since
        # A preview that came twice is two slides, and training refuses two files of one picture.
        picture = f"{work.draft.hashes.image} {work.draft.slot or ''}".strip()
        twins = [name for name, row in self._rows.items() if row.get("picture") == picture and name != file_name]
        if any(self._rows[twin].get("approved_at", "") > approved_at for twin in twins):
            return "repeated"
        unlabelled = archive.unpack(archive_path)
        if not can_teach(unlabelled):
            return "hidden"
        for twin in twins:
            self._withdraw(twin)
            self._fates[twin] = "repeated"
        labelled = labels_of(unlabelled, work.options().corrections, work.draft)
        labelled.save(self._folder / file_name)
        row = {
            "file": file_name,
            "case": work.draft.hashes.image[:HASH_DIGITS],  # so the slides of one tray stay in one split
            "category": work.draft.specimen,
            "um_per_px": f"{labelled.um_per_px:.6g}",
        }
        self._rows[file_name] = row | earlier | {"picture": picture, "approved_at": approved_at}
        return "written"

    def _withdraw(self, file_name: str) -> Fate:
        if self._rows.pop(file_name, None) is None:
            return "not_approved"
        picture = self._folder / file_name
        for path in (picture, *(picture.with_suffix(suffix) for suffix in LABEL_SUFFIXES)):
            path.unlink(missing_ok=True)
        return "withdrawn"

    def _write_manifest(self) -> None:
        columns = dict.fromkeys(["file", *(column for row in self._rows.values() for column in row)])
        text = io.StringIO()
        writer = csv.DictWriter(text, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows(self._rows.values())
        write_whole(self._folder / MANIFEST, text.getvalue().encode())
