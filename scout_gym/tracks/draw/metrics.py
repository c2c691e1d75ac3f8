"""Scoring a prediction. A drawn answer and a written one come here in the same form.

The metrics are ProVisE's, but for `path_success`. Our own tasks differ in how a pixel is found and how a
mask is resized.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scout_gym.tracks.draw.images import resized
from scout_gym.tracks.draw.measurements import CENTIMETRES, measurement_in
from scout_gym.tracks.draw.question import Media, Question, canonical
from scout_gym.world.arrays import Array

PATH_POINTS = 20  # Paths are resampled to this many points by the parser, and by `path_success`.
UNVERIFIED = "unverified"
ALIASES = {
    **dict.fromkeys(("acc", "exact", "exact_match", "depth_ab", "state_similarity"), "accuracy"),
    "precision": "mask_precision",
    "iou": "mask_iou",
    "numeric_error": "numeric_absolute_error",
    **dict.fromkeys(("q_spatial", "q_spatial_success"), "qspatial_ratio"),
    "symmetric_mean_absolute_percentage_error": "smape",
}


class Score(NamedTuple):
    value: float
    correct: bool


class Metric(NamedTuple):
    kinds: tuple[str, ...]
    """The predictions that it takes. The first is what a model that writes is asked for."""
    score: Callable[[Any, Question, Media], Score]
    settings: tuple[str, ...] = ()
    """The keys of `metric_config` that it reads."""


def resampled(path: ArrayLike, count: int = PATH_POINTS) -> Array:
    """Points at equal steps along a path."""
    points = np.asarray(path, float)
    along = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
    steps = np.linspace(0, along[-1], count)
    return np.stack([np.interp(steps, along, points[:, axis]) for axis in (0, 1)], axis=1)


def frechet(first: ArrayLike, second: ArrayLike) -> float:
    """The discrete Fréchet distance between two paths, each resampled."""
    return _discrete_frechet(resampled(first), resampled(second))


def _discrete_frechet(first: ArrayLike, second: ArrayLike) -> float:
    gaps = np.linalg.norm(np.asarray(first)[:, None] - np.asarray(second), axis=2)
    leash = np.full(np.add(gaps.shape, 1), np.inf)
    leash[0, 0] = 0
    for (i, j), gap in np.ndenumerate(gaps):
        leash[i + 1, j + 1] = max(gap, min(leash[i, j], leash[i, j + 1], leash[i + 1, j]))
    return float(leash[-1, -1])


def _passed(holds: Any) -> Score:
    return Score(float(bool(holds)), bool(holds))


def _accuracy(prediction: Any, question: Question, media: Media) -> Score:
    return _passed(canonical(prediction, question.choices) == canonical(question.answer, question.choices))


def _falling(error: float, scale: float) -> float:
    """From 1 at no error to 0 at `scale`."""
    return max(0.0, 1 - error / max(scale, 1e-9))


def _threshold(question: Question, other_name: str, default: float) -> float:
    return question.metric_config.get("threshold", question.metric_config.get(other_name, default))


def _point_in_mask(prediction: Any, question: Question, media: Media) -> Score:
    points, config = np.reshape(prediction, (-1, 2)), question.metric_config
    if media.target is None:
        hits = ((question.answer[:2] <= points) & (points <= question.answer[2:])).all(axis=1)
    else:
        size = np.array(media.target.shape[::-1])
        pixels = np.floor(points * size) if question.own else np.rint(points * (size - 1))
        hits = media.target[tuple(pixels.clip(0, size - 1).astype(int).T[::-1])]
    share = float(hits.mean() if config.get("aggregation") == "mean" else hits.any())
    return Score(share, share >= config.get("correct_threshold", 1))


def _point_distance(prediction: Any, question: Question, media: Media) -> Score:
    distance = math.dist(np.ravel(prediction)[:2], question.answer)
    limit = _threshold(question, "distance_threshold", 0.05)
    return Score(_falling(distance, limit), distance <= limit)


def _mask_overlap(mask: Array, question: Question, media: Media) -> Score:
    assert media.target is not None
    size, levels = media.target.shape[::-1], mask.astype(np.uint8) * 255
    drawn = (
        resized(levels, *size) if question.own else cv2.resize(levels, size, interpolation=cv2.INTER_NEAREST)
    ) > 127
    whole = drawn | media.target if question.metric == "mask_iou" else drawn
    share = float((drawn & media.target).sum() / max(whole.sum(), 1))
    limit = _threshold(question, "success_precision", 0.5)
    strict = question.own or "success_precision" in question.metric_config
    return Score(share, share > limit if strict else share >= limit)


def _bbox_iou(box: Any, question: Question, media: Media) -> Score:
    boxes = np.array([box, question.answer], float).reshape(2, 2, 2)
    common = (boxes[:, 1].min(axis=0) - boxes[:, 0].max(axis=0)).clip(0).prod()
    union = (boxes[:, 1] - boxes[:, 0]).prod(axis=1).sum() - common
    iou = float(common / union) if union else 1.0  # Two empty boxes agree that there is nothing.
    return Score(iou, iou >= question.metric_config.get("threshold", 0.5))


def _dfd(path: Any, question: Question, media: Media) -> Score:
    distance = _discrete_frechet(path, question.answer)
    return Score(_falling(distance, 1), distance < _threshold(question, "success_dfd", 0.4))


def _path_success(path: Any, question: Question, media: Media) -> Score:
    return _passed(frechet(path, question.answer) < _threshold(question, "success_dfd", 0.4))


def _numeric(score: Callable[[float, float, Mapping[str, Any]], Score], *settings: str) -> Metric:
    """A metric of the predicted and the true number. As in ProVisE, their units are not compared."""

    def of_prediction(prediction: Any, question: Question, media: Media) -> Score:
        said = measurement_in(prediction)
        return (
            score(said["value"], question.answer["value"], question.metric_config) if said else _passed(False)
        )

    return Metric(_NUMBERS, of_prediction, (*settings, *_UNITS))


def _smape(said: float, true: float, config: Mapping[str, Any]) -> Score:
    percent = 100 * abs(said - true) / (abs(said) + abs(true) or 1)
    return Score(_falling(percent, 100), percent <= config.get("correct_smape_percent", 0))


def _absolute_error(said: float, true: float, config: Mapping[str, Any]) -> Score:
    error, scale = abs(said - true), config.get("score_scale", max(abs(true), 1))
    return Score(_falling(error, scale), error <= config.get("tolerance", 0))


def _relative_error(limit: str, default: float) -> Metric:
    def score(said: float, true: float, config: Mapping[str, Any]) -> Score:
        error = abs(said - true) / max(abs(true), config.get("epsilon") or 1e-8)
        return Score(_falling(error, 1), error <= config.get(limit, default))

    return _numeric(score, limit, "epsilon")


def _angle_error(said: float, true: float, config: Mapping[str, Any]) -> Score:
    error_deg = abs(math.remainder(said - true, 360))
    return Score(_falling(error_deg, 180), error_deg <= config.get("threshold_degrees", 15))


def _length_ratio(prediction: Any, question: Question, media: Media) -> Score:
    """A length without a unit is in the task's `unit`, or else in centimetres."""
    config, said, true = question.metric_config, measurement_in(prediction), question.answer
    said_cm = (
        said["value"] * CENTIMETRES.get(said["unit"] or config.get("unit", "cm").lower(), 0) if said else 0
    )
    true_cm = true["value"] * CENTIMETRES[true["unit"] or "cm"]
    if min(said_cm, true_cm) <= 0:
        return _passed(False)
    ratio, most = max(said_cm / true_cm, true_cm / said_cm), config.get("delta", 2)
    return Score(_falling(ratio - 1, most - 1), ratio < most)


_NUMBERS, _UNITS = ("measurement", "number", "count"), ("unit", "ground_truth_unit", "unit_field")
METRICS = {
    "accuracy": Metric(("label", "count"), _accuracy),
    "exact_count": Metric(("count", "label"), _accuracy),
    "point_in_mask": Metric(("point", "points"), _point_in_mask, ("aggregation", "correct_threshold")),
    "point_distance": Metric(("point", "points"), _point_distance, ("threshold", "distance_threshold")),
    "mask_precision": Metric(("mask",), _mask_overlap, ("threshold", "success_precision")),
    "mask_iou": Metric(("mask",), _mask_overlap, ("threshold", "success_precision")),
    "bbox_iou": Metric(("box",), _bbox_iou, ("threshold",)),
    "dfd": Metric(("path",), _dfd, ("threshold", "success_dfd")),
    "path_success": Metric(("path",), _path_success, ("threshold", "success_dfd")),
    "smape": _numeric(_smape, "correct_smape_percent"),
    "mra": _relative_error("correct_relative_error", 0.5),
    "numeric_relative_error": _relative_error("tolerance", 0),
    "numeric_absolute_error": _numeric(_absolute_error, "tolerance", "score_scale"),
    "angle_error": _numeric(_angle_error, "threshold_degrees"),
    "qspatial_ratio": Metric(_NUMBERS, _length_ratio, ("delta", *_UNITS)),
}
KINDS = ("label", "count", "point", "points", "mask", "box", "path", "measurement", "number")


def kinds_for(question: Question) -> tuple[str, ...]:
    if question.metric_config.get("aggregation") == "mean":
        return "points", "point"
    return METRICS[question.metric].kinds if question.metric in METRICS else KINDS
