"""The matchings behind a score, pair by pair. Scoring itself keeps only their totals."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from scout_gym.task.scoring import Answer, Submissions, box_iou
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
    for sent, members, centres, distances_m in _groups(answer, submissions):
        true = answer.boxes[members]
        boxes = _at(answer.boxes[sent], centres)
        overlaps = box_iou(boxes[:, None], true)
        aimed = np.array([[pointed.get(answer.ids[s]) == answer.ids[m] for m in members] for s in sent])
        gains = overlaps + _POINTED_WEIGHT * aimed - _DISTANCE_WEIGHT * distances_m.clip(max=50)
        for row, column in zip(*linear_sum_assignment(gains, maximize=True), strict=True):
            own_iou = box_iou(_at(true[column], centres[row]), true[column])
            figures = map(float, (overlaps[row, column], own_iou, distances_m[row, column]))
            found[answer.ids[members[column]]] = Match(answer.ids[sent[row]], boxes[row], *figures)
    return found


def centre_errors_m(answer: Answer, submissions: Submissions) -> dict[str, float]:
    """By submitted id, under the matching of least total distance."""
    return {
        answer.ids[sent[row]]: float(distances_m[row, column])
        for sent, _, _, distances_m in _groups(answer, submissions)
        for row, column in zip(*linear_sum_assignment(distances_m), strict=True)
    }


def _at(boxes: Array, centres: Array) -> Array:
    return boxes + (centres - boxes.mean(axis=-2))[..., None, :]


def _groups(answer: Answer, submissions: Submissions) -> Iterator[tuple[list[int], list[int], Array, Array]]:
    """For each group with a submission: who was sent, its members, the centres, and their distances."""
    for group in dict.fromkeys(answer.groups):
        members = [number for number, name in enumerate(answer.groups) if name == group]
        if sent := [number for number in members if answer.ids[number] in submissions]:
            centres = to_world(answer, [submissions[answer.ids[number]] for number in sent])
            offsets = centres[:, None] - answer.boxes[members].mean(axis=1)
            yield sent, members, centres, np.linalg.norm(offsets, axis=2)
