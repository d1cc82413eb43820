"""Open the daemon's socket safely: loopback unless there are keys, and never over another daemon."""

import ipaddress
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import zmq

from slidescout.errors import BadSettings
from slidescout.limits import DEFAULT_ENDPOINT, MAX_IMAGE_BYTES
from slidescout.service import ipc
from slidescout.service.gate import Gate

_LINGER_MS = 2000  # lets the last replies out, without hanging on a client that has gone
_UNREAD_REQUESTS = 2  # for each client; unread images would otherwise fill the memory
_UNREAD_REPLIES = 256
_MAX_FRAME_BYTES = MAX_IMAGE_BYTES + 64 * 2**20  # above our own limit, since ZeroMQ refuses in silence
_KEEPALIVE_IDLE_SECONDS = 60
_KEEPALIVE_INTERVAL_SECONDS = 10


class Listener(NamedTuple):
    router: "zmq.Socket[bytes]"
    gate: Gate | None
    """If there are keys."""


@contextmanager
def listening(endpoint: str, keys: Path | None) -> Iterator[Listener]:
    endpoint = endpoint.replace("tcp://localhost:", "tcp://127.0.0.1:")
    scheme, _, address = endpoint.partition("://")
    if scheme not in ("tcp", "ipc") or not address:
        raise BadSettings(f"cannot bind {endpoint!r}: it should look like {DEFAULT_ENDPOINT} or ipc:///path")
    host, _, _port = address.rpartition(":")
    if scheme == "tcp" and not keys and not is_loopback(host):
        raise BadSettings(
            f"{endpoint} is open to other machines, so it needs keys: run 'slidescout keys', and set service.keys"
        )
    with ExitStack() as stack:
        if scheme == "ipc":
            stack.enter_context(ipc.claimed(Path(address)))
        context = stack.enter_context(zmq.Context())
        router = stack.enter_context(context.socket(zmq.ROUTER))
        _set_options(router)
        router.ipv6 = "[" in address
        gate = None
        if keys:
            gate = stack.enter_context(closing(Gate(context, keys)))
            router.curve_server = True
            router.curve_secretkey = gate.clients.server_secret
        _bind(router, endpoint)
        if scheme == "ipc":
            ipc.open_to_group(Path(address))
        yield Listener(router, gate)


def _set_options(router: "zmq.Socket[bytes]") -> None:
    router.linger = _LINGER_MS
    router.rcvhwm = _UNREAD_REQUESTS
    router.sndhwm = _UNREAD_REPLIES
    router.maxmsgsize = _MAX_FRAME_BYTES
    # A scanner that loses power never closes its connection. Handover gives its routing id to its next one,
    # and keepalive clears the dead one away.
    router.router_handover = True
    router.tcp_keepalive = True
    router.tcp_keepalive_idle = _KEEPALIVE_IDLE_SECONDS
    router.tcp_keepalive_intvl = _KEEPALIVE_INTERVAL_SECONDS


def _bind(router: "zmq.Socket[bytes]", endpoint: str) -> None:
    try:
        router.bind(endpoint)
    except zmq.ZMQError as error:
        hint = "; is another daemon running?" if error.errno == zmq.EADDRINUSE else ""
        raise BadSettings(f"cannot bind {endpoint}: {zmq.strerror(error.errno or 0)}{hint}") from None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
