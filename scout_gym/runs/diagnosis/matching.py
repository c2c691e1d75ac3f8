"""The matchings behind a score, pair by pair. Scoring itself keeps only their totals."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from scout_gym.task.scoring import Answer, Submissions, box_iou, by_group, moved
from scout_gym.world.arrays import Array

# Pairs that do not overlap all score 0. These weights break that tie, and are too small to change a score.
_POINTED_WEIGHT, _DISTANCE_WEIGHT = 1e-9, 1e-11


class Match(NamedTuple):
    id: str
    """The submitted id, which may be a twin's."""
    box: Array
    """That id's box at the submitted centre, in the world frame."""
    iou: float
    own_box_iou: float
    """With the target's own box at that centre."""
    error_m: float


def to_world(answer: Answer, task_m: object) -> Array:
    return np.asarray(task_m, float) @ answer.task_to_world.T + answer.origin_m


def matches(answer: Answer, submissions: Submissions, pointed: Mapping[str, str]) -> dict[str, Match]:
    """By target, the submission that the mean IoU pairs it with.

    `pointed` gives, for a submitted id, the target that its pixels showed.
    """
    found = {}
    for group in by_group(answer, submissions):
        ids, overlaps, distances_m = [answer.ids[m] for m in group.members], group.overlaps, group.distances_m
        boxes = np.broadcast_to(group.boxes, (*overlaps.shape, 2, 3))
        aimed = np.array([[pointed.get(sent) == id for id in ids] for sent in group.sent])
        gains = overlaps + _POINTED_WEIGHT * aimed - _DISTANCE_WEIGHT * distances_m.clip(max=50)
        for row, column in zip(*linear_sum_assignment(gains, maximize=True), strict=True):
            own_iou = box_iou(moved(group.true[column], group.centres[row]), group.true[column])
            figures = map(float, (overlaps[row, column], own_iou, distances_m[row, column]))
            found[ids[column]] = Match(group.sent[row], boxes[row, column], *figures)
    return found


def centre_errors_m(answer: Answer, submissions: Submissions) -> dict[str, float]:
    """By submitted id, under the matching of least total distance. One left over gets its nearest target."""
    errors_m: dict[str, float] = {}
    for group in by_group(answer, submissions):
        distances_m = group.distances_m
        rows, columns = linear_sum_assignment(distances_m)
        nearest_m = distances_m.min(axis=1)
        nearest_m[rows] = distances_m[rows, columns]
        errors_m.update(zip(group.sent, nearest_m.tolist(), strict=True))
    return errors_m
