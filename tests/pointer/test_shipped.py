"""The shipped `pointer`, and its file."""

import json

import numpy as np
import pytest

from benchmarks import pointing
from benchmarks.explorer_results import scores_of, with_tables
from benchmarks.store import read_sections
from scout_gym import Episode, ScoutError, load_scene
from scout_gym.agents.explorers.agents import play
from scout_gym.agents.pointer.player import SHIPPED, PointerAgent
from scout_gym.agents.registry import agent_class, is_privileged
from scout_gym.envs.pointing import actions as act
from scout_gym.envs.scout import SpatialScoutEnv
from scout_gym.explorers import load_explorer
from scout_gym.task.access import untimed_tools
from scout_gym.task.tools import TOOL_NAMES
from tests.support import DATA, python


def test_the_docs_example_gives_the_published_score_without_torch():
    code = pointing.PAGE.read_text().split("```python\n")[1].split("```")[0]
    score, *loaded = python(code + "import sys; print(*sys.modules)").split()
    assert "torch" not in loaded
    published = scores_of(read_sections(pointing.RESULTS)["five"])[pointing.TRAINED][1]
    assert float(score) == pytest.approx(published, abs=0.15)  # Another CPU's rounding may move a mark.
    assert SHIPPED.stat().st_size < 10e6


def test_the_page_has_the_stored_results():
    page = pointing.PAGE.read_text()
    assert with_tables(page, read_sections(pointing.RESULTS), pointing.TABLES) == page


def test_the_agent_makes_the_calls_of_the_env_and_uses_all_ten_tools(monkeypatch):
    calls, call_with = [], Episode.call_with
    monkeypatch.setattr(Episode, "call_with", lambda self, *a: calls.append(a[:2]) or call_with(self, *a))
    env = SpatialScoutEnv(action_mode="pointing", target_count=2)
    score = sum(play(env, load_explorer("pointer").policy, "val/1"))
    in_env, calls[:] = json.dumps(calls[1:]), []
    episode = Episode(env.episode.scene, 128)
    PointerAgent().run(untimed_tools(episode), 0)
    assert json.dumps(calls[1:]) == in_env
    assert {name for name, _ in calls[1:]} == set(TOOL_NAMES)
    assert episode.score()["all_mean_iou"] == score > 0.3
    assert not is_privileged(agent_class("pointer"))


def test_photos_of_another_size_are_scaled():
    episode = Episode(load_scene("val/1", target_count=2), (320, 256))
    PointerAgent().run(untimed_tools(episode), 0)
    assert episode.score()["all_mean_iou"] > 0.3


def test_a_file_of_format_1_still_plays():
    """Its weights are 0, but for biases that prefer one move."""
    path, env = DATA / "pointer" / "pointer_v1.npz", SpatialScoutEnv("val/0", action_mode="pointing")
    action = act.PointingAction(*load_explorer(path).policy()(env.reset()[0]))
    assert (action.tool, action.forward, action.right, action.up) == (act.MOVE, 4, 1, 2)
    assert issubclass(agent_class(str(path)), PointerAgent)


def test_a_damaged_file_and_another_action_mode_are_named(tmp_path):
    with np.load(DATA / "pointer" / "pointer_v1.npz") as file:
        np.savez(tmp_path / "cut.npz", **{name: file[name] for name in file if name != "tools.bias"})
    with pytest.raises(ScoutError, match=r"tools\.bias.*scout train pointer"):
        load_explorer(tmp_path / "cut.npz")
    with pytest.raises(ScoutError, match='action_mode="pointing"'):
        load_explorer("pointer").policy()(SpatialScoutEnv("val/0").reset()[0])
