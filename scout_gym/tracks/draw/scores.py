"""A run's figures. A level is the mean of its tasks' means, and the overall score that of all the tasks'."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from scout_gym.runs.scores import BOOTSTRAP_SAMPLES
from scout_gym.tracks.draw.results import OUTCOMES, Result, results_of
from scout_gym.tracks.folder import Json, TrackRun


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
        "intervals": {"overall": _interval(scored)},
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


def _interval(tasks: Sequence[Sequence[float]]) -> list[float] | None:
    """A 95% bootstrap of the overall score, over the questions of each task. None if a task has only one."""
    tasks, rng = [scores for scores in tasks if scores], np.random.default_rng(0)
    if not tasks or min(map(len, tasks)) < 2:
        return None
    means = []
    for scores in tasks:
        values, counts = np.unique(scores, return_counts=True)
        means.append(
            rng.multinomial(len(scores), counts / len(scores), BOOTSTRAP_SAMPLES) @ values / len(scores)
        )
    return np.quantile(np.mean(means, axis=0), (0.025, 0.975)).tolist()
