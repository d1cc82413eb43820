"""What the benchmarks share."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from slidescout_sim.scanner.daemon import DaemonProcess

BIN = Path(sys.executable).parent


def milliseconds(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return 1000 * (time.perf_counter() - start)


def median_ms(action, inputs):
    """Over all the inputs but the first, which warms up."""
    times_ms = [milliseconds(action, one) for one in inputs]
    return float(np.median(times_ms[1:]))


def show(name, value, unit="ms"):
    decimals = 0 if value >= 20 else 1
    print(f"| {name} | {value:,.{decimals}f} {unit} |", flush=True)


def command(name, *arguments):
    subprocess.run([BIN / name, *map(str, arguments)], check=True, capture_output=True)


class Daemon(DaemonProcess):
    """With a watched folder, and Linux's figures for the process."""

    def __init__(self, folder, settings=None):
        super().__init__(folder, settings, watching=True)

    def memory_mb(self, field="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        kilobytes = int(re.search(rf"{field}:\s*(\d+)", status)[1])
        return kilobytes / 1024

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        user_ticks, system_ticks = map(int, fields[13:15])
        return (user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK")
