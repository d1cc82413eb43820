"""What the benchmarks share."""

import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from slidescout import Client

BIN = Path(sys.executable).parent


def median_ms(action, inputs):
    """Over all the inputs but the first, which warms up."""
    times = []
    for one in inputs:
        start = time.perf_counter()
        action(one)
        times.append(1000 * (time.perf_counter() - start))
    return float(np.median(times[1:]))


def show(name, value, unit="ms"):
    print(f"| {name} | {value:,.{0 if value >= 20 else 1}f} {unit} |", flush=True)


def command(name, *arguments):
    subprocess.run([BIN / name, *map(str, arguments)], check=True, capture_output=True)


class Daemon:
    """On a free loopback port, watching `folder`/in."""

    def __init__(self, folder):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.endpoint = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
        self.inbox, self.out = folder / "in", folder / "out"
        self.inbox.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        arguments = ["serve", "--bind", self.endpoint, "--watch", self.inbox, "--out", self.out]
        self.process = subprocess.Popen([BIN / "slidescout", *arguments], stderr=subprocess.DEVNULL)
        with Client(self.endpoint) as client:
            client.status()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def memory_mb(self, field="VmRSS"):
        return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) / 1024

    def cpu_seconds(self):
        return sum(map(int, Path(f"/proc/{self.process.pid}/stat").read_text().split()[13:15])) / 100
