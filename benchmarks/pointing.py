"""`pointer` beside its teacher and controls: `python -m benchmarks.pointing`. See `docs/pointing.md`."""

import argparse
import contextlib
import io
import json
import runpy
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.explorer_results import mean_text, publish, scores_of
from benchmarks.settings import Json
from benchmarks.store import RESULTS_FILE, conditions, read_sections
from benchmarks.tables import table
from benchmarks.worker import ROOT
from scout_gym.agents.blind import BlindAgent
from scout_gym.agents.explorers.network import load_explorer
from scout_gym.envs.scout import SpatialScoutEnv
from scout_gym.task.access import untimed_tools
from scout_gym.training.pointer.teacher import PointingTeacher
from scout_gym.training.stages import CURVE, RECIPE

RESULTS, PAGE = RESULTS_FILE.with_name("pointing.json"), ROOT / "docs" / "pointing.md"
EXAMPLE = ROOT / "examples" / "train_pointing.py"
BLIND, BLANKED, IMITATED = "`blind`", "`pointer`, photos blanked", "`pointer` before PPO"
TRAINED, TEACHER = "`pointer`", "The teacher (privileged)"
_FIGURES = "coverage", "all_gt0", "all_gt50"

Player = Callable[[SpatialScoutEnv, Any], None]
"""Plays an env from its first observation to the end."""


def stepping(make_policy: Callable[[SpatialScoutEnv], Any], blank: bool = False) -> Player:
    def play(env: SpatialScoutEnv, observation: Any) -> None:
        policy, over = make_policy(env), False
        while not over:
            observation["rgb"] *= not blank
            observation, _, over, _, _ = env.step(policy(observation))

    return play


def players(folder: Path | None) -> dict[str, Player]:
    shipped, imitated = load_explorer("pointer"), folder and load_explorer(folder / "imitation.npz")
    return {
        BLIND: lambda env, _: BlindAgent().run(untimed_tools(env.episode), 0),
        BLANKED: stepping(lambda env: shipped.policy(), blank=True),
        **({IMITATED: stepping(lambda env: imitated.policy())} if imitated else {}),
        TRAINED: stepping(lambda env: shipped.policy()),
        TEACHER: stepping(lambda env: PointingTeacher(env.episode)),
    }


def compare(named: dict[str, Player], homes: int, target_count: int | None) -> Json:
    env = SpatialScoutEnv(action_mode="pointing", target_count=target_count)
    references = [f"val/{number}" for number in range(homes)]
    found: dict[str, list[Json]] = {name: [] for name in named}
    for reference in references:
        for name, play in named.items():
            play(env, env.reset(options={"scene": reference})[0])
            found[name].append(env.episode.score())
    return {
        "conditions": conditions(),
        "homes": references,
        "scores": {name: _text([row["all_mean_iou"] for row in rows]) for name, rows in found.items()},
        "shares": {
            name: [float(np.mean([row[key] for row in rows])) for key in _FIGURES]
            for name, rows in found.items()
        },
    }


def from_scratch() -> Json:
    """The example itself, on one thread."""
    import torch

    torch.set_num_threads(1)
    sys.argv, started_s = [str(EXAMPLE)], time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        found = runpy.run_path(str(EXAMPLE))
    return {
        "conditions": conditions(),
        "steps": found["model"].num_timesteps,
        "cpu_s": time.process_time() - started_s,
        "scores": {"Untrained": _text(found["before"]), "Trained": _text(found["after"])},
    }


def _text(scores: list[float]) -> str:
    return " ".join(f"{max(score, 0.0):.4f}" for score in scores)  # Summed rewards may round to under 0.


def score_table(section: Json) -> str:
    found = scores_of(section)
    rows = [
        (
            name,
            mean_text(own),
            "" if name == TRAINED else mean_text(found[TRAINED] - own, "+.3f"),
            *(f"{share:.0%}" for share in section["shares"][name]),
        )
        for name, own in found.items()
    ]
    header = "Score", f"Lead of {TRAINED}", "Submitted", "IoU over 0", "IoU over 0.5"
    return table((f"{len(section['homes'])} homes", *header), rows)


def scratch_table(section: Json) -> str:
    (_, before), (_, after) = scores_of(section).items()
    row = f"{section['steps']:,}", f"{section['cpu_s'] / 60:.1f}", mean_text(before), mean_text(after)
    return table(("Steps", "CPU-minutes", "Untrained", "Trained"), [row])


def training_table(section: Json) -> str:
    rows, steps, cpu_s = [], 0, 0.0
    for kind, last in {row["kind"]: row for row in section["stages"]}.items():
        rows.append((kind, f"{last['steps'] - steps:,}", f"{(last['cpu_s'] - cpu_s) / 60:.0f}"))
        steps, cpu_s = last["steps"], last["cpu_s"]
    return table(("Phase", "Crops or steps", "CPU-minutes, with evaluations"), rows)


TABLES = {"five": score_table, "all": score_table, "scratch": scratch_table, "training": training_table}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pointing", description=__doc__)
    parser.add_argument("section", choices=TABLES, help="five and all are the counts of targets")
    parser.add_argument("--folder", type=Path, help="of the training that made the shipped pointer")
    parser.add_argument("--homes", type=int, default=200, help="the first so many of val")
    asked = parser.parse_args()
    if asked.section == "scratch":
        section = from_scratch()
    elif asked.section == "training":
        if not asked.folder:
            parser.error("The training section needs --folder.")
        recipe, curve = (json.loads((asked.folder / name).read_bytes()) for name in (RECIPE, CURVE))
        section = {"conditions": conditions(), "recipe": recipe, **curve}
    elif asked.section == "five":
        section = compare(players(asked.folder), asked.homes, 5)
    else:
        named = {name: play for name, play in players(None).items() if name != BLANKED}
        section = compare(named, asked.homes, None)
    publish(asked.section, section, RESULTS, PAGE, TABLES)
    print(TABLES[asked.section](read_sections(RESULTS)[asked.section]))


if __name__ == "__main__":
    main()
