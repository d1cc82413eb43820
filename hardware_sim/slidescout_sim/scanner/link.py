"""The scanner's side of the conversation with a real daemon process."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import yaml
import zmq

from slidescout.data import Plan
from slidescout.errors import NoReply, error_for
from slidescout.files import ERROR, OVERLAY, PLAN
from slidescout.results import answers
from slidescout.wire import Client, use_client_key
from slidescout_sim.scanner.stage import Stage

_ANSWER_SECONDS = 60
_HALF_WRITTEN_SECONDS = 1.0


class OwnDaemon:
    """A daemon that the simulator starts, calibrated to its stage."""

    def __init__(self, folder: Path, stage: Stage, watching: bool) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.endpoint = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
        self.folders = (folder / "in", folder / "out") if watching else None
        service = {"bind": self.endpoint} | ({"watch": "in", "out": "out"} if watching else {})
        self._config, self._log = folder / "slidescout.yaml", folder / "daemon.log"
        (folder / "in").mkdir()
        self._config.write_text(
            yaml.safe_dump({"calibration": stage.calibration.model_dump(mode="json"), "service": service})
        )
        self._start()

    def _start(self) -> None:
        command = [sys.executable, "-m", "slidescout", "serve", "--config", str(self._config)]
        environment = {name: value for name, value in os.environ.items() if name != "NOTIFY_SOCKET"}
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(command, stderr=log, env=environment)

    def crash_and_restart(self) -> None:
        self.close()
        self._start()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()


class Planned(NamedTuple):
    plan: Plan
    overlay: bytes


class Link:
    """Asks for plans over the socket, or through the daemon's watched folder if its two folders are given."""

    def __init__(self, endpoint: str, folders: tuple[Path, Path] | None, key: Path | None = None) -> None:
        self.client, self._folders, self._key = Client(endpoint, key=key), folders, key

    def ask(self, name: str, jpeg: bytes, um_per_px: float, half_written: bool = False) -> Planned:
        """Half written, a file is finished after a pause; a frame on the socket stays cut."""
        if not self._folders:
            plan, pictures = self.client.plan_with(
                jpeg[: len(jpeg) // 2] if half_written else jpeg, ["overlay"], um_per_px
            )
            return Planned(plan, pictures["overlay"])
        watch, out = self._folders
        image = watch / f"{name}-{time.time_ns()}.jpg"
        with image.open("xb", buffering=0) as stream:
            stream.write(jpeg[: len(jpeg) // 2])
            time.sleep(_HALF_WRITTEN_SECONDS * half_written)
            stream.write(jpeg[len(jpeg) // 2 :])
        try:
            return _collect(out, image.name)
        finally:  # a scanner that runs without end must clear up after itself
            image.unlink()
            answers.withdraw(out, image.name)

    def lose_a_reply(self, jpeg: bytes) -> None:
        """Send a request, and hang up on its reply."""
        line: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
        with line:
            line.linger = 0
            if self._key:
                use_client_key(line, self._key)
            line.connect(self.client.endpoint)
            line.send_multipart([b'{"op": "plan"}', jpeg])
            line.poll(1000 * _ANSWER_SECONDS)


def _collect(out: Path, name: str) -> Planned:
    deadline = time.monotonic() + _ANSWER_SECONDS
    while not (out / (name + PLAN)).exists():
        if (error := out / (name + ERROR)).exists():
            raise error_for(**json.loads(error.read_bytes())["error"])
        if time.monotonic() > deadline:
            raise NoReply(
                f"no plan came to {out} in {_ANSWER_SECONDS} s: are these the daemon's own --watch and --out?"
            )
        time.sleep(0.01)
    return Planned(
        Plan.model_validate_json((out / (name + PLAN)).read_bytes()),
        (out / (name + OVERLAY)).read_bytes(),
    )
