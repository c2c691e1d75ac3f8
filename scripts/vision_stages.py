"""Where the `vision` agent loses its score, measured against ground truth.

python scripts/vision_stages.py val/0 val/1 ... [--weights FILE]
"""

import argparse
import json
import time

import numpy as np
from scipy.optimize import linear_sum_assignment

from scout_gym import Episode, load_scene
from scout_gym.agents.vision.agent import explore, finish
from scout_gym.mapping.pilot import Pilot
from scout_gym.task.access import tools_for
from scout_gym.task.scoring import box_iou
from scout_gym.task.turns import Turns

NEAR = 0.3  # Of a target's diagonal.
LEAST_PIXELS = 100


def stages(reference, weights):
    """Shares of one home's targets that pass each stage, and the IoU of those that pass all."""
    scene = load_scene(reference)
    episode, started = Episode(scene), time.process_time()
    tools = tools_for(Turns(episode))
    pilot = Pilot(tools)
    model_map = explore(pilot, 0, 100, weights)
    found = model_map.settle()
    finish(tools, pilot, model_map, found)
    seconds = time.process_time() - started

    def matches(places):
        """The IoU of each target that has a place of its category near by, one to one."""
        points_m = scene.camera_start.to_world([pilot.level_to_task @ point for _, point in places])
        boxes = np.array([target.box for target in scene.targets])
        offsets_m = points_m[:, None] - boxes.mean(axis=1)
        errors = np.linalg.norm(offsets_m, axis=2) / np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1)
        alike = np.equal.outer([c.category for c, _ in places], [t.category for t in scene.targets])
        near = alike & (errors < NEAR)
        rows, columns = linear_sum_assignment(np.where(near, errors, 100))
        ious = box_iou(boxes[columns], boxes[columns] + offsets_m[rows, columns, None])
        return ious[near[rows, columns]]

    views = sum(
        np.bincount(episode.renderer.labels(pose).ids.ravel() + 1, minlength=len(scene.instances) + 1)[1:]
        >= LEAST_PIXELS
        for pose in episode.frames.values()
    )
    chosen, spare = model_map.shortlist()
    voted = matches([(c, c.centre_m) for c in chosen])
    placed = matches([(one.candidate, one.alignment.centre_m) for one in found])
    count = len(scene.targets)
    return {
        "photographed twice": np.mean([views[scene.instances.index(t)] >= 2 for t in scene.targets]),
        "a candidate": len(matches([(c, c.centre_m) for c in chosen + spare])) / count,
        "chosen by votes": len(voted) / count,
        "chosen after alignment": len(placed) / count,
        "IoU of those, by votes": voted.sum() / max(len(voted), 1),
        "IoU of those, aligned": placed.sum() / max(len(placed), 1),
        "all_mean_iou": episode.score()["all_mean_iou"],
        "CPU-seconds": seconds,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="+")
    parser.add_argument("--weights")
    arguments = parser.parse_args()
    homes = []
    for reference in arguments.scenes:
        homes.append(stages(reference, arguments.weights))
        print(reference, json.dumps({name: round(n, 5) for name, n in homes[-1].items()}), flush=True)
    for name in homes[0]:
        print(f"{name:24} {np.mean([home[name] for home in homes]):.3f}")
