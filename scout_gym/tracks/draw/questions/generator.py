"""Making questions from homes. Each answer is chosen first, and a scene is then found or staged to fit it."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from random import Random

from scout_gym.errors import ScoutError
from scout_gym.tracks.draw.questions.sight import Unsuitable
from scout_gym.tracks.draw.questions.spec import Spec
from scout_gym.tracks.draw.questions.stage import Stage
from scout_gym.tracks.draw.questions.tasks import TASKS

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
                yield question(name, homes, Random(f"{seed}/{id}"), answer, round_).model_copy(
                    update={"id": id}
                )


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


_stage = lru_cache(maxsize=96)(Stage)
