import copy
import itertools
import pickle
import warnings
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from scout_gym import Episode, ScoutError
from scout_gym.explorers import VIEWS, ExploreWrapper
from scout_gym.mapping import Detection
from tests.envs.test_contract import rollout_digest
from tests.support import cube, scene_of

ENV_ID = "scout_gym:SpatialScoutExplore-v0"
HARD = {
    "pose_noise_m": 0.03,
    "pose_noise_deg": 1.0,
    "withhold_radius": True,
    "detector_options": {"edge_px": 1.0, "miss_rate": 0.2, "confusion_rate": 0.1},
}


def make(**keywords):
    return gym.make(ENV_ID, **{"scene": "val/2"} | keywords)


def rollout(env, seed=0):
    env.action_space.seed(seed)
    steps = [(env.reset(seed=seed)[0], 0.0, False, False, {})]
    while not steps[-1][2]:
        steps.append(env.step(env.action_space.sample()))
    return zip(*steps, strict=True)


@pytest.mark.parametrize("action_mode", ["discrete", "continuous"])
def test_gymnasiums_checker_passes(action_mode, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", ".*different from the unwrapped")
        warnings.filterwarnings("ignore", ".*-v0 is out of date")  # As of any id that has a v1.
        check_env(make(action_mode=action_mode, render_mode="rgb_array"))


@pytest.mark.parametrize(
    "keywords",
    [{}, HARD, {"action_mode": "continuous"}, {"max_captures": 70}, {"reward_mode": "sparse"},
     {"forecasts": False, "resolution": (80, 48)}],
)  # fmt: skip
def test_rewards_add_up_to_the_score_and_observations_keep_to_the_space(keywords):
    env = make(**keywords)
    observations, rewards, _, truncations, infos = rollout(env)
    episode = env.unwrapped.episode
    assert sum(rewards) == pytest.approx(episode.score()["all_mean_iou"]) == infos[-1]["all_mean_iou"]
    assert sum(rewards) > 0.02
    assert any(rewards[:-1]) == ("reward_mode" not in keywords)
    assert episode.finished and not any(truncations)
    assert len(episode.frames) == len(observations) == 1 + keywords.get("max_captures", 32)
    assert all(observation in env.observation_space for observation in observations)
    assert len({tuple((key, type(value)) for key, value in info.items()) for info in infos[1:]}) == 1
    arrays = [array for observation in observations[:4] for array in observation.values()]
    assert not any(np.shares_memory(a, b) for a, b in itertools.combinations(arrays, 2))
    assert env.step(env.action_space.sample())[1:3] == (0.0, True)


def test_the_mapper_works_through_the_real_tools(monkeypatch):
    used, call = Counter(), Episode.call

    def counted(self, name, *arguments):
        result = call(self, name, *arguments)
        used[name] += not result.refused
        return result

    monkeypatch.setattr(Episode, "call", counted)
    rollout(make())
    assert (used["capture_image"], used["finish_mapping"]) == (32, 1)
    assert min(used["triangulate_observations"], used["submit_positions"]) > 10


def test_what_no_photo_shows_changes_no_observation():
    def observations(hidden_at):
        wall = cube("wall", (-4, 0, 0), (0.2, 90, 90), role="structure")
        scene = scene_of(cube("a", (5, 0, -1)), cube("b", hidden_at), wall, start=(0, 0, 0, 0, -12))
        return next(rollout(make(scene=scene, max_captures=12, withhold_radius=True)))

    for one, other in zip(observations((-6, 0, 0)), observations((-8, 3, -1)), strict=True):
        np.testing.assert_equal(one, other)
    assert one["status"][6] == 0.5


@pytest.mark.parametrize("action", [0, 24 * 3 + 7, 503])
def test_an_action_flies_turns_and_tilts_as_its_view_says(action):
    env = make(scene=scene_of(cube("a", (9, 0, 0)), start=(1, 2, 1.45, 90, -12)))
    env.reset(seed=0)
    env.step(action)
    view, (x, y, z, yaw_deg, pitch_deg) = VIEWS[action], env.unwrapped.episode.world_pose
    assert (y - 2, 1 - x, z, pitch_deg) == pytest.approx((view.forward_m, view.left_m, 1.45, view.pitch_deg))
    assert (yaw_deg - 90 - view.turn_deg + 1) % 360 == pytest.approx(1)


def test_a_bump_is_reported_and_puts_a_wall_on_the_map():
    wall = cube("wall", (1.6, 0, 0), (0.2, 9, 9), role="structure")
    env, long_forward = make(scene=scene_of(cube("a", (-5, 0, 0)), wall)), 9
    before, _ = env.reset(seed=0)
    after, *_, info = env.step(long_forward * 24)
    assert info["collided"] and after["status"][2] == 1
    assert after["pose"][0] == pytest.approx(1.25)
    blocked = after["map"].reshape(3, 16, 16)[1]
    assert blocked[6:8, 7:9].max() > 0.7 and not blocked[9:].any()
    travel = [observation["moves"].reshape(21, -1)[long_forward, 1] for observation in (before, after)]
    assert travel[1] < 0.15 < 0.4 < travel[0]


def test_forecasts_say_which_views_will_show_a_known_object():
    env = make(scene=scene_of(cube("a", (3, 0.5, -0.6), 0.4), start=(0, 0, 0, 0, -12)), resolution=96)
    env.reset(seed=0)
    observation, *_ = env.step(2 * 24 + 23)  # Diagonally to the left, then facing 30 degrees right.
    forward, left, up = 10 * observation["entities"][3:6]
    assert (np.hypot(forward, left), up) == pytest.approx((2.18, -0.6), abs=0.15)
    known = observation["views"].reshape(504, -1)[:48, 4]
    shown = np.array([copy.deepcopy(env).step(action)[0]["entities"][9] for action in range(48)])
    assert shown[known > known.max() / 2].all()
    assert (known[shown == 0] == 0).mean() > 0.85


def test_a_mirrored_scene_has_mirrored_forecasts():
    def key(view, side):
        return (
            round(view.forward_m, 3),
            round(side * view.left_m, 3),
            side * view.turn_deg % 360,
            view.pitch_deg,
        )

    def forecasts(side, actions):
        things = cube("a", (3, 0.5 * side, -0.6), 0.4), cube("b", (4, -1.1 * side, -0.2), 0.5)
        env = make(scene=scene_of(*things, start=(0, 0, 0, 0, -12)))
        env.reset(seed=0)
        return [env.step(action)[0] for action in actions][-1]["views"].reshape(504, -1)

    numbers = {key(view, 1): number for number, view in enumerate(VIEWS)}
    twins, actions = [numbers[key(view, -1)] for view in VIEWS], [2 * 24 + 23, 7 * 24 + 3]
    one, other = forecasts(1, actions), forecasts(-1, [twins[action] for action in actions])
    assert one[:, 1:].max(axis=0).astype(bool).sum() >= 10
    assert np.abs(one - other[twins]).mean() < 0.05 * np.abs(one - other).mean()


def test_equal_seeds_agree_and_a_copy_goes_on_identically():
    first, second = (make(scene=["val/2", "val/3"], max_captures=8, **HARD) for _ in range(2))
    rollout(second, seed=9)
    for env in (first, second):
        env.reset(seed=0)
        env.step(40)
    envs = first, second, copy.deepcopy(first), pickle.loads(pickle.dumps(first))
    assert len({rollout_digest(env, 12) for env in envs}) == 1


def test_the_native_vector_env_gives_what_the_synchronous_one_gives():
    results = []
    for mode in ("vector_entry_point", "sync"):
        envs = gym.make_vec(ENV_ID, 3, mode, scene=["val/2", "val/3"], max_captures=3)
        envs.action_space.seed(0)
        results.append([envs.reset(seed=0), *(envs.step(envs.action_space.sample()) for _ in range(6))])
        envs.close()
    np.testing.assert_equal(*results)


def test_a_users_detector_sees_only_names_and_photos():
    def factory(categories, seed):
        assert categories == ["a"]

        def detect(frame, image):
            rows, columns = np.nonzero(image[..., 0] > 128)
            box = len(rows) and (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
            return [Detection("a", box)] if box else []

        return detect

    inner = gym.make("SpatialScout-v0", scene=scene_of(cube("a", (4, 0, -0.5), 0.6)))
    env = ExploreWrapper(inner, detector=factory, max_captures=2)
    assert env.reset(seed=0)[1]["privileged"] is False
    assert make().reset(seed=0)[1]["privileged"] is True
    assert env.step(3 * 24 + 23)[1] + env.step(2 * 24 + 23)[1] > 0.5


def test_each_kind_of_detector_noise_costs_score():
    options = {}, {"edge_px": 3}, {"miss_rate": 0.7}, {"confusion_rate": 0.7}
    exact, *noisy = (sum(list(rollout(make(detector_options=each)))[1]) for each in options)
    assert all(0 < score < 0.85 * exact for score in noisy)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"detector": "masks"}, "mask"),
        ({"detector_options": {"edge": 1}}, "edge"),
        ({"detector_options": {"miss_rate": 2}}, "miss_rate"),
        ({"max_captures": 0}, "max_captures"),
        ({"max_steps": 9}, "max_captures"),
        ({"action_mode": "dict"}, "continuous"),
    ],
)
def test_a_bad_keyword_is_refused_by_name(keywords, words):
    with pytest.raises(ScoutError, match=words):
        make(**keywords)


@pytest.mark.parametrize(
    ("mode", "action"), [("discrete", 504), ("discrete", 1.5), ("continuous", [np.nan] * 5)]
)
def test_a_bad_action_is_refused_and_costs_nothing(mode, action):
    env = make(action_mode=mode, disable_env_checker=True)
    env.reset(seed=0)
    with pytest.raises(ScoutError, match="An action is"):
        env.step(action)
    assert len(env.unwrapped.episode.frames) == 1
