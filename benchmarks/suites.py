"""Every baseline on scout80 and hard80, with and without the robot conditions.

    python -m benchmarks.suites /some/folder
    python -m benchmarks.suites /some/folder --every 10 --agents vision --columns hard80+robot

Each cell is one `scout run`, whose folder is kept, so a command that stops can be resumed. Its scores go into
benchmarks/results/suites.json, and the table in docs/baselines.md is written again. Without `--every`, a cell
keeps the homes that it has.
"""

import argparse
import contextlib
import io
import json
import math
from pathlib import Path
from statistics import fmean

from benchmarks import tables
from benchmarks.explorer_results import with_tables
from scout_gym import list_scenes
from scout_gym._files import write_atomic
from scout_gym.cli import app
from scout_gym.runs.intervals import mean_interval
from scout_gym.runs.scores import read_run, score_run

RESULTS = Path(__file__).with_name("results") / "suites.json"
PAGE = Path(__file__).parent.parent / "docs" / "baselines.md"
COLUMNS = ("scout80", "scout80+robot", "hard80", "hard80+robot")
_SMALL_FRAMES = ("--resolution", "64", "--no-antialias")  # Those of the explorers' env.
_EXPLORERS = (
    *("random-walk", "scripted-explorer", "explorer"),
    *("ring-random", "ring-walker", "pixel-explorer-blanked", "pixel-explorer-blind", "pixel-explorer"),
)
AGENTS = {
    "random": (),
    "blind": (),
    "owlvit": (),
    "vision": (),
    "pixel-explorer-vision": ("--resolution", "256"),  # Its detector sees little in smaller frames.
    **dict.fromkeys(_EXPLORERS, _SMALL_FRAMES),
    "sweep": (),
    "oracle": (),
}
_PRIVILEGED = (*_EXPLORERS, "sweep", "oracle")
_HOMES = 80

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
    """A cell gives the mean and its 95% interval, and how many homes it has if not all."""

    def cell(scores: dict[str, float] | None) -> str:
        if not scores:
            return "not measured"
        values = list(scores.values())
        low, high = mean_interval([[value] for value in values]) or (0, 1)
        sample = f", n={len(values)}" * (len(values) < _HOMES)
        return f"{fmean(values):.3f} ({low:.3f} to {high:.3f}{sample})"

    rows = []
    for agent in AGENTS:
        label = f"`{agent}`" + " (privileged)" * (agent in _PRIVILEGED)
        rows.append([label, *(cell(results.get(agent, {}).get(column)) for column in COLUMNS)])
    return tables.table(["Agent", *(f"`{column}`".replace("+", "`, `") for column in COLUMNS)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the runs go")
    parser.add_argument("--agents", nargs="*", choices=AGENTS, default=list(AGENTS), metavar="NAME")
    parser.add_argument("--columns", nargs="+", choices=COLUMNS, default=COLUMNS)
    parser.add_argument("--every", type=int, choices=range(1, 41), metavar="N", help="take every Nth home")
    options = parser.parse_args()
    results: Results = json.loads(RESULTS.read_text())
    for agent in options.agents:
        for column in options.columns:
            cells = results.setdefault(agent, {})
            every = options.every or math.ceil(_HOMES / (len(cells.get(column, ())) or _HOMES))
            cells[column] = measure(agent, column, every, options.folder)
            lines = (f"{json.dumps(name)}: {json.dumps(cells)}" for name, cells in results.items())
            write_atomic(RESULTS, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
    write_atomic(PAGE, with_tables(PAGE.read_text("utf-8"), {"suites": results}, {"suites": table}).encode())
    print(table(results))


if __name__ == "__main__":
    main()
