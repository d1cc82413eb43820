"""The daemon's life: start, signals, reload, the watchdog, and stop."""

import gc
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

import numpy as np
import zmq

from slidescout.errors import BadSettings, SlideScoutError, describe
from slidescout.exports import check_exports
from slidescout.planner import Planner
from slidescout.service.endpoint import listening
from slidescout.service.notify import notify, watchdog_seconds
from slidescout.service.server import Server
from slidescout.service.state import State, log
from slidescout.service.watch.folder import WatchedFolder
from slidescout.settings.config import Config

_TICK_SECONDS = 0.2
_NEED_RESTART = ("bind", "keys", "queue", "watch", "out")


def _warm_planner(config: Config) -> Planner:
    """Plan a drawn slide, so that a model that cannot run is found now, and the first real slide is not slow."""
    check_exports(config.service.exports, config)
    planner = Planner(config)
    width, height = planner.image_size or (3464, 1155)
    picture = np.full((height, width, 3), 235, np.uint8)
    picture[height // 3 : height // 2, width * 4 // 5 : width * 19 // 20] = (190, 120, 180)
    planner.plan(picture, 75_000 / max(width, height)).to_json()
    return planner


def _reload(state: State, load_config: Callable[[], Config]) -> None:
    notify(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")
    try:
        planner = _warm_planner(load_config())
    except Exception as error:
        log.error("reload failed, so the old settings and model stay: %s", describe(error))
    else:
        old, state.planner = state.planner.config.service, planner
        log.info("reloaded; model %s", planner.detector.network.sha256[:12])
        if changed := [key for key in _NEED_RESTART if getattr(old, key) != getattr(planner.config.service, key)]:
            log.warning("service.%s changed, which takes a restart", ", service.".join(changed))
    notify("READY=1")


def serve(load_config: Callable[[], Config]) -> None:
    """Run until SIGTERM or SIGINT. SIGHUP calls `load_config` again."""
    signals: list[int] = []  # a handler can interrupt any code, so it takes no lock
    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: signals.append(number))
    config = load_config()
    settings = config.service
    if (settings.watch is None) != (settings.out is None):
        raise BadSettings("a watched folder needs both --watch and --out (service.watch and service.out)")
    state = State(_warm_planner(config))
    with ExitStack() as stack:
        router, folder = stack.enter_context(listening(settings.bind, settings.keys)), None
        if settings.watch and settings.out:
            folder = stack.enter_context(closing(WatchedFolder(settings.watch, settings.out, state)))
        server = stack.enter_context(closing(Server(router, state, folder.backlog if folder else lambda: None)))
        stack.callback(state.stopping.set)
        watching = f", watching {settings.watch}" if folder else ""
        log.info(
            "ready on %s%s; model %s",
            router.get_string(zmq.LAST_ENDPOINT),
            watching,
            state.planner.detector.network.sha256[:12],
        )
        gc.set_threshold(50_000)  # a plan makes thousands of tuples, and no cycles
        gc.freeze()  # or each full collection walks all that start-up made, for 30 ms
        notify("READY=1")
        workers: list[threading.Thread] = [server.worker, *([folder.worker] if folder else [])]
        patience, fed = watchdog_seconds(), 0.0
        while not signals or signals[0] not in (signal.SIGTERM, signal.SIGINT):
            if signals:
                signals.pop(0)
                _reload(state, load_config)
            server.serve_once(min(_TICK_SECONDS, (patience or 1) / 4))
            if not all(worker.is_alive() for worker in workers):
                raise SlideScoutError("a worker has died; the traceback is above")
            if patience and time.monotonic() > fed + patience / 4 and state.longest_job_seconds() < patience / 2:
                notify("WATCHDOG=1")
                fed = time.monotonic()
        notify("STOPPING=1")
    log.info("stopped")
