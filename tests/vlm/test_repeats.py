"""`--repeats`: seeds, resuming, and the two kinds of spread."""

import json
from pathlib import Path

import numpy as np
import pytest

from scout_gym.runs.repeats import standard_deviations
from scout_gym.runs.report.comparisons import differences
from scout_gym.runs.report.entry import read_entries
from tests.vlm.conftest import scores
from tests.vlm.models import photographer

JITTERY = """
import random

class Agent:
    privileged = True

    def run(self, tools, seed, truth):
        off = random.Random(seed).uniform(0, 0.2)
        moved = [{"id": id, "xyz_m": [x + off, y, z]} for id, (x, y, z) in truth.centres.items()]
        tools.call("submit_positions", {"predictions": moved})
"""


@pytest.mark.parametrize("provider", ["openai-chat", "google"])
def test_each_repeat_is_sent_its_own_seed_and_more_repeats_pay_only_for_themselves(serve, run, provider):
    def seeds(server):
        return [seen.body.get("generationConfig", seen.body)["seed"] for seen in server.answered]

    server, again = serve(provider, photographer(1)), serve(provider, photographer(1))
    run(server)
    found = scores(run(server, "--repeats", 3, "--json"))
    assert list(found["tasks"]) == ["blocks", "blocks_repeat2", "blocks_repeat3"]
    assert len(seeds(server)) == len(set(seeds(server))) == 3
    assert "--repeats was 3, and may only be raised" in run(server, "--repeats", 2).err
    run(again, "--repeats", 3, out="again")
    run(again, "--seed", 58, out="other")
    assert seeds(again)[:3] == seeds(server) and seeds(again)[3] not in seeds(server)


def test_a_provider_that_takes_no_seed_is_pointed_out(serve, run):
    assert "anthropic takes no seed" in run(serve("anthropic", photographer(1)), "--repeats", 2).err


def test_scores_and_reports_give_both_spreads_and_comparisons_pair_homes(scout, blocks, copies):
    Path("jittery.py").write_text(JITTERY)
    common = "run", "--scene", blocks, *copies(1), "--resolution", 16, "--no-report"
    found = scores(scout(*common, "--agent", "jittery.py:Agent", "--repeats", 3, "--out", "a", "--json"))
    table = np.reshape([task["all_mean_iou"] for task in found["tasks"].values()], (3, 2))
    repeats = found["repeats"]
    assert repeats["means"] == pytest.approx(table.mean(axis=1))
    assert repeats["sd_between_repeats"] == pytest.approx(np.sqrt(table.var(axis=0, ddof=1).mean()))
    assert repeats["margin"] == pytest.approx(2.776 * repeats["sd_between_repeats"] / np.sqrt(6), rel=1e-3)
    assert f"{repeats['sd_between_repeats']:.3f} between repeats" in scout("score", "a").out

    assert json.loads(scout(*common, "--agent", "oracle", "--out", "b", "--json").out)["repeats"] is None
    (pair,) = differences(read_entries([Path("a"), Path("b")], None))
    assert (pair.tasks, pair.mean, pair.margin) == (2, pytest.approx(1 - table.mean()), repeats["margin"])
    assert scout("report", "a", "b", "--quick").status == 0
    assert "SD between homes" in Path("report.html").read_text()


def test_the_two_spreads_are_told_apart():
    rng = np.random.default_rng(0)
    homes = rng.normal(0.5, 0.05, (3000, 1)) + rng.normal(0, 0.1, (3000, 3))
    assert standard_deviations(homes.tolist()) == pytest.approx((0.1, 0.05), rel=0.08)
    assert standard_deviations([[0.1], [0.2]]) == (None, None)
