"""Where episodes are played: scene functions, `Scene` objects, random starts and curricula."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

from scout_gym import Episode, SceneError, ScoutError, load_scene
from scout_gym.envs.starts import random_start
from scout_gym.sb3 import make_vec_env
from tests.support import ROOM, cube, scene_of

ENV_IDS = ["SpatialScout-v0", "SpatialScoutExplore-v0", "SpatialScoutExplore-v1"]
START = (1, 1, 1.2, 30, 0)


def make(env_id="SpatialScout-v0", **keywords):
    return gym.make(env_id, resolution=16, **keywords)


def played(env, **reset):
    env.reset(**reset)
    return env.get_wrapper_attr("episode").scene


def scenes_of(envs):
    envs = getattr(envs.unwrapped, "_vector", envs.unwrapped)
    return envs.scenes if hasattr(envs, "scenes") else [e.unwrapped.episode.scene for e in envs.envs]


def small(env_id):
    return {"resolution": 16, "scene": "val/0"} | ({"pool_size": 2} if env_id.endswith("v1") else {})


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_a_scene_function_is_given_the_envs_generator_and_the_keywords_apply_to_its_answer(env_id):
    def choose(rng):
        return [load_scene("val/0"), "val/1", ["val/2"]][rng.integers(3)]

    env = make(env_id, scene=choose, target_count=4)
    scenes = [played(env, seed=seed) for seed in range(12)]
    expected = [f"val/{np.random.default_rng(seed).integers(3)}" for seed in range(12)]
    assert [scene.name for scene in scenes] == expected and len(set(expected)) == 3
    assert {len(scene.targets) for scene in scenes} == {4}
    with pytest.raises(SceneError, match="scene function must return"):
        make(env_id, scene=lambda rng: None).reset()


@pytest.mark.parametrize("reference", ["train/41", "hard-val/0"])
@pytest.mark.parametrize(
    "keywords",
    [
        {"camera_start": START},
        {"target_count": 9},
        {"distractors": True},
        {"target_count": 9, "camera_start": START, "distractors": True},
    ],
)
def test_keywords_do_to_a_home_what_they_do_to_its_reference(reference, keywords):
    expected, home = load_scene(reference, **keywords), load_scene(reference)
    for scene in (played(make(scene=home, **keywords)), played(make(**keywords), options={"scene": home})):
        assert (scene.digest, scene.layout) == (expected.digest, expected.layout)


def test_keywords_keep_what_a_user_has_changed_in_a_scene():
    home = load_scene("train/41")
    near = cube("near", home.camera_start.position + np.array([0.3, 0, 0]), 0.1)
    scene = played(make(scene=replace(home, instances=(*home.instances, near)), target_count=3))
    assert near in scene.targets and len(scene.targets) == 3

    row = scene_of(*(cube(name, (x, 0, 0), 0.5) for x, name in enumerate("abc", 2)))
    for distractors, roles in ((False, ["target"]), (True, ["distractor", "distractor", "target"])):
        keywords = {"target_count": 1, "camera_start": (6, 0, 0, 180, 0), "distractors": distractors}
        scene = played(make(scene=row, **keywords))
        assert ([one.role for one in scene.instances], scene.targets[0].id) == (roles, "c")


@pytest.mark.parametrize("keywords", [{"scale": 2}, {"up": "z"}, {"distractors": True}])
def test_a_keyword_that_a_scene_cannot_take_is_refused_unless_the_env_itself_applied_it(keywords):
    with pytest.raises(SceneError, match=next(iter(keywords))):
        make(scene=scene_of(cube("a", (3, 0, 0))), **keywords).reset()
    env = make(scene=ROOM, camera_start=START, **keywords)
    scene = played(env)
    assert played(env, options={"scene": scene}) is scene


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_random_starts_follow_the_seed_and_are_what_those_five_numbers_would_give(env_id):
    env = make(env_id, scene="val/3", camera_start="random", target_count=5)
    first, second, again = played(env, seed=0), played(env), played(env, seed=0)
    assert first.camera_start == again.camera_start != second.camera_start
    assert first.digest == load_scene("val/3", camera_start=first.camera_start, target_count=5).digest
    with pytest.raises(ScoutError, match='"random" or five numbers'):
        make(env_id, camera_start="Random")


@pytest.mark.parametrize("reference", ["val/3", "hard-val/1"])
@pytest.mark.parametrize("knows_rooms", [True, False])
def test_random_starts_are_spread_over_the_free_floor(reference, knows_rooms):
    """The renderer's depth is the second route: it must show a floor, a ceiling and nothing close by."""
    home, rng = load_scene(reference), np.random.default_rng(0)
    starts = [random_start(home if knows_rooms else replace(home, layout=None), rng) for _ in range(40)]
    renderer, rooms = Episode(home, 16, antialias=False).renderer, set()
    for start in starts:
        ahead, below, above = (renderer.labels(start._replace(pitch_deg=p)).depth[8, 8] for p in (0, -90, 90))
        assert ahead > 0.5 and below > 1.25 and above > 0
        boxes = np.array([room["box"] for room in home.layout["rooms"]])
        rooms.update(np.flatnonzero(((boxes[:, :2] < start[:2]) & (boxes[:, 2:] > start[:2])).all(axis=1)))
    assert len(rooms) >= min(len(boxes), 3)
    assert len({int(start.yaw_deg // 90) for start in starts}) == 4


def test_a_file_has_random_starts_and_a_scene_with_no_room_says_so():
    env = make(scene=ROOM, camera_start="random", target_count=2)
    scenes = [played(env, seed=seed) for seed in range(3)]
    assert len({scene.camera_start for scene in scenes}) == 3
    for scene in scenes:
        loaded = load_scene(ROOM, camera_start=scene.camera_start, target_count=2)
        assert [one.id for one in scene.targets] == [one.id for one in loaded.targets]
    walls = [cube(f"wall{n}", (n / 2, 0, 0), (0.01, 9, 9), role="structure") for n in range(-6, 7)]
    with pytest.raises(SceneError, match="found no place"):
        make(scene=scene_of(cube("a", (0.2, 0, 0), 0.1), *walls), camera_start="random").reset(seed=0)


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_a_curriculum_changes_the_next_episode_and_not_the_running_one(env_id):
    env = make(env_id, scene="val/0", target_count=3)
    env.reset(seed=0)
    env.set_wrapper_attr("target_count", 8)
    env.unwrapped.scene = "val/1"
    assert len(env.get_wrapper_attr("episode").scene.targets) == 3
    for name, value in (("target_count", 0), ("scene", "nowhere"), ("camera_start", "here")):
        with pytest.raises(ScoutError):
            env.set_wrapper_attr(name, value)
    assert played(env).digest == load_scene("val/1", target_count=8).digest
    assert (env.get_wrapper_attr("scene"), env.get_wrapper_attr("target_count")) == ("val/1", 8)


@pytest.mark.parametrize("env_id", [*ENV_IDS, "SpatialScoutGuard-v0"])
def test_an_attribute_that_could_have_no_effect_is_refused(env_id):
    env = make(env_id)
    others = {"frames": 3} if "Guard" in env_id else {"collisions": "Explore" not in env_id, "max_targets": 9}
    for name, value in ({"resolution": 32, "reward_mode": "other"} | others).items():
        with pytest.raises(ScoutError, match=f"{name} is fixed"):
            env.set_wrapper_attr(name, value)
    env.set_wrapper_attr("resolution", 16)


def test_the_budgets_can_be_set():
    env = make(scene="val/0")
    env.set_wrapper_attr("max_steps", 1)
    explorer = make(ENV_IDS[1], scene="val/0")
    explorer.set_wrapper_attr("max_captures", 1)
    for each, action in ((env, np.zeros(23, int)), (explorer, 0)):
        each.reset(seed=0)
        assert each.step(action)[2]
    with pytest.raises(ScoutError, match="max_steps is fixed"):
        explorer.set_wrapper_attr("max_steps", 5)


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_a_curriculum_reaches_the_episodes_that_a_vector_env_starts_by_itself(env_id):
    envs = gym.make_vec(env_id, 2, max_episode_steps=1, target_count=3, **small(env_id))
    envs.reset(seed=0)
    envs.set_attr("target_count", 8)
    envs.scene = choose = lambda rng: "val/1"
    envs.step(envs.action_space.sample())
    assert {(scene.name, len(scene.targets)) for scene in scenes_of(envs)} == {("val/0", 3)}
    envs.step(envs.action_space.sample())
    assert {(scene.name, len(scene.targets)) for scene in scenes_of(envs)} == {("val/1", 8)}
    assert (envs.get_attr("scene"), envs.target_count) == ((choose, choose), 8)
    with pytest.raises(ScoutError, match=r"pass \[value\] \* 2"):
        envs.set_attr("scene", ["val/0", "val/1", "val/2"])
    envs.close()


@pytest.mark.parametrize(
    ("env_id", "more"), [*((env_id, {}) for env_id in ENV_IDS), (ENV_IDS[0], {"wrapper_class": gym.Wrapper})]
)
def test_a_curriculum_works_through_stable_baselines(env_id, more):
    envs = make_vec_env(env_id, 2, target_count=3, **small(env_id), **more)
    envs.reset()
    envs.set_attr("target_count", 8)
    envs.env_method("set_wrapper_attr", "camera_start", "random")
    envs.reset()
    scenes = scenes_of(envs)
    assert [len(scene.targets) for scene in scenes] == envs.get_attr("target_count") == [8, 8]
    assert load_scene("val/0").camera_start not in [scene.camera_start for scene in scenes]
    assert envs.action_space.scout_gym["settings"]["target_count"] == 8
    envs.close()


def test_the_batched_envs_share_one_value_and_keep_their_pool_if_it_is_unchanged():
    envs = gym.make_vec(ENV_IDS[2], 2, camera_start="random", **small(ENV_IDS[2]))
    envs.reset(seed=0)
    pool = envs.pool.scenes
    envs.set_attr("scene", "val/0")
    assert envs.pool.scenes == pool and len({scene.camera_start for scene in pool}) == 2
    for name, values, message in (("target_count", [3, 4], "cannot differ"), ("target_cont", 3, "Did you")):
        with pytest.raises(ScoutError, match=message):
            envs.set_attr(name, values)
    envs.close()
