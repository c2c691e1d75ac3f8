"""Fits the weights of the zero-shot agent's cues, and rewrites agents/zero_shot/weights.json.

    python -m benchmarks.zero_shot_tuning val/0 hard-val/0 paper80/replicacad_apt_0 --data DIR

Each home is played with the present weights, and its ground truth is read afterwards. A second run learns
from the states that the new weights lead to. Give it a dozen homes or more, and none that is for testing.
"""

import argparse
import copy
import json
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from benchmarks.zero_shot import begin, likeness, true_boxes_m
from scout_gym._files import write_atomic
from scout_gym.agents.zero_shot import weights
from scout_gym.agents.zero_shot.box_fit import FaceSweep, fit_box
from scout_gym.agents.zero_shot.candidates import StereoCandidate
from scout_gym.agents.zero_shot.choosing import Chooser
from scout_gym.agents.zero_shot.reconstruction import Reconstruction
from scout_gym.agents.zero_shot.typical import typical_size
from scout_gym.mapping.zero_shot.perception import plain_name
from scout_gym.task.scoring import box_iou, moved

_SAME_IOU = 0.1  # A candidate whose box has a smaller IoU with a target's is something else.
_FACE_RIDGE, _NAME_RIDGE = 4.0, 2.0  # Penalties on the squares of weights. A face's cues are standardised.
_NEAR, _FAR = 0.025, 0.15  # A face's error, by the true length, that is good, and that is better than none.


class Played(NamedTuple):
    """One home, with its candidates as they were after the search, the labelling and the centring."""

    home: Reconstruction
    chooser: Chooser
    candidates: list[list[StereoCandidate]]
    names: list[str]
    boxes_m: np.ndarray

    def earnings(self, candidates: list[StereoCandidate]) -> np.ndarray:
        """(targets, candidates): the IoU that each would earn as each target."""
        boxes_m, centres_m = self.boxes_m[:, None], np.array([c.centre_m for c in candidates])
        return box_iou(moved(boxes_m, centres_m), boxes_m) * (likeness(candidates, self.boxes_m) > _SAME_IOU)


def play(reference: str, data: str | None, conditions: str) -> Played:
    episode, _, mapping = begin(reference, data, conditions)
    kept = []
    for stage in (mapping.search, mapping.label, mapping.centre):
        stage()
        kept.append([copy.copy(candidate) for candidate in mapping.candidates])
        for c in kept[-1]:
            c.sightings, c.close_ups, c.logits = list(c.sightings), list(c.close_ups), list(c.logits)
    names = [plain_name(target.category) for target in episode.scene.targets]
    return Played(mapping.home, mapping.chooser, kept, names, true_boxes_m(episode, mapping))


def face_weights(homes: list[Played]) -> dict[str, dict[str, float]]:
    """Those that give the true faces most chance, over fits from each stage's box of each target."""
    examples, present = defaultdict(list), weights.cue_weights()
    for played in homes:
        for candidates in played.candidates:
            likenesses = likeness(candidates, played.boxes_m)
            # The candidate with most evidence, which is the one that the agent would fit.
            evidence = np.array([len(c.sightings) + 10 * len(c.close_ups) for c in candidates])
            evidence = evidence * (likenesses > _SAME_IOU)
            for target in np.flatnonzero(evidence.any(axis=1)):
                candidate, sweeps = candidates[(evidence * np.sqrt(likenesses))[target].argmax()], []
                found = candidate.evidence(played.home, typical_size(played.names[target]))
                fit_box(found, candidate.box_m, 2 if candidate.stage == "rough" else 1, sweeps)
                for sweep in sweeps:
                    examples[sweep.kind].append(_face_example(sweep, played.boxes_m[target]))
    return present | {kind: _fit_faces(rows, present[kind]) for kind, rows in examples.items()}


def _face_example(sweep: FaceSweep, box_m: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cues, whether each place is possible, and how good it is."""
    size_m = box_m[1] - box_m[0]
    length_m = max(size_m[sweep.axis], size_m.max() / 100)
    errors = np.abs(sweep.places_m - box_m[sweep.side, sweep.axis]) / length_m
    errors = (errors - errors[sweep.possible].min()).clip(0)
    cues = np.column_stack([sweep.cues[name] for name in weights.cue_weights()[sweep.kind]])
    rewards = np.exp(-errors / _NEAR) + 0.03 * np.exp(-errors / _FAR) + 1e-4
    return (cues - cues.mean(axis=0)).astype(np.float32), sweep.possible, rewards.astype(np.float32)


def _fit_faces(rows: list[tuple], present: dict[str, float]) -> dict[str, float]:
    cues, possible, rewards = map(np.array, zip(*rows, strict=True))
    cues = cues.reshape(rewards.size, -1)
    spreads = cues.std(axis=0) + 1e-3

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (cues @ (scaled / spreads).astype(np.float32)).reshape(rewards.shape)
        chances = special.softmax(np.where(possible, logits, -np.inf), axis=1)
        expected = (chances * rewards).sum(axis=1, keepdims=True)
        slope = (chances * (1 - rewards / expected)).ravel() @ cues / spreads
        total = _FACE_RIDGE * scaled @ scaled / 2 - np.log(expected).sum(dtype=float)
        return total, slope + _FACE_RIDGE * scaled

    start = np.array(list(present.values())) * spreads
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 50})
    return dict(zip(present, (found.x / spreads).round(2).tolist(), strict=True))


def name_weights(homes: list[Played]) -> dict[str, dict[str, float]]:
    """Those of a logistic regression from a candidate's cues for a name to the IoU that it would earn."""
    cues, earned, present = defaultdict(list), defaultdict(list), weights.cue_weights()
    for played in homes:
        searched, labelled, _ = played.candidates
        unlabelled = [copy.copy(candidate) for candidate in labelled]
        for candidate in unlabelled:
            candidate.logits = []
        is_named = np.equal.outer(played.names, played.chooser.names)
        for stage, candidates in {"rough": searched, "fitted": unlabelled, "labelled": labelled}.items():
            found, kept = played.chooser.cues(candidates), [c.stage == stage for c in candidates]
            ious = (played.earnings(candidates)[..., None] * is_named[:, None]).max(axis=0)
            columns = [np.broadcast_to(found[name], ious.shape)[kept].ravel() for name in present[stage]]
            cues[stage].append(np.column_stack(columns))
            earned[stage].append(ious[kept].ravel())
    return present | {
        stage: _fit_names(np.vstack(cues[stage]), np.concatenate(earned[stage]), present[stage])
        for stage in cues
    }


def _fit_names(cues: np.ndarray, ious: np.ndarray, present: dict[str, float]) -> dict[str, float]:
    def loss(found: np.ndarray) -> tuple[float, np.ndarray]:
        logits = cues @ found
        total = (np.logaddexp(0, logits) - ious * logits).sum() + _NAME_RIDGE * found @ found / 2
        return total, (special.expit(logits) - ious) @ cues + _NAME_RIDGE * found

    found = optimize.minimize(loss, np.array(list(present.values())), jac=True, method="L-BFGS-B")
    return dict(zip(present, found.x.round(2).tolist(), strict=True))


def tune(homes: list[Played], file: Path) -> None:
    for fit in (face_weights, face_weights, name_weights):
        weights.cue_weights().update(fit(homes))
    write_atomic(file, json.dumps(weights.cue_weights(), indent=1).encode() + b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", nargs="+", help="scene references; end one with +robot for those conditions")
    parser.add_argument("--data", help="the folder of the published scenes")
    options = parser.parse_args()
    homes = [play(home.partition("+")[0], options.data, home.partition("+")[2]) for home in options.homes]
    tune(homes, Path(weights.__file__).with_suffix(".json"))


if __name__ == "__main__":
    main()
