import json
import runpy

import numpy as np
import pytest

from scout_gym import Episode, load_scene
from scout_gym.agents.blind import PRIORS_PATH, BlindAgent, guess
from scout_gym.agents.trivial import RandomAgent
from scout_gym.errors import ScoutError
from scout_gym.task.access import Tools, tools_for
from scout_gym.task.turns import Turns
from tests.support import ROOT

VERSION_1 = {
    "version": 1,
    "radius_bounds_m": [3.0],
    "categories": {
        "*": {"height_m": 0.0, "spots_m": [[[0, 1]], [[0, 2]]]},
        "mug": {"height_m": -0.5, "spots_m": [[[1, 0], [0, -1]], [[2, 0], [0, -2]]]},
    },
}


def score(agent, scene, number):
    episode = Episode(scene, 16)
    agent.run(tools_for(Turns(episode)), number)
    return episode.score()["all_mean_iou"]


def test_common_sense_beats_chance_but_is_no_substitute_for_looking():
    agents, scenes = (BlindAgent(), RandomAgent()), (load_scene(f"val/{n}") for n in range(30))
    blind, chance = np.mean([[score(a, scene, n) for a in agents] for n, scene in enumerate(scenes)], axis=0)
    assert 2 * chance < blind < 0.03


def test_blind_needs_no_image_and_no_pose():
    episode, records = Episode(load_scene("val/0"), 16), []
    turns = Turns(episode, on_call=records.append)
    BlindAgent().run(Tools(None, None, lambda calls: turns.take(calls).results), 0)
    assert [r.call.name for r in records] == ["list_entities", "submit_positions", "finish_mapping"]
    assert episode.score()["coverage"] == 1


def test_guesses_follow_the_radius_the_twins_and_the_starts_tilt():
    names = [("a", "mug", "mug"), ("b", "mug_02", "mug"), ("c", "yeti", "yeti")]
    entities = [dict(zip(("id", "category", "group"), name, strict=True)) for name in names]
    centres = guess(VERSION_1, {"entities": entities, "target_radius_m": 4.0})
    assert centres["a"] == pytest.approx([2.060, 0, -0.073], abs=1e-3)
    assert centres["b"] == pytest.approx([0.104, -2, -0.489], abs=1e-3)
    assert centres["c"] == pytest.approx([0, 2, 0])


def test_priors_of_another_version_are_refused(tmp_path):
    (path := tmp_path / "priors.json").write_text(json.dumps(VERSION_1 | {"version": 2}))
    with pytest.raises(ScoutError, match=r"blind_priors\.py"):
        BlindAgent(path)


def test_the_script_learns_priors_like_the_shipped_ones():
    learned = runpy.run_path(str(ROOT / "scripts" / "blind_priors.py"))["learn"](12)
    shipped = json.loads(PRIORS_PATH.read_text())
    assert learned.keys() == shipped.keys()
    assert shipped["source"]["suite"] == "train"
    for category in ("base_cabinet", "chair"):
        heights_m = [priors["categories"][category]["height_m"] for priors in (learned, shipped)]
        assert heights_m[0] == pytest.approx(heights_m[1], abs=0.15)
