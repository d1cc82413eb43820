"""From an exception to the `error` of a reply or an error file."""

from typing import get_args

from slidescout.errors import SlideScoutError, printable
from slidescout.service.activity import log
from slidescout.wire.messages import Failure, FailureCode


def failure_of(error: Exception) -> Failure:
    """Anything but our own errors is a fault of ours, and its traceback is logged."""
    if not isinstance(error, SlideScoutError):
        log.error("internal error", exc_info=error)
        return Failure(code="internal", message=f"{type(error).__name__} in the daemon; its log has the details")
    # Clients know only the protocol's codes. To them, bad settings are a fault on the daemon's side.
    code = error.code if error.code in get_args(FailureCode) else "internal"
    return Failure.model_validate({"code": code, "message": printable(error)})
