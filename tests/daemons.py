"""Real daemons for the tests, and bare sockets to them."""

import json
import socket
import sys
from contextlib import contextmanager

import zmq

from helpers import wait_for
from slidescout_sim.scanner.daemon import DaemonProcess


def daemon(folder, environment=None, **settings):
    """It runs inside a `with` block."""
    return DaemonProcess(folder, settings, environment=environment)


def patched(code):
    """A `program` for DaemonProcess that runs this code first, to give the daemon a fault or another system's ways."""
    return [sys.executable, "-c", f"{code}\nfrom slidescout.cli import app\napp()"]


@contextmanager
def connected(endpoint, kind=zmq.REQ, **options):
    with zmq.Context.instance().socket(kind) as line:
        line.linger = 0
        line.rcvtimeo = 60_000
        for name, value in options.items():
            setattr(line, name, value)
        line.connect(endpoint)
        yield line


def send(line, header, *frames):
    encoded = header if isinstance(header, bytes) else json.dumps(header).encode()
    line.send_multipart([encoded, *frames])


def receive(line):
    reply, *pictures = line.recv_multipart()
    return json.loads(reply), pictures


def ask(line, header, *frames):
    send(line, header, *frames)
    return receive(line)


class NotifySocket(socket.socket):
    """Listens where systemd would."""

    def __init__(self, folder):
        super().__init__(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.bind(str(folder / "notify"))
        self.settimeout(60)

    def environment(self, watchdog_seconds):
        return {"NOTIFY_SOCKET": self.getsockname(), "WATCHDOG_USEC": str(int(watchdog_seconds * 1e6))}

    def hear(self, word):
        wait_for(lambda: self.recv(200).startswith(word))
