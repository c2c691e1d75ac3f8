"""Scoring a prediction. A drawn answer and a written one come here in the same form."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scout_gym.tracks.draw.images import resized
from scout_gym.tracks.draw.question import Media, Question, canonical
from scout_gym.world.arrays import Array

PATH_POINTS = 20  # Paths are resampled to this many points before their Fréchet distance is taken.
UNVERIFIED = "unverified"
ALIASES = {
    **dict.fromkeys(("acc", "exact", "exact_match", "depth_ab", "state_similarity"), "accuracy"),
    "precision": "mask_precision",
    "iou": "mask_iou",
}


class Score(NamedTuple):
    value: float
    correct: bool


class Metric(NamedTuple):
    kinds: tuple[str, ...]
    """The predictions that it takes. The first is what a model that writes is asked for."""
    score: Callable[[Any, Question, Media], Score]


def resampled(path: ArrayLike, count: int = PATH_POINTS) -> Array:
    """Points at equal steps along a path."""
    points = np.asarray(path, float)
    along = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
    steps = np.linspace(0, along[-1], count)
    return np.stack([np.interp(steps, along, points[:, axis]) for axis in (0, 1)], axis=1)


def frechet(first: ArrayLike, second: ArrayLike) -> float:
    """The discrete Fréchet distance between two paths, each resampled."""
    gaps = np.linalg.norm(resampled(first)[:, None] - resampled(second), axis=2)
    leash = np.full((PATH_POINTS + 1, PATH_POINTS + 1), np.inf)
    leash[0, 0] = 0
    for (i, j), gap in np.ndenumerate(gaps):
        leash[i + 1, j + 1] = max(gap, min(leash[i, j], leash[i, j + 1], leash[i + 1, j]))
    return float(leash[-1, -1])


def _passed(holds: Any) -> Score:
    return Score(float(bool(holds)), bool(holds))


def _accuracy(prediction: Any, question: Question, media: Media) -> Score:
    return _passed(canonical(prediction, question.choices) == canonical(question.answer, question.choices))


def _point_in_mask(point: Any, question: Question, media: Media) -> Score:
    if media.target is None:
        left, top, right, bottom = question.answer
        return _passed(left <= point[0] <= right and top <= point[1] <= bottom)
    height, width = media.target.shape
    return _passed(
        media.target[min(int(point[1] * height), height - 1), min(int(point[0] * width), width - 1)]
    )


def _point_distance(point: Any, question: Question, media: Media) -> Score:
    limit = question.metric_config.get("distance_threshold", 0.05)
    return _passed(np.linalg.norm(np.subtract(point, question.answer)) <= limit)


def _mask_overlap(mask: Array, question: Question, media: Media) -> Score:
    assert media.target is not None
    height, width = media.target.shape
    drawn = resized(mask.astype(np.uint8) * 255, width, height) > 127
    whole = drawn | media.target if question.metric == "mask_iou" else drawn
    share = float((drawn & media.target).sum() / max(whole.sum(), 1))
    return Score(share, share > question.metric_config.get("success_precision", 0.5))


def _bbox_iou(box: Any, question: Question, media: Media) -> Score:
    boxes = np.array([box, question.answer], float).reshape(2, 2, 2)
    common = (boxes[:, 1].min(axis=0) - boxes[:, 0].max(axis=0)).clip(0).prod()
    iou = float(common / max((boxes[:, 1] - boxes[:, 0]).prod(axis=1).sum() - common, 1e-12))
    return Score(iou, iou > 0.5)


def _path(path: Any, question: Question, media: Media) -> Score:
    distance = frechet(path, question.answer)
    near = distance < question.metric_config.get("success_dfd", 0.4)
    return Score(max(0.0, 1 - distance), near) if question.metric == "dfd" else _passed(near)


METRICS = {
    "accuracy": Metric(("label", "count"), _accuracy),
    "exact_count": Metric(("count",), _accuracy),
    "point_in_mask": Metric(("point",), _point_in_mask),
    "point_distance": Metric(("point",), _point_distance),
    "mask_precision": Metric(("mask",), _mask_overlap),
    "mask_iou": Metric(("mask",), _mask_overlap),
    "bbox_iou": Metric(("box",), _bbox_iou),
    "dfd": Metric(("path",), _path),
    "path_success": Metric(("path",), _path),
}
KINDS = ("label", "count", "point", "mask", "box", "path")


def kinds_for(question: Question) -> tuple[str, ...]:
    return METRICS[question.metric].kinds if question.metric in METRICS else KINDS
