"""The floor and the ceiling of the benchmark."""

from collections.abc import Mapping, Sequence

import numpy as np

from scout_gym.task.access import Tools, Truth
from scout_gym.task.conditions import with_ids


def submit_and_finish(tools: Tools, centres: Mapping[str, Sequence[float]]) -> None:
    tools.call("submit_positions", {"predictions": [{"id": id, "xyz_m": xyz} for id, xyz in centres.items()]})
    tools.call("finish_mapping")


class RandomAgent:
    """Submits every id at a point drawn uniformly from the ball of the target radius."""

    def run(self, tools: Tools, seed: int) -> None:
        rng, listing = np.random.default_rng(seed), with_ids(tools.call("list_entities").data, 1)
        directions = rng.normal(size=(listing["count"], 3))
        distances_m = listing["target_radius_m"] * rng.random((listing["count"], 1)) ** (1 / 3)
        points = directions / np.linalg.norm(directions, axis=1, keepdims=True) * distances_m
        ids = [entity["id"] for entity in listing["entities"]]
        submit_and_finish(tools, dict(zip(ids, points.tolist(), strict=True)))


class OracleAgent:
    """Submits the true centres, to show that a full score can be reached."""

    privileged = True

    def run(self, tools: Tools, seed: int, truth: Truth) -> None:
        submit_and_finish(tools, truth.centres)
