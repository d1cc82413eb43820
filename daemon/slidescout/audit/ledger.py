"""The files of this audit and the verdicts so far, on disk: an audit can be resumed, and its memory stays flat."""

import hashlib
import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from slidescout.audit.pictures import Pictures
from slidescout.audit.records import SlideAudit
from slidescout.audit.workers import Outcome
from slidescout.errors import BadRequest

LEDGER = ".slidescout-audit.db"
PICTURES = "audit-pictures"

# A file is known by its real path. `version` changes with the file or the method, and is null if it was not read.
_SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS audits (real BLOB PRIMARY KEY, version TEXT, verdict TEXT, missed_mm2 REAL, audit TEXT);
    CREATE TEMPORARY TABLE inputs (real BLOB UNIQUE, given BLOB UNIQUE, version TEXT, is_due INTEGER);
"""
_WORST_FIRST = """
    SELECT given, real, audit FROM inputs JOIN audits USING (real)
    ORDER BY verdict = 'complete', verdict = 'unknown', missed_mm2 DESC, given
"""


class Entry(NamedTuple):
    path: Path
    """As the user gave it, or the walk found it."""
    audit: SlideAudit
    pictures: dict[str, Path]
    """Those of `Pictures` that there are."""


class Ledger:
    def __init__(self, out: Path, method: str) -> None:
        """`method` names the code and the models. What another method found is found again."""
        self._out = out
        self._method = method
        (out / PICTURES).mkdir(parents=True, exist_ok=True)
        try:
            self._database = sqlite3.connect(out / LEDGER, timeout=0)
            self._database.executescript(_SCHEMA)
        except sqlite3.Error as error:
            remedy = "if no other audit is writing there, delete it to start afresh"
            raise BadRequest(f"{out / LEDGER} cannot be used ({error}): {remedy}") from None

    def close(self) -> None:
        self._database.close()

    def enter(self, paths: Iterable[Path]) -> None:
        """The files of this run. One that is named twice, or by a link too, counts once."""
        with self._database:
            for path in paths:
                real = os.fsencode(os.path.realpath(path))
                version = self._version_of(path)
                is_done = self._one("SELECT count(*) FROM audits WHERE real = ? AND version = ?", real, version)
                is_due = not (is_done and self._pictures_of(real))
                row = (real, os.fsencode(path), version, is_due)
                self._database.execute("INSERT OR IGNORE INTO inputs VALUES (?, ?, ?, ?)", row)

    def count(self) -> int:
        return self._one("SELECT count(*) FROM inputs")

    def count_due(self) -> int:
        return self._one("SELECT count(*) FROM inputs WHERE is_due")

    def due(self) -> Iterator[Path]:
        for (given,) in self._database.execute("SELECT given FROM inputs WHERE is_due ORDER BY rowid"):
            yield Path(os.fsdecode(given))

    def record(self, path: Path, outcome: Outcome) -> None:
        query = "SELECT real, version FROM inputs WHERE given = ?"
        real, version = self._database.execute(query, [os.fsencode(path)]).fetchone()
        for kind in Pictures._fields:
            jpeg = getattr(outcome.pictures, kind, None)
            if jpeg:
                self._picture_path(real, kind).write_bytes(jpeg)
            else:
                self._picture_path(real, kind).unlink(missing_ok=True)
        audit = outcome.audit
        row = (real, version if outcome.pictures else None, audit.verdict, audit.missed_mm2, audit.model_dump_json())
        with self._database:
            self._database.execute("INSERT OR REPLACE INTO audits VALUES (?, ?, ?, ?, ?)", row)

    def verdicts(self) -> Counter[str]:
        query = "SELECT verdict, count(*) FROM inputs JOIN audits USING (real) GROUP BY verdict"
        return Counter(dict(self._database.execute(query).fetchall()))

    def worst_first(self) -> Iterator[Entry]:
        for given, real, audit in self._database.execute(_WORST_FIRST):
            yield Entry(Path(os.fsdecode(given)), SlideAudit.model_validate_json(audit), self._pictures_of(real))

    def _one(self, query: str, *values: object) -> int:
        (number,) = self._database.execute(query, values).fetchone()
        return int(number)

    def _version_of(self, path: Path) -> str | None:
        try:
            status = path.stat()
        except OSError:  # its worker will say why
            return None
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {self._method}"

    def _pictures_of(self, real: bytes) -> dict[str, Path]:
        paths = {kind: self._picture_path(real, kind) for kind in Pictures._fields}
        return {kind: path for kind, path in paths.items() if path.exists()}

    def _picture_path(self, real: bytes, kind: str) -> Path:
        """A slide's own name may be of any length and any bytes."""
        return self._out / PICTURES / f"{hashlib.sha256(real).hexdigest()[:20]}.{kind}.jpg"
