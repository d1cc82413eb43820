"""Read and plan an input so that, whatever it does to the daemon, it costs only its own slide."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from pathlib import Path
from typing import NamedTuple, TypeVar

from slidescout.data.options import PlanOptions
from slidescout.data.plan import Plan
from slidescout.data.source import Source
from slidescout.errors import BadImage, SlideScoutError
from slidescout.files.read import read_encoded
from slidescout.files.slide_file import is_slide_file
from slidescout.planner import Analysis
from slidescout.results import answers
from slidescout.service.failures import failure_of
from slidescout.service.slides import plan_file
from slidescout.service.state import State
from slidescout.service.watch import inputs
from slidescout.service.watch.inputs import Version
from slidescout.service.watch.ledger import Ledger
from slidescout.wire.messages import Failure

T = TypeVar("T")

GRACE_SECONDS = 2.0  # most troubles are a writer or a reader that is about to finish
_FATAL_DEATHS = 3  # one or two may be a power cut, or a kill, that merely found the file in hand

_UNFINISHED = Failure(code="bad_image", message="the file is not whole, or is locked: its writer has not closed it")
_FORBIDDEN = Failure(code="bad_image", message="the daemon may not read the file: check its permissions")
_FATAL = Failure(
    code="internal", message=f"the daemon died {_FATAL_DEATHS} times over this file; delete this answer to try again"
)


class Result(NamedTuple):
    outcome: list[Plan] | Failure
    source: Source
    files: answers.Files
    grace_seconds: float = 0
    """How long the input may be in this trouble before its error file is written."""
    may_clear: bool = False
    """Whether the trouble can end while the file stays as it is. The input is then tried again and again."""
    may_be_partial: bool = True
    """Whether the bytes could be those of a copy in progress."""
    planning_seconds: float = 0
    analyses: Sequence[Analysis] = ()


def failed(failure: Failure, source: Source, grace_seconds: float = 0, may_clear: bool = False) -> Result:
    files = answers.error_files(failure.code, failure.message, source)
    return Result(failure, source, files, grace_seconds, may_clear)


class Attempts:
    """Each runs on a thread of its own, which is left behind if it hangs. The ledger counts those that kill."""

    def __init__(self, watch: Path, ledger: Ledger, state: State) -> None:
        self._watch = watch
        self._ledger = ledger
        self._state = state
        self._overdue: dict[tuple[str, Version], _Attempt] = {}

    def run(self, name: str, version: Version, is_being_written: bool) -> Result:
        attempt = self._overdue.pop((name, version), None) or self._start_and_wait(name, version, is_being_written)
        if attempt.result.done():
            return attempt.result.result()
        self._overdue[name, version] = attempt
        message = f"no plan after {self._timeout_seconds():g} s (service.timeout_seconds)"
        return failed(Failure(code="internal", message=message), attempt.source)

    def ended_late(self) -> list[tuple[str, Version]]:
        """Overdue attempts that have now ended. `run` gives their results."""
        return [key for key, attempt in self._overdue.items() if attempt.result.done()]

    def abandon(self, name: str, version: Version) -> None:
        del self._overdue[name, version]

    def sha256_of(self, name: str) -> str | None:
        """None if the input cannot be read now."""
        digest = _in_background(self._state, lambda: inputs.sha256_of(self._watch / name))
        wait([digest], self._timeout_seconds())
        if not digest.done() or digest.exception():
            return None
        return digest.result()

    def _start_and_wait(self, name: str, version: Version, is_being_written: bool) -> "_Attempt":
        attempt = _Attempt(self._watch / name, version, self._state, is_being_written)
        if self._ledger.deaths(name, version) >= _FATAL_DEATHS:
            attempt.run(attempt.refuse)
            return attempt
        with self._ledger.attempting(name, version):
            attempt.run(attempt.plan)
        return attempt

    def _timeout_seconds(self) -> float:
        return self._state.planner.config.service.timeout_seconds


class _Attempt:
    result: Future[Result]

    def __init__(self, path: Path, version: Version, state: State, is_being_written: bool) -> None:
        self.source = Source(size=version.size, sha256=None)
        """Complete once the file has been read."""
        self._path = path
        self._state = state
        self._planner = state.planner
        self._settings = self._planner.config.service
        self._has_writer = is_being_written or inputs.is_held(path)

    def run(self, answer: Callable[[bytes], Result]) -> None:
        """Returns when it has ended, or is overdue."""
        self.result = _in_background(self._state, lambda: self._read_and(answer))
        wait([self.result], self._settings.timeout_seconds)

    def plan(self, content: bytes) -> Result:
        started = time.monotonic()
        may_have_gaps = inputs.may_have_gaps(content)
        if self._has_writer and may_have_gaps:
            return self._unfinished()
        planned = plan_file(self._planner, content, PlanOptions(), self._settings.exports, self.source)
        return Result(
            outcome=planned.plans,
            source=self.source,
            files=planned.files,
            may_be_partial=may_have_gaps,
            planning_seconds=time.monotonic() - started,
            analyses=planned.analyses,
        )

    def refuse(self, _content: bytes) -> Result:
        return failed(_FATAL, self.source)

    def _read_and(self, answer: Callable[[bytes], Result]) -> Result:
        try:
            if is_slide_file(self._path):  # of gigabytes, so it is not hashed, nor searched for gaps
                return self._unfinished() if self._has_writer else answer(read_encoded(self._path))
            content = inputs.read_input(self._path)
            self.source = Source.of(content)
            return answer(content)
        except Exception as error:
            return self._failed_by(error)

    def _failed_by(self, error: Exception) -> Result:
        if self._has_writer and isinstance(error, BadImage | OSError):
            return self._unfinished()
        if isinstance(error, PermissionError):
            return failed(_FORBIDDEN, self.source, GRACE_SECONDS, may_clear=True)
        if isinstance(error, OSError):  # not the image's fault: a share may have dropped out
            failure = Failure(code="internal", message=f"the file cannot be read: {error.strerror}")
            return failed(failure, self.source, self._settings.timeout_seconds, may_clear=True)
        # Bytes that make no image may be a copy in progress. Nothing else is mended by waiting.
        grace_seconds = GRACE_SECONDS if isinstance(error, SlideScoutError) else 0
        return failed(failure_of(error), self.source, grace_seconds)

    def _unfinished(self) -> Result:
        return failed(_UNFINISHED, self.source, self._settings.timeout_seconds, may_clear=True)


def _in_background(state: State, work: Callable[[], T]) -> Future[T]:
    """A pool's threads would keep the process from ending while one hangs. The watchdog sees this one hang."""
    future: Future[T] = Future()

    def run() -> None:
        with state.working():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, name="slide", daemon=True).start()
    return future
