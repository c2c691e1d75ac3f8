"""A trace as the turns that the page steps through. Places are in the world frame."""

import json
from typing import Any

import numpy as np

from scout_gym._files import field_at
from scout_gym.runs.diagnosis.evidence import marks_of
from scout_gym.runs.diagnosis.matching import to_world
from scout_gym.runs.diagnosis.visibility import Visibility
from scout_gym.runs.task_folder import StoredTask
from scout_gym.runs.trace import accepted_in, is_refused, numbers
from scout_gym.task.calls import Json
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Pose

_MOST_WORDS, _MOST_CALL = 20_000, 600  # Characters.
_UNSAID = {"camera_to_task_rotation", "axes", "units", "K", "ray_distances_m", "observation_count"}


def rounded(values: Any) -> Any:
    return np.round(np.asarray(values, float), 3).tolist()


def start_camera(task: StoredTask) -> list[float]:
    return _camera(task.answer.origin_m, task.answer.task_to_world[:, 0])


def timeline(task: StoredTask, visibility: Visibility | None) -> list[Json]:
    """A trace that does not number its turns gets one for each row."""
    turns: list[Json] = []
    for place, row in enumerate(task.trace):
        number = row["turn"] if type(row.get("turn")) is int else len(turns) + 1
        if not turns or turns[-1]["number"] != number:
            turns.append({"number": number, "calls": []})
        words = {key: field_at(row, "reply", key) for key in ("thinking", "text")}
        words["notice"] = row.get("notice")
        turns[-1] |= {key: _clipped(str(text), _MOST_WORDS) for key, text in words.items() if text}
        if "tool" in row or "late_tool" in row:
            turns[-1]["calls"].append(_call(task, place, visibility))
    return turns


def _call(task: StoredTask, place: int, visibility: Visibility | None) -> Json:
    """Keys with nothing to say are left out: there are tens of thousands of calls in a report."""
    row = task.trace[place]
    said = _whole if task.record and task.record.spending else _said
    point_m = numbers(field_at(row, "result", "xyz_m"), 3)
    frame, subject = field_at(row, "result", "frame"), field_at(row, "arguments", "id")
    call = {
        "tool": _clipped(str(row.get("tool", row.get("late_tool"))), _MOST_CALL),
        "arguments": _said(row.get("arguments", {})),
        "result": said(field_at(row, "result", "error") or row.get("result", {})),
        "refused": is_refused(row),
        "frame": frame if isinstance(frame, str) else None,
        "camera": _camera_after(task, place, visibility),
        "subject": _clipped(subject, _MOST_CALL) if isinstance(subject, str) else None,
        "marks": [[mark.frame, round(mark.u, 1), round(mark.v, 1)] for mark in marks_of(row)],
        "point": point_m and marks_of(row) and rounded(to_world(task.answer, point_m)),
        "stored": [[id, rounded(to_world(task.answer, xyz_m))] for id, xyz_m in accepted_in(row).items()],
    }
    return {"row": place} | {key: value for key, value in call.items() if value}


def _camera_after(task: StoredTask, place: int, visibility: Visibility | None) -> list[float] | None:
    """For a call that reports a pose. A replay knows the true one, which differs under pose noise."""
    result = task.trace[place].get("result")
    told = field_at(result, "pose") or result
    position_m, rows = numbers(field_at(told, "xyz_m"), 3), field_at(told, "camera_to_task_rotation")
    rotation = [numbers(row, 3) for row in rows] if isinstance(rows, list) else []
    if not position_m or len(rotation) != 3 or not all(rotation):
        return None
    if visibility:
        return rounded(visibility.poses[place])
    return _camera(to_world(task.answer, position_m), task.answer.task_to_world @ np.array(rotation)[:, 0])


def _camera(position_m: Array, forward: Array) -> list[float]:
    """x, y, z, and yaw and pitch in degrees."""
    return rounded(Pose.looking_at(position_m, position_m + forward))


def _whole(value: Any) -> str:
    """A model's results are few, and are what it was shown."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _said(value: Any) -> str:
    if isinstance(value, dict):
        parts = (f"{key}={_json(item)}" for key, item in value.items() if key not in _UNSAID)
        value = "  ".join(parts)
    return _clipped(value if isinstance(value, str) else _json(value), _MOST_CALL)


def _json(value: Any) -> str:
    return json.dumps(_short(value, 0), ensure_ascii=False)


def _short(value: Any, depth: int) -> Any:
    if isinstance(value, dict | list) and depth > 6:
        return "..."
    if isinstance(value, dict):
        return {key: _short(item, depth + 1) for key, item in value.items() if key not in _UNSAID}
    if isinstance(value, list):
        return [_short(item, depth + 1) for item in value]
    return round(value, 3) + 0.0 if isinstance(value, float) else value


def _clipped(text: str, most: int) -> str:
    more = len(text) - most
    return f"{text[:most]}... ({more:,} more characters in the trace)" if more > 0 else text
