"""Scores: the published eight figures, and ours beside them. `docs/task.md` defines each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scout_gym.world.arrays import Array
from scout_gym.world.scene import Scene

THRESHOLDS = {"gt0": 0.0, "gt50": 0.5, "gt90": 0.9}
_MEASURES = ("mean_iou", *THRESHOLDS)
FIGURES = tuple(f"{over}_{measure}" for over in ("all", "submitted") for measure in _MEASURES)
SUCCESS_COVERAGE = 0.9
SUCCESS_ERROR_M = 0.2

Submissions = Mapping[str, Sequence[float]]
"""Centres in the task frame, by id."""


@dataclass(frozen=True)
class Answer:
    """All that scoring needs to know of a scene."""

    ids: tuple[str, ...]
    groups: tuple[str, ...]
    boxes: Array
    """(N, 2, 3) in the world frame."""
    origin_m: Array
    task_to_world: Array

    @classmethod
    def of(cls, scene: Scene) -> "Answer":
        ids, groups, boxes = zip(*((t.id, t.group, t.box) for t in scene.targets), strict=True)
        start = scene.camera_start
        return cls(ids, groups, np.array(boxes), start.position, start.camera_to_world)


class Tally(NamedTuple):
    """Sums over one task, or over several once added up."""

    targets: int
    submitted: int
    iou: float
    gt0: int
    gt50: int
    gt90: int
    id_blind_iou: float
    centre_error_m: float


def box_iou(a: Array, b: Array) -> Array:
    """IoU by volume of (..., 2, 3) boxes; 0 where both are flat."""
    sides = np.minimum(a[..., 1, :], b[..., 1, :]) - np.maximum(a[..., 0, :], b[..., 0, :])
    shared = sides.clip(min=0).prod(axis=-1)
    union = (a[..., 1, :] - a[..., 0, :]).prod(axis=-1) + (b[..., 1, :] - b[..., 0, :]).prod(axis=-1) - shared
    return np.minimum(np.divide(shared, union, out=np.zeros_like(shared), where=union > 0), 1.0)


def best_total(gains: Array) -> float:
    """The largest sum over a one-to-one matching of every row (a submission) to a column (a target)."""
    if len(gains) == 1:
        return float(gains.max())
    from scipy.optimize import linear_sum_assignment  # Slow to import, and only twins need it.

    return float(gains[linear_sum_assignment(gains, maximize=True)].sum())


def _moved(boxes: Array, centres: Array) -> Array:
    return boxes + (centres - boxes.mean(axis=-2))[..., None, :]


def _by_group(answer: Answer, submissions: Submissions) -> Iterator[tuple[Array, Array, Array]]:
    """For each group with a submission: its submitted centres, their ids' boxes, and all its boxes."""
    members = defaultdict(list)
    for number, group in enumerate(answer.groups):
        members[group].append(number)
    for numbers in members.values():
        sent = [number for number in numbers if answer.ids[number] in submissions]
        if sent:
            points = np.array([submissions[answer.ids[number]] for number in sent], float)
            yield points @ answer.task_to_world.T + answer.origin_m, answer.boxes[sent], answer.boxes[numbers]


def all_mean_iou(answer: Answer, submissions: Submissions) -> float:
    """The reward alone, which is quicker than a whole tally."""
    groups = _by_group(answer, submissions)
    total = sum(best_total(box_iou(_moved(own, centres)[:, None], true)) for centres, own, true in groups)
    return total / len(answer.ids)


def tally(answer: Answer, submissions: Submissions) -> Tally:
    submitted, iou, id_blind, error_m = 0, 0.0, 0.0, 0.0
    hits = dict.fromkeys(THRESHOLDS, 0)
    for centres, own, true in _by_group(answer, submissions):
        overlaps = box_iou(_moved(own, centres)[:, None], true)
        submitted += len(centres)
        iou += best_total(overlaps)
        for name, threshold in THRESHOLDS.items():
            hits[name] += round(best_total((overlaps > threshold).astype(float)))
        id_blind += best_total(box_iou(_moved(true, centres[:, None]), true))
        error_m -= best_total(-np.linalg.norm(centres[:, None] - true.mean(axis=1), axis=2))
    return Tally(len(answer.ids), submitted, iou, **hits, id_blind_iou=id_blind, centre_error_m=error_m)


def _rates(sums: Tally) -> dict[str, Any]:
    totals = dict(zip(_MEASURES, (sums.iou, sums.gt0, sums.gt50, sums.gt90), strict=True))
    return {
        **{f"all_{name}": total / sums.targets for name, total in totals.items()},
        **{f"submitted_{name}": total / max(sums.submitted, 1) for name, total in totals.items()},
        "id_blind_mean_iou": sums.id_blind_iou / sums.targets,
        "coverage": sums.submitted / sums.targets,
        "mean_centre_error_m": sums.centre_error_m / sums.submitted if sums.submitted else None,
    }


def figures(sums: Tally) -> dict[str, Any]:
    """One task's scores."""
    rates = _rates(sums)
    success = rates["coverage"] >= SUCCESS_COVERAGE and rates["mean_centre_error_m"] <= SUCCESS_ERROR_M
    return {**rates, "success": success, "targets": sums.targets, "submitted": sums.submitted}


def micro(tallies: Sequence[Tally]) -> dict[str, Any] | None:
    """Scores with all targets pooled; None for no tasks."""
    return _rates(Tally(*map(sum, zip(*tallies, strict=True)))) if tallies else None


def macro(tallies: Sequence[Tally]) -> dict[str, Any] | None:
    """Scores averaged over tasks, with `success` as a share; None for no tasks."""
    if not tallies:
        return None
    tasks = [figures(sums) for sums in tallies]
    known = {key: [t[key] for t in tasks if t[key] is not None] for key in (*_rates(tallies[0]), "success")}
    return {key: sum(values) / len(values) if values else None for key, values in known.items()}
