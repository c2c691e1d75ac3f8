"""The explorers' scores: `python -m benchmarks.explorer val`. `docs/explorer.md` gives the method.

Every explorer plays every home with the same env, mapper, detector and budget.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.explorer_results import BLANKED, RANDOM, SCRIPTED, TRAINED, publish, score_table
from benchmarks.settings import Json
from benchmarks.store import conditions
from scout_gym.agents.explorers.agents import play
from scout_gym.agents.explorers.network import SHIPPED, load_explorer
from scout_gym.agents.explorers.scripted import NextBestView, Policy, RandomWalk
from scout_gym.envs.explore.wrapper import make_explore_env
from scout_gym.scenes.references import expand_references

MakePolicy = Callable[[int], Policy]


def blanked(make_policy: MakePolicy) -> MakePolicy:
    """The policy sees black. The detector is as it was."""

    def make(seed: int) -> Policy:
        policy = make_policy(seed)
        return lambda observation: policy(observation | {"rgb": np.zeros_like(observation["rgb"])})

    return make


def measure(policies: dict[str, MakePolicy], homes: list[str]) -> Json:
    env = make_explore_env()
    rewards: dict[str, list[list[float]]] = {name: [] for name in policies}
    for home in homes:  # The outer loop, so that each home is built once.
        for name, make_policy in policies.items():
            rewards[name].append(play(env, make_policy, home))
    return {
        "conditions": conditions(),
        "homes": homes,
        # As text, one line an explorer.
        "scores": {name: " ".join(f"{sum(row):.4f}" for row in rows) for name, rows in rewards.items()},
        "by_capture": {
            name: np.mean(rows, axis=0).cumsum().round(4).tolist() for name, rows in rewards.items()
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", help="val, or scout80 for the final figure")
    parser.add_argument("--explorer", type=Path, default=SHIPPED, help="a file from scout train")
    parser.add_argument(
        "--also", nargs=2, action="append", default=[], metavar=("LABEL", "FILE"), help="a further explorer"
    )
    parser.add_argument("--limit", type=int, help="only the first so many homes")
    parser.add_argument("--publish", action="store_true", help="replace the stored result, and its table")
    options = parser.parse_args()
    if options.publish and (options.limit or options.explorer != SHIPPED):
        parser.error("--publish takes the shipped explorer on a whole suite.")
    trained = load_explorer(options.explorer).policy
    policies: dict[str, MakePolicy] = {RANDOM: RandomWalk, SCRIPTED: NextBestView, TRAINED: trained}
    policies |= {BLANKED: blanked(trained)} | {
        label: load_explorer(file).policy for label, file in options.also
    }
    section = measure(policies, expand_references(options.suite, limit=options.limit))
    print(score_table(section))
    if options.publish:
        publish(options.suite, section)


if __name__ == "__main__":
    main()
