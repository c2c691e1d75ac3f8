"""What the original harness writes beside the files that are scored, read in our terms.

Its trace has a row for each reply, which holds the turn (from 0) and the provider's own calls, and then a
row for each result, with neither turn nor arguments.
"""

import json
import re
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import BaseModel

from scout_gym._files import field_at
from scout_gym.runs.formats import read_model
from scout_gym.task.calls import Json
from scout_gym.task.turns import DEFAULT_MAX_TURNS

RUN_INFO = "run_info.json"
_NUMBERING = re.compile(r"(_(train|val|test)\d*|_\d+)+$")
_FRAME = re.compile(r"frame_\d{4,9}\.png")


class RunInfo(BaseModel):
    """`run_info.json`, which each task has."""

    model: str | None = None
    max_turns: int = DEFAULT_MAX_TURNS


def read_info(folder: Path) -> RunInfo:
    return read_model(folder / RUN_INFO, RunInfo) if (folder / RUN_INFO).exists() else RunInfo()


def kind_of(folder: Path) -> str:
    """A published task's name, less its numbering: `ithor_kitchen` for `ithor_kitchen_13`. Else empty."""
    kind, numbered = _NUMBERING.subn("", folder.resolve().name)
    return kind if numbered else ""


def stored_frames(folder: Path) -> list[str]:
    """The names of the photos that it saved, in order."""
    return sorted(path.name for path in folder.iterdir() if _FRAME.fullmatch(path.name))


def in_our_form(rows: list[Json]) -> list[Json]:
    """Rows of any other shape stay as they are."""
    ours: list[Json] = []
    turn, waiting = None, []
    for row in rows:
        reply = row.get("assistant", row)
        if type(row.get("turn")) is int and isinstance(calls := field_at(reply, "tool_calls"), list):
            turn, waiting = row["turn"] + 1, list(calls)
            ours.append({"turn": turn, "reply": {"text": reply.get("content")}})
        elif type(row.get("turn")) is int and "error" in row and "tool" not in row:
            ours.append({"turn": row["turn"] + 1, "notice": row["error"]})
        elif turn is not None and "tool" in row:
            arguments = _arguments(waiting.pop(0)) if waiting else {}
            ours.append({"turn": turn, "arguments": arguments, **row, "result": _named(row.get("result"))})
        else:
            ours.append(row)
    return ours


def _arguments(call: Any) -> Any:
    """Of a call as OpenAI's two APIs, Anthropic's or Google's return it."""
    places = (("function", "arguments"), ("arguments",), ("input",), ("args",))
    given: Any = next(filter(None, (field_at(call, *place) for place in places)), {})
    try:
        return json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        return given


def _named(result: Any) -> Any:
    """A capture gives its file's path, on the machine that ran it, in place of its frame's name."""
    if not isinstance(path := field_at(result, "path"), str):
        return result
    rest = {key: value for key, value in result.items() if key != "path"}
    return {"frame": PureWindowsPath(path).name, **rest}  # That class splits at either slash.
