"""The socket file of an `ipc://` endpoint."""

import socket
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from slidescout.errors import BadSettings
from slidescout.limits import DEFAULT_ENDPOINT


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Hold the path for this daemon. ZeroMQ would silently replace whatever is there."""
    if sys.platform == "win32":
        raise BadSettings(f"ipc:// is not available on Windows: use {DEFAULT_ENDPOINT}")
    import fcntl

    if path.exists() and not path.is_socket():
        raise BadSettings(f"cannot bind ipc://{path}: a file is there that is not a socket")
    in_use = BadSettings(f"cannot bind ipc://{path}: it is in use; is another daemon running?")
    with path.with_name(path.name + ".lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # settles a race between two daemons
        except BlockingIOError:
            raise in_use from None
        if _has_listener(path):  # any other program
            raise in_use
        yield


def open_to_group(path: Path) -> None:
    """Connecting takes write permission. The group gets it if the umask lets it read the daemon's files."""
    if not path.is_socket():  # an abstract socket has no file
        return
    mode = stat.S_IMODE(path.stat().st_mode)
    if mode & stat.S_IRGRP:
        path.chmod(mode | stat.S_IWGRP)


def _has_listener(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(str(path)) == 0
