"""The errors that users can meet. Each `code` is stable, and travels on the wire."""

__all__ = [
    "BadImage",
    "BadRequest",
    "BadSettings",
    "Busy",
    "NoReply",
    "SlideScoutError",
    "TooLarge",
    "missing_extra",
    "printable",
]


class SlideScoutError(Exception):
    """Something that the user can put right. The message names the cause."""

    code = "internal"


class BadRequest(SlideScoutError):
    code = "bad_request"


class BadImage(SlideScoutError):
    code = "bad_image"


class TooLarge(SlideScoutError):
    code = "too_large"


class Busy(SlideScoutError):
    code = "busy"


class BadSettings(SlideScoutError):
    """A settings, calibration, annotation, key or model file cannot be used."""

    code = "bad_settings"


class NoReply(SlideScoutError):
    """The daemon did not answer before the client's deadline."""

    code = "no_reply"


def error_for(code: str, message: str) -> SlideScoutError:
    """The exception that a reply's error stands for."""
    kinds = {kind.code: kind for kind in SlideScoutError.__subclasses__()}
    return kinds.get(code, SlideScoutError)(message)


def missing_extra(purpose: str, extra: str) -> BadSettings:
    return BadSettings(f"{purpose} needs the {extra} extra: pip install 'slidescout[{extra}]'")


def describe(error: Exception) -> str:
    """The cause in words, with the file if the system names one."""
    if isinstance(error, OSError) and error.strerror:
        path = error.filename2 or error.filename
        return f"{path}: {error.strerror}" if path else error.strerror
    return str(error)


def printable(text: object) -> str:
    """On one line, with no control codes, whatever bytes a file name holds."""
    return "".join(_escaped(letter) for letter in str(text))


def _escaped(letter: str) -> str:
    return letter if letter.isprintable() else letter.encode("unicode_escape").decode()
