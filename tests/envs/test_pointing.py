"""`action_mode="pointing"`, its masks, and `reward_mode="shaped"`."""

import dataclasses
import json

import gymnasium as gym
import numpy as np
import pytest

from scout_gym import ScoutError, ToolCall, load_scene
from scout_gym.envs.pointing import actions as act
from scout_gym.envs.pointing.actions import PointingAction as Action
from scout_gym.envs.pointing.observations import EntityColumn as Column
from scout_gym.scenes.library import category_codes
from scout_gym.task.tools import TOOL_NAMES
from scout_gym.world.camera import Pose

SIDESTEP = Action(act.MOVE, right=act.STEPS_M.index(0.3))


def facing_a_target(pitch_deg=None):
    """Three targets, with the start turned to the first, which is the largest."""
    scene = load_scene("train/41", target_count=3)
    targets = sorted(scene.targets, key=lambda t: -np.ptp(t.box, axis=0).prod())
    others = [instance for instance in scene.instances if instance.role != "target"]
    start = Pose.looking_at(scene.camera_start.position, targets[0].centre)
    start = start if pitch_deg is None else start._replace(pitch_deg=pitch_deg)
    return dataclasses.replace(scene, instances=(*targets, *others), camera_start=start)


class Game:
    def __init__(self, scene=None, **keywords):
        keywords = {"action_mode": "pointing", "reward_mode": "shaped", "max_targets": 4} | keywords
        self.env = gym.make("SpatialScout-v0", scene=scene or facing_a_target(), **keywords).unwrapped
        self.observation, self.info = self.env.reset(seed=0)
        self.rewards = []

    def step(self, *actions):
        for action in actions:
            action = action if isinstance(action, ToolCall) else np.array(action)
            self.observation, reward, self.over, _, self.info = self.env.step(action)
            assert self.observation in self.env.observation_space
            self.rewards.append(reward)
        return reward

    def mark(self, entity=1, target=0, **more):
        episode = self.env.episode
        pose = list(episode.frames.values())[-1]
        u, v = episode.intrinsics.project(pose.to_camera(episode.scene.targets[target].centre)).astype(int)
        return self.step(Action(act.MARK, entity, u, v, **more))

    def mark_twice(self, entity=1):
        self.mark(entity)
        self.step(SIDESTEP, Action(act.ROTATE, entity), Action(act.CAPTURE))
        return self.mark(entity)

    def row(self, entity=1):
        return self.observation["entities"].reshape(4, -1)[entity - 1]

    def allows(self, tool, entity=0):
        return bool(self.observation["action_mask"].reshape(10, -1)[tool, entity])


def test_pointing_twice_triangulating_and_submitting_finds_an_object():
    game = Game()
    game.mark_twice()
    game.step(Action(act.TRIANGULATE, 1))
    told = json.loads(game.info["tool_result"])
    assert game.row()[Column.ESTIMATE_X : Column.ESTIMATE_Z + 1] == pytest.approx(told["xyz_m"])
    assert game.row()[Column.RESIDUAL_M] == pytest.approx(told["ray_rms_m"])
    marks = game.observation["marks"].reshape(4, 4, 7)[0]
    assert marks[:, 0].tolist() == [1, 1, 0, 0]
    for _, *ray in marks[:2]:  # Each ray passes by the estimate.
        assert np.linalg.norm(np.cross(np.subtract(told["xyz_m"], ray[:3]), ray[3:])) < 0.02
    game.step(Action(act.SUBMIT, 1), Action(act.FINISH))
    assert game.over
    assert game.info["all_mean_iou"] > 0.6 / 3
    assert sum(game.rewards) == pytest.approx(game.info["all_mean_iou"])


def test_each_action_is_one_call_of_its_tool(monkeypatch):
    game, calls = Game(), []
    call_with = game.env.episode.call_with
    monkeypatch.setattr(game.env.episode, "call_with", lambda *a: calls.append(a[0]) or call_with(*a))
    game.step(Action(act.LIST), Action(act.GET_POSE))
    game.mark_twice()
    game.step(Action(act.TRIANGULATE, 1), Action(act.PLACE), Action(act.SUBMIT, 1), Action(act.FINISH))
    assert calls == [TOOL_NAMES[tool] for tool in (6, 0, 1, 3, 4, 5, 1, 7, 2, 8, 9)]


def test_masks_forbid_the_useless():
    game = Game()
    assert not game.allows(act.CAPTURE)
    assert not game.allows(act.MARK, 4)  # Padding.
    game.mark()
    assert not any(game.allows(tool, 1) for tool in (act.MARK, act.TRIANGULATE, act.SUBMIT))
    game.step(Action(act.ROTATE, 1), Action(act.CAPTURE))
    game.mark()
    assert not game.allows(act.TRIANGULATE, 1)  # Both marks were made from one place.
    game.step(SIDESTEP, Action(act.CAPTURE))
    game.mark()
    assert game.allows(act.TRIANGULATE, 1)
    assert not game.env.action_masks()[act.SUBMIT]
    game.step(Action(act.TRIANGULATE, 1))
    assert game.env.action_masks()[act.SUBMIT]
    assert not game.allows(act.TRIANGULATE, 1)
    assert not game.allows(act.FINISH)
    game.step(Action(act.SUBMIT, 1))
    assert game.allows(act.FINISH)
    assert not game.allows(act.SUBMIT, 1)
    assert len(game.env.action_masks()) == game.env.action_space.nvec.sum()


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (Action(act.TRIANGULATE, 1), "observations"),
        (Action(act.SUBMIT, 1), "not been triangulated"),
        (Action(act.PLACE, 2), "no mark"),
        (Action(act.MARK, 0), "from 1 to 3"),
        (Action(act.MARK, 4), "from 1 to 3"),
    ],
)
def test_a_forbidden_action_is_refused_with_its_cause(action, cause):
    game = Game()
    game.mark()
    assert game.step(action) == 0
    assert cause in json.loads(game.info["tool_result"])["error"]


def test_only_marks_on_the_right_object_raise_the_potential():
    right, wrong, wide = Game(), Game(), Game()
    assert right.mark() > 0
    assert wrong.mark(entity=2) == 0
    assert wide.step(Action(act.MARK, 1, 0, 0)) < right.rewards[0] / 2


def test_a_second_mark_pays_only_with_parallax():
    moved, still = Game(), Game()
    still.mark()
    still.step(Action(act.ROTATE, 1), Action(act.CAPTURE))
    assert still.mark() < moved.mark_twice() / 5


def test_twins_are_paid_once_for_one_object():
    scene = facing_a_target()
    first, second, *rest = scene.instances
    twin = dataclasses.replace(second, group=first.group)
    game = Game(dataclasses.replace(scene, instances=(first, twin, *rest)))
    assert game.mark(entity=2) > 0
    assert game.mark(entity=1) == pytest.approx(0)


def test_a_restart_forgets_the_marks_and_the_estimate_but_not_the_submission_or_the_credit():
    game = Game()
    game.mark_twice()
    game.step(Action(act.TRIANGULATE, 1), Action(act.SUBMIT, 1))
    assert game.mark(restart=1) == 0
    columns = Column.ATTEMPTS, Column.MARKS, Column.ESTIMATED, Column.SUBMITTED
    assert game.row()[list(columns)].tolist() == [2, 1, 0, 1]


@pytest.mark.parametrize("pitch_deg", [None, -12])
def test_places_and_offsets_are_level_whatever_the_starts_tilt(pitch_deg):
    game = Game(facing_a_target(pitch_deg))
    episode, start = game.env.episode, game.env.episode.scene.camera_start
    game.step(Action(act.ROTATE, heading=act.HEADINGS_DEG.index(90)))
    assert episode.world_pose.pitch_deg == pytest.approx(0, abs=1e-6) or pitch_deg is None
    game.step(Action(act.ROTATE, pitch=act.PITCHES_DEG.index(-30)), Action(act.CAPTURE))
    assert episode.world_pose[3:] == pytest.approx((start.yaw_deg, -30))
    game.mark_twice()
    game.step(Action(act.TRIANGULATE, 1), Action(act.SUBMIT, 1, offset_z=act.OFFSETS_M.index(0.06)))
    estimate_m = start.to_world(game.row()[Column.ESTIMATE_X : Column.ESTIMATE_Z + 1])
    (submitted_m,) = episode.submissions.values()
    assert start.to_world(submitted_m) - estimate_m == pytest.approx([0, 0, 0.06], abs=1e-5)
    around = {"elevation": act.ELEVATIONS_DEG.index(30), "distance": act.DISTANCES_M.index(1.0)}
    game.step(Action(act.PLACE, 1, bearing=3, **around), Action(act.ROTATE, 1), Action(act.CAPTURE))
    assert episode.world_pose.to_camera(estimate_m) == pytest.approx([1, 0, 0], abs=1e-5)
    assert episode.world_pose.pitch_deg == pytest.approx(-30)
    assert game.row()[Column.ANCHOR_AHEAD : Column.ANCHOR_HEIGHT_M] == pytest.approx([1, 64, 64, 1])


@pytest.mark.parametrize("keywords", [{}, {"conditions": "robot", "auto_capture": True}, {"open_list": True}])
def test_shaped_rewards_of_any_play_add_up_to_the_final_score(keywords):
    game, rng = Game(resolution=24, max_steps=300, **keywords), np.random.default_rng(0)
    game.env.action_space.seed(0)
    first = game.env.episode.scene.targets[0]
    game.mark_twice(1 + game.observation["categories"].tolist().index(category_codes()[first.category]))
    while not game.over:
        allowed = game.observation["action_mask"].reshape(10, -1)[: act.FINISH]
        game.step([*rng.choice(np.argwhere(allowed)), *game.env.action_space.sample()[2:]])
    assert np.count_nonzero(game.rewards) > 2
    assert sum(game.rewards) == pytest.approx(game.info["all_mean_iou"], abs=1e-9)


def test_observations_hold_nothing_that_the_tools_did_not_return():
    """With the other targets moved to where no photo shows them, the same play gives the same numbers."""
    scene = facing_a_target()
    first, *rest = scene.instances
    back_m = scene.camera_start.to_world([-9, 0, 0])

    def hidden(shift_m):
        far = np.eye(4)
        far[:3, 3] = back_m
        near = np.eye(4)
        near[:3, 3] = scene.camera_start.to_world([-5, shift_m, 0])
        moved = [dataclasses.replace(t, model_to_world=m) for t, m in zip(rest, (far, near), strict=False)]
        game = Game(dataclasses.replace(scene, instances=(first, *moved, *rest[2:])))
        game.mark_twice()
        game.step(Action(act.TRIANGULATE, 1), Action(act.SUBMIT, 1))
        return game.observation

    np.testing.assert_equal(hidden(0), hidden(1))


def test_what_needs_another_action_mode_says_so():
    with pytest.raises(ScoutError, match='needs action_mode="pointing"'):
        gym.make("SpatialScout-v0", reward_mode="shaped")
    with pytest.raises(ScoutError, match="Step the ToolCall itself"):
        Game().env.encode(ToolCall("capture_image"))
