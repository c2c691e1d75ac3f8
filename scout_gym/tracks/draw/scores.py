"""A run's figures. A level is the mean of its tasks' means, and the overall score that of all the tasks'."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from scout_gym.tracks.draw.results import OUTCOMES, Result, results_of
from scout_gym.tracks.folder import Json, TrackRun
from scout_gym.tracks.intervals import PRIOR_WEIGHT, exact_interval


def score_run(run: TrackRun) -> Json:
    """Fractions, or None where nothing can be scored."""
    results = results_of(run)
    by_task: dict[str, list[Result]] = {}
    for result in results.values():
        by_task.setdefault(result.task, []).append(result)
    tasks = {task: _mean(result.score for result in own) for task, own in by_task.items()}
    details = {task: _details(own) for task, own in by_task.items()}
    levels = dict.fromkeys(detail["level"] for detail in details.values() if detail["level"])
    chances = [detail["chance"] for task, detail in details.items() if tasks[task] is not None]
    scored = [[r.score for r in own if r.score is not None] for own in by_task.values()]
    return {
        "label": run.manifest.label,
        "privileged": run.manifest.privileged,
        "tasks": tasks,
        "levels": {level: _mean(tasks[t] for t in tasks if details[t]["level"] == level) for level in levels},
        "overall": _mean(tasks.values()),
        "intervals": {"overall": overall_interval(scored)},
        "chance": None if None in chances else _mean(chances),
        "questions": len(results),
        "outcomes": _outcomes(results.values()),
        "details": details,
        "failures": {id: r.note for id, r in results.items() if r.outcome in ("input", "generation")},
        "incomplete": run.incomplete,
        "spending": run.spending and run.spending.model_dump(),
    }


def _details(results: Sequence[Result]) -> Json:
    chances = [result.chance for result in results]
    return {
        "level": results[0].level,
        "protocol": results[0].protocol,
        "questions": len(results),
        "chance": None if None in chances else _mean(chances),
        "outcomes": _outcomes(results),
    }


def _outcomes(results: Iterable[Result]) -> dict[str, int]:
    counts = Counter(result.outcome for result in results)
    return {outcome: counts[outcome] for outcome in OUTCOMES}


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def overall_interval(tasks: Sequence[Sequence[float]]) -> list[float] | None:
    """A 95% interval of the mean of the tasks' means. None for under two questions.

    It is that of a proportion, in as many trials as would have the same variance (Korn and Graubard, 1998).
    A few answers may agree by luck, so each task's variance is drawn towards the most that it could be.
    """
    tasks = [scores for scores in tasks if scores]
    sizes = np.array([len(scores) for scores in tasks])
    if sizes.sum() < 2:
        return None
    mean = float(np.mean([np.mean(scores) for scores in tasks]))
    squares, most = np.array([np.var(scores) for scores in tasks]) * sizes, mean * (1 - mean)
    shares = ((squares / most if most > 0 else sizes - 1) + PRIOR_WEIGHT) / (sizes - 1 + PRIOR_WEIGHT)
    return exact_interval(mean, len(tasks) ** 2 / (shares / sizes).sum())
