"""The zero-shot agent's scores, its costs, and what each of its stages loses.

    python -m benchmarks.zero_shot val/{100..139} hard-val/{100..139} --workers 2
    python -m benchmarks.zero_shot hard80/flat_07+robot paper80/replicacad_apt_3 --data DIR

Each home is played as `scout run --max-turns 100` plays it. Only afterwards is the ground truth read. The
results join benchmarks/results/zero_shot.json, and the tables in docs/zero_shot.md are rewritten.
"""

import argparse
import copy
import json
import resource
import time
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy import optimize

from benchmarks.explorer_results import with_tables
from benchmarks.tables import table
from scout_gym._files import write_atomic
from scout_gym.agents.zero_shot.agent import Chosen, ZeroShotMapping
from scout_gym.agents.zero_shot.candidates import StereoCandidate
from scout_gym.agents.zero_shot.choosing import Chooser, assign
from scout_gym.mapping.zero_shot.loading import DEFAULT_NETWORKS
from scout_gym.mapping.zero_shot.perception import Perception, box_overlaps, plain_name
from scout_gym.runs.intervals import mean_interval
from scout_gym.runs.settings import Settings
from scout_gym.task.access import tools_for
from scout_gym.task.conditions import PRESETS
from scout_gym.task.episode import Episode
from scout_gym.task.scoring import box_iou, moved
from scout_gym.task.turns import DEFAULT_MAX_TURNS, Turns

RESULTS = Path(__file__).with_name("results") / "zero_shot.json"
PAGE = Path(__file__).parent.parent / "docs" / "zero_shot.md"
CONTROLS = ("as it is", "no labeller", "no typical sizes", "no box fit", "names at random")
STAGES = ("finding", "joining", "labelling", "centring", "twins' ids")
_FOUND_IOU = 0.5  # Of a detector's box with a target's visible part.
_JOINED_IOU = 0.2  # Of a candidate's box with the true one.

Results = dict[str, dict[str, dict[str, float]]]
"""Each home's figures, by set."""


def begin(reference: str, data: str | None, conditions: str) -> tuple[Episode, Turns, ZeroShotMapping]:
    settings = Settings("zero-shot", **vars(PRESETS[conditions or "published"]))
    turns = Turns(episode := settings.episode(settings.scene(reference, data)), DEFAULT_MAX_TURNS)
    seed = settings.task_seed(reference.replace("/", "_"))
    return episode, turns, ZeroShotMapping(tools_for(turns), seed, DEFAULT_NETWORKS)


def measure(home: str, data: str | None) -> tuple[str, str, dict[str, float]]:
    """A home's set, its name and its figures. Peak memory is that of the process so far."""
    reference, plus, conditions = home.partition("+")
    Perception(["thing"], DEFAULT_NETWORKS)  # Loading the networks is no home's cost.
    started = time.process_time()
    episode, turns, mapping = begin(reference, data, conditions)
    mapping.play()
    figures = {
        "score": episode.score()["all_mean_iou"],
        "cpu_s": time.process_time() - started,
        "turns": turns.used,
        "photos": len(episode.frames) - 1,
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
    }
    figures |= stage_losses(episode, mapping) | controls(episode, mapping)
    path = Path(reference)
    group = (path.stem if path.suffix else path.parent.name) + plus + conditions
    return group, path.name, {key: round(value, 4) for key, value in figures.items()}


def true_boxes_m(episode: Episode, mapping: ZeroShotMapping) -> np.ndarray:
    """(N, 2, 3) in the agent's frame, whose axes are taken to be the nearest of the world's."""
    start, boxes = episode.scene.camera_start, episode.answer.boxes
    to_level = start.camera_to_world @ mapping.pilot.level_to_task
    halves = (boxes[:, 1] - boxes[:, 0]) @ np.abs(to_level).round() / 2
    centres = (boxes.mean(axis=1) - start.position) @ to_level
    return np.stack([centres - halves, centres + halves], axis=1)


def likeness(candidates: list[StereoCandidate], boxes_m: np.ndarray) -> np.ndarray:
    """(targets, candidates) IoU, with a margin that lets flat things overlap."""
    margins_m = np.array([[-0.03], [0.03]]) * np.linalg.norm(np.diff(boxes_m, axis=1), axis=2, keepdims=True)
    return box_iou((boxes_m + margins_m)[:, None], np.reshape([c.grown_m() for c in candidates], (-1, 2, 3)))


def target_ious(episode: Episode, mapping: ZeroShotMapping, chosen: Chosen) -> np.ndarray:
    """What each target earns from candidates with those names, whichever twin's id they get."""
    boxes_m, targets = episode.answer.boxes, episode.scene.targets
    groups = {plain_name(target.category): target.group for target in targets}
    ious = np.zeros((len(targets), len(chosen)))
    for column, (candidate, name) in enumerate(chosen):
        is_named = [target.group == groups[mapping.chooser.names[name]] for target in targets]
        centre_m = episode.scene.camera_start.to_world(mapping.pilot.level_to_task @ candidate.centre_m)
        ious[:, column] = box_iou(moved(boxes_m, centre_m), boxes_m) * is_named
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
    ious = target_ious(episode, mapping, mapping.chosen())
    stages = np.select([ious > 0, joined, found], [3, 2, 1], 0)
    losses = np.bincount(stages, 1 - ious, 4) / len(ious)
    return dict(zip(STAGES, [*losses.tolist(), float(ious.mean()) - score], strict=True))


def controls(episode: Episode, mapping: ZeroShotMapping) -> dict[str, float]:
    """The id-blind score when the last choice is made again with some knowledge taken away."""
    chooser, candidates = mapping.chooser, mapping.candidates
    unsized = Chooser(["?"] * len(chooser.names), chooser.counts.tolist(), chooser.floor_m, chooser.radius_m)
    unlabelled, merits = [copy.copy(candidate) for candidate in candidates], chooser.merits(candidates)
    for candidate in unlabelled:
        candidate.logits = []
    choices = (
        (candidates, merits),
        (candidates, chooser.merits(unlabelled)),
        (candidates, unsized.merits(candidates)),
        ([StereoCandidate(candidate.sightings) for candidate in candidates], merits),
        (candidates, merits[:, np.random.default_rng(0).permutation(len(chooser.names))]),
    )
    return {
        control: float(
            target_ious(episode, mapping, [(pool[c], n) for c, n in assign(m, chooser.counts)]).mean()
        )
        for control, (pool, m) in zip(CONTROLS, choices, strict=True)
    }


def _means(homes: Iterable[dict[str, float]], keys: Iterable[str], digits: int) -> list[str]:
    return [f"{fmean(home[key] for home in homes):z.{digits}f}" for key in keys]


def _label(name: str) -> str:
    return f"`{name}`".replace("+", "`, `").replace("`paper80`", "ReplicaCAD")


def scores_table(results: Results) -> str:
    rows = []
    for name, homes in results.items():
        scores = [home["score"] for home in homes.values()]
        cell = f"{fmean(scores):.3f}"
        if interval := mean_interval([[score] for score in scores]):
            cell += " ({:.3f} to {:.3f})".format(*interval)
        cpu_s, turns, photos = _means(homes.values(), ("cpu_s", "turns", "photos"), 0)
        most_s = max(home["cpu_s"] for home in homes.values())
        rows.append([_label(name), str(len(homes)), cell, cpu_s, f"{most_s:.0f}", turns, photos])
    return table(["Scenes", "Homes", "Mean IoU", "CPU-seconds", "At most", "Turns", "Photos"], rows)


def losses_table(results: Results) -> str:
    rows = [[_label(name), *_means(homes.values(), STAGES, 2)] for name, homes in results.items()]
    return table(["Scenes", *map(str.capitalize, STAGES)], rows)


def controls_table(results: Results) -> str:
    names = [name for name in ("val", "hard-val") if name in results]
    rows = [[_label(name), *_means(results[name].values(), CONTROLS, 2)] for name in names]
    return table(["Scenes", *map(str.capitalize, CONTROLS)], rows)


def page(results: Results) -> str:
    makers = {"scores": scores_table, "losses": losses_table, "controls": controls_table}
    return with_tables(PAGE.read_text("utf-8"), dict.fromkeys(makers, results), makers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", nargs="*", help="scene references; end one with +robot for those conditions")
    parser.add_argument("--data", help="the folder of the published scenes")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    results: Results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    with ProcessPoolExecutor(options.workers) as workers:
        for done in as_completed([workers.submit(measure, home, options.data) for home in options.homes]):
            group, name, figures = done.result()
            results[group] = dict(sorted((results.get(group, {}) | {name: figures}).items()))
            write_atomic(RESULTS, json.dumps(results, indent=1).encode() + b"\n")
            print(group, name, figures, flush=True)
    write_atomic(PAGE, page(results).encode())


if __name__ == "__main__":
    main()
