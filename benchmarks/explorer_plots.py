"""The pictures of `docs/explorer.md`, from the stored results: `python -m benchmarks.explorer_plots [DIR]`.

DIR is a folder of `scout train`, whose learning curve replaces the stored one.
"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.explorer_results import (
    BLANKED,
    RANDOM,
    RESULTS,
    SCRIPTED,
    TRAINED,
    UNTRAINED,
    publish,
    scores_of,
)
from benchmarks.store import read_sections
from benchmarks.worker import ROOT

_COLOURS = {TRAINED: "#1769aa", BLANKED: "#8dbbe0", SCRIPTED: "#d9822b", RANDOM: "#7d848b"}


def main() -> None:
    if len(sys.argv) > 1:
        recipe, curve = (
            json.loads((Path(sys.argv[1]) / name).read_bytes()) for name in ("train.json", "curve.json")
        )
        publish("training", {"recipe": recipe, "stages": curve["stages"]})
    sections = read_sections(RESULTS)
    stages, homes = sections["training"]["stages"], sections["training"]["recipe"]["eval_homes"]
    figure = Figure(figsize=(10, 3.6), dpi=120, layout="constrained")
    learning, budget = figure.subplots(1, 2, sharey=True)

    steps = [row["steps"] / 1000 for row in stages]
    start = scores_of(sections["short training"])[UNTRAINED][:homes].mean()  # Seed 0's first weights.
    curve = [start, *(row["val"] for row in stages)]
    learning.plot([0, *steps], curve, "o-", color=_COLOURS[TRAINED], label=TRAINED, clip_on=False)
    for name in (SCRIPTED, RANDOM):
        learning.axhline(scores_of(sections["val"])[name][:homes].mean(), color=_COLOURS[name], label=name)
    switch = sections["training"]["recipe"]["lessons"] / 1000
    learning.axvspan(switch, steps[-1], color="#eef2f6", zorder=0)
    for text, x in (("imitation", switch / 2), ("PPO", (switch + steps[-1]) / 2)):
        learning.text(x, 0.71, text, ha="center")
    learning.set(title=f"Learning, on the first {homes} homes of val", xlabel="thousands of steps")
    learning.set(ylabel="all-target mean IoU", ylim=(0, 0.75), xlim=(0, None))

    for name, colour in _COLOURS.items():
        scores = sections["val"]["by_capture"][name]
        budget.plot(range(1, len(scores) + 1), scores, color=colour, label=name)
    budget.set(title="Score so far, on all 200 homes of val", xlabel="captures", xlim=(0, None))
    for axes in (learning, budget):
        axes.legend(frameon=False, loc="lower right")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs" / "images" / "explorer_curves.png")


if __name__ == "__main__":
    main()
