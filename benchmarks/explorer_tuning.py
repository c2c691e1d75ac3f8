"""Tune the scripted explorer on `train`: `python -m benchmarks.explorer_tuning`.

Each trial scales every worth up or down at random, and plays one home with that and with its opposite.
The differences give the slope for all worths at once. It prints the worths after each round.
"""

import argparse
from functools import partial

import numpy as np

from scout_gym.agents.explorers.agents import play
from scout_gym.agents.explorers.scripted import NextBestView, Worths
from scout_gym.envs.explore.wrapper import make_explore_env

FIRST_GUESS = Worths(1.0, 0.5, 0.05, 0.2, 2.0, 1.0, 0.05, 0.1, 0.2, 0.3, 0.05, 0.15, 0.15, 0.15, 0.3)
_TRIALS_PER_HOME = 4
_FULL_STEP_GAIN = 0.02  # A worth doubles if doubling it, against halving it, adds this much to the score.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--homes", type=int, default=60, help="new ones in each round")
    options = parser.parse_args()
    env, rng, worths = make_explore_env(), np.random.default_rng(0), np.array(FIRST_GUESS)

    def score(values: np.ndarray, home: int) -> float:
        return sum(play(env, partial(NextBestView, worths=Worths(*values.tolist())), f"train/{home}"))

    for number in range(options.rounds):
        homes = np.arange(number * options.homes, (number + 1) * options.homes).repeat(_TRIALS_PER_HOME)
        signs = rng.choice([-1.0, 1.0], (len(homes), len(worths)))
        pairs = np.array(
            [(score(worths * 2**s, h), score(worths / 2**s, h)) for s, h in zip(signs, homes, strict=True)]
        )
        gains = np.linalg.lstsq(signs, pairs[:, 0] - pairs[:, 1])[0]
        worths *= 2 ** np.clip(gains / _FULL_STEP_GAIN / (1 + number / 2), -1, 1)
        print(f"trials' mean {pairs.mean():.3f}:", Worths(*worths.round(3).tolist()), flush=True)


if __name__ == "__main__":
    main()
