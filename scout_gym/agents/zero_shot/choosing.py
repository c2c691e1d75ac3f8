"""Which candidate is which listed object: the networks' evidence, typical sizes and the list's counts."""

import csv
import functools
from collections.abc import Sequence
from importlib import resources
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, log_softmax

from scout_gym.agents.zero_shot.candidates import StereoCandidate
from scout_gym.world.arrays import Array

# Chosen by hand.
_SIZE_SPREAD, _SIZE_SLACK_M = 0.3, 0.03  # Of the log of a length, after so much is added to it.
_RESTING_M, _HIGH_M = 0.15, 1.3  # A bottom below the first is on the floor, and one above the second is high.
_UNKNOWN_MISFIT = 0.8  # For a name with no typical size.

# Each cue's weight in the log odds that a candidate has a name. They were set by hand, near those of a
# logistic regression on `val/1`, `hard-val/0` and the first ReplicaCAD task (`benchmarks.zero_shot --fit`).
CUES = {
    "constant": 0.5,
    "detector's score": 0.4,
    "detector's share": 1.0,
    "sightings": 0.3,
    "size misfit": -0.65,
    "misplaced": -0.7,
}
LOOK_CUES = CUES | {
    "constant": 2.9,
    "detector's score": 0.2,
    "detector's share": 0.35,
    "sightings": 0.2,
    "size misfit": -0.8,
    "labeller's share of the list": 0.45,
    "labeller's share of all names": 0.5,
}


class Typical(NamedTuple):
    length_m: float
    width_m: float
    height_m: float
    rests: str
    """On the `floor`, `raised` off it, `high` up, or `any` of these."""


@functools.cache
def typical_sizes() -> dict[str, Typical]:
    lines = resources.files(__package__).joinpath("typical_sizes.txt").read_text().splitlines()
    rows = csv.reader(line for line in lines if not line.startswith("#"))
    return {name: Typical(int(x) / 100, int(y) / 100, int(z) / 100, rests) for name, x, y, z, rests in rows}


def typical_size(name: str) -> Typical | None:
    """That of the longest ending that is known, so a kitchen chair is a chair."""
    words = name.split()
    return next(filter(None, (typical_sizes().get(" ".join(words[n:])) for n in range(len(words)))), None)


class Chooser:
    def __init__(self, names: Sequence[str], counts: Sequence[int], floor_m: float) -> None:
        self.names, self.counts, self.floor_m = list(names), np.array(counts), floor_m
        typical = [typical_size(name) or Typical(np.nan, np.nan, np.nan, "any") for name in names]
        self._sizes_m = np.array([(one.length_m, one.height_m) for one in typical])
        self.rests = np.array([one.rests for one in typical])

    def cues(self, candidate: StereoCandidate) -> Array:
        """(names, cues): those of `LOOK_CUES` if it has been looked at, and otherwise those of `CUES`."""
        count, (low_m, high_m) = len(self.names), candidate.box_m
        scores = np.array([sighting.scores for sighting in candidate.sightings]) + 1e-4
        size_m = np.array([(high_m - low_m)[:2].max(), high_m[2] - low_m[2]])
        errors = np.log((size_m + _SIZE_SLACK_M) / (self._sizes_m + _SIZE_SLACK_M)) / _SIZE_SPREAD
        bottom_m = low_m[2] - self.floor_m
        misplaced = {
            "floor": bottom_m > _RESTING_M + size_m[1] / 2,
            "raised": bottom_m < _RESTING_M,
            "high": bottom_m < _HIGH_M,
        }
        columns = [
            1.0,
            np.log(scores).mean(axis=0)[:count],
            np.log(scores.mean(axis=0) / scores.mean(axis=0).max())[:count],
            np.log(len(scores)),
            np.nan_to_num(np.log1p(errors**2 / 2).sum(axis=1), nan=_UNKNOWN_MISFIT),
            [misplaced.get(rests, False) for rests in self.rests],
        ]
        if candidate.looks:
            logits = np.mean([look.logits for look in candidate.looks if look.logits is not None], axis=0)
            columns += [log_softmax(logits[:count]), log_softmax(logits)[:count]]
        return np.column_stack(np.broadcast_arrays(*columns))

    def chances(self, candidates: Sequence[StereoCandidate]) -> Array:
        """(candidates, names) probabilities that a candidate is an object of that name."""
        logits = [self.cues(c) @ list((LOOK_CUES if c.looks else CUES).values()) for c in candidates]
        return expit(np.reshape(logits, (-1, len(self.names))))


def assign(chances: Array, counts: Array) -> list[tuple[int, int]]:
    """The pairs of a row and a column with most chance in all: each row once, each column `counts` times."""
    slots = np.repeat(np.arange(len(counts)), counts)
    rows, columns = linear_sum_assignment(chances[:, slots], maximize=True)
    return list(zip(rows.tolist(), slots[columns].tolist(), strict=True))
