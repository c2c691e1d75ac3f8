"""What an env shows: the field of view, the privileged sensors and the view from above."""

import json
import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from scout_gym import ScoutError, ToolCall
from scout_gym.envs.overview import PLAN_PX, _floor_plan
from scout_gym.scenes.library import category_codes
from scout_gym.wrappers import VLMWrapper
from tests.batched.gpu import GPUS
from tests.envs.test_scene_keywords import ENV_IDS
from tests.support import cube, scene_of

SENSORS = ("depth", "semantic")


def called(env, name, **arguments):
    observation, *_, info = env.step(ToolCall(name, arguments))
    return observation, json.loads(info["tool_result"])


@pytest.mark.parametrize("fov_deg", [10, 90, 150])
def test_the_field_of_view_is_vertical_and_the_tools_agree_with_the_photo(fov_deg):
    top_m = 4 * math.tan(math.radians(fov_deg / 2))
    marker = np.array([4, -top_m, top_m / 2])
    scene = scene_of(cube("a", marker, (0.001, top_m / 8, top_m / 8)))
    env = gym.make(ENV_IDS[0], scene=scene, resolution=(128, 64), fov_deg=fov_deg, antialias=False)
    photos = [env.reset(seed=0)[0]["rgb"]]
    assert called(env, "get_camera_intrinsics")[1]["fy"] == pytest.approx(32 * 4 / top_m)
    called(env, "set_camera_position", x=0, y=-top_m, z=0)
    photos.append(called(env, "capture_image")[0]["rgb"])
    pixels = [np.argwhere((rgb == (255, 0, 0)).all(axis=2)).mean(axis=0)[::-1] + 0.5 for rgb in photos]
    np.testing.assert_allclose(pixels, [(96, 16), (64, 16)], atol=0.1)
    seen = [{"frame": f"frame_000{n}.png", "pixel_xy": pixel.tolist()} for n, pixel in enumerate(pixels)]
    found = called(env, "triangulate_observations", id="a", observations=seen)[1]["xyz_m"]
    np.testing.assert_allclose(found, marker, rtol=1e-3)


@pytest.mark.parametrize("env_id", ENV_IDS)
@pytest.mark.parametrize(
    "keywords", [{"fov_deg": 180}, {"fov_deg": "wide"}, {"fov_deg": math.nan}, {"sensors": ["rgb"]}]
)
def test_a_bad_camera_is_refused(env_id, keywords):
    with pytest.raises(ScoutError, match=next(iter(keywords))):
        gym.make(env_id, **keywords)


def test_the_mapper_uses_the_wider_lens_to_its_last_triangulation():
    scores = {}
    for fov_deg in (None, 100):
        env = gym.make(
            ENV_IDS[1], scene=scene_of(cube("a", (4, 0, -0.5), 0.8)), max_captures=2, fov_deg=fov_deg
        )
        env.reset(seed=0)
        episode, points = env.unwrapped.episode, []
        triangulate = episode._triangulate_observations
        episode._triangulate_observations = lambda t=triangulate, p=points, **a: p.append(t(**a)) or p[-1]
        scores[fov_deg] = env.step(3 * 24 + 23)[1] + env.step(2 * 24 + 23)[1]
        assert points[0]["ray_rms_m"] < 1e-6
    assert min(scores.values()) > 0.5 and scores[None] != scores[100]


def test_sensors_hold_the_depth_and_category_of_the_latest_photo():
    wall = cube("wall", (5.5, 0, -5), (1, 20, 12), role="structure")
    scene = scene_of(cube("mug", (3.5, 0, 0)), cube("widget", (3.5, 1.3, 0)), wall)
    env = gym.make(ENV_IDS[0], scene=scene, resolution=32, sensors=SENSORS)
    first, info = env.reset(seed=0)
    places = [16, 16, 16, 0], [16, 3, 29, 16]
    assert first["depth"][places] == pytest.approx([3, 3, 5, 0], abs=1e-3)
    assert first["semantic"][places].tolist() == [category_codes()["mug"], 65535, 0, 0]
    assert info["privileged"] is True
    moved, _ = called(env, "move_camera", forward=1, right=0, up=0)
    assert (moved["depth"] == first["depth"]).all() and not np.shares_memory(moved["depth"], first["depth"])
    assert called(env, "capture_image")[0]["depth"][16, 16] == pytest.approx(2, abs=1e-3)
    with pytest.raises(ScoutError, match="sensors"):
        VLMWrapper(env)


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped version")
@pytest.mark.parametrize("env_id", ENV_IDS)
def test_sensors_alone_make_an_env_privileged_and_keep_to_its_space(env_id):
    keywords = {"scene": "val/0", "resolution": 16}
    keywords |= {"detector": lambda categories, seed: lambda frame, image: []} if "Explore" in env_id else {}
    plain, env = gym.make(env_id, **keywords), gym.make(env_id, sensors="depth", **keywords)
    assert not plain.reset(seed=0)[1].get("privileged") and env.reset(seed=0)[1]["privileged"]
    assert env.observation_space.keys() - plain.observation_space.keys() == {"depth"}
    assert env.observation_space["depth"].shape == env.observation_space["rgb"].shape[:2]
    check_env(gym.make(env_id, sensors=SENSORS, **keywords), skip_render_check=True)


@pytest.mark.parametrize("device", ["cpu", *GPUS])
def test_the_batched_env_has_the_single_envs_lens_and_sensors(device):
    keywords = {"resolution": 24, "max_captures": 18, "fov_deg": 95, "sensors": SENSORS, "labels": True}
    homes, actions = ["val/0", "val/1", "val/0"], np.array([[4, 30, 50], [1, 17, 70]])
    envs = gym.make_vec(ENV_IDS[2], 3, device=device, pool_size=1, **keywords)
    envs.reset(options={"scenes": homes})
    *_, (batch, _, _, _, infos) = (envs.to_numpy(envs.step(row)) for row in actions)
    assert batch in envs.observation_space
    for number, home in enumerate(homes):
        env = gym.make(ENV_IDS[2], scene=home, **keywords)
        env.reset()
        *_, (observation, _, _, _, info) = (env.step(action) for action in actions[:, number])
        for key in SENSORS:
            assert np.isclose(batch[key][number], observation[key], atol=1e-3).mean() > 0.99
        assert len(np.unique(observation["semantic"])) > 3
        if device == "cpu":
            assert (batch["rgb"][number] == observation["rgb"]).all()
            assert infos["all_mean_iou"][number] == pytest.approx(info["all_mean_iou"], abs=1e-8)
    envs.close()


def test_the_view_from_above_shows_the_camera_and_a_submission_where_they_are():
    scene = scene_of(cube("a", (4, 0, -1), 0.5), cube("b", (0, 4, -1), 0.5))
    env = gym.make(ENV_IDS[0], scene=scene, resolution=16, render_mode="top_down")
    env.reset(seed=0)
    before = env.render()
    called(env, "set_camera_position", x=2, y=3, z=0)
    called(env, "submit_positions", predictions=[{"id": "a", "xyz_m": [3, 1, -1]}])
    after = env.render()
    assert (after.shape, after.dtype) == ((PLAN_PX, PLAN_PX, 3), np.uint8)
    plan = _floor_plan(scene, PLAN_PX, PLAN_PX - 32)
    columns, rows = np.rint(plan.pixels([(2.1, 3), (1, 1.5), (3, 1), (3, 3.8)])).astype(int).T
    assert (after != before).any(axis=2)[rows, columns].tolist() == [True, True, True, False]


@pytest.mark.parametrize("env_id", ENV_IDS[1:])
def test_the_explorers_are_filmed_from_above(env_id):
    env = gym.make(env_id, scene="val/0", resolution=16, render_mode="top_down")
    env.reset(seed=0)
    before = env.render()
    env.step(30)
    assert before.shape == (PLAN_PX, PLAN_PX, 3) and (env.render()[:400] != before[:400]).any()


def test_the_batched_env_refuses_the_view_from_above():
    with pytest.raises(ScoutError, match="top_down"):
        gym.make_vec(ENV_IDS[2], 2, render_mode="top_down")
