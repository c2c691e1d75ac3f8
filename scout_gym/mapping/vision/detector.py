"""From a frame to sightings: the network's cells vote, and votes that agree make an object."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from scout_gym.errors import ScoutError
from scout_gym.mapping.detection import Detection
from scout_gym.mapping.vision import network
from scout_gym.mapping.vision.network import load_weights
from scout_gym.world.arrays import Array, Image

# Chosen by hand on `train` and `val` homes.
_HEIGHTS_PX = (320, 128)  # The network reads objects 20 to 130 px across, so it gets a frame at two sizes.
_LARGEST_SPAN_PX, _SMALLEST_SPAN_PX = 110.0, 32.0  # Beyond these, a vote yields to the other size's.
_FULL_VOTE_SPAN_PX = 30  # A larger object has more cells, so each says less.
_LEAST_PRESENCE, _LEAST_STRENGTH = 0.4, 0.03  # For a cell to vote, and for its vote to count.
_REACH, _REACH_PER_SPREAD, _MOST_REACH = 0.12, 1.5, 0.3  # In spans: how near two votes must be to agree.
_SIZE_GAP = 0.6  # The most that the log spans of two agreeing votes differ.
_LEAST_LIKENESS = 0.35  # The least that their chances of each model overlap (Bhattacharyya).
_LEAST_VOTES = 0.35  # The summed strength that makes a sighting.
_MOST_SIGHTINGS = 40  # In one frame.
_CERTAINTY_PER_VOTE = 0.7  # A sighting's strength is 1 - exp(-this times its votes).
_LEAST_CONFIDENCE = 0.4  # For a sighting to become a `Detection`.


class Sightings(NamedTuple):
    """A row for each object in one frame, in that frame's pixels."""

    centres_px: Array
    """(N, 2) where the centre of its box falls, which may be outside the frame."""
    spans_px: Array
    """(N,) how long its model's diagonal would look at that depth."""
    spreads: Array
    """(N,) the centre's expected error, as a share of the span."""
    strengths: Array
    """(N,) from 0 to 1: how surely there is an object."""
    boxes_px: Array
    """(N, 4) left, top, right and bottom of what shows."""
    chances: Array
    """(N, models) that it is each of the detector's `models`."""


class VisionDetector:
    """Finds the model library's objects. It is much surer when told which `categories` the home lists.

    `weights` is a file from `scout train-vision`; by default, the one that ships.
    """

    privileged = False
    noise_px = 4.0
    """The usual error at a box's edge, as a rough guess."""

    def __init__(self, categories: Iterable[str] | None = None, weights: str | Path | None = None) -> None:
        self._arrays = arrays = dict(load_weights(weights))
        names = arrays["models"].tolist()
        wanted = None if categories is None else set(categories)
        kept = [n for n, name in enumerate(names) if wanted is None or _category(name) in wanted]
        self.models: list[str] = [names[n] for n in kept]
        self.categories = sorted({_category(name) for name in self.models})
        self.membership = np.equal.outer([*map(_category, self.models)], self.categories).astype(np.float32)
        """(models, categories) 1 where the model is of the category."""
        self._naming = arrays["naming.weight"][:, kept], arrays["naming.bias"][kept]

    def __call__(self, frame: str, image: Image) -> list[Detection]:
        seen = self.sightings(image)
        confidences = seen.chances @ self.membership * seen.strengths[:, None]
        return [
            Detection(self.categories[row.argmax()], box, confidence=min(float(row.max()), 1.0))
            for box, row in zip(seen.boxes_px.tolist(), confidences, strict=True)
            if row.max() >= _LEAST_CONFIDENCE and box[0] < box[2] and box[1] < box[3]
        ]

    def sightings(self, image: Image) -> Sightings:
        if not (isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] == (3,)):
            raise ScoutError("The detector needs an HxWx3 uint8 RGB image, as capture_image gives.")
        # Enlarging a small frame shows the network a blur that it has never seen.
        heights_px = sorted({min(height, max(len(image), min(_HEIGHTS_PX))) for height in _HEIGHTS_PX})
        levels = [self._votes(image, h, h == heights_px[0], h == heights_px[-1]) for h in heights_px]
        return _gathered(Sightings(*map(np.concatenate, zip(*levels, strict=True))), image.shape[1::-1])

    def _votes(self, image: Image, height_px: int, coarsest: bool, finest: bool) -> Sightings:
        """A row for each cell that shows something."""
        scale, step = len(image) / height_px, network.SIDE_STEP_PX
        width_px = max(round(image.shape[1] / scale), 1)
        small = cv2.resize(image, (width_px, height_px), interpolation=cv2.INTER_AREA)
        small = np.pad(small, ((0, -height_px % step), (0, -width_px % step), (0, 0)))
        features = network.features(self._arrays, small)
        said = features @ self._arrays["geometry.weight"] + self._arrays["geometry.bias"]
        presence = 0.5 + 0.5 * np.tanh(said[..., network.PRESENCE] / 2)
        rows, columns = np.nonzero((presence > _LEAST_PRESENCE) & bool(self.models))
        said, strengths = said[rows, columns].clip(*network.OUTPUT_RANGE), presence[rows, columns]
        middles_px = (np.column_stack([columns, rows]) + 0.5) * network.CELL_PX
        spans_px = network.USUAL_SPAN_PX * np.exp(said[:, network.LOG_SPAN])
        if not coarsest:
            strengths = strengths / (1 + (spans_px / _LARGEST_SPAN_PX) ** 6)
        if not finest:
            strengths = strengths / (1 + (_SMALLEST_SPAN_PX / spans_px) ** 6)
        strengths = strengths * (_FULL_VOTE_SPAN_PX / spans_px).clip(max=1)
        logits = features[rows, columns] @ self._naming[0] + self._naming[1]
        chances = np.exp(logits - logits.max(axis=1, keepdims=True, initial=-np.inf))
        return Sightings(
            scale * (middles_px + network.OFFSET_PX * np.sinh(said[:, network.CENTRE])),
            scale * spans_px,
            np.exp(said[:, network.LOG_SPREAD]),
            strengths,
            scale * (np.tile(middles_px, 2) + network.OFFSET_PX * np.sinh(said[:, network.SIDES])),
            chances / chances.sum(axis=1, keepdims=True),
        )


@dataclass(frozen=True)
class VisionFactory:
    """The explorer env's `detector="vision"`."""

    weights: str | Path | None = None

    def __call__(self, categories: Iterable[str], seed: int) -> VisionDetector:
        return VisionDetector(categories, self.weights)


def _category(model: str) -> str:
    return model.rpartition("_")[0]


def _gathered(votes: Sightings, size_px: tuple[int, ...]) -> Sightings:
    """The surest vote left takes those that agree with it on place, size and model."""
    votes = Sightings(*(column[votes.strengths > _LEAST_STRENGTH] for column in votes))
    roots, log_spans = np.sqrt(votes.chances), np.log(votes.spans_px)
    weights = votes.strengths / votes.spreads**2
    left, groups = np.argsort(-weights, kind="stable"), list[Array]()
    while len(left) and len(groups) < _MOST_SIGHTINGS:
        seed = left[0]
        reach = (_REACH + _REACH_PER_SPREAD * votes.spreads[left]).clip(max=_MOST_REACH)
        agree = (
            (np.hypot(*(votes.centres_px[left] - votes.centres_px[seed]).T) < votes.spans_px[seed] * reach)
            & (np.abs(log_spans[left] - log_spans[seed]) < _SIZE_GAP)
            & (roots[left] @ roots[seed] > _LEAST_LIKENESS)
        )
        agree[0] = True
        if votes.strengths[left[agree]].sum() >= _LEAST_VOTES:
            groups.append(left[agree])
        left = left[~agree]
    shares = np.zeros((len(groups), len(weights)), np.float32)
    for row, group in zip(shares, groups, strict=True):
        row[group] = weights[group] / weights[group].sum()
    return Sightings(
        shares @ votes.centres_px,
        np.exp(shares @ log_spans),
        shares @ votes.spreads,
        1 - np.exp(-_CERTAINTY_PER_VOTE * ((shares > 0) @ votes.strengths)),
        (shares @ votes.boxes_px).clip(0, size_px * 2),
        shares @ votes.chances,
    )
