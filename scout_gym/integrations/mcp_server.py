"""The ten tools over MCP's stdio transport. Nothing that is sent holds a score or a scene's name."""

import asyncio
import base64
import os
import signal
from collections.abc import Callable
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from scout_gym._version import __version__
from scout_gym.errors import ScoutError
from scout_gym.integrations.session import LiveTask, Session
from scout_gym.providers.messages import Picture
from scout_gym.task.calls import ToolCall, frame_name
from scout_gym.task.dialogue import as_text, opening, respond
from scout_gym.task.prompt import instructions_by_call, tools_for_model
from scout_gym.world.arrays import Image
from scout_gym.world.camera import Intrinsics

_OPENER = "list_entities"
_NEXT_TASK = f"That task is over. Call {_OPENER} to begin the next, in another home."
_ALL_DONE = "Every task is over. There is nothing more to do."
_STOPPED = "The run has stopped, since it could not be saved or its next task could not be opened."


class ToolServer:
    """The SDK runs requests concurrently. No handler here ever waits, so calls cannot interleave."""

    def __init__(self, session: Session, size: Intrinsics, max_turns: int | None, coordinates: str) -> None:
        self._session, self._coordinates = session, coordinates
        self._tools = [
            types.Tool(name=tool.name, description=tool.description, input_schema=tool.parameters)
            for tool in tools_for_model(coordinates, size)
        ]
        self._instructions = instructions_by_call(coordinates, size, max_turns, session.prompt_version)
        self._introduced = self._between_tasks = False
        self._failure: Exception | None = None
        self.server: Server[Any] = Server(
            "scout-gym",
            version=__version__,
            instructions=self._instructions,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._get_prompt,
        )

    def serve(self, on_signal: Callable[[Exception | None], int]) -> None:
        """Until the client leaves. After a signal, the process ends with `on_signal`'s status."""
        asyncio.run(self._serve(on_signal))
        self.close()

    def close(self) -> None:
        """Score the open task as it stands. Raises whatever stopped the run."""
        if self._failure:
            raise self._failure
        if (attempt := self._session.attempt) and attempt.turns.calls:
            attempt.save()

    async def _serve(self, on_signal: Callable[[Exception | None], int]) -> None:
        def end() -> None:
            failure = None
            try:
                self.close()
            except (OSError, ScoutError) as cause:
                failure = cause
            os._exit(on_signal(failure))  # The SDK's reader cannot be cancelled while stdin is open.

        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(end))
        async with stdio_server() as (requests, answers):
            await self.server.run(requests, answers, self.server.create_initialization_options())

    async def _list_tools(self, context: Any, request: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._tools)

    async def _list_prompts(self, context: Any, request: Any) -> types.ListPromptsResult:
        """Some clients never show a server's instructions to their model."""
        return types.ListPromptsResult(prompts=[types.Prompt(name="task", description="Take the benchmark.")])

    async def _get_prompt(self, context: Any, request: Any) -> types.GetPromptResult:
        message = types.PromptMessage(role="user", content=_text(self._instructions))
        return types.GetPromptResult(messages=[message])

    async def _call_tool(self, context: Any, request: types.CallToolRequestParams) -> types.CallToolResult:
        attempt = self._session.attempt
        if self._failure:
            return _refusal(_STOPPED)
        if attempt is None:
            return _refusal(_ALL_DONE)
        if (
            self._between_tasks and request.name != _OPENER
        ):  # Or a repeated finish would end the next task too.
            return _refusal(_NEXT_TASK)
        try:
            return self._play(attempt, ToolCall(request.name, request.arguments or {}))
        except (OSError, ScoutError) as cause:
            self._failure = cause
            return _refusal(_STOPPED)

    def _play(self, attempt: LiveTask, call: ToolCall) -> types.CallToolResult:
        feedback = respond(attempt.turns, [call], self._coordinates)
        result = feedback.results[0]
        content: list[types.ContentBlock] = [_text(as_text(result.data))]
        content += map(_picture, feedback.frames.values())
        if call.name == _OPENER and not result.refused and not self._introduced:
            self._introduced, self._between_tasks = True, False
            content += [_text(self._introduction(attempt)), _picture(attempt.turns.episode.start_image)]
        if feedback.notice:
            content.append(_text(feedback.notice))
        if attempt.turns.ending:
            self._session.advance()
            self._introduced, self._between_tasks = False, True
            content.append(_text(_NEXT_TASK if self._session.attempt else _ALL_DONE))
        return types.CallToolResult(content=content, is_error=result.refused)

    def _introduction(self, attempt: LiveTask) -> str:
        turns, lines = attempt.turns, [f"Task {self._session.number} of {self._session.total}."]
        if turns.calls > 1:
            lines.append(
                f"So far: {turns.used} turns, frames up to {frame_name(len(turns.episode.frames) - 1)}, and "
                f"{len(turns.episode.submissions)} positions submitted. The camera is where it was left."
            )
        return "\n".join([*lines, opening(turns, tilt=self._session.prompt_version > 1), f"{frame_name(0)}:"])


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text)


def _picture(image: Image) -> types.ImageContent:
    picture = Picture.jpeg(image)
    return types.ImageContent(
        type="image", data=base64.b64encode(picture.data).decode(), mime_type=picture.media_type
    )


def _refusal(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[_text(as_text({"error": message}))], is_error=True)
