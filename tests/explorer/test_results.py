import re
from dataclasses import asdict

import gymnasium as gym
import numpy as np
import pytest

from benchmarks.explorer_results import RANDOM, RESULTS, SCRIPTED, TRAINED, scores_of, with_tables
from benchmarks.store import read_sections
from scout_gym import list_scenes
from scout_gym.agents.explorers.agents import play
from scout_gym.agents.explorers.scripted import NextBestView, RandomWalk
from scout_gym.explorers import load_explorer
from scout_gym.training.explorer.recipe import Recipe
from tests.support import ROOT

SECTIONS, PAGE = read_sections(RESULTS), (ROOT / "docs" / "explorer.md").read_text()


def test_the_docs_give_the_committed_results_of_whole_suites():
    assert all(SECTIONS[suite]["homes"] == list_scenes(suite) for suite in ("val", "scout80"))
    assert set(re.findall(r"generated: (.*): start", PAGE)) == SECTIONS.keys() - {"training"}
    assert with_tables(PAGE, SECTIONS) == PAGE


@pytest.mark.parametrize(
    ("name", "make_policy"),
    [(TRAINED, load_explorer().policy), (SCRIPTED, NextBestView), (RANDOM, RandomWalk)],
)
def test_the_committed_scores_are_those_of_todays_explorers(name, make_policy):
    """Another CPU's rounding may send an episode another way. A change of behaviour sends most of them."""
    env, stored = gym.make("SpatialScoutExplore-v0"), scores_of(SECTIONS["val"])[name][:10]
    gaps = np.array([sum(play(env, make_policy, f"val/{n}")) for n in range(10)]) - stored
    assert (np.abs(gaps) < 1e-3).sum() >= 8
    assert abs(gaps.mean()) < 0.02


def test_the_default_recipe_is_the_one_that_was_shipped():
    assert SECTIONS["training"]["recipe"] == {"format_version": 1, **asdict(Recipe())}


def test_the_first_example_of_the_docs_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], {})
    assert 0.1 < float(capsys.readouterr().out) < 1
