"""Every baseline on scout80 and hard80, with and without the robot conditions.

    python -m benchmarks.suites /some/folder
    python -m benchmarks.suites /some/folder --every 10 --agents vision --columns hard80+robot

Each cell is one `scout run`, whose folder is kept, so a command that stops can be resumed. Its scores go into
benchmarks/results/suites.json, and the table for docs/baselines.md is printed.
"""

import argparse
import contextlib
import io
import json
from pathlib import Path
from statistics import fmean

from scout_gym import list_scenes
from scout_gym._files import write_atomic
from scout_gym.cli import app
from scout_gym.runs.scores import bootstrap_interval, read_run, score_run

RESULTS = Path(__file__).with_name("results") / "suites.json"
COLUMNS = ("scout80", "scout80+robot", "hard80", "hard80+robot")
_SMALL_FRAMES = ("--resolution", "64", "--no-antialias")  # Those of the explorers' env.
AGENTS = {
    "random": (),
    "blind": (),
    "owlvit": (),
    "vision": (),
    "random-walk": _SMALL_FRAMES,
    "scripted-explorer": _SMALL_FRAMES,
    "explorer": _SMALL_FRAMES,
    "sweep": (),
    "oracle": (),
}
_PRIVILEGED = ("random-walk", "scripted-explorer", "explorer", "sweep", "oracle")

Results = dict[str, dict[str, dict[str, float]]]
"""Each home's all-target mean IoU, by agent and column."""


def measure(agent: str, column: str, every: int, folder: Path) -> dict[str, float]:
    suite, _, conditions = column.partition("+")
    out = folder / f"{agent}-{column}-{every}"
    arguments = ["run", "--agent", agent, *AGENTS[agent], "--out", str(out), "--no-report"]
    arguments += ["--conditions", conditions or "published"]
    arguments += [word for scene in list_scenes(suite)[::every] for word in ("--scene", scene)]
    with contextlib.redirect_stdout(io.StringIO()):
        app(arguments, standalone_mode=False)
    scores = score_run(read_run(out))
    if unscored := scores["incomplete"] | scores["damaged"]:
        raise SystemExit(f"{out} has tasks with no score: {unscored}")
    return {name.partition("_")[2]: round(task["all_mean_iou"], 5) for name, task in scores["tasks"].items()}


def table(results: Results) -> str:
    """A cell gives the mean and half the width of its 95% interval, and how many homes it has if not all."""

    def cell(scores: dict[str, float] | None) -> str:
        if not scores:
            return "not measured"
        low, high = bootstrap_interval(list(scores.values())) or (0, 0)
        return f"{fmean(scores.values()):.3f} ± {(high - low) / 2:.3f}" + f" ({len(scores)})" * (
            len(scores) < 80
        )

    rows = [["Agent", *(f"`{column}`".replace("+", "`, `") for column in COLUMNS)], ["---"] * 5]
    for agent in AGENTS:
        label = f"`{agent}`" + " (privileged)" * (agent in _PRIVILEGED)
        rows.append([label, *(cell(results.get(agent, {}).get(column)) for column in COLUMNS)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the runs go")
    parser.add_argument("--agents", nargs="+", choices=AGENTS, default=list(AGENTS))
    parser.add_argument("--columns", nargs="+", choices=COLUMNS, default=COLUMNS)
    parser.add_argument(
        "--every", type=int, choices=range(1, 41), default=1, metavar="N", help="take every Nth home"
    )
    options = parser.parse_args()
    results: Results = json.loads(RESULTS.read_text())
    for agent in options.agents:
        for column in options.columns:
            results.setdefault(agent, {})[column] = measure(agent, column, options.every, options.folder)
            lines = (f"{json.dumps(name)}: {json.dumps(cells)}" for name, cells in results.items())
            write_atomic(RESULTS, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
    print(table(results))


if __name__ == "__main__":
    main()
