"""Which version of each input the answer in the output folder is for."""

import os
import sqlite3
from pathlib import Path
from typing import NamedTuple, Self

from slidescout.errors import BadSettings

_FILE = ".slidescout-ledger.db"


class Version(NamedTuple):
    size: int
    modified_ns: int
    changed_ns: int
    """Catches a replacement that kept its size and date, as `cp -p` can."""

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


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
            busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            remedy = (
                "another daemon is writing there"
                if busy
                else f"{error}; if {_FILE} is damaged, delete it to plan all again"
            )
            raise BadSettings(f"cannot use {out}: {remedy}") from None

    def _open(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(self._path, timeout=1, isolation_level=None, check_same_thread=False)
        # The lock is held for good, which keeps a second daemon out, and lets WAL work on a network share.
        self._db.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE;"
            "CREATE TABLE IF NOT EXISTS inputs (name BLOB PRIMARY KEY, size, modified_ns, changed_ns); COMMIT"
        )
        self.versions = {os.fsdecode(name): Version(*rest) for name, *rest in self._db.execute("SELECT * FROM inputs")}

    def note(self, name: str, version: Version) -> None:
        if not self._path.exists():  # the output folder was deleted, and every answer with it
            self._db.close()
            self._open()
        self._db.execute("REPLACE INTO inputs VALUES (?, ?, ?, ?)", (os.fsencode(name), *version))
        self.versions[name] = version

    def forget(self, names: set[str]) -> None:
        self._db.executemany("DELETE FROM inputs WHERE name = ?", [(os.fsencode(name),) for name in names])
        for name in names:
            del self.versions[name]

    def close(self) -> None:
        self._db.close()
