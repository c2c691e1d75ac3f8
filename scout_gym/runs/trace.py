"""`agent_trace.jsonl`: one row a tool call, appended as it happens, and one for each reply of a model."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from scout_gym._files import field_at, numbered_lines
from scout_gym.agents.vlm.conversation import Played
from scout_gym.errors import ScoutError
from scout_gym.task.calls import Json, brief
from scout_gym.task.turns import CallRecord, thumbnail
from scout_gym.world.limits import MAX_ARGUMENT_BYTES

TRACE = "agent_trace.jsonl"
_MAX_DEPTH = 12


def _storable(value: Any, depth: int = 0) -> Any:
    """Any Python value as strict JSON. What JSON cannot hold becomes text, which a tool refuses too."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict) and depth < _MAX_DEPTH:
        return {k if isinstance(k, str) else brief(k): _storable(v, depth + 1) for k, v in value.items()}
    if isinstance(value, list | tuple) and depth < _MAX_DEPTH:
        return [_storable(item, depth + 1) for item in value]
    finite = (isinstance(value, int) and abs(value) < 1e308) or (
        isinstance(value, float) and math.isfinite(value)
    )
    return value if finite or value is None or isinstance(value, str) else f"<{brief(value)}>"


def trace_line(record: CallRecord) -> bytes:
    # The published scorer takes the last row with a `tool` key for the end, so later calls use another.
    key = "late_tool" if record.late else "tool"
    call = {key: _storable(record.call.name), "arguments": _storable(record.call.arguments)}
    if record.result.refused and len(json.dumps(call)) > MAX_ARGUMENT_BYTES:
        call = {key: brief(record.call.name).strip("'"), "arguments": "<too large>"}
    row = {"turn": record.turn, **call, "result": record.result.data}
    if record.result.image is not None:
        row["thumbnail"] = thumbnail(record.result.image).tobytes().hex()
    return json.dumps(row).encode() + b"\n"


def turn_lines(played: Played) -> bytes:
    """A model's words and their cost, then its calls, then any reminder that it was sent."""
    reply = played.reply.model_dump(exclude={"calls", "native", "notes"})
    lines = [
        json.dumps({"turn": played.turn, "reply": reply}).encode() + b"\n",
        *map(trace_line, played.calls),
    ]
    if played.notice:
        lines.append(json.dumps({"turn": played.turn, "notice": played.notice}).encode() + b"\n")
    return b"".join(lines)


def read_trace(path: Path) -> list[Json]:
    rows = []
    for number, line in numbered_lines(path):
        try:
            rows.append(json.loads(line))
        except (ValueError, RecursionError) as cause:
            raise ScoutError(f"{path}, line {number}, is not valid JSON: {cause}.") from None
        if not isinstance(rows[-1], dict):
            raise ScoutError(f"{path}, line {number}, is not a JSON object.")
    return rows


def is_finished(rows: list[Json]) -> bool:
    """By the published rule: the last row with a `tool` key is a `finish_mapping` that succeeded."""
    last = next((row for row in reversed(rows) if "tool" in row), {})
    result = last.get("result")
    return (
        last.get("tool") == "finish_mapping" and isinstance(result, dict) and result.get("finished") is True
    )


def numbers(value: Any, count: int) -> list[float] | None:
    """`value`, if it is a list of so many finite numbers."""
    if not isinstance(value, list) or len(value) != count:
        return None
    usable = all(type(number) in (int, float) and abs(number) < 1e12 for number in value)
    return [float(number) for number in value] if usable else None


def is_refused(row: Json) -> bool:
    return field_at(row, "result", "error") is not None


def accepted_in(row: Json) -> dict[str, list[float]]:
    """The positions that a row stored, by id."""
    if row.get("tool") != "submit_positions" or is_refused(row):
        return {}
    lists = (field_at(row, "result", key) for key in ("rejected_unknown_ids", "rejected_outside_radius"))
    rejected = [id for ids in lists if isinstance(ids, list) for id in ids]
    return {
        entry["id"]: xyz_m
        for entry in entries_in(row, "predictions")
        if isinstance(entry.get("id"), str)
        and entry["id"] not in rejected
        and (xyz_m := numbers(entry.get("xyz_m"), 3))
    }


def entries_in(row: Json, key: str) -> list[Json]:
    entries = field_at(row, "arguments", key)
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []
