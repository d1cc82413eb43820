"""A real daemon in a process of its own. The simulator, the tests and the benchmarks all start theirs here."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import yaml

from slidescout.errors import SlideScoutError

_ANY_FREE_PORT = "tcp://127.0.0.1:*"
_READY = re.compile(r"ready on ([^\s,;]+)[,;]")
_START_SECONDS = 120
_POLL_SECONDS = 0.01


class DaemonProcess:
    """Runs inside its `with` block. Its settings file and log lie in `folder`, as do `in` and `out` if it is watching.

    It takes a free loopback port unless the settings name an endpoint, and keeps it across restarts.
    `program` is what stands for the `slidescout` command.
    """

    process: "subprocess.Popen[bytes]"

    def __init__(
        self,
        folder: Path,
        settings: Mapping[str, Any] | None = None,
        *,
        watching: bool = False,
        environment: Mapping[str, str] | None = None,
        program: Sequence[str] = (sys.executable, "-m", "slidescout"),
    ) -> None:
        self.config = folder / "settings.yaml"
        self.inbox = folder / "in"
        self.out = folder / "out"
        self._log = folder / "daemon.log"
        self._program = program
        self._environment = dict(os.environ)
        self._environment.pop("NOTIFY_SOCKET", None)  # that is our own line to systemd, not the daemon's
        self._environment.update(environment or {})

        settings = dict(settings or {})
        service = dict(settings.get("service", {}))
        self.endpoint: str = service.get("bind", _ANY_FREE_PORT)
        folder.mkdir(parents=True, exist_ok=True)
        if watching:
            self.inbox.mkdir(exist_ok=True)
            service.update(watch=self.inbox.name, out=self.out.name)
        self.config.write_text(yaml.safe_dump(settings | {"service": service}))

    def start(self) -> None:
        """Returns once the daemon is ready."""
        command = [*self._program, "serve", "--config", str(self.config), "--bind", self.endpoint]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(command, stderr=log, env=self._environment)
        try:
            self.endpoint = self._wait_until_ready()
        except BaseException:
            self.kill()
            raise

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def crash_and_restart(self) -> None:
        self.kill()
        self.start()

    def log(self) -> str:
        """Since the last start."""
        return self._log.read_text(errors="replace")

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def _wait_until_ready(self) -> str:
        """Gives the endpoint that it has bound."""
        deadline = time.monotonic() + _START_SECONDS
        while True:
            has_ended = self.process.poll() is not None
            if ready := _READY.search(self.log()):
                return ready[1]
            if has_ended or time.monotonic() > deadline:
                raise SlideScoutError(f"the daemon did not start: {self.log().strip()}")
            time.sleep(_POLL_SECONDS)
