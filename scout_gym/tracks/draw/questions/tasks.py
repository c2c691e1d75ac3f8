"""The 14 tasks: each one's level, protocol and metric, and the function that makes its questions."""

from collections.abc import Callable, Mapping
from random import Random
from typing import NamedTuple

from scout_gym.tracks.draw.questions import interaction, perception, reasoning, understanding
from scout_gym.tracks.draw.questions.spec import Spec
from scout_gym.tracks.draw.questions.stage import Stage


class Task(NamedTuple):
    level: str
    protocol: str
    make: Callable[[Stage, Random, int, int], Spec]
    """Given which of the answers is wanted, and how often each has been asked for. Raises Unsuitable."""
    answers: int = 1
    """How many there are; 1 where the answer is a place, a region or a path."""
    metric: str = "accuracy"
    metric_config: Mapping[str, float] = {}


TASKS = {
    "counting": Task("perception", "count", perception.counting, 6, "exact_count"),
    "depth": Task("perception", "depth", perception.depth, 2),
    "orientation": Task("perception", "direction", perception.orientation, 8),
    "size": Task("perception", "pick", perception.size, 3),
    "relationship": Task("understanding", "binary", understanding.relationship, 2),
    "perspective": Task("understanding", "direction", understanding.perspective, 4),
    "mental_modeling": Task("understanding", "label", understanding.mental_modeling, 3),
    "grounding": Task("understanding", "point", understanding.grounding, metric="point_in_mask"),
    "multihop": Task("reasoning", "label", reasoning.multihop, 4),
    "prediction": Task("reasoning", "label_slots", reasoning.prediction, 12),
    "feasibility": Task("reasoning", "label", reasoning.feasibility, 2),
    "affordance": Task("interaction", "mask", interaction.affordance, metric="mask_precision"),
    "navigation": Task("interaction", "state", interaction.navigation, 4),
    "trajectory": Task(
        "interaction",
        "path",
        interaction.trajectory,
        1,
        "path_success",
        {"success_dfd": interaction.PATH_TOLERANCE},
    ),
}
