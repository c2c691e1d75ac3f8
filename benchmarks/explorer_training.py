"""A few minutes of `scout train` must beat the random walk: `python -m benchmarks.explorer_training`."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.explorer import RANDOM, measure, ratio_interval, scores_of, store
from scout_gym.agents.explorers.scripted import RandomWalk
from scout_gym.agents.explorers.store import load_explorer
from scout_gym.agents.explorers.training.checkpoint import EXPLORER
from scout_gym.agents.explorers.training.recipe import Recipe
from scout_gym.agents.explorers.training.trainer import train

RECIPES = {
    "imitation, then PPO": Recipe(lessons=2048, steps=1024, save_every=1024, eval_homes=1),
    "PPO alone": Recipe(lessons=0, steps=12_288, learning_rate=1e-3, eval_homes=1),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", type=int, default=50, help="of val")
    parser.add_argument("--save", action="store_true")
    options = parser.parse_args()
    policies, seconds = {}, {}
    for name, recipe in RECIPES.items():
        with tempfile.TemporaryDirectory() as folder:
            seconds[name] = train(recipe, Path(folder), threads=1)[-1]["cpu_s"]
            policies[name] = load_explorer(Path(folder) / EXPLORER).policy
    section = measure({RANDOM: RandomWalk, **policies}, [f"val/{n}" for n in range(options.homes)])
    scores, lows = scores_of(section), []
    for name in RECIPES:
        low, high = ratio_interval(scores[name], scores[RANDOM])
        mean, ratio = scores[name].mean(), scores[name].mean() / scores[RANDOM].mean()
        print(f"| {name} | {seconds[name]:.0f} | {mean:.3f} | {ratio:.2f} ({low:.2f} to {high:.2f}) |")
        lows.append(low)
    if options.save:
        store("short training", section | {"cpu_s": seconds})
    if min(lows) <= 1:
        sys.exit("A short run did not clearly beat the random walk.")


if __name__ == "__main__":
    main()
