"""The daemon's life: start, signals, the watchdog, and stop."""

import gc
import signal
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Protocol

import zmq

from slidescout.errors import BadSettings, SlideScoutError
from slidescout.service.activity import HASH_DIGITS, log
from slidescout.service.desk.desk import Desk
from slidescout.service.endpoint import listening
from slidescout.service.loading import reload, warm_planner
from slidescout.service.notify import Watchdog, notify
from slidescout.service.server import Server
from slidescout.service.state import State
from slidescout.service.watch.folder import WatchedFolder
from slidescout.settings.config import Config

_TICK_SECONDS = 0.2
_SIGNALS = ("SIGTERM", "SIGINT", "SIGHUP", "SIGBREAK")  # Windows has no SIGHUP, and only it has Ctrl+Break
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # a plan makes thousands of tuples, and no cycles


class Page(Protocol):
    """The review page's server, which is running from when it is made."""

    url: str
    worker: threading.Thread

    def close(self) -> None: ...


def serve(load_config: Callable[[], Config], open_page: Callable[[State], Page]) -> None:
    """Run until told to stop. A reload calls `load_config` again. `open_page` is called if the settings ask for one."""
    signals = _catch_signals()
    config = load_config()
    settings = config.service
    if (settings.watch is None) != (settings.out is None):
        raise BadSettings("a watched folder needs both --watch and --out (service.watch and service.out)")
    state = State(warm_planner(config), load_config)
    with ExitStack() as stack:
        listener = stack.enter_context(listening(settings.bind, settings.keys))
        places = listener.router.get_string(zmq.LAST_ENDPOINT)
        workers = []
        if config.review.is_on:
            state.desk = stack.enter_context(closing(Desk(config, state.activity)))
            workers += state.desk.intake.workers
        if config.review.bind:
            page = stack.enter_context(closing(open_page(state)))
            workers.append(page.worker)
            log.info("the review page is at %s", page.url)
        if settings.watch and settings.out:
            folder = stack.enter_context(closing(WatchedFolder(settings.watch, settings.out, state)))
            workers.append(folder.worker)
            places += f", watching {settings.watch}"
        server = stack.enter_context(closing(Server(listener, state)))
        workers.append(server.worker)
        stack.callback(state.stopping.set)

        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.freeze()  # or each full collection walks all that start-up made, for 30 ms
        log.info("ready on %s; model %s", places, state.planner.detector.network.sha256[:HASH_DIGITS])
        notify("READY=1")
        _serve_until_stopped(server, workers, state, signals)
        notify("STOPPING=1")
    log.info("stopped")


def _catch_signals() -> deque[str]:
    """The names of the signals, as they arrive. A handler can interrupt any code, so it takes no lock."""
    arrived: deque[str] = deque()
    for kind in signal.Signals:
        if kind.name in _SIGNALS:
            signal.signal(kind, lambda number, _: arrived.append(signal.Signals(number).name))
    return arrived


def _serve_until_stopped(server: Server, workers: list[threading.Thread], state: State, signals: deque[str]) -> None:
    watchdog = Watchdog()
    while True:
        if signals:
            if signals.popleft() != "SIGHUP":
                return
            try:
                reload(state)
            except BadSettings as error:
                state.activity.note_trouble(str(error))
        server.serve_once(min(_TICK_SECONDS, watchdog.interval_seconds))
        if not all(worker.is_alive() for worker in workers):
            raise SlideScoutError("a worker has died; the traceback is above")
        watchdog.feed(state.longest_job_seconds())
