"""Audit files in several processes, so that one which crashes or hangs a decoder costs only its own verdict."""

import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import NamedTuple

import cv2
from threadpoolctl import threadpool_limits

from slidescout.audit.auditor import Auditor
from slidescout.audit.pictures import Pictures, draw_pictures
from slidescout.audit.records import SlideAudit
from slidescout.detection import load_detector
from slidescout.errors import SlideScoutError
from slidescout.settings.config import Config

TIMEOUT_SECONDS = 120.0  # a slide takes a fraction of a second, unless its share or its tape must wake up
_EXIT_SECONDS = 1.0  # one that waits on a dead share cannot be killed


class Outcome(NamedTuple):
    audit: SlideAudit
    pictures: Pictures | None = None
    """None if the file could not be read. That may mend, so the next run tries it again."""

    @classmethod
    def unread(cls, why: str) -> "Outcome":
        return cls(SlideAudit(verdict="unknown", note=why))


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def audit_all(
    paths: Iterator[Path], config: Config, jobs: int, timeout_seconds: float = TIMEOUT_SECONDS
) -> Generator[tuple[Path, Outcome], None, None]:
    """In the order in which they end. A process is started only once there is a file for it."""
    idle = [_Worker(config, timeout_seconds) for _ in range(jobs)]
    busy: list[_Worker] = []
    try:
        while True:
            while idle and (path := next(paths, None)):
                busy.append(idle.pop())
                busy[-1].begin(path)
            if not busy:
                return
            wait([worker.line for worker in busy], min(worker.seconds_left() for worker in busy))
            for worker in [worker for worker in busy if worker.has_ended()]:
                yield worker.path, worker.outcome()
                busy.remove(worker)
                idle.append(worker)
    finally:
        for worker in idle + busy:
            worker.stop()


class _Worker:
    line: "Connection[Path, Outcome]"
    path: Path
    _deadline: float

    def __init__(self, config: Config, timeout_seconds: float) -> None:
        self._config = config
        self._timeout_seconds = timeout_seconds
        self._process: multiprocessing.process.BaseProcess | None = None

    def begin(self, path: Path) -> None:
        if not (self._process and self._process.is_alive()):
            self._start()
        self.path = path
        self._deadline = time.monotonic() + self._timeout_seconds
        self.line.send(path)

    def seconds_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def has_ended(self) -> bool:
        return self.line.poll() or not self.seconds_left()

    def outcome(self) -> Outcome:
        why = f"reading it took over {self._timeout_seconds:g} s"
        if self.line.poll():
            with suppress(EOFError, OSError):
                return self.line.recv()
            why = "the process that was reading it died"
        self.stop()
        return Outcome.unread(why)

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join(_EXIT_SECONDS)
            self.line.close()
            self._process = None

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would inherit onnxruntime's locks, and not its threads
        self.line, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, self._config), daemon=True)
        self._process.start()
        far_end.close()


def _serve(line: "Connection[Outcome, Path]", config: Config) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and ends this process
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    cv2.setNumThreads(1)  # each core has a process of its own
    threadpool_limits(1)
    auditor = Auditor(load_detector(config, threads=1))
    with suppress(EOFError, OSError):  # the parent has gone
        while True:
            line.send(_outcome_of(line.recv(), auditor))


def _outcome_of(path: Path, auditor: Auditor) -> Outcome:
    try:
        findings = auditor.examine(path)
        return Outcome(findings.audit, draw_pictures(findings, auditor.detector))
    except SlideScoutError as error:
        return Outcome.unread(str(error))
    except OSError as error:
        return Outcome.unread(f"it cannot be read: {error.strerror}")
    except Exception as error:  # one odd file must not end an audit of thousands
        return Outcome.unread(f"it could not be audited ({type(error).__name__}: {error})")
