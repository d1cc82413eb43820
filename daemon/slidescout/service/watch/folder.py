"""The watched folder: every image in it gets exactly one current answer."""

import errno
import os
import sqlite3
import stat
import threading
import time
from pathlib import Path
from typing import NamedTuple

from slidescout.data.options import PlanOptions
from slidescout.data.plan import Plan
from slidescout.errors import BadImage, BadSettings, describe, printable
from slidescout.files.names import ERROR, PLAN
from slidescout.files.read import read_preview
from slidescout.files.write import PARTIAL_PREFIX
from slidescout.results import answers
from slidescout.service.state import State, failure_of, log
from slidescout.service.watch.changes import FolderChanges
from slidescout.service.watch.ledger import Ledger, Version
from slidescout.wire.messages import Failure

_IDLE_SECONDS = 0.25
_RETRY_SECONDS = 1.0
_CLOSED_SECONDS = 0.02  # a writer that works in several goes reopens the file at once
_GRACE_SECONDS = 2.0  # a file that cannot be decoded gets this long to become whole before it is called bad


class _Waiting(NamedTuple):
    version: Version
    seen: float
    due: float


class WatchedFolder:
    """Works on a thread of its own, so that neither its backlog nor a hung share holds up the socket."""

    def __init__(self, watch: Path, out: Path, state: State) -> None:
        if not watch.is_dir():
            raise BadSettings(f"the folder to watch, {watch}, does not exist")
        self._watch, self._out, self._state = watch, out, state
        self._ledger = Ledger(out)
        for leftover in out.glob(PARTIAL_PREFIX + "*"):
            leftover.unlink(missing_ok=True)
        self._lookout = FolderChanges(watch)
        self._waiting: dict[str, _Waiting] = {}
        self._unanswerable: dict[str, Version] = {}
        self._trouble = ""
        self.worker = threading.Thread(target=self._work, name="folder", daemon=True)
        self.worker.start()

    def backlog(self) -> int:
        return len(self._waiting)

    def close(self) -> None:
        self._lookout.woken.set()
        self.worker.join()
        self._lookout.close()
        self._ledger.close()

    def _work(self) -> None:
        while not self._state.stopping.is_set():
            try:
                self._look()
                pause = self._answer_next()
                self._trouble = ""
            except (OSError, sqlite3.Error) as error:  # a full disk, or a share that has dropped out
                if (trouble := describe(error).rpartition(": ")[2]) != self._trouble:
                    log.error("the watched folder is held up, and will go on when this clears: %s", trouble)
                self._trouble = trouble
                self._state.stopping.wait(_RETRY_SECONDS)
            else:
                self._lookout.woken.wait(pause)

    def _look(self) -> None:
        for name in self._lookout.arrivals():
            self._consider(name)
        if self._lookout.sweep_is_due():
            started = time.thread_time()
            answered = (
                {name.rsplit(".", 2)[0] for name in os.listdir(self._out) if name.endswith((PLAN, ERROR))}
                if self._out.exists()
                else set()
            )
            names = self._lookout.everything()
            for name in names:
                self._consider(name, name in answered)
            # While its answer is there, an input that is missing may only be on a share that has dropped out.
            self._ledger.forget(self._ledger.versions.keys() - answered - set(names))
            self._lookout.swept(time.thread_time() - started)
        for name, closed in self._lookout.hints().items():
            self._consider(name)
            if closed and (waiting := self._waiting.get(name)):
                self._waiting[name] = waiting._replace(due=min(waiting.due, time.monotonic() + _CLOSED_SECONDS))

    def _version(self, name: str) -> Version | None:
        try:
            status = os.stat(f"{self._watch}/{name}")  # a Path for each of 100,000 files doubles a sweep's time
        except OSError:
            return None
        return Version.of(status) if stat.S_ISREG(status.st_mode) else None

    def _consider(self, name: str, answered: bool | None = None) -> None:
        """Queue an input unless it is finished. The answer to an earlier version goes at once."""
        version, waiting = self._version(name), self._waiting.get(name)
        if version is None or version in (waiting and waiting.version, self._unanswerable.get(name)):
            return
        if self._ledger.versions.get(name) == version:
            if answered is None:
                answered = any(os.path.lexists(f"{self._out}/{name}{end}") for end in (PLAN, ERROR))
            if answered:
                return
        elif answered is not False:
            answers.withdraw(self._out, name)
        now = time.monotonic()
        self._waiting[name] = _Waiting(version, now, now + self._state.planner.config.service.settle_seconds)

    def _answer_next(self) -> float:
        """Answer the oldest input that has settled. Gives the time until another may have."""
        now = time.monotonic()
        name = next((name for name, waiting in self._waiting.items() if waiting.due <= now), None)
        if name is None:
            return min([_IDLE_SECONDS, *(waiting.due - now for waiting in self._waiting.values())])
        waiting = self._waiting[name]
        with self._state.working():
            answer = self._plan(name) if self._version(name) == waiting.version else None
        if answer is None or self._version(name) != waiting.version:
            del self._waiting[name]
            self._consider(name)
        elif isinstance(answer[0], Failure) and now < waiting.seen + _GRACE_SECONDS:
            self._waiting[name] = waiting._replace(due=waiting.seen + _GRACE_SECONDS)
        else:
            self._publish(name, waiting.version, *answer, started=now)
            del self._waiting[name]
        return 0

    def _plan(self, name: str) -> tuple[Plan | Failure, dict[str, bytes]]:
        planner = self._state.planner
        try:
            analysis = planner.analyse(read_preview(self._watch / name, planner.config.camera.bits), PlanOptions())
            return analysis.plan, answers.answer_files(analysis, planner.config.service.exports, planner.config)
        except PermissionError:
            failure = failure_of(BadImage("the daemon may not read the file: check its permissions"))
        except OSError:
            self._waiting[name] = self._waiting.pop(
                name
            )  # not the image's fault: it goes to the back, to be tried again
            raise
        except Exception as error:
            failure = failure_of(error)
        return failure, answers.error_files(failure.code, failure.message)

    def _publish(
        self, name: str, version: Version, outcome: Plan | Failure, files: dict[str, bytes], started: float
    ) -> None:
        try:
            answers.withdraw(self._out, name)
            self._ledger.note(name, version)
            answers.publish(self._out, name, files)
        except OSError as error:
            if error.errno not in (errno.ENAMETOOLONG, errno.EISDIR, errno.EINVAL, errno.EILSEQ):
                raise
            self._unanswerable[name] = version
            outcome = Failure(code="bad_request", message=f"no answer can be written under this name: {error.strerror}")
        # A file's name is often the case number, so the log has it only when someone must go and find the file.
        source = "folder" if isinstance(outcome, Plan) else f"folder {printable(name)}"
        self._state.record(source, outcome, time.monotonic() - started)
