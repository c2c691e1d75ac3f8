"""Rows for a trainer: short episodes first, each on a home of its own."""

import numbers
from collections.abc import Sequence

import numpy as np

from scout_gym.errors import ScoutError
from scout_gym.scenes.references import ScenePool
from scout_gym.scenes.selection import Options
from scout_gym.task.calls import Json
from scout_gym.task.turns import check_max_turns

STAGES = ((1, 32), (3, 48), (8, 80))


def curriculum(
    rows_per_stage: int = 1000, stages: Sequence[tuple[int | None, int | None]] = STAGES, seed: int = 0
) -> list[Json]:
    """Rows on `train` homes, a stage after another, for `datasets.Dataset.from_list`.

    Args:
        rows_per_stage, seed: how many rows each stage has, and the seed that draws their homes.
        stages: each is (the number of targets, the turn budget). None is all the targets, or no budget.
    """
    if not isinstance(rows_per_stage, numbers.Integral) or rows_per_stage < 1:
        raise ScoutError(f"rows_per_stage must be a whole number from 1, not {rows_per_stage!r}.")
    if not stages or not all(isinstance(stage, tuple | list) and len(stage) == 2 for stage in stages):
        raise ScoutError(f"stages must be (target_count, max_turns) pairs, such as {STAGES}; not {stages!r}.")
    homes, rng, rows = ScenePool("train"), np.random.default_rng(seed), []
    for target_count, max_turns in stages:
        Options.parse(None, target_count, False)
        check_max_turns(max_turns)
        stage = {"target_count": target_count, "max_turns": max_turns}
        for _ in range(rows_per_stage):
            # The environment's `reset` adds the task to this empty prompt.
            rows.append({"prompt": [{"role": "user", "content": ""}], "scene": homes.draw(rng), **stage})
    return rows
