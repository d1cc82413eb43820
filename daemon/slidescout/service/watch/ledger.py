"""What the watched folder must remember across a restart."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from slidescout.errors import BadSettings
from slidescout.service.watch.inputs import Version

_FILE = ".slidescout-ledger.db"

# The lock is held for good, which keeps a second daemon out, and lets WAL work on a network share.
_SET_UP = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS inputs (name BLOB PRIMARY KEY, size, modified_ns, changed_ns);
CREATE TABLE IF NOT EXISTS contents (name BLOB PRIMARY KEY, sha256);
CREATE TABLE IF NOT EXISTS attempts (name BLOB PRIMARY KEY, unfinished, size, modified_ns, changed_ns);
COMMIT;
"""


class Ledger:
    """An input is finished when its version is noted here and its answer exists.

    The old answer is removed, then the version is noted, then the new answer is written. So whenever the
    process dies, no stale answer counts as finished, and no finished one is done again.
    """

    def __init__(self, out: Path) -> None:
        self._path = out / _FILE
        try:
            self._open()
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise BadSettings(f"cannot use {out}: another daemon is writing there") from None
            remedy = f"if {_FILE} is damaged, delete it to plan all again"
            raise BadSettings(f"cannot use {out}: {error}; {remedy}") from None

    def note(self, name: str, version: Version, sha256: str | None) -> None:
        """The answer that is about to be written is for this version, and these bytes."""
        key = os.fsencode(name)
        with self._transaction() as db:
            db.execute("REPLACE INTO inputs VALUES (?, ?, ?, ?)", (key, *version))
            db.execute("REPLACE INTO contents VALUES (?, ?)", (key, sha256))
            db.execute("DELETE FROM attempts WHERE name = ?", (key,))
        self.versions[name] = version
        self._deaths.pop(name, None)

    def forget(self, names: set[str]) -> None:
        """Their answers no longer count."""
        known = names & self.versions.keys()
        if not known:
            return
        keys = [(os.fsencode(name),) for name in known]
        with self._transaction() as db:
            db.executemany("DELETE FROM inputs WHERE name = ?", keys)
            db.executemany("DELETE FROM contents WHERE name = ?", keys)
        for name in known:
            self.versions.pop(name, None)

    def sha256(self, name: str) -> str | None:
        """Of the bytes that were answered, if that is known."""
        row = self._db.execute("SELECT sha256 FROM contents WHERE name = ?", (os.fsencode(name),)).fetchone()
        return row[0] if row else None

    def latest(self, count: int) -> list[str]:
        """The inputs that were noted last and whose bytes are known, oldest first."""
        query = "SELECT name FROM contents WHERE sha256 IS NOT NULL ORDER BY rowid DESC LIMIT ?"
        rows = self._db.execute(query, (count,)).fetchall()
        return [os.fsdecode(name) for (name,) in reversed(rows)]

    def deaths(self, name: str, version: Version) -> int:
        """How many times in a row the daemon has died with this version in hand."""
        died_on, count = self._deaths.get(name, (None, 0))
        return count if died_on == version else 0

    @contextmanager
    def attempting(self, name: str, version: Version) -> Iterator[None]:
        """If the process dies inside, the next one finds one more death."""
        key = os.fsencode(name)
        with self._transaction() as db:
            unfinished = self.deaths(name, version) + 1
            db.execute("REPLACE INTO attempts VALUES (?, ?, ?, ?, ?)", (key, unfinished, *version))
        yield
        with self._transaction() as db:
            db.execute("DELETE FROM attempts WHERE name = ?", (key,))
        self._deaths.pop(name, None)

    def close(self) -> None:
        self._db.close()

    def _open(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(self._path, timeout=1, check_same_thread=False)
        db.executescript(_SET_UP)
        inputs = db.execute("SELECT name, size, modified_ns, changed_ns FROM inputs")
        self.versions = {os.fsdecode(name): Version(*version) for name, *version in inputs}
        attempts = db.execute("SELECT name, unfinished, size, modified_ns, changed_ns FROM attempts")
        self._deaths = {os.fsdecode(name): (Version(*version), count) for name, count, *version in attempts}
        self._db = db

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        if not self._path.exists():  # the output folder was deleted, and every answer with it
            self._db.close()
            self._open()
        with self._db:
            yield self._db
