import json
import sys

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from scout_gym import ScoutError, ToolCall, load_scene
from scout_gym.envs.observations import pose_vector
from scout_gym.scenes.library import category_codes
from tests.envs.test_contract import make
from tests.support import ROOM, cube, scene_of

FINISH, CAPTURE = ToolCall("finish_mapping"), ToolCall("capture_image")
SIDESTEP = ToolCall("move_camera", {"forward": 0, "right": 0.5, "up": 0})


def started(**options):
    env = make(**{"scene": "val/0"} | options).unwrapped
    env.reset(seed=0)
    return env


def submission(env, count=None, error_m=0.0):
    scene = env.episode.scene
    entries = [{"id": t.id, "xyz_m": scene.camera_start.to_camera(t.centre) + error_m} for t in scene.targets]
    return ToolCall("submit_positions", {"predictions": entries[:count]})


def act(env, call):
    """Through the action space alone."""
    actions = env.encode(call)
    assert all(action in env.action_space for action in actions)
    return [env.step(action) for action in actions][-1]


@pytest.mark.parametrize(("action_mode", "ceiling"), [("multidiscrete", 0.97), ("dict", 0.9999)])
def test_true_centres_reach_each_action_modes_ceiling(action_mode, ceiling):
    env, scores = started(action_mode=action_mode), []
    for number in range(5):
        env.reset(options={"scene": f"val/{number}"})
        act(env, submission(env))
        scores.append(act(env, FINISH)[1])
    assert np.mean(scores) >= ceiling


def test_dense_rewards_follow_each_change_and_sum_to_the_sparse_one():
    rewards = {}
    for mode in ("sparse", "dense"):
        env = started(reward_mode=mode)
        steps = [env.step(c) for c in (submission(env, 9), CAPTURE, submission(env, 3, 0.05), FINISH)]
        rewards[mode] = [step[1] for step in steps]
        assert [step[4]["all_mean_iou"] for step in steps] == [0, 0, 0, env.episode.score()["all_mean_iou"]]
    assert rewards["sparse"][:3] == [0, 0, 0]
    assert np.sign(rewards["dense"]).tolist() == [1, 0, -1, 0]
    assert sum(rewards["dense"]) == pytest.approx(rewards["sparse"][3])


def test_running_out_of_steps_terminates_and_pays_once():
    env = started(max_steps=2)
    assert env.step(submission(env))[0]["steps_left"] == 0.5
    observation, reward, terminated, truncated, info = env.step(CAPTURE)
    assert (reward, terminated, truncated, info["finished"]) == (pytest.approx(1), True, False, False)
    after, reward, terminated, _, info = env.step(SIDESTEP)
    assert (reward, terminated, info["refused"]) == (0, True, True)
    np.testing.assert_array_equal(after["pose"], observation["pose"])


@pytest.mark.parametrize(
    "call",
    [
        ToolCall("move_camera", '{"forward": 1'),
        ToolCall("move_camera", {"forward": float("nan"), "right": 0, "up": 0}),
        ToolCall("submit_positions", {"predictions": [{"id": "unicorn \ud83e", "xyz_m": [0, 0, 0]}]}),
        ToolCall(["fly"], None),
    ],
)
def test_an_invalid_call_uses_a_step_and_changes_nothing_else(call):
    env = started()
    before = env.step(SIDESTEP)[0]
    after, reward, terminated, _, _ = env.step(call)
    assert (reward, terminated, after["last_call"][-1]) == (0, False, 1)
    assert {key for key in before if (before[key] != after[key]).any()} == {"last_call", "steps_left"}


@pytest.mark.parametrize("action_mode", ["multidiscrete", "dict"])
def test_a_policy_can_triangulate_and_submit_through_the_action_space(action_mode):
    env = started(scene=scene_of(cube("a", (3, 0, 0), 0.5)), action_mode=action_mode, resolution=256)
    observations = []
    for _ in range(3):
        rows, columns = np.nonzero(act(env, CAPTURE)[0]["rgb"][..., 0])
        pixel = [columns.mean() + 0.5, rows.mean() + 0.5]
        observations.append({"frame": list(env.episode.frames)[-1], "pixel_xy": pixel})
        act(env, SIDESTEP)
    call = ToolCall("triangulate_observations", {"id": "a", "observations": observations})
    observation, *_, info = act(env, call)
    fix = json.loads(info["tool_result"])
    assert fix["max_parallax_deg"] > 15  # The widest pair was chosen.
    assert observation["triangulations"][:4] == pytest.approx([1, *fix["xyz_m"]])
    assert observation["frame_poses"].reshape(-1, 7)[:5, 1] == pytest.approx([-1, -0.5, 0, 0, 0])
    observation = act(
        env, ToolCall("submit_positions", {"predictions": [{"id": "a", "xyz_m": fix["xyz_m"]}]})
    )[0]
    assert env.episode.submissions["a"] == tuple(fix["xyz_m"])
    assert observation["submissions"][:4] == pytest.approx([1, *fix["xyz_m"]])
    assert act(env, FINISH)[1] > 0.4


def test_the_multidiscrete_layout_is_fixed():
    env = started(resolution=(64, 48), max_frames=9)
    assert env.action_space.nvec.tolist() == [
        10,
        41,
        41,
        41,
        361,
        361,
        *[33, 21, 25] * 3,
        40,
        2,
        9,
        9,
        64,
        48,
        64,
        48,
    ]
    [action] = env.encode(ToolCall("set_camera_position", {"x": 1.108, "y": -2, "z": 99}))
    assert action[[0, *range(6, 15)]].tolist() == [2, 17, 12, 16, 14, 10, 12, 32, 20, 24]


def test_calls_that_the_action_space_cannot_express_are_refused_by_encode():
    env = started(max_frames=2)
    for call in (SIDESTEP, CAPTURE, CAPTURE):
        env.step(call)
    observations = [{"frame": f"frame_000{n}.png", "pixel_xy": [1, 1]} for n in (0, 2)]
    arguments = {"id": env.episode.scene.targets[0].id, "observations": observations}
    with pytest.raises(ScoutError, match="max_frames"):
        env.encode(ToolCall("triangulate_observations", arguments))
    with pytest.raises(ScoutError, match="no tool 'fly'"):
        env.encode(ToolCall("fly"))


def test_masks_rule_out_what_is_not_there():
    env = started(scene=ROOM)
    masks = np.split(env.action_masks(), np.cumsum(env.action_space.nvec)[:-1])
    assert [int(masks[element].sum()) for element in (0, 15, 16, 17, 18)] == [9, 3, 1, 1, 1]
    env.step(CAPTURE)
    assert env.action_masks().sum() == sum(mask.sum() for mask in masks) + 3


def test_entities_are_coded_and_padded():
    observation, info = make(scene="val/2", max_targets=50).reset(seed=0)
    categories = [entity["category"] for entity in json.loads(info["tool_result"])["entities"]]
    padding = [0] * (50 - len(categories))
    assert observation["categories"].tolist() == [category_codes()[name] for name in categories] + padding
    assert (
        observation["groups"].tolist()
        == [list(dict.fromkeys(categories)).index(c) + 1 for c in categories] + padding
    )
    assert not make(scene=ROOM).reset()[0]["categories"].any()


def test_auto_capture_shows_each_new_pose():
    manual, automatic = started(), started(auto_capture=True)
    stale = manual.step(SIDESTEP)[0]["rgb"]
    observation, *_, info = automatic.step(SIDESTEP)
    np.testing.assert_array_equal(observation["rgb"], manual.step(CAPTURE)[0]["rgb"])
    assert (observation["rgb"] != stale).any()
    assert json.loads(info["tool_result"])["frame"] == "frame_0001.png"


@given(st.integers(0, 2**32))
def test_the_pose_quaternion_is_the_tools_rotation(seed):
    rotation = Rotation.random(random_state=np.random.default_rng(seed))
    vector = pose_vector({"xyz_m": [1, 2, 3], "camera_to_task_rotation": rotation.as_matrix().tolist()})
    assert vector == pytest.approx([1, 2, 3, *np.roll(rotation.as_quat(canonical=True), 1)], abs=1e-6)


def test_hidden_targets_leave_no_trace_in_the_observation_or_the_map():
    def seen(hidden_at):
        env = make(scene=scene_of(cube("a", (4, 0, 0)), cube("b", hidden_at)), render_mode="rgb_array")
        env.reset(seed=0)
        observation, *_, info = env.step(CAPTURE)
        return [array.tobytes() for array in (*observation.values(), env.render())], info

    assert seen((-2, 1, 0)) == seen((-3, -1, 1))


def test_render_shows_the_live_view_and_the_submissions():
    env = started(render_mode="rgb_array")
    pictures = [env.render()]
    for call in (SIDESTEP, submission(env)):
        env.step(call)
        pictures.append(env.render())
    assert pictures[0].shape == (384, 768, 3)
    assert (pictures[0][:, :384] != pictures[1][:, :384]).mean() > 0.3
    assert [(picture == (251, 191, 36)).all(axis=2)[:, 384:].any() for picture in pictures] == [
        False,
        False,
        True,
    ]


def test_human_mode_draws_into_a_window(monkeypatch):
    import pygame

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with started(render_mode="human"):
        shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    np.testing.assert_array_equal(shown, started(render_mode="rgb_array").render())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_human_mode_says_what_to_install(monkeypatch):
    for variable in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(ScoutError, match="xvfb"):
        started(render_mode="human")
    monkeypatch.setitem(sys.modules, "pygame", None)
    with pytest.raises(gym.error.DependencyNotInstalled, match="pygame-ce"):
        started(render_mode="human")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_targets": 10}, "max_targets is 10"),
        ({"max_steps": 0}, "max_steps"),
        ({"max_frames": 10**6}, "max_frames"),
        ({"action_mode": "box"}, "'multidiscrete' or 'dict'"),
        ({"reward_mode": "shaped"}, "reward_mode"),
        ({"scene": "scout8"}, "scout80"),
    ],
)
def test_bad_keywords_are_refused_by_name(options, message):
    with pytest.raises(ScoutError, match=message):
        started(**options)


@pytest.mark.parametrize(
    ("action_mode", "action"),
    [
        ("multidiscrete", 3),
        ("multidiscrete", [10] + [0] * 22),
        ("dict", {"tool": 10}),
        ("dict", {"tool": 0, "x": 1}),
    ],
)
def test_an_action_outside_the_space_is_an_error(action_mode, action):
    with pytest.raises(ScoutError, match=r"(?i)action"):
        started(action_mode=action_mode).step(action)


def test_scenes_are_drawn_from_several_references_unless_the_options_name_one():
    env = make(scene=["val/1", ROOM])
    assert {env.reset(seed=seed)[1]["scene"] for seed in range(10)} == {"val/1", load_scene(ROOM).name}
    assert env.reset(options={"scene": "val/7"})[1]["scene"] == "val/7"
    with pytest.raises(ScoutError, match="no option 'scnee'"):
        env.reset(options={"scnee": "val/7"})
