"""The watched folder: every image in it gets exactly one current answer."""

import sqlite3
import threading
import time
from pathlib import Path

from slidescout.errors import BadSettings
from slidescout.results import answers
from slidescout.service.state import State
from slidescout.service.watch.attempts import Attempts
from slidescout.service.watch.backlog import Backlog, Waiting
from slidescout.service.watch.changes import FolderChanges
from slidescout.service.watch.inputs import Version, version_of
from slidescout.service.watch.ledger import Ledger
from slidescout.service.watch.outbox import Outbox
from slidescout.service.watch.rechecks import RECHECKED_INPUTS, Rechecks
from slidescout.service.watch.reviewed import ReviewedAnswers

_IDLE_SECONDS = 0.25
_HELD_UP_SECONDS = 1.0
_CLOSED_SECONDS = 0.02  # a writer that works in several goes reopens the file at once


class WatchedFolder:
    """Works on a thread of its own, so that neither its backlog nor a hung share holds up the socket."""

    def __init__(self, watch: Path, out: Path, state: State) -> None:
        if not watch.is_dir():
            raise BadSettings(f"the folder to watch, {watch}, does not exist")
        self._watch = watch
        self._out = out
        self._state = state
        self._ledger = Ledger(out)
        self._outbox = Outbox(out, self._ledger, state.activity)
        self._attempts = Attempts(watch, self._ledger, state)
        self._changes = FolderChanges(watch)
        self._backlog = Backlog()
        state.folder_backlog = self._backlog
        self._rechecks = Rechecks()
        for name in self._ledger.latest(RECHECKED_INPUTS):  # whose events were missed while no daemon ran
            self._rechecks.add(name)
        self._reviewed = None
        if state.desk:
            self._reviewed = ReviewedAnswers(watch, out, state.desk, state)
            state.desk.on_decision = self._changes.events.woken.set
        self.worker = threading.Thread(target=self._work, name="folder", daemon=True)
        self.worker.start()

    def close(self) -> None:
        """Call it once the state is `stopping`."""
        self._changes.events.woken.set()
        self.worker.join()
        self._changes.close()
        self._ledger.close()

    def _work(self) -> None:
        trouble = None
        while not self._state.stopping.is_set():
            try:
                self._look()
                self._take_turn()
                trouble = None
            except (OSError, sqlite3.Error) as error:  # a full disk, or a share that has dropped out
                cause = getattr(error, "strerror", None) or str(error)  # without the file's name
                if cause != trouble:
                    message = f"the watched folder is held up, and will go on when this clears: {cause}"
                    self._state.activity.note_trouble(message)
                trouble = cause
                self._state.stopping.wait(_HELD_UP_SECONDS)

    def _look(self) -> None:
        """Bring the backlog up to date."""
        for name in self._changes.arrivals():
            self._consider(name)
        if self._changes.sweep_is_due():
            self._sweep()
        for name, closed in self._changes.events.take_changed().items():
            self._heed_event(name, closed)
        for name, version in self._attempts.ended_late():
            if version_of(self._watch, name) != version:
                self._attempts.abandon(name, version)
            elif not self._backlog.get(name):
                self._backlog.add(name, version, delay_seconds=0)

    def _take_turn(self) -> None:
        if self._reviewed:
            self._reviewed.publish_decisions()
        if waiting := self._backlog.next_due():
            self._answer(waiting)
        elif name := self._rechecks.take_due():
            self._recheck(name)
        else:
            self._changes.events.woken.wait(min(_IDLE_SECONDS, self._backlog.seconds_until_due()))

    def _sweep(self) -> None:
        with self._changes.sweeping() as names:
            answered = answers.answered_names(self._out)
            for name in names:
                self._consider(name, name in answered)
            # While its answer is there, an input that is missing may only be on a share that has dropped out.
            self._ledger.forget(self._ledger.versions.keys() - answered - set(names))

    def _heed_event(self, name: str, closed: bool) -> None:
        self._consider(name)
        if not self._backlog.get(name):  # it was written to, yet its version is the one answered
            self._recheck(name, was_written=True)
        if waiting := self._backlog.get(name):
            delay_seconds = min(_CLOSED_SECONDS, self._settle_seconds()) if closed else self._settle_seconds()
            waiting.due = time.monotonic() + delay_seconds

    def _consider(self, name: str, is_answered: bool | None = None) -> None:
        """Queue an input, unless this version is already queued or finished."""
        version = version_of(self._watch, name)
        waiting = self._backlog.get(name)
        if version is None or (waiting and waiting.version == version):
            return
        if is_answered is None:
            is_answered = answers.has_answer(self._out, name)
        if not is_answered:
            self._backlog.add(name, version, self._settle_seconds())
        elif self._ledger.versions.get(name) != version:
            self._plan_again(name, version)

    def _recheck(self, name: str, was_written: bool = False) -> None:
        """Plan a finished input again if its bytes are not those that were answered."""
        version = version_of(self._watch, name)
        if version is None or self._backlog.get(name):
            return
        answered = self._ledger.sha256(name)
        present = self._attempts.sha256_of(name) if answered else None
        if present is None:
            self._rechecks.discard(name)
        has_changed = present != answered if present else was_written
        if has_changed:
            self._plan_again(name, version)

    def _plan_again(self, name: str, version: Version) -> None:
        """The answer to the earlier file goes at once. But what a person decided stays while the bytes do."""
        reviewed = answers.reviewed_source(self._out, name)
        if reviewed and reviewed.size == version.size and reviewed.sha256 == self._attempts.sha256_of(name):
            self._ledger.note(name, version, reviewed.sha256)
            return
        self._outbox.withdraw(name)
        self._backlog.add(name, version, self._settle_seconds())

    def _answer(self, waiting: Waiting) -> None:
        name = waiting.name
        self._backlog.move_to_back(waiting)  # so that it blocks no other, whatever is raised
        if self._ledger.deaths(name, waiting.version) and not waiting.has_given_way:
            waiting.has_given_way = True  # it may kill the daemon again, so the others go first
            waiting.due = time.monotonic() + self._settle_seconds()
            return
        if self._requeue_if_changed(waiting):
            return
        result = self._attempts.run(name, waiting.version, self._changes.events.is_being_written(name))
        if self._requeue_if_changed(waiting):
            return
        if self._reviewed:
            result = self._reviewed.before_delivery(name, result)
        if not self._outbox.deliver(waiting, result):
            self._backlog.put_off(waiting)
            return
        if self._reviewed:
            self._reviewed.after_delivery(name, result)
        self._backlog.remove(name)
        self._rechecks.discard(name)
        if result.may_be_partial:
            self._rechecks.add(name)

    def _requeue_if_changed(self, waiting: Waiting) -> bool:
        if version_of(self._watch, waiting.name) == waiting.version:
            return False
        self._backlog.remove(waiting.name)
        self._consider(waiting.name)
        return True

    def _settle_seconds(self) -> float:
        return self._state.planner.config.service.settle_seconds
