"""The messages on the wire. docs/protocol.md describes them."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field, model_validator
from pydantic_core import from_json

from slidescout.data.corrections import AnyCorrection
from slidescout.data.decision import Operator, Outcome
from slidescout.data.export_formats import ExportFormat
from slidescout.data.options import PlanOptions
from slidescout.data.plan import Hashes, Plan
from slidescout.data.raw import RawFormat
from slidescout.data.record import Record, validated
from slidescout.data.review import Review, Reviews
from slidescout.data.surface import Height, Surface
from slidescout.errors import BadRequest, TooLarge
from slidescout.limits import MAX_CORRECTIONS, MAX_HEADER_BYTES, MAX_ID_LETTERS

Picture = Literal["mask", "overlay"]
FailureCode = Literal["bad_request", "bad_image", "too_large", "busy", "internal"]


class _Request(Record):
    id: str | None = Field(default=None, max_length=MAX_ID_LETTERS)
    """Comes back in the reply."""


class _ImageRequest(PlanOptions, _Request):
    want: list[Picture] = Field(default_factory=list, max_length=2)
    raw: RawFormat | None = None


class PlanRequest(_ImageRequest):
    op: Literal["plan"]


class PlanTrayRequest(_ImageRequest):
    op: Literal["plan_tray"]


class SurfaceRequest(_Request):
    op: Literal["surface"]
    plan: Plan
    heights: list[Height]


class ExportRequest(_Request):
    op: Literal["export"]
    plan: Plan
    formats: list[ExportFormat] = Field(min_length=1, max_length=len(ExportFormat))
    heights: list[Height] | None = None
    """With them the exports have Z, and the reply has the surface too."""


class StatusRequest(_Request):
    op: Literal["status"]


class ReloadRequest(_Request):
    op: Literal["reload"]


class ReviewsRequest(_Request):
    op: Literal["reviews"]
    after: int = 0
    """Only the slides that have changed since this revision."""


class ReviewRequest(_Request):
    op: Literal["review"]
    slide: str | None = Field(default=None, max_length=MAX_ID_LETTERS)
    """A kept slide's id."""
    hashes: Hashes | None = None
    """Or those of a plan that came over the socket, with its `slot`."""
    slot: str | None = None

    @model_validator(mode="after")
    def _names_one_slide(self) -> Self:
        if (self.slide is None) == (self.hashes is None):
            raise ValueError("give either slide or hashes")
        return self


class _ChangeRequest(_Request):
    slide: str = Field(max_length=MAX_ID_LETTERS)
    revision: int
    """The slide's, as it was when the person looked at it."""
    by: Operator


class CorrectRequest(_ChangeRequest):
    op: Literal["correct"]
    corrections: list[AnyCorrection] = Field(default_factory=list, max_length=MAX_CORRECTIONS)
    """They are laid over the earlier ones."""
    profile: str | None = Field(default=None, min_length=1, max_length=100)

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.corrections or self.profile):
            raise ValueError("give corrections or a profile")
        return self


class UndoRequest(_ChangeRequest):
    op: Literal["undo"]


class DecideRequest(_ChangeRequest):
    op: Literal["decide"]
    outcome: Outcome


DeskRequest = ReviewsRequest | ReviewRequest | CorrectRequest | UndoRequest | DecideRequest
Request = PlanRequest | PlanTrayRequest | SurfaceRequest | ExportRequest | StatusRequest | ReloadRequest | DeskRequest
REQUESTS: dict[str, type[Request]] = {
    "plan": PlanRequest,
    "plan_tray": PlanTrayRequest,
    "surface": SurfaceRequest,
    "export": ExportRequest,
    "status": StatusRequest,
    "reload": ReloadRequest,
    "reviews": ReviewsRequest,
    "review": ReviewRequest,
    "correct": CorrectRequest,
    "undo": UndoRequest,
    "decide": DecideRequest,
}


class Failure(Record):
    code: FailureCode
    message: str


class LastError(Failure):
    at: datetime


class Status(Record):
    version: str
    model_sha256: str
    settings_sha256: str | None = None
    """Of the values of all the settings, as last loaded."""
    uptime_seconds: float
    counts: dict[str, int]
    """Answers since the start, by verdict or error code."""
    queue_depth: int
    folder_backlog: int | None
    latency_ms: dict[str, float]
    """p50 and p99 of the last thousand plans over the socket, from arrival to reply."""
    last_plan_at: datetime | None = None
    last_error: LastError | None = None


class Reloaded(Record):
    model_sha256: str
    settings_sha256: str
    needs_restart: list[str]
    """The settings that have changed since the start, and that a reload cannot apply."""


class Reply(Record):
    """Has `error`, or else the fields that its request asks for."""

    id: str | None
    ok: bool
    error: Failure | None = None
    plan: Plan | None = None
    plans: list[Plan] | None = None
    surface: Surface | None = None
    exports: dict[str, str] | None = None
    """The text of each file, by its suffix."""
    status: Status | None = None
    reloaded: Reloaded | None = None
    reviews: Reviews | None = None
    review: Review | None = None
    timings_ms: dict[str, float] | None = None

    def to_json(self) -> bytes:
        return self.model_dump_json(include=self.model_fields_set).encode()


def read_header(frame: bytes | memoryview) -> dict[str, Any]:
    if len(frame) > MAX_HEADER_BYTES:
        raise TooLarge(f"the header is {len(frame):,} bytes; the limit is {MAX_HEADER_BYTES:,}")
    try:
        header = from_json(bytes(frame))
    except ValueError as error:
        raise BadRequest(f"the first frame must be a UTF-8 JSON header: {error}") from None
    if not isinstance(header, dict):
        raise BadRequest('the header must be a JSON object, such as {"op": "status"}')
    return header


def id_of(header: dict[str, Any]) -> str | None:
    """The id to answer with, even if the rest is wrong."""
    request_id = header.get("id")
    return request_id[:MAX_ID_LETTERS] if isinstance(request_id, str) else None


def read_request(header: dict[str, Any], further_frames: int) -> Request:
    op = header.get("op")
    if not isinstance(op, str) or op not in REQUESTS:
        raise BadRequest(f"op must be one of {', '.join(REQUESTS)}")
    image_frames = 1 if issubclass(REQUESTS[op], _ImageRequest) else 0
    if further_frames != image_frames:
        wanted = "one image frame" if image_frames else "no frame"
        raise BadRequest(f"{op} takes {wanted} after the header, but {further_frames} came")
    request: Request = validated(REQUESTS[op], header, op, BadRequest)
    return request
