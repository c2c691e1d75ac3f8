"""The teacher, and its demonstrations."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from scout_gym import ScoutError
from scout_gym.cli import app
from scout_gym.envs.pointing import actions as act
from scout_gym.training.pointer.demonstrations import demonstrate, pointing_env
from tests.support import DATA

SMALL = {"scene": "train/6", "target_count": 2, "max_targets": 2, "resolution": 64}


def allows(observation, action):
    return observation["action_mask"].reshape(10, -1)[action[0], action[1]]


def test_the_teacher_maps_twins_with_all_ten_tools_and_only_allowed_actions():
    env = pointing_env(scene="train/0", target_count=5)
    steps = list(demonstrate(env))
    assert env.episode.scene.twin_count == 3
    assert env.episode.score()["all_mean_iou"] > 0.9
    assert {step.action[0] for step in steps} == set(range(10))
    assert all(allows(step.observation, step.action) for step in steps)


def test_the_teacher_has_allowed_advice_wherever_a_student_strays():
    env, rng = pointing_env(**SMALL | {"resolution": 32, "max_steps": 400}), np.random.default_rng(0)
    env.action_space.seed(0)

    def student(observation):
        pairs = np.argwhere(observation["action_mask"].reshape(10, -1)[: act.FINISH])
        return np.array([*rng.choice(pairs), *env.action_space.sample()[2:]])

    for step in demonstrate(env, student):
        assert step.action in env.action_space
        assert allows(step.observation, step.action)


def replay(path, **keywords):
    """Each stored action gives the stored reward and the next stored observation."""
    env = pointing_env(**keywords)
    with np.load(path) as file:
        stored = dict(file)
    assert stored["format_version"] == 1
    for episode, scene in enumerate(stored["scenes"]):
        observation, _ = env.reset(options={"scene": str(scene)})
        for row in np.flatnonzero(stored["episode"] == episode):
            photo = stored["photos"][stored["photo"][row]]
            assert np.abs(observation.pop("rgb") - photo.astype(int)).mean() < 0.5
            for key, value in observation.items():
                np.testing.assert_allclose(value, stored[key][row], atol=1e-3)
            observation, reward, over, _, info = env.step(stored["action"][row])
            assert reward == pytest.approx(stored["reward"][row], abs=1e-5)
        assert over
        assert info["all_mean_iou"] == pytest.approx(stored["scores"][episode])
    return stored


def test_one_command_writes_demonstrations_that_replay(tmp_path):
    out = tmp_path / "new" / "demos.npz"
    options = [f"--env={key}={value}" for key, value in SMALL.items()]
    command = ["demonstrate", "--out", str(out), "--episodes", "2", "--json", *options]
    said = json.loads(CliRunner().invoke(app, command).stdout)
    stored = replay(out, **SMALL)
    assert said["steps"] == len(stored["action"]) > 2 * len(stored["photos"])
    assert said["all_mean_iou"] == stored["scores"].mean() > 0.7
    assert "already exists" in str(CliRunner().invoke(app, command).exception)


def test_demonstrations_of_format_1_still_replay():
    stored = replay(
        DATA / "pointer" / "demonstrations_v1.npz", **SMALL | {"target_count": 1, "resolution": 32}
    )
    assert stored["scores"][0] > 0.5


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"action_mode": "dict"}, "only action_mode"),
        ({"colour": 1}, "colour"),
        ({"open_list": True}, "open_list"),
    ],
)
def test_keywords_that_the_teacher_cannot_play_are_named(keywords, cause):
    with pytest.raises(ScoutError, match=cause):
        next(demonstrate(pointing_env(**SMALL | keywords)))
