"""The 14 tasks, and making their questions from homes.

Each answer is chosen first, and a scene is then found or staged to fit it.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

from scout_gym.errors import ScoutError
from scout_gym.tracks.draw.questions import interaction, perception, reasoning, understanding
from scout_gym.tracks.draw.questions.photo import Unsuitable
from scout_gym.tracks.draw.questions.spec import Spec
from scout_gym.tracks.draw.questions.stage import StagedHome


class QuestionType(NamedTuple):
    level: str
    protocol: str
    make: Callable[[StagedHome, Random, int, int], Spec]
    """Given which of the answers is wanted, and how often each has been asked for. Raises Unsuitable."""
    answers: int = 1
    """How many there are; 1 where the answer is a place, a region or a path."""
    metric: str = "accuracy"
    metric_config: Mapping[str, float] = {}


TASKS = {
    "counting": QuestionType("perception", "count", perception.counting, 6, "exact_count"),
    "depth": QuestionType("perception", "depth", perception.depth, 2),
    "orientation": QuestionType("perception", "direction", perception.orientation, 8),
    "size": QuestionType("perception", "pick", perception.size, 3),
    "relationship": QuestionType("understanding", "binary", understanding.relationship, 2),
    "perspective": QuestionType("understanding", "direction", understanding.perspective, 4),
    "mental_modeling": QuestionType("understanding", "label", understanding.mental_modeling, 3),
    "grounding": QuestionType("understanding", "point", understanding.grounding, metric="point_in_mask"),
    "multihop": QuestionType("reasoning", "label", reasoning.multihop, 4),
    "prediction": QuestionType("reasoning", "label_slots", reasoning.prediction, 12),
    "feasibility": QuestionType("reasoning", "label", reasoning.feasibility, 2),
    "affordance": QuestionType("interaction", "mask", interaction.affordance, metric="mask_precision"),
    "navigation": QuestionType("interaction", "state", interaction.navigation, 4),
    "trajectory": QuestionType(
        "interaction",
        "path",
        interaction.trajectory,
        1,
        "path_success",
        {"success_dfd": interaction.PATH_TOLERANCE},
    ),
}


PER_TASK = 36
_MOST_HOMES, _ATTEMPTS_A_HOME = 1000, 6


def generate(
    homes: Sequence[str], per_task: int = PER_TASK, seed: int = 0, tasks: Sequence[str] = tuple(TASKS)
) -> Iterator[Spec]:
    """`per_task` is rounded up to whole rounds, each of which has every answer once, in a shuffled order."""
    for name in tasks:
        task = TASKS[name]
        for round_ in range(math.ceil(per_task / task.answers)):
            order = Random(f"{seed}/{name}/round {round_}").sample(range(task.answers), task.answers)
            for position, answer in enumerate(order):
                id = f"{name}_{round_ * task.answers + position:03}"
                spec = question(name, homes, Random(f"{seed}/{id}"), answer, round_)
                yield spec.model_copy(update={"id": id})


def question(name: str, homes: Sequence[str], rng: Random, answer: int, round_: int) -> Spec:
    task = TASKS[name]
    for _ in range(_MOST_HOMES):
        stage = _stage(rng.choice(homes))
        for _ in range(_ATTEMPTS_A_HOME):
            try:
                spec = task.make(stage, rng, answer, round_)
            except Unsuitable:
                continue
            chance = 1 / task.answers if task.answers > 1 else spec.chance
            return spec.model_copy(update={"task": name, "chance": chance})
    raise ScoutError(f"No fair {name} question could be made from these homes. Give more with --scene.")


_stage = lru_cache(maxsize=96)(StagedHome)
