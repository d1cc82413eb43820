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
from slidescout.service.loading import reload
from slidescout.service.slides import read_pixels
from slidescout.service.state import State
from slidescout.surface.fit import fit_surface
from slidescout.wire.messages import (
    ExportRequest,
    PlanRequest,
    PlanTrayRequest,
    ReloadRequest,
    Reply,
    Request,
    StatusRequest,
    SurfaceRequest,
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
        case _:
            assert_never(request)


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
