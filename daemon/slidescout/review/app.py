"""The page's routes. Each is a request of the socket's, and goes to the same handler."""

import mimetypes
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from flask import Flask, Response, request
from pydantic_core import to_json
from werkzeug.exceptions import HTTPException, Unauthorized

from slidescout.data.record import Record, validated
from slidescout.errors import BadRequest, SlideScoutError
from slidescout.limits import MAX_HEADER_BYTES
from slidescout.review.address import Address
from slidescout.review.guards import guard
from slidescout.review.login import Login
from slidescout.review.view import view_of
from slidescout.review.wording import WORDS
from slidescout.service.desk.store import Conflict, NotKept
from slidescout.service.failures import failure_of
from slidescout.service.handlers import desk_of, handle_review
from slidescout.service.state import State
from slidescout.wire.messages import CorrectRequest, DecideRequest, ReviewRequest, UndoRequest, read_header

_CHANGES: dict[str, type[CorrectRequest | UndoRequest | DecideRequest]] = {
    "correct": CorrectRequest,
    "undo": UndoRequest,
    "decide": DecideRequest,
}
_STATUSES = ((NotKept, 404), (Conflict, 409), (BadRequest, 400))
_OPEN_TO_ALL = ("page", "static", "read_session", "log_in")


class _Credentials(Record):
    name: str
    password: str


def make_app(state: State, address: Address) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise, and no module would load
    app = Flask(__package__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_HEADER_BYTES
    app.register_error_handler(Exception, _refusal)
    guard(app, address)
    operators = state.started_with.review.operators
    folder = desk_of(state).store.shelf.folder
    login = Login(app, operators, folder, address.is_secure) if operators else None
    _add_login_routes(app, login)
    _add_slide_routes(app, state, login)

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    return app


def _add_login_routes(app: Flask, login: Login | None) -> None:
    @app.get("/api/session")
    def read_session() -> Response:
        return _json({"has_login": login is not None, "operator": login.operator() if login else None})

    if login is None:
        return

    @app.before_request
    def require_login() -> None:
        if request.endpoint not in _OPEN_TO_ALL and not login.operator():
            raise Unauthorized("log in first")

    @app.post("/api/session")
    def log_in() -> Response:
        credentials = validated(_Credentials, _body(), "login", BadRequest)
        login.log_in(credentials.name, credentials.password)
        return read_session()

    @app.delete("/api/session")
    def log_out() -> Response:
        login.log_out()
        return read_session()


def _add_slide_routes(app: Flask, state: State, login: Login | None) -> None:
    desk = desk_of(state)
    # However many browsers there are, they take one core from the plans, and one thread's memory.
    worker = ThreadPoolExecutor(1, "review")

    def view_after(asked: ReviewRequest | CorrectRequest | UndoRequest | DecideRequest) -> Response:
        view = worker.submit(lambda: view_of(desk, handle_review(state, asked), state.planner.config))
        return _json(view.result())

    @app.get("/api/reasons")
    def list_reasons() -> Response:
        return _json({str(code): words.title for code, words in WORDS.items()})

    @app.get("/api/slides")
    def list_slides() -> Response:
        return _json(desk.store.changed_after(request.args.get("after", 0, type=int)))

    @app.get("/api/slides/<slide_id>")
    def read_slide(slide_id: str) -> Response:
        asked = validated(ReviewRequest, {"op": "review", "slide": slide_id}, "review", BadRequest)
        return view_after(asked)

    @app.get("/api/slides/<slide_id>/picture")
    def read_picture(slide_id: str) -> Response:
        return Response(desk.store.picture(slide_id), mimetype="image/jpeg")

    @app.post(f"/api/slides/<slide_id>/<any({','.join(_CHANGES)}):op>")
    def change_slide(slide_id: str, op: str) -> Response:
        header = _body() | {"op": op, "slide": slide_id}
        if login:
            header["by"] = login.operator()
        asked = validated(_CHANGES[op], header, op, BadRequest)
        return view_after(asked)


def _body() -> dict[str, Any]:
    """Another site's form can send plain text without asking, but not JSON."""
    if not request.is_json:
        raise BadRequest("the body must be application/json")
    return read_header(request.get_data())


def _json(content: object, status: int = 200) -> Response:
    return Response(to_json(content), status, mimetype="application/json")


def _refusal(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"message": error.description}, error.code or 500)
    if isinstance(error, OSError):  # such as a full disk
        error = SlideScoutError(f"the review folder cannot be used: {error.strerror}")
    status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 500)
    return _json({"message": failure_of(error).message}, status)
