"""Real daemons for the tests, and bare sockets to them."""

import json
import socket
import sys
from contextlib import contextmanager

import xxhash
import zmq

from helpers import small_png, wait_for
from slidescout.files import decode
from slidescout.results import wait_for_plan
from slidescout_sim.scanner.daemon import DaemonProcess


def daemon(folder, environment=None, **settings):
    """It runs inside a `with` block."""
    return DaemonProcess(folder, settings, environment=environment)


def patched(code):
    """A `program` for DaemonProcess that runs this code first, to give the daemon a fault or another system's ways."""
    return [sys.executable, "-c", f"{code}\nfrom slidescout.cli import app\napp()"]


class Watching(DaemonProcess):
    """A daemon with a watched folder. `patch` is as for `patched`, and `service` are settings."""

    def __init__(self, folder, patch="", **service):
        settings = {"service": {"settle_seconds": 0.1, **service}}
        super().__init__(folder, settings, watching=True, program=patched(patch))

    def put(self, name, seed):
        (self.inbox / name).write_bytes(small_png(seed))

    def expect(self, name, seed):
        self.expect_plan(name, small_png(seed))

    def expect_plan(self, name, content):
        """Wait as the docs say, and see that the answer is whole, and is of these pixels."""
        plan = wait_for_plan(self.out, name, content)
        assert plan.hashes.image == xxhash.xxh3_128_hexdigest(decode(content))
        assert {".mask.png", ".overlay.jpg", ".plan.json"} == self.suffixes(name)

    def expect_error(self, name):
        path = self.out / f"{name}.error.json"
        wait_for(path.is_file)
        return json.loads(path.read_bytes())

    def suffixes(self, name):
        """Of the files that answer for the image."""
        return {path.name.removeprefix(name) for path in self.out.iterdir() if path.name.startswith(f"{name}.")}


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
