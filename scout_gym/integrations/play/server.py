"""The page's server. It listens on loopback, and answers only its own page.

Handlers are coroutines that never wait in the middle of a turn, so calls cannot interleave.
"""

import contextlib
import socket
from collections.abc import Callable
from typing import Any

import uvicorn
from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from scout_gym.errors import ScoutError
from scout_gym.integrations.session import Session
from scout_gym.task.calls import ToolCall
from scout_gym.world.limits import MAX_ARGUMENT_BYTES

LOOPBACK = "127.0.0.1"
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


class _PostedTurn(BaseModel):
    task: int
    calls: list[_PostedCall] = Field(min_length=1)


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
            response = await answer(request)
        else:
            response = _error(403, f"Only the page at {self.url} may ask. Type that into the address bar.")
        response.headers.update(_HEADERS)
        return response

    async def _state(self, request: Request) -> Response:
        session = self._session
        if session.attempt is None:
            return _error(409, "Every task is complete.")
        return JSONResponse({"task": session.number, "tasks": session.total, **session.attempt.state()})

    async def _turn(self, request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MAX_BODY_BYTES:
                return _error(413, f"A turn may have {_MAX_BODY_BYTES:,} bytes.")
        try:
            turn = _PostedTurn.model_validate_json(body)
        except ValidationError:
            return _error(400, 'A turn is {"task": number, "calls": [{"name", "arguments"}, ...]}.')
        session = self._session
        if session.attempt is None or turn.task != session.number:
            return _error(409, "That task is over. Reload the page.")
        try:
            results = session.attempt.take([ToolCall(call.name, call.arguments) for call in turn.calls])
            session.advance()
        except (OSError, ScoutError) as cause:
            self._failure = cause
            self.stop()
            return _error(500, "The run has stopped, and the terminal says why. Earlier moves are saved.")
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
