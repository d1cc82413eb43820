"""Take requests from the socket. The caller's thread owns it and answers `status`; a worker thread does the rest."""

import threading
import time
from typing import NamedTuple

import zmq

from slidescout.errors import Busy
from slidescout.files.decode import check_bytes
from slidescout.service.activity import origin_of
from slidescout.service.endpoint import Listener
from slidescout.service.failures import failure_of
from slidescout.service.fair_queue import FairQueue
from slidescout.service.handlers import Call, handle
from slidescout.service.routes import OwedReplies, Route, split_route
from slidescout.service.state import State
from slidescout.wire.messages import Reply, Request, StatusRequest, id_of, read_header, read_request

_REPLIES = "inproc://replies"


class _Job(NamedTuple):
    route: Route
    request: Request
    call: Call


class Server:
    def __init__(self, listener: Listener, state: State) -> None:
        self._router = listener.router
        self._gate = listener.gate
        self._state = state
        self._queue: FairQueue[_Job] = FairQueue(state.started_with.service.queue)
        state.socket_queue = self._queue
        self._owed = OwedReplies()
        self._replies = self._router.context.socket(zmq.PULL)
        self._replies.bind(_REPLIES)
        self._poller = zmq.Poller()
        self._poller.register(self._router, zmq.POLLIN)
        self._poller.register(self._replies, zmq.POLLIN)
        if self._gate:
            self._poller.register(self._gate.socket, zmq.POLLIN)
        self.worker = threading.Thread(target=self._work, name="socket", daemon=True)
        self.worker.start()

    def serve_once(self, timeout_seconds: float) -> None:
        ready = dict(self._poller.poll(int(1000 * timeout_seconds)))
        if self._gate and self._gate.socket in ready:
            self._gate.answer()
        if self._router in ready:
            self._admit(self._router.recv_multipart(copy=False))
        if self._replies in ready:
            self._pass_replies_on()

    def close(self) -> None:
        """Finish the job in hand, and tell those that wait to ask again."""
        for job in self._queue.close():
            refusal = self._refusal(job.request.id, Busy("the daemon is stopping; try again shortly"))
            self._router.send_multipart([*job.route.frames, refusal])
        self.worker.join()
        self._pass_replies_on()
        self._replies.close()

    def _admit(self, frames: list[zmq.Frame]) -> None:
        route, body = split_route(frames)
        self._owed.heard_from(route)
        request_id = None
        try:
            header = read_header(body[0] if body else b"")
            request_id = id_of(header)
            request = read_request(header, further_frames=len(body) - 1)
            image = body[1] if len(body) > 1 else b""
            check_bytes(len(image))
            job = _Job(route, request, Call(origin_of("socket", request_id), time.monotonic(), image))
            if isinstance(request, StatusRequest):
                self._router.send_multipart([*route.frames, *self._answer(job)])
            else:
                self._queue.put(route.client, job, size_bytes=sum(map(len, body)))
                self._owed.add(route)
        except Exception as error:
            self._router.send_multipart([*route.frames, self._refusal(request_id, error)])

    def _work(self) -> None:
        with self._router.context.socket(zmq.PUSH) as replies:
            replies.connect(_REPLIES)
            while job := self._queue.take():
                with self._state.working():
                    frames = self._answer(job)
                replies.send_multipart([job.route.connection, *job.route.frames, *frames], copy=False)
                del job, frames  # or an idle daemon would hold the last image

    def _pass_replies_on(self) -> None:
        while self._replies.poll(0):
            connection, client, *rest = self._replies.recv_multipart(copy=False)
            if self._owed.settle(client.bytes, connection.bytes):
                self._router.send_multipart([client, *rest], copy=False)

    def _answer(self, job: _Job) -> list[bytes]:
        try:
            response = handle(self._state, job.request, job.call)
            return [response.reply.to_json(), *response.pictures]
        except Exception as error:
            return [self._refusal(job.request.id, error)]

    def _refusal(self, request_id: str | None, error: Exception) -> bytes:
        failure = failure_of(error)
        self._state.activity.note_failure(origin_of("socket", request_id), failure)
        return Reply(id=request_id, ok=False, error=failure).to_json()
