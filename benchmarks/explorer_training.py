"""A few minutes of `scout train` must beat the random walk: `python -m benchmarks.explorer_training`."""

import argparse
import itertools
import sys
import tempfile
from pathlib import Path

from benchmarks.explorer import measure
from benchmarks.explorer_results import (
    RANDOM,
    UNTRAINED,
    publish,
    ratio_interval,
    scores_of,
    short_training_table,
)
from scout_gym.agents.explorers.network import load_explorer
from scout_gym.agents.explorers.scripted import RandomWalk
from scout_gym.training.explorer.recipe import Recipe
from scout_gym.training.explorer.trainer import ExplorerTrainer
from scout_gym.training.stages import EXPLORER

RECIPES = {
    "`--lessons 4096 --steps 4096`": Recipe(lessons=4096, steps=4096, eval_homes=1),
    "`--lessons 0 --steps 16384 --learning-rate 0.001`": Recipe(
        lessons=0, steps=16_384, learning_rate=1e-3, eval_homes=1
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", type=int, default=100, help="of val")
    parser.add_argument("--publish", action="store_true", help="replace the stored result, and its table")
    options = parser.parse_args()
    policies, seconds = {}, {}
    for name, recipe in ({UNTRAINED: Recipe(lessons=0, steps=0)} | RECIPES).items():
        with tempfile.TemporaryDirectory() as folder:
            curve = ExplorerTrainer.train(recipe, Path(folder), threads=1)
            seconds[name] = curve[-1]["cpu_s"] if curve else 0.0
            policies[name] = load_explorer(Path(folder) / EXPLORER).policy
    section = measure({RANDOM: RandomWalk, **policies}, [f"val/{n}" for n in range(options.homes)])
    section["cpu_s"], scores = seconds, scores_of(section)
    print(short_training_table(section))
    if options.publish:
        publish("short training", section)
    for name, control in itertools.product(RECIPES, (RANDOM, UNTRAINED)):
        if ratio_interval(scores[name], scores[control])[0] <= 1:
            sys.exit(f"{name} did not clearly beat {control}.")


if __name__ == "__main__":
    main()
