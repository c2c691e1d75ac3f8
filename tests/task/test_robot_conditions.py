"""The conditions that make up `robot`, and the open list."""

import json
import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from scout_gym import Conditions, Episode, ScoutError, ToolCall, load_scene
from scout_gym.task.dialogue import opening
from scout_gym.task.running_score import RunningScore
from scout_gym.task.turns import Turns
from tests.cli.conftest import scout  # noqa: F401
from tests.support import cube, scene_of

ROBOT = Conditions.named("robot")


def play(seed=0, **conditions):
    return Episode(scene_of(cube("a", (9, 9, 0))), 16, conditions=Conditions(**conditions), seed=seed)


def jump(episode, x, y, z):
    return episode.call("set_camera_position", {"x": x, "y": y, "z": z})


def test_the_camera_stops_at_the_height_limit():
    episode = play(max_rise_m=0.4)
    assert jump(episode, 1, 0, 0.4).data["collided"] is False
    result = jump(episode, 2, 0, 13).data
    assert result["collided"] is True and result["xyz_m"] == pytest.approx([2, 0, 0.4])
    assert episode.call("move_camera", {"forward": 0, "right": 0, "up": 1}).data["xyz_m"][2] == pytest.approx(
        0.4
    )


def test_photos_run_out():
    episode = play(max_photos=2)
    results = [episode.call("capture_image") for _ in range(3)]
    assert [result.data.get("photos_left") for result in results] == [1, 0, None]
    assert "all 2 captures" in results[2].data["error"] and len(episode.frames) == 3


def test_the_path_runs_out_in_mid_flight_and_turning_stays_free():
    episode = play(max_path_m=5)
    assert jump(episode, 3, 0, 0).data["path_left_m"] == 2
    result = jump(episode, 3, 4, 0).data
    assert result["path_left_m"] == 0 and result["xyz_m"] == pytest.approx([3, 2, 0])
    assert "all 5 m" in jump(episode, 0, 0, 0).data["error"]
    assert not episode.call("rotate_camera", {"yaw_deg": 90, "pitch_deg": 0}).refused


def test_a_flight_that_is_stopped_costs_only_what_was_flown():
    episode = Episode(
        scene_of(cube("a", (2, 0, 0))), 16, conditions=Conditions(collisions=True, max_path_m=5)
    )
    assert jump(episode, 9, 0, 0).data["path_left_m"] == 3.75


def test_odometry_error_grows_with_the_root_of_the_path_and_going_home_does_not_undo_it():
    def errors(laps, seed):
        episode = play(seed, drift_m=0.01, drift_deg=0.1)
        for _ in range(laps):
            jump(episode, 0.5, 0, 0)
            told = jump(episode, 0, 0, 0).data
        assert told == episode.call("get_camera_pose").data and math.hypot(*told["xyz_m"]) < 0.05
        (cos, _, _), (sin, _, _), _ = told["camera_to_task_rotation"]
        return told["xyz_m"][2] - episode.world_pose.z, math.degrees(math.atan2(sin, cos))

    for laps in (1, 25):
        spreads = np.std([errors(laps, seed) for seed in range(200)], axis=0)
        assert spreads == pytest.approx(np.array([0.01, 0.1]) * math.sqrt(laps), rel=0.15)


def test_a_wrong_heading_bends_the_true_path():
    episode = play(drift_deg=10)
    episode.call("rotate_camera", {"yaw_deg": 180, "pitch_deg": 0})
    copy = pickle.loads(pickle.dumps(episode))
    told = jump(episode, 4, 0, 0).data
    assert told == jump(copy, 4, 0, 0).data and told["xyz_m"] == pytest.approx([4, 0, 0])
    assert math.hypot(*episode.world_pose[:2]) == pytest.approx(4) and abs(episode.world_pose.y) > 0.05


def test_a_model_is_told_of_every_condition():
    conditions = Conditions.named("robot", open_list=True)
    text = opening(Turns(Episode(load_scene("val/0"), 16, conditions=conditions), 10))
    for words in (
        "collided",
        "loose bound",
        "0.35 m above",
        "100 photos",
        "100 m in all",
        "odometry",
        "mug_1",
    ):
        assert words in text
    assert Conditions().notices() == []


@pytest.mark.parametrize(
    "keywords",
    [
        {"max_photos": 2.5},
        {"max_photos": True},
        {"max_path_m": -1},
        {"max_rise_m": math.nan},
        {"drift_m": 2},
        {"open_list": 1},
        {"conditions": "robots"},
    ],
)
def test_a_bad_condition_is_named(keywords):
    with pytest.raises(ScoutError, match=next(iter(keywords))):
        gym.make("SpatialScout-v0", **keywords)


@pytest.mark.parametrize("env_id", ["SpatialScout-v0", "SpatialScoutExplore-v0", "SpatialScoutExplore-v1"])
@pytest.mark.parametrize("open_list", [False, True])
def test_every_env_takes_the_conditions_and_keywords_add_to_them(env_id, open_list):
    env = gym.make(
        env_id, scene="hard-val/0", resolution=32, conditions="robot", max_path_m=2, open_list=open_list
    )
    env.action_space.seed(0)
    env.reset(seed=0)
    for _ in range(30):
        observation, _, over, _, _ = env.step(env.action_space.sample())
        assert observation in env.observation_space
        if over:
            break
    assert env.unwrapped.episode.conditions == Conditions.named(ROBOT, max_path_m=2, open_list=open_list)


@pytest.mark.parametrize("env_id", ["SpatialScout-v0", "SpatialScoutExplore-v0", "SpatialScoutExplore-v1"])
def test_every_vector_env_takes_the_conditions_and_plays_as_its_single_envs_do(env_id):
    keywords = {"scene": "hard-val/0", "resolution": 24, "conditions": "robot", "max_path_m": 2}
    ours, theirs = (
        gym.make_vec(env_id, 2, num_threads=2, **keywords),
        gym.make_vec(env_id, 2, "sync", **keywords),
    )
    assert data_equivalence(ours.reset(seed=0), theirs.reset(seed=0), exact=True)
    ours.action_space.seed(0)
    for _ in range(10):  # A ring's episode ends within them.
        actions = ours.action_space.sample()
        assert data_equivalence(ours.step(actions), theirs.step(actions), exact=True)
    assert ours.envs[1].unwrapped.episode.conditions == Conditions.named(ROBOT, max_path_m=2)


def test_a_ring_cannot_outlast_the_photos():
    with pytest.raises(ScoutError, match="max_photos is 3"):
        gym.make("SpatialScoutExplore-v1", max_photos=3)


def open_episode():
    return Episode(load_scene("hard-val/0"), 16, conditions=Conditions(open_list=True))


def submit(episode, centres):
    return episode.call(
        "submit_positions", {"predictions": [{"id": i, "xyz_m": xyz} for i, xyz in centres.items()]}
    )


def test_an_open_list_gives_no_id_and_no_count():
    episode = open_episode()
    listing = episode.call("list_entities").data
    assert listing.keys() == {"categories", "target_radius_m"}
    assert listing["categories"] == sorted({target.category for target in episode.scene.targets})
    name = listing["categories"][0]
    result = submit(
        episode, dict.fromkeys([f"{name}_1", f"{name}_77", name, f"{name}_01", "yeti_1"], (0, 0, 0))
    ).data
    assert (result["accepted"], result["entity_total"]) == (2, None) and len(
        result["rejected_unknown_ids"]
    ) == 3
    assert episode.call("finish_mapping").data["total"] is None


def test_on_an_open_list_ids_do_not_matter_and_a_false_submission_costs_as_much_as_a_miss():
    episode = open_episode()
    start, targets = episode.scene.camera_start, episode.scene.targets
    right = {f"{t.category}_{100 - n}": start.to_camera(t.centre).tolist() for n, t in enumerate(targets)}
    submit(episode, right)
    assert episode.score()["all_mean_iou"] == pytest.approx(1) and episode.score()["success"]
    # One repeats an object that is already found, and one is in mid air.
    submit(
        episode,
        {f"{targets[0].category}_1": next(iter(right.values())), f"{targets[1].category}_2": [0, 0, 0]},
    )
    score, count = episode.score(), len(targets)
    assert score["all_mean_iou"] == score["id_blind_mean_iou"] == pytest.approx(count / (count + 2))
    assert score["coverage"] == 1 and score["mean_centre_error_m"] == pytest.approx(0, abs=1e-6)
    assert RunningScore(episode.answer).update(episode.submissions, []) == score["all_mean_iou"]


def test_the_env_deals_an_open_lists_categories_round_its_rows():
    env = gym.make("SpatialScout-v0", scene="hard-val/0", resolution=16, open_list=True, max_targets=120)
    observation, info = env.reset(seed=0)
    names = json.loads(info["tool_result"])["categories"]
    assert np.ptp(np.bincount(observation["groups"])[1:]) <= 1 and observation["groups"].max() == len(names)
    call = ToolCall("submit_positions", {"predictions": [{"id": f"{names[0]}_400", "xyz_m": [0, 0, 0]}]})
    assert json.loads(env.step(call)[4]["tool_result"])["accepted"] == 1


@pytest.mark.parametrize(
    ("agent", "low", "high"), [("oracle", 0.999, 1), ("blind", 0, 0.05), ("sweep", 0.05, 0.9)]
)
def test_a_run_records_scores_and_replays_the_conditions(scout, agent, low, high):  # noqa: F811
    scene = "--scene", "hard-val/2", "--target-count", 12, "--resolution", 96
    harder = "--conditions", "robot", "--max-photos", 20, "--open-list"
    done = scout("run", "--agent", agent, *scene, *harder, "--out", "run", "--json")
    assert done.status == 0, done.err
    scores = json.loads(scout("score", "run", "--json", "--causes").out)
    assert low <= scores["macro"]["all_mean_iou"] <= high and not scores["causes"]["not_replayed"]
    assert scores["tasks"]["hard-val_2"]["captures"] <= 20
    again = scout("run", "--agent", agent, *scene, "--out", "run")
    assert again.status == 2 and "--max-rise-m" in again.err
