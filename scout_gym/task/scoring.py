"""Scores: the published eight figures, and ours beside them. `docs/task.md` defines each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scout_gym.task.conditions import open_category
from scout_gym.world.arrays import Array
from scout_gym.world.scene import Scene

THRESHOLDS = {"gt0": 0.0, "gt50": 0.5, "gt90": 0.9}
_MEASURES = ("mean_iou", *THRESHOLDS)
FIGURES = tuple(f"{over}_{measure}" for over in ("all", "submitted") for measure in _MEASURES)
SUCCESS_COVERAGE = 0.9
SUCCESS_ERROR_M = 0.2
_FAR_M = 1e4  # More than the distances between overlapping boxes can add up to.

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
    open_list: bool = False
    """Then the groups are the categories, and submissions have ids of the agent's own."""

    @classmethod
    def of(cls, scene: Scene, open_list: bool = False) -> "Answer":
        rows = ((t.id, t.category if open_list else t.group, t.box) for t in scene.targets)
        ids, groups, boxes = zip(*rows, strict=True)
        start = scene.camera_start
        return cls(ids, groups, np.array(boxes), start.position, start.camera_to_world, open_list)

    def group_of(self, id: str) -> str | None:
        """The group that a submitted id is matched within, if it has one."""
        if self.open_list:
            return category if (category := open_category(id)) in self.groups else None
        return self.groups[self.ids.index(id)] if id in self.ids else None


class Group(NamedTuple):
    """The S submissions of one group, and its M targets."""

    sent: list[str]
    members: list[int]
    centres: Array
    """(S, 3) in the world frame."""
    boxes: Array
    """(S, 1 or M, 2, 3) what each submission is scored as: its id's box, or on an open list the target's."""
    true: Array

    @property
    def overlaps(self) -> Array:
        return box_iou(self.boxes, self.true)

    @property
    def distances_m(self) -> Array:
        return np.linalg.norm(self.centres[:, None] - self.true.mean(axis=1), axis=2)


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
    false: int = 0
    """On an open list, the submissions that overlap no target. Each counts like a missed one."""


def box_iou(a: Array, b: Array) -> Array:
    """IoU by volume of (..., 2, 3) boxes; 0 where both are flat."""
    sides = np.minimum(a[..., 1, :], b[..., 1, :]) - np.maximum(a[..., 0, :], b[..., 0, :])
    shared = sides.clip(min=0).prod(axis=-1)
    union = (a[..., 1, :] - a[..., 0, :]).prod(axis=-1) + (b[..., 1, :] - b[..., 0, :]).prod(axis=-1) - shared
    return np.minimum(np.divide(shared, union, out=np.zeros_like(shared), where=union > 0), 1.0)


def best_total(gains: Array) -> float:
    """The largest sum over a one-to-one matching of rows (submissions) and columns (targets)."""
    if len(gains) == 1:
        return float(gains.max())
    from scipy.optimize import linear_sum_assignment  # Slow to import, and only twins need it.

    return float(gains[linear_sum_assignment(gains, maximize=True)].sum())


def moved(boxes: Array, centres: Array) -> Array:
    return boxes + (centres - boxes.mean(axis=-2))[..., None, :]


def by_group(answer: Answer, submissions: Submissions) -> Iterator[Group]:
    """Each group that has a submission."""
    members = defaultdict(list)
    for number, group in enumerate(answer.groups):
        members[group].append(number)
    for group, numbers in members.items():
        true = answer.boxes[numbers]
        if answer.open_list:
            sent, own = [id for id in submissions if open_category(id) == group], true
        else:
            given = [number for number in numbers if answer.ids[number] in submissions]
            sent, own = [answer.ids[number] for number in given], answer.boxes[given, None]
        if sent:
            points = np.array([submissions[id] for id in sent], float)
            centres = points @ answer.task_to_world.T + answer.origin_m
            yield Group(sent, numbers, centres, moved(own, centres[:, None]), true)


def all_mean_iou(answer: Answer, submissions: Submissions) -> float:
    """The reward alone, which is quicker than a whole tally."""
    if answer.open_list:
        return _rates(tally(answer, submissions))["all_mean_iou"]
    return sum(best_total(group.overlaps) for group in by_group(answer, submissions)) / len(answer.ids)


def tally(answer: Answer, submissions: Submissions) -> Tally:
    submitted, iou, id_blind, error_m = 0, 0.0, 0.0, 0.0
    hits = dict.fromkeys(THRESHOLDS, 0)
    for group in by_group(answer, submissions):
        overlaps = group.overlaps
        submitted += len(group.sent)
        iou += best_total(overlaps)
        for name, threshold in THRESHOLDS.items():
            hits[name] += round(best_total((overlaps > threshold).astype(float)))
        id_blind += best_total(box_iou(moved(group.true, group.centres[:, None]), group.true))
        if answer.open_list:  # Over as many overlapping pairs as there can be, and no others.
            touches = overlaps > 0
            gains = touches * (_FAR_M - group.distances_m)
            error_m += _FAR_M * best_total(touches.astype(float)) - best_total(gains)
        else:
            error_m -= best_total(-group.distances_m)
    false = submitted - hits["gt0"] if answer.open_list else 0
    return Tally(
        len(answer.ids), submitted, iou, **hits, id_blind_iou=id_blind, centre_error_m=error_m, false=false
    )


def _rates(sums: Tally) -> dict[str, Any]:
    totals = dict(zip(_MEASURES, (sums.iou, sums.gt0, sums.gt50, sums.gt90), strict=True))
    counted, real = sums.targets + sums.false, sums.submitted - sums.false
    return {
        **{f"all_{name}": total / counted for name, total in totals.items()},
        **{f"submitted_{name}": total / max(sums.submitted, 1) for name, total in totals.items()},
        "id_blind_mean_iou": sums.id_blind_iou / counted,
        "coverage": real / sums.targets,
        "mean_centre_error_m": sums.centre_error_m / real if real else None,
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
