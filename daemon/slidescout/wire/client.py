"""Ask a running daemon."""

import secrets
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import zmq
from pydantic_core import to_json

from slidescout.data.plan import Plan
from slidescout.data.surface import Height, Surface
from slidescout.errors import BadImage, BadRequest, BadSettings, NoReply, TooLarge, error_for
from slidescout.limits import DEFAULT_ENDPOINT, MAX_IMAGE_BYTES
from slidescout.wire.keys import use_client_key
from slidescout.wire.messages import Picture, Reply, Status

if TYPE_CHECKING:
    from slidescout.imaging.types import Array

_BUSY_PAUSE_SECONDS = 0.05


class Answer(NamedTuple):
    plan: Plan
    pictures: dict[str, bytes]
    """The mask as a PNG, and the overlay as a JPEG, if they were wanted."""


class Client:
    """One for each thread. A request gets `timeout` seconds, and is then sent again up to `retries` times on a new
    socket, which is safe because requests change nothing. `key` is a client file from `slidescout keys`."""

    def __init__(
        self, endpoint: str = DEFAULT_ENDPOINT, *, timeout: float = 10, retries: int = 2, key: str | Path | None = None
    ) -> None:
        self.endpoint, self.timeout, self.retries, self._key = endpoint, timeout, retries, key
        self._socket: zmq.Socket[bytes] | None = None

    def plan(self, image: "Array | bytes | str | Path", um_per_px: float | None = None, **options: Any) -> Plan:
        """Plan from pixels, an encoded file's bytes, or a path. The options are the plan request's."""
        return self.plan_with(image, (), um_per_px, **options).plan

    def plan_with(
        self,
        image: "Array | bytes | str | Path",
        want: Iterable[Picture],
        um_per_px: float | None = None,
        **options: Any,
    ) -> Answer:
        header: dict[str, Any] = {"op": "plan", "um_per_px": um_per_px, "want": list(want), **options}
        frame: Any = Path(image).read_bytes() if isinstance(image, str | Path) else image
        if not isinstance(frame, bytes | bytearray | memoryview):
            from slidescout.files.raw import pack

            if not hasattr(frame, "shape"):
                raise BadImage(f"expected an array, bytes or a path, not {type(frame).__name__}")
            frame, header["raw"] = pack(frame)
        if memoryview(frame).nbytes > MAX_IMAGE_BYTES:
            raise TooLarge(f"the image is larger than the limit of {MAX_IMAGE_BYTES:,} bytes")
        reply, frames = self._ask(header, frame)
        assert reply.plan
        return Answer(reply.plan, dict(zip(header["want"], frames, strict=True)))

    def surface(self, plan: Plan, heights: Iterable[Height | Mapping[str, float | None]]) -> Surface:
        """A height for every tile, from those measured at the plan's focus points."""
        reply, _ = self._ask({"op": "surface", "plan": plan, "heights": list(heights)})
        assert reply.surface
        return reply.surface

    def status(self) -> Status:
        reply, _ = self._ask({"op": "status"})
        assert reply.status
        return reply.status

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connected(self) -> "zmq.Socket[bytes]":
        if not self._socket:
            socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
            socket.linger, socket.ipv6 = 0, "[" in self.endpoint
            try:
                if self._key:
                    use_client_key(socket, Path(self._key))
                socket.connect(self.endpoint)
            except zmq.ZMQError as error:
                socket.close()
                raise BadSettings(
                    f"cannot connect to {self.endpoint!r} ({error.strerror}); it should look like {DEFAULT_ENDPOINT}"
                ) from None
            self._socket = socket
        return self._socket

    def _ask(self, header: dict[str, Any], *frames: Any) -> tuple[Reply, list[bytes]]:
        try:
            message = [to_json({"id": secrets.token_hex(8), **header}), *frames]
        except ValueError as error:
            raise BadRequest(f"the request is not plain data: {error}") from None
        answer = None
        for _ in range(self.retries + 1):
            answer = self._attempt(message, time.monotonic() + self.timeout)
            if answer:
                break
        if not answer:
            tries = f"{self.retries + 1} x {self.timeout:g} s"
            raise NoReply(
                f"no reply from {self.endpoint} in {tries}: is 'slidescout serve' running there, with the same keys?"
            )
        if failure := answer[0].error:
            raise error_for(failure.code, failure.message)
        return answer

    def _attempt(self, message: list[Any], deadline: float) -> tuple[Reply, list[bytes]] | None:
        """The socket outlives a request only if that was answered, so no late reply can be taken for another's."""
        socket, self._socket, pause = self._connected(), None, _BUSY_PAUSE_SECONDS
        try:
            while True:
                socket.send_multipart(message, copy=False)
                if not socket.poll(max(0, int(1000 * (deadline - time.monotonic())))):
                    return None
                header, *frames = socket.recv_multipart()
                # A later daemon may say more than this client knows of.
                reply = Reply.model_validate_json(header, extra="ignore")
                if not (reply.error and reply.error.code == "busy") or time.monotonic() + 2 * pause > deadline:
                    self._socket = socket
                    return reply, frames
                time.sleep(pause)
                pause = min(2 * pause, 1)
        finally:
            if not self._socket:
                socket.close()
