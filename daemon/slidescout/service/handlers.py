"""What each request does, whichever way it came.

A new request is a model in `wire/messages.py`, a function here, and a line in `handle`.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple, assert_never

from slidescout.data.plan import Plan
from slidescout.data.surface import Height, Surface
from slidescout.errors import BadRequest, BadSettings
from slidescout.exports import export
from slidescout.results import answers
from slidescout.service.desk.desk import Change, Desk, Opened
from slidescout.service.desk.intake import Arrival, socket_slide_id
from slidescout.service.loading import reload
from slidescout.service.slides import read_pixels
from slidescout.service.state import State
from slidescout.surface.fit import fit_surface
from slidescout.wire.messages import (
    CorrectRequest,
    DecideRequest,
    ExportRequest,
    PlanRequest,
    PlanTrayRequest,
    ReloadRequest,
    Reply,
    Request,
    ReviewRequest,
    ReviewsRequest,
    StatusRequest,
    SurfaceRequest,
    UndoRequest,
)


class Call(NamedTuple):
    """What comes with a request, besides its header."""

    origin: str
    """How the log names the caller."""
    arrived: float
    """By `time.monotonic`."""
    image: bytes | memoryview = b""


class Response(NamedTuple):
    reply: Reply
    pictures: Sequence[bytes] = ()


def handle(state: State, request: Request, call: Call) -> Response:
    match request:
        case PlanRequest() | PlanTrayRequest():
            return _plan(state, request, call)
        case SurfaceRequest():
            surface = _fit(state, request.plan, request.heights, call)
            return Response(Reply(id=request.id, ok=True, surface=surface))
        case ExportRequest():
            return _export(state, request, call)
        case StatusRequest():
            return Response(Reply(id=request.id, ok=True, status=state.status()))
        case ReloadRequest():
            return Response(Reply(id=request.id, ok=True, reloaded=reload(state)))
        case ReviewsRequest():
            return Response(Reply(id=request.id, ok=True, reviews=desk_of(state).store.changed_after(request.after)))
        case ReviewRequest() | CorrectRequest() | UndoRequest() | DecideRequest():
            opened = handle_review(state, request)
            return Response(Reply(id=request.id, ok=True, review=opened.review(), plan=opened.work.plan()))
        case _:
            assert_never(request)


def handle_review(state: State, request: ReviewRequest | CorrectRequest | UndoRequest | DecideRequest) -> Opened:
    """Gives the slide as it then is. The page draws more of that than a reply holds."""
    desk = desk_of(state)
    if isinstance(request, ReviewRequest):
        return desk.open(socket_slide_id(request.hashes, request.slot) if request.hashes else str(request.slide))
    change = Change(request.slide, request.revision, request.by)
    match request:
        case CorrectRequest():
            return desk.correct(state.planner, change, request.corrections, request.profile)
        case UndoRequest():
            return desk.undo(state.planner, change)
        case DecideRequest():
            return desk.decide(change, request.outcome)


def desk_of(state: State) -> Desk:
    if state.desk is None:
        raise BadRequest("this daemon keeps no slides for review: start it with --review, or set review.folder")
    return state.desk


def _plan(state: State, request: PlanRequest | PlanTrayRequest, call: Call) -> Response:
    planner = state.planner
    started = time.monotonic()
    rgb = read_pixels(planner, call.image, request.raw)
    decoded = time.monotonic()
    is_tray = isinstance(request, PlanTrayRequest)
    analyses = planner.analyse_tray(rgb, request) if is_tray else [planner.analyse(rgb, request)]
    planned = time.monotonic()
    pictures = [answers.picture(analysis, kind) for analysis in analyses for kind in request.want]
    done = time.monotonic()

    plans = [analysis.plan for analysis in analyses]
    for plan in plans:
        state.activity.note_plan(call.origin, plan, done - started)
    state.activity.note_latency(done - call.arrived)
    if state.desk:
        state.desk.intake.keep_later(Arrival("socket", request.id, analyses, request))
    spans = {
        "wait": started - call.arrived,
        "decode": decoded - started,
        "plan": planned - decoded,
        "pictures": done - planned,
    }
    timings_ms = {name: round(1000 * seconds, 1) for name, seconds in spans.items()}
    if is_tray:
        return Response(Reply(id=request.id, ok=True, plans=plans, timings_ms=timings_ms), pictures)
    return Response(Reply(id=request.id, ok=True, plan=plans[0], timings_ms=timings_ms), pictures)


def _export(state: State, request: ExportRequest, call: Call) -> Response:
    surface = None if request.heights is None else _fit(state, request.plan, request.heights, call)
    files: answers.Files = {}
    try:
        for name in request.formats:
            files |= export(request.plan, name, state.planner.config, surface)
    except BadSettings as error:  # here the plan is the caller's, and so is the fault
        raise BadRequest(str(error)) from None
    texts = {suffix: content.decode() for suffix, content in files.items()}
    return Response(Reply(id=request.id, ok=True, exports=texts, surface=surface))


def _fit(state: State, plan: Plan, heights: list[Height], call: Call) -> Surface:
    scanner = state.planner.config.scanner_with(plan.objective)
    surface = fit_surface(plan, heights, scanner.coverslip_side, scanner.z_travel_um)
    state.activity.note_surface(call.origin, plan, len(heights))
    return surface
