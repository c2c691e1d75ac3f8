"""`pixel-explorer` beside its controls: `python -m benchmarks.pixels`. `docs/pixels.md` gives the method."""

import argparse
import json
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.explorer_results import mean_text, publish, ratio_text, scores_of
from benchmarks.settings import Json
from benchmarks.store import RESULTS_FILE, conditions
from benchmarks.tables import table
from benchmarks.worker import ROOT
from scout_gym import Scene, load_scene
from scout_gym.agents.explorers.agents import play, play_batch
from scout_gym.agents.explorers.network import load_explorer
from scout_gym.agents.registry import agent_class
from scout_gym.envs.ring.env import RingExploreEnv
from scout_gym.envs.ring.vector import BatchedVectorEnv
from scout_gym.scenes.references import expand_references
from scout_gym.training.pixels.recipe import PixelRecipe
from scout_gym.training.stages import CURVE, EXPLORER, RECIPE
from scout_gym.world.arrays import Array

RESULTS, PAGE = RESULTS_FILE.with_name("pixels.json"), ROOT / "docs" / "pixels.md"
PLOT = ROOT / "docs" / "images" / "pixels_curves.png"
RANDOM, BLIND, TRAINED = "ring-random", "pixel-explorer-blind", "pixel-explorer"
AGENTS = RANDOM, "ring-walker", BLIND, "pixel-explorer-blanked", TRAINED
_FEWEST_RANDOM_EPISODES = 200  # On a few scenes, the random walk plays each several times.


def scores(make_policy: Callable[[int], Any], scenes: list[Scene], repeats: int = 1) -> Array:
    """Each scene's mean score. An episode's seed comes from its scene's name, so order changes nothing."""
    policies = [make_policy(zlib.crc32(scene.name.encode()) + n) for n in range(repeats) for scene in scenes]

    def each(observation: Json) -> list[int]:
        return [act({key: rows[n] for key, rows in observation.items()}) for n, act in enumerate(policies)]

    return (
        play_batch(BatchedVectorEnv(len(policies)), each, scenes * repeats).reshape(repeats, -1).mean(axis=0)
    )


def _section(homes: list[str], found: dict[str, Array]) -> Json:
    as_text = {name: " ".join(f"{score:.4f}" for score in row) for name, row in found.items()}
    return {"conditions": conditions(), "homes": homes, "scores": as_text}


def controls(references: list[str], data: str | None) -> Json:
    scenes = [load_scene(reference, data=data) for reference in references]
    repeats = {RANDOM: -(-_FEWEST_RANDOM_EPISODES // len(scenes))}
    found = {name: scores(agent_class(name)().policy, scenes, repeats.get(name, 1)) for name in AGENTS}
    return _section([scene.name for scene in scenes], found)


def unprivileged(references: list[str], resolution: int) -> Json:
    """The same policy with each detector, at a size at which `vision` can see."""
    found, policy = {}, load_explorer(TRAINED).policy
    for detector in ("mask", "vision"):
        env = RingExploreEnv(detector=detector, resolution=resolution, antialias=True)
        found[detector] = np.array([sum(play(env, policy, home)) for home in references])
    return _section(references, found) | {"resolution": resolution}


def trainings(folders: list[Path]) -> Json:
    """Each folder's recipe and curve, and its score on all of `val`."""
    scenes, runs, found = [load_scene(home) for home in expand_references("val")], {}, {}
    for folder in folders:
        recipe, curve = (json.loads((folder / name).read_bytes()) for name in (RECIPE, CURVE))
        name = f"seed {recipe['seed']}, {recipe['steps']:,} steps" + ", blind" * recipe["blind"]
        runs[name] = {"recipe": recipe, **curve}
        found[name] = scores(load_explorer(folder / EXPLORER).policy, scenes)
    return _section([scene.name for scene in scenes], found) | {"runs": runs}


def time_shares() -> Json:
    """The CPU time of one stage of the shipped recipe on one thread, once the first pool has been made."""
    import torch

    from scout_gym.training.pixels.trainer import PixelTrainer

    recipe, spent = PixelRecipe(), dict.fromkeys(("the env's steps", "making new homes", "evaluation"), 0.0)

    def timed(part: str, work: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            started_s = time.thread_time()
            result = work(*arguments)
            spent[part] += time.thread_time() - started_s
            return result

        return run

    torch.set_num_threads(1)
    trainer = PixelTrainer(recipe, Path(), "cpu", 1, lambda steps: None)
    trainer.learn(0, "ppo", 1, 0)
    trainer.evaluate()
    envs = trainer._envs
    envs.step = timed("the env's steps", envs.step)
    envs.pool._make = timed("making new homes", envs.pool._make)
    started_s = time.process_time()
    trainer.learn(1, "ppo", recipe.save_every, 1)
    timed("evaluation", trainer.evaluate)()
    spent["the learner, with its memory and labels"] = time.process_time() - started_s - sum(spent.values())
    trainer.close()
    return {"conditions": conditions(), "cpu_s": spent}


def share_table(section: Json) -> str:
    total_s = sum(section["cpu_s"].values())
    return table(
        ("Part", "Share of the CPU time"), [(n, f"{s / total_s:.0%}") for n, s in section["cpu_s"].items()]
    )


def control_table(section: Json) -> str:
    found = scores_of(section)
    rows = [
        (
            f"`{name}`",
            mean_text(own),
            "" if name == RANDOM else ratio_text(own, found[RANDOM]),
            "" if name == TRAINED else mean_text(found[TRAINED] - own, "+.3f"),
        )
        for name, own in found.items()
    ]
    return table((f"{len(section['homes'])} homes", "Score", "Over random", f"Lead of `{TRAINED}`"), rows)


def transfer_table(section: Json) -> str:
    rows = []
    for name, part in section.items():
        found = scores_of(part)
        lead = found[TRAINED] - found[BLIND]
        means = (f"{found[agent].mean():.3f}" for agent in (RANDOM, BLIND, TRAINED))
        rows.append(
            (name, str(len(lead)), *means, mean_text(lead, "+.3f") if len(lead) > 1 else f"{lead[0]:+.3f}")
        )
    return table(("Scenes", "Count", "Random", "Trained blind", f"`{TRAINED}`", "Lead over blind"), rows)


def detector_table(section: Json) -> str:
    rows = [
        (f"`{name}`" + " (privileged)" * (name == "mask"), mean_text(own))
        for name, own in scores_of(section).items()
    ]
    return table(("Detector", f"Score on {len(section['homes'])} homes, at {section['resolution']} px"), rows)


def seed_table(section: Json) -> str:
    found, rows = scores_of(section), []
    for name, run in section["runs"].items():
        if not run["recipe"]["blind"]:
            seeing, blind = found[name], found[f"{name}, blind"]
            cost = f"{run['stages'][-1]['cpu_s'] / 60:.1f}"
            rows.append(
                (
                    name,
                    cost,
                    f"{seeing.mean():.3f}",
                    f"{blind.mean():.3f}",
                    mean_text(seeing - blind, "+.3f"),
                )
            )
    return table(("Training", "CPU-minutes", "Score", "Trained blind", "Lead"), rows)


TABLES = {
    "val": control_table,
    "transfer": transfer_table,
    "detectors": detector_table,
    "seeds": seed_table,
    "shares": share_table,
}


def draw_curves(section: Json) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.8), dpi=120, layout="constrained")
    by_steps, by_time = figure.subplots(1, 2, sharey=True)
    longest = max(run["recipe"]["steps"] for run in section["runs"].values())
    for run in section["runs"].values():
        blind, long = run["recipe"]["blind"], run["recipe"]["steps"] == longest
        style = {"color": "#d9822b" if blind else "#1769aa", "linewidth": 2.2 if long else 0.9}
        label = ("trained blind" if blind else "seeing") if long else None
        steps, cpu_s, val = ([row[key] for row in run["stages"]] for key in ("steps", "cpu_s", "val"))
        by_steps.plot(np.divide(steps, 1000), val, label=label, **style)
        by_time.plot(np.divide(cpu_s, 60), val, **style)
    by_steps.set(xlabel="thousands of steps", ylabel="all-target mean IoU", xlim=(0, None))
    by_time.set(xlabel="CPU-minutes", xlim=(0, None))
    by_steps.legend(frameon=False, loc="lower right")
    figure.suptitle(
        f"On {run['recipe']['eval_homes']} homes of val. Thin lines are the shorter runs of other seeds."
    )
    for axes in (by_steps, by_time):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PLOT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--publish", action="store_true", help="replace the stored result, and its table")
    tables = parser.add_subparsers(dest="table", required=True)
    tables.add_parser("val", help="the shipped policy and its controls on all of val")
    transfer = tables.add_parser("transfer", help="the same on other scenes, each given as LABEL=REFERENCE")
    transfer.add_argument("scenes", nargs="+")
    transfer.add_argument("--data", help="the published data set's folder")
    detectors = tables.add_parser("detectors", help="with the vision detector in place of the masks")
    detectors.add_argument("--limit", type=int, help="only the first so many homes of val")
    detectors.add_argument("--resolution", type=int, default=256)
    seeds = tables.add_parser("seeds", help="folders of scout train, each with its blind control")
    seeds.add_argument("folders", nargs="+", type=Path)
    tables.add_parser("shares", help="where the training's time goes")
    options = parser.parse_args()
    if options.table == "val":
        section = controls(expand_references("val"), None)
    elif options.table == "transfer":
        named = dict(text.split("=", 1) for text in options.scenes)
        section = {
            name: controls(expand_references(one, data=options.data), options.data)
            for name, one in named.items()
        }
    elif options.table == "detectors":
        section = unprivileged(expand_references("val", limit=options.limit), options.resolution)
    elif options.table == "shares":
        section = time_shares()
    else:
        section = trainings(options.folders)
    print(TABLES[options.table](section))
    if options.publish:
        publish(options.table, section, RESULTS, PAGE, TABLES)
        if options.table == "seeds":
            draw_curves(section)


if __name__ == "__main__":
    main()
