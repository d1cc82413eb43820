"""Ask a running daemon."""

import secrets
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import zmq
from pydantic_core import to_json

from slidescout.data.decision import Decision, Outcome
from slidescout.data.plan import Plan
from slidescout.data.review import KeptSlide, Reviews, Step
from slidescout.data.surface import HeightLike, Surface, as_heights
from slidescout.errors import BadImage, BadRequest, BadSettings, NoReply, TooLarge, error_for
from slidescout.limits import DEFAULT_ENDPOINT, MAX_IMAGE_BYTES
from slidescout.wire.keys import use_client_key
from slidescout.wire.messages import Picture, Reloaded, Reply, Status

if TYPE_CHECKING:
    from slidescout.imaging.types import Array

    Image = Array | bytes | str | Path

_FIRST_BUSY_PAUSE_SECONDS = 0.05
_LONGEST_BUSY_PAUSE_SECONDS = 1.0


class Answer(NamedTuple):
    plan: Plan
    pictures: dict[str, bytes]
    """The mask as a PNG, and the overlay as a JPEG, if they were wanted."""


class Exported(NamedTuple):
    files: dict[str, bytes]
    """By the suffix that `slidescout plan` would give each."""
    surface: Surface | None
    """What the Z came from, if heights were given. Read its verdict before scanning."""


class Reviewed(NamedTuple):
    slide: KeptSlide
    plan: Plan
    """With the corrections so far, and no barcode."""
    steps: list[Step]
    decisions: list[Decision]


class _Received(NamedTuple):
    reply: Reply
    pictures: list[bytes]


class Client:
    """One for each thread. A request gets `timeout` seconds, and is then sent again up to `retries` times on a new
    socket, which is safe because a repeat does no harm. `key` is a client file from `slidescout keys`."""

    def __init__(
        self, endpoint: str = DEFAULT_ENDPOINT, *, timeout: float = 10, retries: int = 2, key: str | Path | None = None
    ) -> None:
        self.endpoint = endpoint
        self.timeout = timeout
        self.retries = retries
        self._key = key
        self._socket: zmq.Socket[bytes] | None = None

    def plan(self, image: "Image", um_per_px: float | None = None, **options: Any) -> Plan:
        """Plan from pixels, an encoded file's bytes, or a path. The options are the plan request's."""
        return self.plan_with(image, (), um_per_px, **options).plan

    def plan_with(
        self, image: "Image", want: Iterable[Picture], um_per_px: float | None = None, **options: Any
    ) -> Answer:
        """As `plan`, with the pictures that `want` names."""
        kinds = list(want)
        reply, frames = self._ask_about(image, {"op": "plan", "um_per_px": um_per_px, "want": kinds, **options})
        assert reply.plan
        return Answer(reply.plan, dict(zip(kinds, frames, strict=True)))

    def plan_tray(self, image: "Image", um_per_px: float | None = None, **options: Any) -> list[Plan]:
        """A plan for each slot of the daemon's holder, in its order. With no holder, the one plan of the picture."""
        return [answer.plan for answer in self.plan_tray_with(image, (), um_per_px, **options)]

    def plan_tray_with(
        self, image: "Image", want: Iterable[Picture], um_per_px: float | None = None, **options: Any
    ) -> list[Answer]:
        """As `plan_tray`, each with the pictures that `want` names."""
        kinds = list(want)
        reply, frames = self._ask_about(image, {"op": "plan_tray", "um_per_px": um_per_px, "want": kinds, **options})
        assert reply.plans
        pictures = iter(frames)
        return [Answer(plan, {kind: next(pictures) for kind in kinds}) for plan in reply.plans]

    def surface(self, plan: Plan, heights: Iterable[HeightLike]) -> Surface:
        """A height for every tile, from those measured on the slide."""
        reply, _ = self._ask({"op": "surface", "plan": _to_send(plan), "heights": as_heights(heights)})
        assert reply.surface
        return reply.surface

    def export(self, plan: Plan, formats: Iterable[str], heights: Iterable[HeightLike] | None = None) -> Exported:
        """The plan in other programs' formats. With `heights` they have Z, and no region that gets none."""
        measured = None if heights is None else as_heights(heights)
        reply, _ = self._ask({"op": "export", "plan": plan, "formats": list(formats), "heights": measured})
        assert reply.exports is not None
        return Exported({suffix: text.encode() for suffix, text in reply.exports.items()}, reply.surface)

    def reviews(self, after: int = 0) -> Reviews:
        """The slides that are kept for review, or those of them that have changed since a revision."""
        reply, _ = self._ask({"op": "reviews", "after": after})
        assert reply.reviews
        return reply.reviews

    def review(self, slide: Plan | str) -> Reviewed:
        """How a slide's review stands. Name it by the plan that the socket first gave for it, or by its id."""
        if isinstance(slide, Plan):
            return self._ask_for_review({"op": "review", "hashes": slide.hashes, "slot": slide.slot})
        return self._ask_for_review({"op": "review", "slide": slide})

    def correct(
        self, slide: KeptSlide, by: str, corrections: Iterable[Any] = (), profile: str | None = None
    ) -> Reviewed:
        """Lay corrections over the earlier ones. As `undo` and `decide`, it is refused if `slide` is out of date."""
        return self._change(slide, by, {"op": "correct", "corrections": list(corrections), "profile": profile})

    def undo(self, slide: KeptSlide, by: str) -> Reviewed:
        return self._change(slide, by, {"op": "undo"})

    def decide(self, slide: KeptSlide, by: str, outcome: Outcome) -> Reviewed:
        return self._change(slide, by, {"op": "decide", "outcome": outcome})

    def status(self) -> Status:
        reply, _ = self._ask({"op": "status"})
        assert reply.status
        return reply.status

    def reload(self) -> Reloaded:
        """Have the daemon load its settings and model again. If they are bad, this raises, and the old ones stay."""
        reply, _ = self._ask({"op": "reload"})
        assert reply.reloaded
        return reply.reloaded

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _change(self, slide: KeptSlide, by: str, header: dict[str, Any]) -> Reviewed:
        return self._ask_for_review({"slide": slide.id, "revision": slide.revision, "by": by, **header})

    def _ask_for_review(self, header: dict[str, Any]) -> Reviewed:
        reply, _ = self._ask(header)
        assert reply.review and reply.plan
        return Reviewed(reply.review.slide, reply.plan, reply.review.steps, reply.review.decisions)

    def _ask_about(self, image: "Image", header: dict[str, Any]) -> _Received:
        frame: Any = Path(image).read_bytes() if isinstance(image, str | Path) else image
        if not isinstance(frame, bytes | bytearray | memoryview):
            from slidescout.files.raw import pack

            if not hasattr(frame, "shape"):
                raise BadImage(f"expected an array, bytes or a path, not {type(frame).__name__}")
            frame, header["raw"] = pack(frame)
        if memoryview(frame).nbytes > MAX_IMAGE_BYTES:
            raise TooLarge(f"the image is larger than the limit of {MAX_IMAGE_BYTES:,} bytes")
        return self._ask(header, frame)

    def _ask(self, header: dict[str, Any], *frames: Any) -> _Received:
        try:
            message = [to_json({"id": secrets.token_hex(8), **header}, bytes_mode="base64"), *frames]
        except ValueError as error:
            raise BadRequest(f"the request is not plain data: {error}") from None
        for _ in range(self.retries + 1):
            if received := self._attempt(message):
                break
        else:
            tries = f"{self.retries + 1} x {self.timeout:g} s"
            raise NoReply(
                f"no reply from {self.endpoint} in {tries}: is 'slidescout serve' running there, with the same keys?"
            )
        if failure := received.reply.error:
            raise error_for(failure.code, failure.message)
        return received

    def _attempt(self, message: list[Any]) -> _Received | None:
        """The socket outlives a request only if that was answered, so no late reply can be taken for another's."""
        self._socket = self._socket or self._connect()
        received = None
        try:
            received = _exchange(self._socket, message, deadline=time.monotonic() + self.timeout)
        finally:
            if received is None:
                self.close()
        return received

    def _connect(self) -> "zmq.Socket[bytes]":
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        socket.linger = 0
        socket.ipv6 = "[" in self.endpoint
        try:
            if self._key:
                use_client_key(socket, Path(self._key))
            socket.connect(self.endpoint)
        except zmq.ZMQError as error:
            socket.close()
            raise BadSettings(
                f"cannot connect to {self.endpoint!r} ({error.strerror}); it should look like {DEFAULT_ENDPOINT}"
            ) from None
        return socket


def _to_send(plan: Plan) -> Any:
    """Without what a surface does not need, so that the largest plans fit in a header."""
    if not isinstance(plan, Plan):
        return plan
    return plan.model_dump(exclude={"regions": {"__all__": {"tile_indices"}}})


def _exchange(socket: "zmq.Socket[bytes]", message: list[Any], deadline: float) -> _Received | None:
    """Sends again while the daemon is busy and there is time. None if no reply comes by the deadline."""
    pause_seconds = _FIRST_BUSY_PAUSE_SECONDS
    while True:
        socket.send_multipart(message, copy=False)
        left_ms = int(1000 * (deadline - time.monotonic()))
        if not socket.poll(max(0, left_ms)):
            return None
        header, *pictures = socket.recv_multipart()
        reply = Reply.model_validate_json(header, extra="ignore")  # a later daemon may say more than we know of
        is_busy = reply.error is not None and reply.error.code == "busy"
        has_time = time.monotonic() + 2 * pause_seconds <= deadline
        if not (is_busy and has_time):
            return _Received(reply, pictures)
        time.sleep(pause_seconds)
        pause_seconds = min(2 * pause_seconds, _LONGEST_BUSY_PAUSE_SECONDS)
