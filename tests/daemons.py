"""Real daemons for the tests, and bare sockets to them."""

import json
import os
import re
import subprocess
from contextlib import contextmanager

import yaml
import zmq

from helpers import BIN, wait_for


class Daemon:
    def __init__(self, folder, settings, environment):
        folder.mkdir(exist_ok=True)
        self.config, self._log, self._environment = folder / "settings.yaml", folder / "log", environment
        self.config.write_text(yaml.safe_dump(settings))
        self.endpoint = settings.get("service", {}).get("bind", "tcp://127.0.0.1:*")
        self.start()

    def start(self):
        command = [BIN / "slidescout", "serve", "--config", self.config, "--bind", self.endpoint]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stderr=log, env=os.environ | self._environment)
        wait_for(lambda: "ready on" in self.log() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()
        self.endpoint = re.search(r"ready on ([^\s,;]+)", self.log())[1]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def log(self):
        return self._log.read_text()


@contextmanager
def daemon(folder, environment=None, **settings):
    running = Daemon(folder, settings, environment or {})
    try:
        yield running
    finally:
        running.kill()


@contextmanager
def connected(endpoint, kind=zmq.REQ, **options):
    with zmq.Context.instance().socket(kind) as socket:
        socket.linger, socket.rcvtimeo = 0, 60_000
        for name, value in options.items():
            setattr(socket, name, value)
        socket.connect(endpoint)
        yield socket


def send(socket, header, *frames):
    socket.send_multipart([header if isinstance(header, bytes) else json.dumps(header).encode(), *frames])


def ask(socket, header, *frames):
    send(socket, header, *frames)
    reply, *pictures = socket.recv_multipart()
    return json.loads(reply), pictures
