"""A few minutes of `scout train` must beat the random walk: `python -m benchmarks.explorer_training`."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.explorer import measure
from benchmarks.explorer_results import RANDOM, publish, ratio_interval, scores_of, short_training_table
from scout_gym.agents.explorers.scripted import RandomWalk
from scout_gym.agents.explorers.store import load_explorer
from scout_gym.agents.explorers.training.checkpoint import EXPLORER
from scout_gym.agents.explorers.training.recipe import Recipe
from scout_gym.agents.explorers.training.trainer import train

RECIPES = {
    "--lessons 4096 --steps 4096": Recipe(lessons=4096, steps=4096, eval_homes=1),
    "--lessons 0 --steps 16384 --learning-rate 0.001": Recipe(
        lessons=0, steps=16_384, learning_rate=1e-3, eval_homes=1
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", type=int, default=100, help="of val")
    parser.add_argument("--publish", action="store_true", help="replace the stored result, and its table")
    options = parser.parse_args()
    policies, seconds = {}, {}
    for name, recipe in RECIPES.items():
        with tempfile.TemporaryDirectory() as folder:
            seconds[name] = train(recipe, Path(folder), threads=1)[-1]["cpu_s"]
            policies[name] = load_explorer(Path(folder) / EXPLORER).policy
    section = measure({RANDOM: RandomWalk, **policies}, [f"val/{n}" for n in range(options.homes)])
    section["cpu_s"], scores = seconds, scores_of(section)
    print(short_training_table(section))
    if options.publish:
        publish("short training", section)
    if any(ratio_interval(scores[name], scores[RANDOM])[0] <= 1 for name in RECIPES):
        sys.exit("A short run did not clearly beat the random walk.")


if __name__ == "__main__":
    main()
