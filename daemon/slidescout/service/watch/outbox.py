"""Put each result in the output folder, and keep the ledger in step."""

import contextlib
import errno
import os
from pathlib import Path

from slidescout.files.names import ERROR
from slidescout.files.write import PARTIAL_PREFIX
from slidescout.results import answers
from slidescout.service.activity import Activity, origin_of
from slidescout.service.watch.attempts import GRACE_SECONDS, Result, failed
from slidescout.service.watch.backlog import Waiting
from slidescout.service.watch.ledger import Ledger
from slidescout.wire.messages import Failure

_WHOLE_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
_TRIES_IN_SILENCE = 4  # on Windows, a client that polls an answer holds it for a moment each time


class Outbox:
    def __init__(self, out: Path, ledger: Ledger, activity: Activity) -> None:
        self._out = out
        self._ledger = ledger
        self._activity = activity
        for leftover in out.glob(PARTIAL_PREFIX + "*"):
            with contextlib.suppress(OSError):
                leftover.unlink()

    def withdraw(self, name: str) -> None:
        """An answer that is stuck is dealt with when its successor is delivered."""
        self._ledger.forget({name})
        with contextlib.suppress(OSError):
            answers.withdraw(self._out, name)

    def deliver(self, waiting: Waiting, result: Result) -> bool:
        """Gives whether the input is finished. Raises OSError only if no input's answer could be written."""
        if waiting.seconds_in_trouble() < result.grace_seconds:
            return False
        if result.may_clear:
            if waiting.failed_tries >= _TRIES_IN_SILENCE:
                self._report_meanwhile(waiting, result)
            return False
        try:
            answers.withdraw(self._out, waiting.name)
            self._ledger.note(waiting.name, waiting.version, result.source.sha256)
            answers.write(self._out, waiting.name, result.files)
        except OSError as error:
            if error.errno in _WHOLE_DISK_ERRORS:
                raise
            stuck = failed(_stuck(waiting.name, error), result.source, GRACE_SECONDS, may_clear=True)
            return self.deliver(waiting, stuck)
        origin = origin_of("folder", waiting.name)
        if isinstance(result.outcome, Failure):
            self._activity.note_failure(origin, result.outcome)
        else:
            for plan in result.outcome:
                self._activity.note_plan(origin, plan, result.planning_seconds)
        return True

    def _report_meanwhile(self, waiting: Waiting, result: Result) -> None:
        """Write an error file that the ledger does not know of, so that even a restart tries the input again."""
        assert isinstance(result.outcome, Failure)
        is_news = waiting.reported != result.outcome.message
        if is_news or not os.path.lexists(self._out / (waiting.name + ERROR)):
            self._ledger.forget({waiting.name})
            with contextlib.suppress(OSError):  # then only the log can tell
                answers.write(self._out, waiting.name, result.files)
        if is_news:
            waiting.reported = result.outcome.message
            self._activity.note_failure(origin_of("folder", waiting.name), result.outcome)


def _stuck(name: str, error: OSError) -> Failure:
    """The message goes into `status`, so it names the output by its suffix alone."""
    output = os.path.basename(error.filename2 or error.filename or "")
    what = f"its {output.removeprefix(name)} file" if output.startswith(name) else "the output folder"
    return Failure(code="internal", message=f"no answer can be written: {what}: {error.strerror}")
