"""The zero-shot agent's scores, its costs, and what each of its stages loses.

    python -m benchmarks.zero_shot val/100 hard80/flat_01 paper80/replicacad_apt_3 --data DIR
    python -m benchmarks.zero_shot hard-val/100+robot
    python -m benchmarks.zero_shot val/1 hard-val/0 --fit

Each home is played as `scout run --max-turns 100` plays it. Only afterwards is the ground truth read. The
results join benchmarks/results/zero_shot.json, and the tables in docs/zero_shot.md are rewritten. `--fit`
stores nothing, and prints weights for the cues in agents/zero_shot/choosing.py.
"""

import argparse
import json
import resource
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy import optimize, stats

from benchmarks.explorer_results import with_tables
from scout_gym._files import write_atomic
from scout_gym.agents.zero_shot.agent import ZeroShotMapping
from scout_gym.agents.zero_shot.candidates import StereoCandidate
from scout_gym.agents.zero_shot.choosing import CUES, LOOK_CUES, Chooser, assign
from scout_gym.mapping.zero_shot.loading import DEFAULT_NETWORKS
from scout_gym.mapping.zero_shot.perception import Perception, box_overlaps, plain_name
from scout_gym.runs.settings import Settings
from scout_gym.task.access import tools_for
from scout_gym.task.conditions import PRESETS
from scout_gym.task.episode import Episode
from scout_gym.task.scoring import box_iou, moved
from scout_gym.task.turns import DEFAULT_MAX_TURNS, Turns

RESULTS = Path(__file__).with_name("results") / "zero_shot.json"
PAGE = Path(__file__).parent.parent / "docs" / "zero_shot.md"
CONTROLS = ("as it is", "no typical sizes", "no labeller", "names at random")
STAGES = ("finding", "joining", "labelling", "centring", "twins' ids")
_FOUND_IOU, _JOINED_IOU = (
    0.5,
    0.2,
)  # Of a detector's box with the visible part; of a candidate's with the true one.
_RIDGE = 1.0  # The penalty on the square of each weight but the constant.

Results = dict[str, dict[str, dict[str, float]]]
"""Each home's figures, by set."""


def play(
    reference: str, data: str | None, conditions: str
) -> tuple[Episode, ZeroShotMapping, dict[str, float]]:
    settings = Settings("zero-shot", **vars(PRESETS[conditions]))
    episode = settings.episode(settings.scene(reference, data))
    turns, started = Turns(episode, DEFAULT_MAX_TURNS), time.process_time()
    mapping = ZeroShotMapping(
        tools_for(turns), settings.task_seed(reference.replace("/", "_")), DEFAULT_NETWORKS
    )
    mapping.play()
    costs = {"cpu_s": time.process_time() - started, "turns": turns.used, "photos": len(episode.frames) - 1}
    return episode, mapping, costs | {"peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20}


def true_boxes_m(episode: Episode, mapping: ZeroShotMapping) -> np.ndarray:
    """(N, 2, 3) in the agent's frame, whose axes are taken to be the nearest of the world's."""
    start, boxes = episode.scene.camera_start, episode.answer.boxes
    to_level = start.camera_to_world @ mapping.pilot.level_to_task
    halves = (boxes[:, 1] - boxes[:, 0]) @ np.abs(to_level).round() / 2
    centres = (boxes.mean(axis=1) - start.position) @ to_level
    return np.stack([centres - halves, centres + halves], axis=1)


def likeness(candidates: list[StereoCandidate], boxes_m: np.ndarray) -> np.ndarray:
    """(targets, candidates) IoU, with a margin that lets flat things overlap."""

    def padded(boxes: np.ndarray) -> np.ndarray:
        return boxes + np.array([[-0.03], [0.03]]) * np.linalg.norm(
            np.diff(boxes, axis=1), axis=2, keepdims=True
        )

    return box_iou(padded(boxes_m)[:, None], padded(np.reshape([c.box_m for c in candidates], (-1, 2, 3))))


def target_ious(
    episode: Episode, mapping: ZeroShotMapping, chosen: list[tuple[StereoCandidate, int]]
) -> np.ndarray:
    """What each target earns from candidates with those names, whichever twin's id they get."""
    boxes_m, targets = true_boxes_m(episode, mapping), episode.scene.targets
    groups = {plain_name(target.category): target.group for target in targets}
    ious = np.zeros((len(targets), len(chosen)))
    for column, (candidate, name) in enumerate(chosen):
        is_named = [target.group == groups[mapping.chooser.names[name]] for target in targets]
        ious[:, column] = box_iou(moved(boxes_m, mapping.centre_m(candidate, name)), boxes_m) * is_named
    rows, columns = optimize.linear_sum_assignment(ious, maximize=True)
    return np.bincount(rows, ious[rows, columns], len(targets))


def stage_losses(episode: Episode, mapping: ZeroShotMapping) -> dict[str, float]:
    """A target's lost IoU goes to the stage after the last that it passed. They add up to 1 - score."""
    scene, score = episode.scene, episode.score()["all_mean_iou"]
    numbers = [n for n, instance in enumerate(scene.instances) if instance.role == "target"]
    boxes, found = defaultdict(list), np.zeros(len(numbers), bool)
    for sighting in mapping.sightings:
        boxes[sighting.view.capture.data["frame"]].append(sighting.box)
    for frame, proposed in boxes.items():
        ids = episode.renderer.labels(episode.frames[frame]).ids
        for target in np.flatnonzero(~found & np.isin(numbers, ids)):
            rows, columns = np.nonzero(ids == numbers[target])
            visible = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
            found[target] = box_overlaps(np.array(proposed), visible).max() > _FOUND_IOU
    joined = likeness(mapping.candidates, true_boxes_m(episode, mapping)).max(axis=1, initial=0) > _JOINED_IOU
    ious = target_ious(episode, mapping, [(candidate, name) for candidate, name, _ in mapping.chosen()])
    stages = np.select([ious > 0, joined, found], [3, 2, 1], 0)
    losses = np.bincount(stages, 1 - ious, 4) / len(ious)
    return dict(zip(STAGES, [*losses.tolist(), float(ious.mean()) - score], strict=True))


def controls(episode: Episode, mapping: ZeroShotMapping) -> dict[str, float]:
    """The id-blind score when the last choice is made again with some knowledge taken away."""
    chooser, candidates = mapping.chooser, mapping.candidates
    unsized = Chooser(["?"] * len(chooser.names), chooser.counts.tolist(), chooser.floor_m)
    unlabelled = [StereoCandidate(c.sightings) for c in candidates]
    chances = {
        "as it is": chooser.chances(candidates),
        "no typical sizes": unsized.chances(candidates),
        "no labeller": chooser.chances(unlabelled),
        "names at random": chooser.chances(candidates)[
            :, np.random.default_rng(0).permutation(len(chooser.names))
        ],
    }
    return {
        control: float(
            target_ious(episode, mapping, [(candidates[c], n) for c, n in assign(p, chooser.counts)]).mean()
        )
        for control, p in chances.items()
    }


def examples(
    candidates: list[StereoCandidate], chooser: Chooser, names: list[str], boxes_m: np.ndarray
) -> list[tuple]:
    """Each candidate's cues for each name, before and after a look, and whether it is such an object."""
    pool = [StereoCandidate(c.sightings) for c in candidates] + [c for c in candidates if c.looks]
    centres_m = np.array([c.centre_m for c in pool])
    hits = (likeness(pool, boxes_m) > _JOINED_IOU / 2) & (
        box_iou(moved(boxes_m[:, None], centres_m), boxes_m[:, None]) > 0.15
    )
    truths = hits.T @ np.equal.outer(names, chooser.names)
    return [(chooser.cues(candidate), truth) for candidate, truth in zip(pool, truths, strict=True)]


def fitted_weights(rows: list[tuple], cues: dict[str, float]) -> dict[str, float]:
    """By logistic regression."""
    x, y = (
        np.concatenate(part) for part in zip(*(r for r in rows if r[0].shape[1] == len(cues)), strict=True)
    )

    def loss(weights: np.ndarray) -> float:
        return np.logaddexp(0, np.where(y, -1, 1) * (x @ weights)).sum() + _RIDGE * weights[1:] @ weights[1:]

    return dict(zip(cues, optimize.minimize(loss, np.zeros(len(cues))).x.round(2).tolist(), strict=True))


def _table(columns: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *rows])


def _means(homes: Iterable[dict[str, float]], keys: Iterable[str], digits: int) -> list[str]:
    return [f"{fmean(home[key] for home in homes):z.{digits}f}" for key in keys]


def _label(name: str) -> str:
    return f"`{name}`".replace("+", "`, `").replace("`paper80`", "ReplicaCAD")


def scores_table(results: Results) -> str:
    rows = []
    for name, homes in results.items():
        scores = [home["score"] for home in homes.values()]
        cell = f"{fmean(scores):.2f}"
        if len(scores) >= 3:
            cell += f" ± {stats.t.ppf(0.975, len(scores) - 1) * stats.sem(scores):.2f}"
        costs = _means(homes.values(), ("cpu_s", "turns", "photos"), 0)
        rows.append([_label(name), ", ".join(f"`{home}`" for home in homes), cell, *costs])
    return _table(["Scenes", "Homes", "Mean IoU", "CPU-seconds", "Turns", "Photos"], rows)


def losses_table(results: Results) -> str:
    rows = [[_label(name), *_means(homes.values(), STAGES, 2)] for name, homes in results.items()]
    return _table(["Scenes", *map(str.capitalize, STAGES)], rows)


def controls_table(results: Results) -> str:
    every = [home for homes in results.values() for home in homes.values()]
    return _table([kind.capitalize() for kind in CONTROLS], [_means(every, CONTROLS, 2)])


def page(results: Results) -> str:
    makers = {"scores": scores_table, "losses": losses_table, "controls": controls_table}
    return with_tables(PAGE.read_text("utf-8"), dict.fromkeys(makers, results), makers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", nargs="*", help="scene references; end one with +robot for those conditions")
    parser.add_argument("--data", help="the folder of the published scenes")
    parser.add_argument("--fit", action="store_true")
    options, rows = parser.parse_args(), []
    results: Results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    if options.homes:
        Perception(["thing"], DEFAULT_NETWORKS)
        print(f"Importing and loading took {time.process_time():.0f} CPU-seconds.")
    for home in options.homes:
        reference, plus, conditions = home.partition("+")
        episode, mapping, costs = play(reference, options.data, conditions or "published")
        if options.fit:
            names = [plain_name(target.category) for target in episode.scene.targets]
            rows += examples(mapping.candidates, mapping.chooser, names, true_boxes_m(episode, mapping))
            continue
        figures = {"score": episode.score()["all_mean_iou"]} | costs
        figures |= stage_losses(episode, mapping) | controls(episode, mapping)
        path = Path(reference)
        group = (path.stem if path.suffix else path.parent.name) + plus + conditions
        results.setdefault(group, {})[path.name] = {key: round(value, 4) for key, value in figures.items()}
        write_atomic(RESULTS, json.dumps(results, indent=1).encode() + b"\n")
        print(home, results[group][path.name], flush=True)
        del episode, mapping  # Or the next home's peak memory would include them.
    if options.fit:
        print(fitted_weights(rows, CUES), fitted_weights(rows, LOOK_CUES), sep="\n")
    else:
        write_atomic(PAGE, page(results).encode())


if __name__ == "__main__":
    main()
