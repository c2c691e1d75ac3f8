"""The page's server. It listens on loopback, and answers only its own page.

Handlers are coroutines that never wait in the middle of a turn, so calls cannot interleave.
"""

import contextlib
import socket
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import uvicorn
from pydantic import BaseModel, Field, FiniteFloat, ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from scout_gym._files import write_json
from scout_gym.errors import ScoutError
from scout_gym.integrations.session import LiveTask, Session
from scout_gym.runs.formats import FORMAT_VERSION, read_model
from scout_gym.task.calls import ToolCall
from scout_gym.world.limits import MAX_ARGUMENT_BYTES

LOOPBACK = "127.0.0.1"
DRAFTS = "drafts.json"
_MAX_BODY_BYTES = 2 * MAX_ARGUMENT_BYTES
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _PostedCall(BaseModel):
    name: str
    arguments: Any = {}


class _Posted(BaseModel):
    task: int


class _PostedTurn(_Posted):
    calls: list[_PostedCall] = Field(min_length=1)


class _Draft(BaseModel):
    """What a person has done towards one object's position."""

    marks: dict[str, tuple[FiniteFloat, FiniteFloat]]
    centre: tuple[FiniteFloat, FiniteFloat, FiniteFloat] | None
    pushed_m: FiniteFloat
    stale: bool


class _Drafts(BaseModel):
    """The page's work that is no tool call yet. It is kept until its home is finished."""

    format_version: int = FORMAT_VERSION
    chosen: str | None = None
    earlier: str | None = None
    objects: dict[str, _Draft] = {}


class _PostedDrafts(_Posted):
    drafts: _Drafts


class _Refused(Exception):
    """With a status and a message."""


_Body = TypeVar("_Body", bound=_Posted)


def listen(port: int) -> socket.socket:
    """Port 0 takes any that is free."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as cause:
        raise ScoutError(f"Port {port} cannot be used: {cause.strerror}. Give another --port.") from None


class PlayServer:
    def __init__(self, session: Session, listener: socket.socket) -> None:
        self._session, self._listener = session, listener
        self._failure: Exception | None = None
        port = listener.getsockname()[1]
        self.url = f"http://{LOOPBACK}:{port}/"
        self._hosts = {name + ("" if port == 80 else f":{port}") for name in (LOOPBACK, "localhost")}
        routes = [
            Route("/state", self._state),
            Route("/turn", self._turn, methods=["POST"]),
            Route("/drafts", self._keep, methods=["POST"]),
            Route("/frames/{task:int}/{frame}", self._frame),
            Mount("/", StaticFiles(packages=[("scout_gym.integrations.play", "static")], html=True)),
        ]
        app = Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=self._guard)])
        config = uvicorn.Config(
            app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=2
        )
        self._server = uvicorn.Server(config)

    def serve(self, on_ready: Callable[[], object] = lambda: None) -> None:
        """Until the last task ends, Ctrl-C or `stop`. Raises what kept a task from saving or opening."""
        with contextlib.suppress(KeyboardInterrupt):
            on_ready()  # Connections wait in the listener's queue.
            self._server.run([self._listener])
        if self._failure:
            raise self._failure

    def stop(self) -> None:
        self._server.should_exit = True

    async def _guard(self, request: Request, answer: RequestResponseEndpoint) -> Response:
        """Another site can reach loopback through the browser: directly, or by a name that it points here."""
        host = request.headers.get("host", "")
        own_origin = request.headers.get("origin", f"http://{host}") == f"http://{host}"
        own_site = request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if host in self._hosts and own_origin and own_site:
            try:
                response = await answer(request)
            except _Refused as cause:
                response = _error(*cause.args)
        else:
            response = _error(403, f"Only the page at {self.url} may ask. Type that into the address bar.")
        response.headers.update(_HEADERS)
        return response

    async def _state(self, request: Request) -> Response:
        session = self._session
        if session.attempt is None:
            return _error(409, "Every task is complete.")
        try:
            drafts = read_model(session.attempt.job.folder / DRAFTS, _Drafts)
        except ScoutError:  # There are none yet. Or they are damaged, and the trace has the rest.
            drafts = _Drafts()
        state = {"task": session.number, "tasks": session.total, "drafts": drafts.model_dump()}
        return JSONResponse(state | session.attempt.state())

    async def _read(self, request: Request, model: type[_Body], form: str) -> tuple[_Body, LiveTask]:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MAX_BODY_BYTES:
                raise _Refused(413, f"A request may have {_MAX_BODY_BYTES:,} bytes.")
        try:
            posted = model.model_validate_json(body)
        except ValidationError:
            raise _Refused(400, f'The request must be {{"task": number, {form}}}.') from None
        if self._session.attempt is None or posted.task != self._session.number:
            raise _Refused(409, "That task is over. Reload the page.")
        return posted, self._session.attempt

    @contextlib.contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ScoutError) as cause:
            self._failure = cause
            self.stop()
            raise _Refused(
                500, "The run has stopped, and the terminal says why. Earlier moves are saved."
            ) from None

    async def _keep(self, request: Request) -> Response:
        posted, attempt = await self._read(request, _PostedDrafts, '"drafts": {...}')
        with self._saving():
            write_json(attempt.job.folder / DRAFTS, posted.drafts.model_dump())
        return JSONResponse({})

    async def _turn(self, request: Request) -> Response:
        turn, attempt = await self._read(request, _PostedTurn, '"calls": [{"name", "arguments"}, ...]')
        session = self._session
        with self._saving():
            results = attempt.take([ToolCall(call.name, call.arguments) for call in turn.calls])
            if attempt.turns.ending:
                (attempt.job.folder / DRAFTS).unlink(missing_ok=True)
            session.advance()
        if session.attempt is None:
            self.stop()
        return JSONResponse({"results": results, "more_tasks": session.attempt is not None})

    async def _frame(self, request: Request) -> Response:
        attempt, asked = self._session.attempt, request.path_params
        picture = (
            attempt.picture(asked["frame"]) if attempt and asked["task"] == self._session.number else None
        )
        return (
            Response(picture, media_type="image/png") if picture else _error(404, "There is no such frame.")
        )


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)
