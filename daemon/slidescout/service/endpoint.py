"""Open the daemon's socket safely: loopback unless there are keys, and never over another daemon."""

import ipaddress
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import zmq
from zmq.auth.thread import ThreadAuthenticator

from slidescout.errors import BadSettings
from slidescout.limits import DEFAULT_ENDPOINT, MAX_IMAGE_BYTES
from slidescout.wire.keys import AllowedClients

_LINGER_MS = 2000  # lets the last replies out, without hanging on a client that has gone


@contextmanager
def listening(endpoint: str, keys: Path | None) -> Iterator["zmq.Socket[bytes]"]:
    scheme, _, address = endpoint.partition("://")
    if scheme not in ("tcp", "ipc") or not address:
        raise BadSettings(f"cannot bind {endpoint!r}: it should look like {DEFAULT_ENDPOINT} or ipc:///path")
    endpoint = endpoint.replace("tcp://localhost:", "tcp://127.0.0.1:")
    if scheme == "tcp" and not keys and not _is_loopback(endpoint):
        raise BadSettings(
            f"{endpoint} is open to other machines, so it needs keys: run 'slidescout keys', and set service.keys"
        )
    with ExitStack() as stack:
        if scheme == "ipc":
            _claim(Path(address), stack)
        context = stack.enter_context(zmq.Context())
        router = stack.enter_context(context.socket(zmq.ROUTER))
        router.linger, router.ipv6 = _LINGER_MS, "[" in address
        router.rcvhwm, router.sndhwm = 2, 256  # for each client; unread images would otherwise fill the memory
        router.maxmsgsize = MAX_IMAGE_BYTES + 2**26  # above our own limit, since ZeroMQ refuses in silence
        if keys:
            clients, authenticator = AllowedClients(keys), ThreadAuthenticator(context)
            authenticator.start()
            stack.callback(authenticator.stop)
            authenticator.configure_curve_callback("*", clients)
            router.curve_server, router.curve_secretkey = True, clients.server_secret
        try:
            router.bind(endpoint)
        except zmq.ZMQError as error:
            hint = "; is another daemon running?" * (error.errno == zmq.EADDRINUSE)
            raise BadSettings(f"cannot bind {endpoint}: {zmq.strerror(error.errno or 0)}{hint}") from None
        yield router


def _is_loopback(endpoint: str) -> bool:
    try:
        return ipaddress.ip_address(endpoint.removeprefix("tcp://").rpartition(":")[0].strip("[]")).is_loopback
    except ValueError:
        return False


def _claim(path: Path, stack: ExitStack) -> None:
    """ZeroMQ would silently replace whatever is at an ipc path."""
    import fcntl  # like ipc itself, not on Windows

    if path.exists() and not path.is_socket():
        raise BadSettings(f"cannot bind ipc://{path}: a file is there that is not a socket")
    try:  # the lock settles a race between two daemons, and the knock finds any other program
        fcntl.flock(stack.enter_context(path.with_name(path.name + ".lock").open("a")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        with socket.socket(socket.AF_UNIX) as knock:
            knock.setblocking(False)
            in_use = knock.connect_ex(str(path)) == 0
    except BlockingIOError:
        in_use = True
    if in_use:
        raise BadSettings(f"cannot bind ipc://{path}: it is in use; is another daemon running?")
