import json

import numpy as np
import pytest

from scout_gym import list_scenes
from tests.support import ROOT

RUNS = json.loads((ROOT / "benchmarks" / "results" / "baselines.json").read_text())["runs"]
ROWS = [line for line in (ROOT / "docs" / "baselines.md").read_text().splitlines() if line.startswith("|")]


@pytest.mark.parametrize("name", RUNS)
def test_the_docs_give_the_mean_of_the_committed_scores(name):
    run = RUNS[name]
    label = f"`{run['command']}`"
    if "scout80" in run["command"]:
        assert set(run["tasks"]) == {reference.replace("/", "_") for reference in list_scenes("scout80")}
        label = f"`{name}`" + " (privileged)" * run["privileged"]
    mean = np.mean([scores[0] for scores in run["tasks"].values()])
    assert any(f"| {label} | {mean:.3f} |" in row or f"| {mean:.3f} | {label} |" in row for row in ROWS)
