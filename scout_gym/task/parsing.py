"""From whatever a model replied to tool calls. What cannot be read becomes a call that is refused."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from scout_gym.errors import ScoutError
from scout_gym.task.call_forms import HEAD, headed_calls, python_calls
from scout_gym.task.calls import ToolCall, brief
from scout_gym.task.dialogue import Unreadable, call_of, json_fault
from scout_gym.task.tools import TOOL_NAMES
from scout_gym.world.limits import MAX_CALLS_PER_TURN

_NAME_KEYS = ("name", "tool", "tool_name")
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters")
_WRAPPING_KEYS = ("function", "function_call", "functionCall")
_LIST_KEYS = ("tool_calls", "calls", "content", "parts", "output")

_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
_OBJECT_START = re.compile(r"""\{\s*["']""")
_NAMED = re.compile(r"""\{\s*["'](?:name|tool|tool_name)["']\s*:\s*["']([\w.-]{1,80})""")
_THOUGHT_START = re.compile(r"<(?:seed:)?think>|\[THINK\]|<\|channel>thought")
_THOUGHT_END = re.compile(r"</(?:seed:)?think>|\[/THINK\]|<channel\|>")
_CALL_START = re.compile(r"""```|<[^<>\s]{0,20}(?:call|python|start|channel)|\[?\s?\{\s{0,9}"|\[\w{1,80}\(""")
_MAX_FAILURES = 2 * MAX_CALLS_PER_TURN
_REREADINGS = 8  # A call that was cut off is read once for each object that was open, which is at most four.
_MAX_DEPTH = 6


def read_reply(reply: Any) -> list[ToolCall]:
    """The calls in raw text, a call, a list of calls, or a whole message in any provider's shape."""
    if reply is None or isinstance(reply, str):
        return calls_in_text(reply or "")
    if not (isinstance(reply, ToolCall | Mapping | list | tuple) or hasattr(reply, "model_dump")):
        raise ScoutError(f"A turn is a model's text, a tool call or a list of calls; not {brief(reply)}.")
    found = list(_walk(reply))
    calls = [item for item in found if isinstance(item, ToolCall)]
    return calls or calls_in_text("\n".join(item for item in found if isinstance(item, str)))


def calls_in_text(text: str, json_only: bool = False) -> list[ToolCall]:
    """Calls in `<tool_call>` tags; failing that, in code fences; failing that, anywhere.

    At most one more than a turn may have is returned. `json_only` is for prompts of version 1.
    """
    text, scanner = _spoken(text), _Scanner(len(text))

    def read(part: str, enclosed: bool) -> list[ToolCall]:
        calls = scanner.scan(part)
        return calls if calls or json_only else headed_calls(part) or python_calls(part, enclosed)

    def read_tagged(part: str) -> list[ToolCall]:
        if part.strip() in TOOL_NAMES and not json_only:  # GLM's form, with no arguments.
            return [ToolCall(part.strip())]
        return read(part, True) or [
            ToolCall("", Unreadable(part, 'expected {"name": ..., "arguments": {...}}'))
        ]

    if tagged := _TAGGED.findall(text)[: MAX_CALLS_PER_TURN + 1]:
        calls = [call for part in tagged for call in read_tagged(part)]
    else:
        fenced = "\n".join(text.split("```")[1::2])
        calls = read(fenced, True) or read(text, False)
    return calls[: MAX_CALLS_PER_TURN + 1]


def prose_in(text: str) -> str:
    """A reply less the calls that are written in it. Without tags, it ends where the first call begins."""
    if _TAGGED.search(text):
        return re.sub(r"\n\s*\n\s*", "\n\n", _TAGGED.sub("", text)).strip()
    starts = [found.start() for pattern in (_CALL_START, HEAD) if (found := pattern.search(text))]
    return (text[: min(starts)] if starts and calls_in_text(text) else text).strip()


def _spoken(text: str) -> str:
    """A call that is only considered is none."""
    return _THOUGHT_START.split(_THOUGHT_END.split(text)[-1])[0]


class _Scanner:
    """Finds JSON calls. Broken JSON is read again from each brace in it, so a reply has a budget."""

    def __init__(self, length: int) -> None:
        self._failures_left, self._characters_left = _MAX_FAILURES, _REREADINGS * length

    def scan(self, text: str) -> list[ToolCall]:
        calls: list[ToolCall] = []
        decoder, position = json.JSONDecoder(), 0
        while len(calls) <= MAX_CALLS_PER_TURN and (start := _OBJECT_START.search(text, position)):
            if min(self._failures_left, self._characters_left) <= 0:
                break
            try:
                value, position = decoder.raw_decode(text, start.start())
                calls += [item for item in _walk(value) if isinstance(item, ToolCall)]
            except (ValueError, RecursionError) as cause:
                position = start.end()
                self._failures_left -= 1
                self._characters_left -= getattr(cause, "pos", len(text)) - start.start()
                if named := _NAMED.match(text, start.start()):
                    excerpt = text[start.start() : start.start() + 500]
                    calls.append(ToolCall(named[1], Unreadable(excerpt, json_fault(cause))))
        return calls


def _walk(value: Any, depth: int = 0) -> Iterator[ToolCall | str]:
    """The calls and the pieces of text in a structure."""
    if hasattr(value, "model_dump"):  # The providers' SDKs return pydantic models.
        value = value.model_dump()
    if isinstance(value, ToolCall):
        yield call_of(value.name, value.arguments)
    elif isinstance(value, str):
        yield value
    elif depth > _MAX_DEPTH:
        return
    elif isinstance(value, list | tuple):
        if len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], Mapping):
            yield call_of(*value)
        else:
            for item in value:
                yield from _walk(item, depth + 1)
    elif isinstance(value, Mapping) and not value.get("thought"):
        name = next((value[key] for key in _NAME_KEYS if isinstance(value.get(key), str)), None)
        key = next((key for key in _ARGUMENT_KEYS if key in value), None)
        if name is not None and key:
            yield call_of(name, value[key])
        elif name in TOOL_NAMES:  # Small models often put the arguments beside the name.
            yield ToolCall(name, {k: v for k, v in value.items() if k not in (*_NAME_KEYS, "type")})
        else:
            for key in (*_WRAPPING_KEYS, *_LIST_KEYS, "text"):
                yield from _walk(value.get(key), depth + 1)
