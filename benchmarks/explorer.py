"""The explorers' scores: `python -m benchmarks.explorer val`. `docs/explorer.md` gives the method.

Every explorer plays every home with the same env, mapper, detector and budget.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.settings import Json
from benchmarks.store import RESULTS_FILE, conditions, read_sections, write_sections
from scout_gym.agents.explorers.evaluation import play
from scout_gym.agents.explorers.scripted import NextBestView, Policy, RandomWalk
from scout_gym.agents.explorers.store import SHIPPED, load_explorer
from scout_gym.envs.explore.wrapper import make_explore_env
from scout_gym.runs.scores import bootstrap_interval
from scout_gym.scenes.references import expand_references

RESULTS = RESULTS_FILE.with_name("explorer.json")
RANDOM, SCRIPTED, TRAINED, BLANKED = "random-walk", "scripted-explorer", "explorer", "explorer, RGB blanked"

MakePolicy = Callable[[int], Policy]


def blanked(make_policy: MakePolicy) -> MakePolicy:
    """The policy sees black. The detector is as it was."""

    def make(seed: int) -> Policy:
        policy = make_policy(seed)
        return lambda observation: policy(observation | {"rgb": np.zeros_like(observation["rgb"])})

    return make


def measure(policies: dict[str, MakePolicy], homes: list[str]) -> Json:
    env, rewards = make_explore_env(), {name: [] for name in policies}  # type: ignore[var-annotated]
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


def scores_of(section: Json) -> dict[str, np.ndarray]:
    return {name: np.array(text.split(), float) for name, text in section["scores"].items()}


def ratio_interval(ours: np.ndarray, theirs: np.ndarray) -> tuple[float, float]:
    """Of the ratio of two means, resampling homes in pairs."""
    draws = np.random.default_rng(0).integers(len(ours), size=(10_000, len(ours)))
    low, high = np.percentile(ours[draws].mean(axis=1) / theirs[draws].mean(axis=1), (2.5, 97.5))
    return low, high


def table_rows(section: Json) -> list[str]:
    """Markdown: the score, its ratio to the random walk's, and its lead on the scripted explorer's."""
    scores, rows = scores_of(section), []
    for name, own in scores.items():
        ratio = lead = ""
        if name != RANDOM:
            ratio = "{:.2f} ({:.2f} to {:.2f})".format(
                own.mean() / scores[RANDOM].mean(), *ratio_interval(own, scores[RANDOM])
            )
        if name not in (RANDOM, SCRIPTED):
            gaps = own - scores[SCRIPTED]
            lead = "{:+.3f} ({:+.3f} to {:+.3f})".format(
                gaps.mean(), *bootstrap_interval(gaps.tolist()) or ()
            )
        mean = "{:.3f} ({:.3f} to {:.3f})".format(own.mean(), *bootstrap_interval(own.tolist()) or ())
        rows.append(f"| {name} | {mean} | {ratio} | {lead} |")
    return rows


def store(name: str, section: Json) -> None:
    write_sections(RESULTS, read_sections(RESULTS) | {name: section})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", help="val, or scout80 for the final figure")
    parser.add_argument("--explorer", type=Path, default=SHIPPED, help="a file from scout train")
    parser.add_argument(
        "--also", nargs=2, action="append", default=[], metavar=("LABEL", "FILE"), help="another"
    )
    parser.add_argument("--limit", type=int, help="only the first so many homes")
    parser.add_argument("--save", action="store_true", help=f"keep the result in {RESULTS.name}")
    options = parser.parse_args()
    trained = load_explorer(options.explorer).policy
    policies: dict[str, MakePolicy] = {RANDOM: RandomWalk, SCRIPTED: NextBestView, TRAINED: trained}
    policies |= {BLANKED: blanked(trained)} | {
        label: load_explorer(file).policy for label, file in options.also
    }
    section = measure(policies, expand_references(options.suite, limit=options.limit))
    print(*table_rows(section), sep="\n")
    if options.save:
        store(options.suite, section)


if __name__ == "__main__":
    main()
