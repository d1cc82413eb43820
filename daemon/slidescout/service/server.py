"""Answer requests. The caller's thread owns the socket and answers `status`; a worker thread does the rest."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

import zmq

from slidescout.errors import Busy
from slidescout.files.decode import check_bytes, decode
from slidescout.files.raw import unpack
from slidescout.results import answers
from slidescout.service.fair_queue import FairQueue
from slidescout.service.state import State, failure_of
from slidescout.surface.fit import fit_surface
from slidescout.wire.messages import PlanRequest, Reply, StatusRequest, SurfaceRequest, id_of, read_header, read_request

_REPLIES = "inproc://replies"
_LONGEST_ROUTE = 8


class _Job(NamedTuple):
    route: list[bytes]
    request: PlanRequest | SurfaceRequest
    image: memoryview
    arrived: float


class Server:
    def __init__(self, router: "zmq.Socket[bytes]", state: State, folder_backlog: Callable[[], int | None]) -> None:
        self._router, self._state, self._folder_backlog = router, state, folder_backlog
        self._queue: FairQueue[_Job] = FairQueue(state.planner.config.service.queue)
        self._replies = router.context.socket(zmq.PULL)
        self._replies.bind(_REPLIES)
        self._poller = zmq.Poller()
        self._poller.register(router, zmq.POLLIN)
        self._poller.register(self._replies, zmq.POLLIN)
        self.worker = threading.Thread(target=self._work, name="socket", daemon=True)
        self.worker.start()

    def serve_once(self, timeout_seconds: float) -> None:
        ready = dict(self._poller.poll(int(1000 * timeout_seconds)))
        if self._replies in ready:
            self._pass_replies_on()
        if self._router in ready:
            self._admit(self._router.recv_multipart(copy=False))

    def close(self) -> None:
        """Finish the job in hand, and tell those that wait to ask again."""
        for job in self._queue.close():
            self._router.send_multipart(
                self._refusal(job.route, job.request.id, Busy("the daemon is stopping; try again shortly"))
            )
        self.worker.join()
        self._pass_replies_on()
        self._replies.close()

    def _pass_replies_on(self) -> None:
        while self._replies.poll(0):
            self._router.send_multipart(self._replies.recv_multipart(copy=False), copy=False)

    def _admit(self, frames: list[zmq.Frame]) -> None:
        route_length, request_id = _route_length(frames), None
        route, body = (
            [frame.bytes for frame in frames[:route_length]],
            [frame.buffer for frame in frames[route_length:]],
        )
        try:
            header = read_header(body[0] if body else b"")
            request_id = id_of(header)
            request = read_request(header, len(body) - 1)
            if isinstance(request, StatusRequest):
                status = self._state.status(len(self._queue), self._folder_backlog())
                self._router.send_multipart([*route, Reply(id=request_id, ok=True, status=status).to_json()])
                return
            check_bytes(len(body[-1]))
            self._queue.put(route[0], _Job(route, request, body[-1], time.monotonic()), sum(map(len, body)))
        except Exception as error:
            self._router.send_multipart(self._refusal(route, request_id, error))

    def _refusal(self, route: list[bytes], request_id: str | None, error: Exception) -> list[bytes]:
        failure = failure_of(error)
        self._state.record("socket", failure, 0)
        return [*route, Reply(id=request_id, ok=False, error=failure).to_json()]

    def _work(self) -> None:
        with self._router.context.socket(zmq.PUSH) as replies:
            replies.connect(_REPLIES)
            while job := self._queue.take():
                with self._state.working():
                    try:
                        frames = [*job.route, *self._answer(job)]
                    except Exception as error:
                        frames = self._refusal(job.route, job.request.id, error)
                replies.send_multipart(frames, copy=False)
                del job, frames  # or an idle daemon would hold the last image

    def _answer(self, job: _Job) -> list[bytes]:
        request, planner, started = job.request, self._state.planner, time.monotonic()
        if isinstance(request, SurfaceRequest):
            surface = fit_surface(request.plan, request.heights, planner.config.scanner.coverslip_side)
            return [Reply(id=request.id, ok=True, surface=surface).to_json()]
        bits = planner.config.camera.bits
        rgb = unpack(job.image, request.raw, bits) if request.raw else decode(job.image, bits)
        decoded = time.monotonic()
        analysis = planner.analyse(rgb, request)
        planned = time.monotonic()
        pictures = [answers.picture(analysis, kind) for kind in request.want]
        done = time.monotonic()
        spans = {
            "wait": started - job.arrived,
            "decode": decoded - started,
            "plan": planned - decoded,
            "pictures": done - planned,
        }
        self._state.latencies_ms.append(1000 * (done - job.arrived))
        self._state.record("socket", analysis.plan, done - started)
        timings = {name: round(1000 * seconds, 1) for name, seconds in spans.items()}
        return [Reply(id=request.id, ok=True, plan=analysis.plan, timings_ms=timings).to_json(), *pictures]


def _route_length(frames: list[zmq.Frame]) -> int:
    """REQ ends its route with an empty frame, which may follow a request id or proxies. DEALER sends none."""
    for index, frame in enumerate(frames[1:_LONGEST_ROUTE], 1):
        # An empty frame at the very end, after a header, is a DEALER's empty image.
        if not len(frame) and (index == 1 or index < len(frames) - 1):
            return index + 1
    return 1
