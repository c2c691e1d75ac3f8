"""The paper's analysis of trajectories. It needs only the stored files, so it suits any harness's run."""

import math
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scout_gym.runs.diagnosis.evidence import backing, is_capture, triangulations
from scout_gym.runs.diagnosis.matching import centre_errors_m
from scout_gym.runs.task_folder import StoredTask
from scout_gym.runs.trace import is_refused
from scout_gym.task import scoring
from scout_gym.task.calls import Json
from scout_gym.task.tools import TOOL_NAMES
from scout_gym.task.triangulation import CAUTION_RMS_M

SPARE_TURNS = 10
OTHER_TOOL = "unknown"
_IMPOSED_ENDINGS = ("out_of_turns", "cost_cap", "context_full")


class _Counts(NamedTuple):
    tools: Counter[str]
    refused: int
    captures: int
    triangulations: int
    cautions: int
    backed: int
    errors_m: list[float]
    confident_errors: int
    success: bool
    incomplete: bool
    stopped_early: bool | None
    """None if the trace does not number its turns."""


def analyse(tasks: Mapping[str, StoredTask], max_turns: int | None) -> Json:
    """The figures of all tasks pooled, and of each under `tasks`."""
    counts = {name: _count(task, max_turns) for name, task in tasks.items()}
    return {**_figures(list(counts.values())), "tasks": {name: _figures([c]) for name, c in counts.items()}}


def _count(task: StoredTask, max_turns: int | None) -> _Counts:
    calls = [row for row in task.trace if "tool" in row]
    fixes, backed = triangulations(task.trace), backing(task)
    errors_m = centre_errors_m(task.answer, task.submissions)
    tight = [id for id, fix in backed.items() if fix.ray_rms_m is not None and fix.ray_rms_m <= CAUTION_RMS_M]
    incomplete = len(task.submissions) < len(task.answer.ids)
    return _Counts(
        tools=Counter(row["tool"] if row["tool"] in TOOL_NAMES else OTHER_TOOL for row in calls),
        refused=sum(map(is_refused, calls)),
        captures=sum(map(is_capture, calls)),
        triangulations=len(fixes),
        cautions=sum(fix.cautioned for fix in fixes),
        backed=len(backed),
        errors_m=list(errors_m.values()),
        confident_errors=sum(errors_m[id] > scoring.SUCCESS_ERROR_M for id in tight),
        success=scoring.figures(scoring.tally(task.answer, task.submissions))["success"],
        incomplete=incomplete,
        stopped_early=incomplete and _had_turns_to_spare(task, max_turns),
    )


def _had_turns_to_spare(task: StoredTask, max_turns: int | None) -> bool | None:
    """Whether the agent itself stopped, with over ten turns left."""
    if task.record:
        spare = max_turns is None or max_turns - task.record.turns > SPARE_TURNS
        return spare and task.record.ending not in _IMPOSED_ENDINGS
    if not task.finished:
        return False
    return task.info.max_turns - task.last_turn > SPARE_TURNS if task.info and task.last_turn else None


def _figures(counts: Sequence[_Counts]) -> Json:
    def total(name: str) -> int:
        return sum(getattr(count, name) for count in counts)

    tools = sum((count.tools for count in counts), Counter[str]())
    errors_m = [error_m for count in counts for error_m in count.errors_m]
    early_is_known = all(count.stopped_early is not None for count in counts)
    return {
        "tool_counts": {name: tools[name] for name in (*TOOL_NAMES, OTHER_TOOL)},
        "refused_calls": total("refused"),
        "captures": total("captures"),
        "triangulations": total("triangulations"),
        "backed_share": _share(total("backed"), len(errors_m)),
        "caution_share": _share(total("cautions"), total("triangulations")),
        "median_centre_error_m": statistics.median(errors_m) if errors_m else None,
        "rms_centre_error_m": math.hypot(*errors_m) / math.sqrt(len(errors_m)) if errors_m else None,
        "confident_errors": total("confident_errors"),
        "successful_tasks": total("success"),
        "incomplete_tasks": total("incomplete"),
        "confident_error_tasks": sum(count.confident_errors > 0 for count in counts),
        "stopped_early_tasks": total("stopped_early") if early_is_known else None,
    }


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
