"""A run as CSV: a row for each task, or for each target."""

import csv
import io
import re
from collections.abc import Sequence

from scout_gym.runs.diagnosis.difficulty import Difficulty
from scout_gym.runs.diagnosis.run import Diagnosis
from scout_gym.task.calls import Json

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_ONE_TASK = {"incomplete_tasks": "incomplete", "stopped_early_tasks": "stopped_early"}
_REPEATED = ("tool_counts", "successful_tasks", "confident_error_tasks", *_ONE_TASK)


def task_rows(scores: Json) -> list[Json]:
    """From what `score_run` returns."""
    rows = []
    for name, figures in scores["tasks"].items():
        analysis = scores["analysis"]["tasks"][name]
        row = {**_who(scores), "task": name, **figures}
        row |= {key: value for key, value in analysis.items() if key not in _REPEATED}
        row |= {new: None if analysis[key] is None else bool(analysis[key]) for key, new in _ONE_TASK.items()}
        rows.append(row | {f"calls_{tool}": count for tool, count in analysis["tool_counts"].items()})
    return rows


def target_rows(scores: Json, diagnosis: Diagnosis) -> list[Json]:
    return [
        {
            **_who(scores),
            "task": name,
            "target": verdict.id,
            "group": verdict.group,
            "has_twin": verdict.has_twin,
            "size_m": verdict.size_m,
            "submitted_id": verdict.match.id if verdict.match else None,
            "iou": verdict.iou,
            "error_m": verdict.match.error_m if verdict.match else None,
            "backed": verdict.evidence is not None,
            "ray_rms_m": verdict.evidence.ray_rms_m if verdict.evidence else None,
            "cause": verdict.cause,
            "pixels_on": "; ".join(verdict.pixels_on),
            **dict(zip(Difficulty._fields, verdict.difficulty or (None, None), strict=True)),
        }
        for name, found in diagnosis.verdicts.items()
        for verdict in found
    ]


def as_csv(rows: Sequence[Json]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([list(rows[0])] if rows else [])
    writer.writerows(map(_cell, row.values()) for row in rows)
    return text.getvalue()


def _who(scores: Json) -> Json:
    return {"agent": scores["model"] or scores["agent"], "privileged": scores["privileged"]}


def _cell(value: object) -> object:
    """Text that neither a spreadsheet nor a terminal will obey."""
    if not isinstance(value, str):
        return value
    text = _CONTROL.sub(lambda match: repr(match[0])[1:-1], value)
    return "'" + text if _FORMULA.match(value) else text
