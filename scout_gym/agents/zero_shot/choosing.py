"""Which candidate is which listed object: the networks' evidence, typical sizes and the list's counts."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, log_softmax

from scout_gym.agents.zero_shot.box_fit import ordered_sizes_m
from scout_gym.agents.zero_shot.candidates import StereoCandidate
from scout_gym.agents.zero_shot.typical import Typical, typical_size
from scout_gym.agents.zero_shot.weights import Cues, log_odds
from scout_gym.world.arrays import Array

# All were chosen by hand on `val` and `hard-val` homes.
_SIZE_SPREAD, _SIZE_SLACK_M = 0.3, 0.03  # Of the log of a length, after so much is added to it.
_RESTING_M, _HIGH_M, _OUT_OF_REACH_M = 0.1, 1.3, 1.9  # Heights of a bottom above the floor.
_UNKNOWN_MISFIT = 0.5  # For a name with no typical size.
_REPEAT_CHANCE = 0.9  # That a box within a likelier one of the same name, or round it, is the same object.
_SURE = 0.8  # An object whose candidate has this merit is sought no more.


class Chooser:
    """A candidate's *merit* for a name is the IoU that it is expected to earn under that name."""

    def __init__(self, names: Sequence[str], counts: Sequence[int], floor_m: float, radius_m: float) -> None:
        self.names, self.counts = list(names), np.array(counts)
        self.floor_m, self.radius_m = floor_m, radius_m
        typical = [typical_size(name) or Typical(np.nan, np.nan, np.nan, "any") for name in names]
        self._sizes_m = np.array([one[:3] for one in typical])
        self._rests = np.array([one.rests for one in typical])

    def merits(self, candidates: Sequence[StereoCandidate]) -> Array:
        """(candidates, names). No target is farther from the start than the radius."""
        merits = np.zeros((len(candidates), len(self.names)))
        if not candidates:
            return merits
        cues, stages = self.cues(candidates), np.array([[c.stage] for c in candidates])
        for stage in np.unique(stages):
            merits += expit(log_odds(stage, cues)) * (stages == stage)
        ranges_m = np.array([[np.linalg.norm(c.centre_m) - c.diagonal_m / 4] for c in candidates])
        merits *= ranges_m < self.radius_m
        firsts, seconds, shares = _containments(candidates)
        repeats = np.zeros_like(merits)
        np.maximum.at(repeats, firsts, shares[:, None] * (merits[seconds] > merits[firsts]))
        return merits * (1 - _REPEAT_CHANCE * repeats)

    def cues(self, candidates: Sequence[StereoCandidate]) -> Cues:
        """They broadcast to (candidates, names)."""
        return self._detector(candidates) | self._geometry(candidates) | self._labeller(candidates)

    def promising(
        self, candidates: Sequence[StereoCandidate], stage: str, each: int
    ) -> list[tuple[int, int, float]]:
        """Up to `each` at a stage for each listed object: those likeliest to better its labelled candidate.

        Each is a candidate's number, a name's, and the gain that may be hoped for. The best come first.
        """
        merits, stages = self.merits(candidates), np.array([c.stage for c in candidates], str)
        labelled, held = merits[stages == "labelled"], np.zeros((len(self.names), self.counts.max()))
        for row, name in assign(labelled, self.counts):
            held[name, held[name, : self.counts[name]].argmin()] = labelled[row, name]
        names, places = np.nonzero(np.arange(self.counts.max()) < self.counts[:, None])
        rows = np.flatnonzero(stages == stage)
        gains = np.sqrt(merits[rows][:, names]) * (1 - held[names, places] / _SURE).clip(0)
        pairs = sorted(assign(gains, np.full_like(names, each)), key=lambda pair: -gains[pair])
        return [(rows[row], names[slot], gains[row, slot]) for row, slot in pairs]

    def _detector(self, candidates: Sequence[StereoCandidate]) -> Cues:
        count = len(self.names)
        scores = [np.array([s.scores for s in c.sightings]) + 1e-4 for c in candidates]
        means = np.log([s.mean(axis=0) for s in scores])
        bests = np.log([s[:, :count].max(axis=0) for s in scores])
        # Some names score high on everything, and others on nothing.
        last_needed = np.sort(bests, axis=0)[-self.counts.clip(max=len(bests)), range(count)]
        return {
            "constant": np.ones(1),
            "count": np.log(self.counts),
            "mean score": means[:, :count],
            "best score": bests,
            "score of the name's best": last_needed,
            "share of list": log_softmax(means[:, :count], axis=1),
            "share of all": log_softmax(means, axis=1)[:, :count],
            "sightings": np.log([[len(s)] for s in scores]),
            "cut off": np.array([[c.sightings[0].is_cut_off] for c in candidates]),
            "span": np.log([[c.sightings[0].span_share * 5] for c in candidates]),
        }

    def _geometry(self, candidates: Sequence[StereoCandidate]) -> Cues:
        boxes_m, rests = np.array([c.box_m for c in candidates]), self._rests
        sizes_m, bottoms_m = ordered_sizes_m(boxes_m), boxes_m[:, :1, 2] - self.floor_m
        errors = np.log((sizes_m[:, None] + _SIZE_SLACK_M) / (self._sizes_m + _SIZE_SLACK_M)) / _SIZE_SPREAD
        length, width, height = np.nan_to_num(np.log1p(errors**2 / 2), nan=_UNKNOWN_MISFIT).transpose(2, 0, 1)
        return {
            "diagonal": np.log([[c.diagonal_m] for c in candidates]),
            "length misfit": length,
            "width misfit": width,
            "height misfit": height,
            "off the floor": (rests == "floor")
            * np.tanh(bottoms_m.clip(0) / (_RESTING_M + sizes_m[:, 2:] / 3)),
            "too low": bottoms_m
            < np.select([rests == "raised", rests == "high"], [_RESTING_M, _HIGH_M], -np.inf),
            "too high": (rests != "high") & (bottoms_m > _OUT_OF_REACH_M),
            "doubt": np.log([[(c.doubt or 0) + 0.02] for c in candidates]),
        }

    def _labeller(self, candidates: Sequence[StereoCandidate]) -> Cues:
        count, unseen = len(self.names), np.full(len(candidates[0].sightings[0].scores), -99.0)
        logits = np.array([np.mean(c.logits, axis=0) if c.logits else unseen for c in candidates])
        shares = log_softmax(logits[:, :count], axis=1)
        return {
            "logit": logits[:, :count],
            "label share of list": shares,
            "label share of all": log_softmax(logits, axis=1)[:, :count],
            "label chance": np.exp(shares),
            "logit below best": logits[:, :count] - logits[:, :count].max(axis=0),
        }


def assign(merits: Array, counts: Array) -> list[tuple[int, int]]:
    """The pairs of a row and a column with most merit in all: each row once, each column `counts` times."""
    slots = np.repeat(np.arange(len(counts)), counts)
    rows, columns = linear_sum_assignment(merits[:, slots], maximize=True)
    return list(zip(rows.tolist(), slots[columns].tolist(), strict=True))


def _containments(candidates: Sequence[StereoCandidate]) -> tuple[Array, Array, Array]:
    """The two numbers of each pair of boxes that overlap, and the share of the smaller in the other."""
    lows_m, highs_m = np.array([c.grown_m() for c in candidates]).transpose(1, 2, 0)
    shared = np.ones((len(candidates),) * 2)
    for low_m, high_m in zip(lows_m, highs_m, strict=True):
        shared *= (np.minimum.outer(high_m, high_m) - np.maximum.outer(low_m, low_m)).clip(0)
    (firsts, seconds), volumes = np.nonzero(shared), shared.diagonal()
    return firsts, seconds, shared[firsts, seconds] / np.minimum(volumes[firsts], volumes[seconds])
