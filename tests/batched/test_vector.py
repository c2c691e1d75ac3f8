"""The batched env, held to the single env, which plays through `Episode` and its real tools."""

import copy
import gc
import pickle
import threading
import weakref
from dataclasses import replace
from functools import cache

import gymnasium as gym
import numba
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from stable_baselines3 import PPO

from scout_gym import ScoutError, load_scene
from scout_gym._jit import entry_point
from scout_gym.envs.ring.records import layouts
from scout_gym.envs.ring.scoring import SUBMISSION, best_matching
from scout_gym.render.rasterizer import BatchRasterizer
from scout_gym.sb3 import make_vec_env
from scout_gym.task.scoring import best_total, box_iou
from tests.batched.gpu import GPUS
from tests.batched.test_env import ENV_ID
from tests.support import cube, scene_of

HOMES = [f"val/{number}" for number in range(6)]
SHORT = {"scene": HOMES, "resolution": 24, "max_captures": 18, "pool_size": 4}


def sampled(space, count):
    space.seed(0)
    return [space.sample() for _ in range(count)]


def play(scenes, **keywords):
    """The actions of an episode in each scene, and each step's results, the reset's included."""
    envs = gym.make_vec(ENV_ID, len(scenes), labels=True, **keywords)
    actions = sampled(envs.action_space, keywords.get("max_captures", 54) // keywords.get("cameras", 6) - 1)
    observation, info = envs.reset(seed=0, options={"scenes": scenes})
    return actions, [(observation, 0 * info["collided"], None, None, info), *map(envs.step, actions)]


def assert_replays(scenes, **keywords):
    actions, steps = play(scenes, num_threads=1, **keywords)
    for threads in (2, 5):
        assert data_equivalence(
            tuple(play(scenes, num_threads=threads, **keywords)[1][1:]), tuple(steps[1:]), True
        )
    env = gym.make(ENV_ID, labels=True, **keywords)
    for number, scene in enumerate(scenes):
        observation, info = env.reset(options={"scene": scene})
        replay = [(observation, 0.0, None, None, info), *(env.step(action[number]) for action in actions)]
        for (one, reward, ended, _, info), (batch, rewards, endings, _, infos) in zip(
            replay, steps, strict=True
        ):
            np.testing.assert_array_equal(batch["rgb"][number], one["rgb"], strict=True)
            np.testing.assert_allclose(batch["status"][number], one["status"], atol=1e-6)
            np.testing.assert_allclose(batch["pose"][number, :3], one["pose"][:3], atol=1e-6)
            assert abs(batch["pose"][number, 3:] @ one["pose"][3:]) == pytest.approx(1)  # q and -q are alike.
            assert rewards[number] == pytest.approx(reward, abs=1e-8) and (
                ended is None or endings[number] == ended
            )
            for key, value in info.items():
                np.testing.assert_allclose(infos[key][number], value, rtol=0, atol=1e-8, err_msg=key)
        score = env.unwrapped.episode.score()["all_mean_iou"]
        assert sum(step[1][number] for step in steps) == pytest.approx(score, abs=1e-8)
    return steps


def test_hard_homes_replay_too():
    scenes = ["hard-train/0", "hard80/flat_30"]
    steps = assert_replays(scenes, resolution=32, cameras=2, max_captures=24)
    assert sum(step[1] for step in steps).min() > 0


def test_the_bound_of_a_hard_home_is_the_single_envs():
    near = replace(load_scene("hard-train/0"), reach_m=1.5)
    steps = assert_replays([near], resolution=16, cameras=1, max_captures=10, collisions=False)
    assert 0 < sum(step[4]["collided"][0] for step in steps) < 9


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"cameras": 1, "max_captures": 30, "action_mode": "continuous", "reward_mode": "sparse"},
        {"cameras": 7, "resolution": (45, 31), "antialias": True, "distractors": True, "target_count": 12},
        {"withhold_radius": True, "camera_start": (0.3, 0.2, 1.1, 700, 40), "max_captures": 30},
    ],
)
def test_episodes_replayed_through_the_tools_have_the_same_frames_and_scores(keywords):
    steps = assert_replays(HOMES, **keywords)
    assert steps[-1][4]["all_mean_iou"].mean() > 0.05
    assert 0 < np.mean([step[4]["collided"] for step in steps]) < 1


def test_replicacad_replays_too(outside_cases):
    steps = assert_replays(["paper80/replicacad_apt_0"], data=outside_cases / "paper" / "data")
    assert steps[-1][4]["all_mean_iou"] > 0.05


def test_without_collisions_only_the_worlds_bound_stops_a_flight():
    steps = assert_replays([scene_of(cube("box", (12, 0, -1)), start=(14, 0, 0, 0, 0))] * 3, collisions=False)
    stopped = [step[0]["status"][step[4]["collided"], 2] for step in steps]
    assert len(np.hstack(stopped)) and not np.hstack(stopped).any()


def test_the_compiled_matching_finds_scipys_total():
    rng, target = np.random.default_rng(0), layouts(np.float64).target
    types = (numba.from_dtype(kind)[::1] for kind in (SUBMISSION, target))
    match = entry_point(*types)(lambda submissions, targets: best_matching(submissions, targets, targets))
    for size in [1, 2, 3, 5, 8, 13] * 20:
        targets, sent = np.zeros(size, target), np.zeros(size + 1, SUBMISSION)
        targets["centre"], targets["half_size"] = rng.uniform(0.2, 1, (2, size, 3))
        targets["member"], sent["centre"] = np.arange(size), rng.uniform(0, 1.5, (size + 1, 3))
        sent["made"] = rng.random(size + 1) < 0.8
        reach = targets["half_size"][:, None] * [[-1], [1]]
        gains = box_iou((sent["centre"][:-1, None] + reach)[:, None], targets["centre"][:, None] + reach)
        assert match(sent, targets) == pytest.approx(best_total(gains * sent["made"][:-1, None]))


def history(envs, steps=7, seed=3):
    results = [(envs.reset(seed=seed), [scene.name for scene in envs.scenes])]
    for action in sampled(envs.action_space, steps):
        results.append((envs.step(action), [scene.name for scene in envs.scenes]))
    return tuple((outcome, tuple(names)) for outcome, names in results)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_autoreset_mode_agrees_with_the_synchronous_one(mode):
    keywords = {"scene": "val/2", "resolution": 24, "max_captures": 18}
    ours = gym.make_vec(ENV_ID, 3, autoreset_mode=mode, **keywords)
    theirs = gym.make_vec(ENV_ID, 3, "sync", {"autoreset_mode": mode}, **keywords)
    assert (ours.action_space, ours.observation_space) == (theirs.action_space, theirs.observation_space)
    histories = [[envs.reset(seed=0)] for envs in (ours, theirs)]
    for number, action in enumerate(sampled(ours.action_space, 9)):
        for envs, results in zip((ours, theirs), histories, strict=True):
            results.append(envs.step(action))
            # One early reset takes the envs out of step with each other.
            mask = results[-1][2] * (mode is AutoresetMode.DISABLED) | (np.arange(3) == 1) * (number == 0)
            if mask.any():
                results.append(envs.reset(options={"reset_mask": mask}))
    for mine, other in zip(
        *histories, strict=True
    ):  # Only now, so that a buffer that was used twice would show.
        assert data_equivalence(mine[:-1], other[:-1]) and mine[0] in ours.observation_space
        assert data_equivalence(present(mine[-1]), present(other[-1]))


def kept(values):
    return tuple(values) if values.dtype == object else values


def present(infos):
    """Only the values that Gymnasium's masks vouch for."""
    return {
        key: present(values) if key == "final_info" else kept(values[infos[f"_{key}"]])
        for key, values in infos.items()
        if not key.startswith("_")
    }


def test_the_pool_is_renewed_at_its_rate_from_the_seed_alone_and_lets_old_homes_go():
    keywords = SHORT | {"scene": "train", "target_count": 3, "max_captures": 12, "episodes_per_home": 4}
    envs = gym.make_vec(ENV_ID, 8, autoreset_mode="SameStep", num_threads=1, **keywords)
    first = history(envs, 14)
    names = [set(names) for _, names in first]
    # Each round of 8 episodes moves the window of 4 on by 2 homes.
    assert all(len(one) <= 4 for one in names) and 24 <= len(set().union(*names)) <= 4 + 2 * 14
    assert not any(a & b for a, b in zip(names, names[2:], strict=False))
    assert len(envs._tables.homes) < 24
    other = gym.make_vec(ENV_ID, 8, autoreset_mode="SameStep", num_threads=3, **keywords)
    assert names[0].isdisjoint(history(other, 0, seed=4)[0][1])
    assert [names for _, names in history(other, 14)] == [names for _, names in first]


def test_episodes_survive_the_renewal_of_the_tables_and_the_arrival_of_a_wider_home():
    def last_rewards(disturbed, reward_mode):
        envs, rewards = gym.make_vec(ENV_ID, 2, resolution=32, reward_mode=reward_mode), []
        envs.reset(options={"scene": load_scene("val/0", target_count=8)})
        for number, action in enumerate(sampled(envs.action_space, 8)):
            for home in range(4 * disturbed):
                wide = scene_of(
                    *(cube(f"{n}", (2, n / 9, home), 0.1, group="box") for n in range(5 + 6 * number))
                )
                envs.reset(options={"scene": wide, "reset_mask": np.array([True, False])})
            rewards.append(envs.step(action)[1][1])
        assert len(envs._tables.homes) < 24
        return rewards

    for reward_mode in ("dense", "proxy"):
        calm = last_rewards(False, reward_mode)
        assert sum(calm) > 0.05 and last_rewards(True, reward_mode) == calm


def test_a_copy_goes_on_alike_and_closing_ends_the_threads():
    before = set(threading.enumerate())
    envs = gym.make_vec(ENV_ID, 3, num_threads=3, episodes_per_home=2, **SHORT)
    history(envs, 1)
    twins = copy.deepcopy(envs), pickle.loads(pickle.dumps(envs)), envs
    first, *others = (tuple(map(one.step, sampled(envs.action_space, 6))) for one in twins)
    assert all(data_equivalence(first, other, exact=True) for other in others)
    for one in twins:
        one.close()
    assert set(threading.enumerate()) <= before
    gone = weakref.ref(envs)
    del envs, twins, one
    gc.collect()
    assert gone() is None


@cache
def proxy_and_real():
    return [play(HOMES * 6, reward_mode=mode)[1] for mode in ("proxy", "dense")]


def test_the_proxy_is_never_called_a_score_and_ranks_episodes_as_the_mapper_does():
    proxy, real = proxy_and_real()
    assert "all_mean_iou" not in proxy[-1][4]
    np.testing.assert_allclose(sum(step[1] for step in proxy), proxy[-1][4]["proxy_iou"])
    # Each home's mean is taken out, so that only the choice of moves is left to agree on.
    scores = np.reshape([proxy[-1][4]["proxy_iou"], real[-1][4]["all_mean_iou"]], (2, 6, 6))
    assert np.corrcoef((scores - scores.mean(axis=1, keepdims=True)).reshape(2, -1))[0, 1] > 0.6


@pytest.mark.parametrize("device", GPUS)
def test_the_gpu_steps_as_the_cpu_does(device):
    _, steps = play(HOMES, device=device)
    tensors = [*steps[-1][0].values(), *steps[-1][1:4], *steps[-1][4].values()]
    assert all(isinstance(one, torch.Tensor) and one.is_cuda == (device == "cuda") for one in tensors)
    for (batch, rewards, _, _, infos), cpu in zip(steps, play(HOMES, reward_mode="proxy")[1], strict=True):
        np.testing.assert_allclose(batch["status"].cpu(), cpu[0]["status"], atol=1e-3)
        np.testing.assert_allclose(batch["pose"][:, :3].cpu(), cpu[0]["pose"][:, :3], atol=1e-3)
        assert np.abs(batch["rgb"].cpu().numpy().astype(int) - cpu[0]["rgb"]).mean() < 0.5
        assert (infos["mask"].cpu().numpy() == cpu[4]["mask"]).mean() >= 0.999
        np.testing.assert_allclose(rewards.cpu(), cpu[1], atol=0.005)


@pytest.mark.parametrize("device", GPUS)
def test_on_the_gpu_episodes_reset_and_stable_baselines_gets_arrays(device):
    envs = gym.make_vec(ENV_ID, 3, device=device, autoreset_mode="SameStep", **SHORT)
    first, _ = envs.reset(seed=0)
    actions = torch.zeros(3, dtype=torch.long, device=first["rgb"].device)
    envs.step(actions)
    envs.reset(options={"reset_mask": actions == torch.arange(3, device=actions.device)})
    observation, _, ended, _, infos = envs.step(actions)
    assert ended.tolist() == [False, True, True] and observation["status"][:, 0].tolist() == [0.5, 1, 1]
    assert infos["final_obs"]["status"][1:, 0].tolist() == [0, 0]
    wrapped = make_vec_env(ENV_ID, 2, device=device, **SHORT)
    wrapped.reset()
    *_, (_, _, _, infos) = (wrapped.step(np.zeros(2, int)) for _ in range(2))
    assert infos[1]["terminal_observation"] in wrapped.observation_space
    assert infos[1]["episode"]["r"] == pytest.approx(infos[1]["proxy_iou"])
    with pytest.raises(ScoutError, match="On cuda, reward_mode must be 'proxy'"):
        gym.make_vec(ENV_ID, 2, device=device, reward_mode="dense")


@pytest.mark.parametrize("action_mode", ["discrete", "continuous"])
def test_ppo_trains_on_it_with_its_own_cnn(action_mode):
    envs = make_vec_env(ENV_ID, 4, seed=0, action_mode=action_mode, **SHORT | {"resolution": 36})
    model = PPO("MultiInputPolicy", envs, n_steps=4, batch_size=16, n_epochs=1).learn(16)
    assert type(model.policy.features_extractor.extractors["rgb"]).__name__ == "NatureCNN"
    assert len(model.ep_info_buffer) == 8
    with pytest.raises(ScoutError, match="cameras is fixed"):
        envs.set_attr("cameras", 3)


def test_gymnasiums_vector_wrappers_work():
    envs = gym.wrappers.vector.RecordEpisodeStatistics(gym.make_vec(ENV_ID, 2, labels=True, **SHORT))
    envs = gym.wrappers.vector.DictInfoToList(envs)
    envs.reset(seed=0)
    *_, (_, _, _, _, infos) = map(envs.step, sampled(envs.action_space, 2))
    assert [info["episode"]["r"] for info in infos] == pytest.approx([info["all_mean_iou"] for info in infos])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"pose_noise_m": 0.1, "device": "cuda"}, "With pose_noise_m, .* Leave out this device"),
        ({"conditions": "robot", "pool_size": 4, "reward_mode": "proxy"}, "pool_size and reward_mode"),
        ({"detector": "vision"}, "cannot take this detector"),
        ({"detector_options": {"miss_rate": 0.1}}, "cannot take this detector"),
        ({"pool_size": 0}, "pool_size must be"),
        ({"episodes_per_home": 0.5}, "episodes_per_home must be"),
        ({"render_mode": "human"}, "no window"),
    ],
)
def test_a_keyword_that_cannot_be_obeyed_is_refused(keywords, message):
    with pytest.raises(ScoutError, match=message):
        gym.make_vec(ENV_ID, 2, **keywords)


@pytest.mark.parametrize("method", ["add", "render"])
def test_an_interrupted_step_asks_for_a_reset_which_mends_everything(method, monkeypatch):
    def interrupt(*arguments, **keywords):
        if threading.current_thread() is not threading.main_thread():  # The one that makes homes.
            return real(*arguments, **keywords)
        monkeypatch.undo()
        raise KeyboardInterrupt

    real = getattr(BatchRasterizer, method)
    envs, twin = (
        gym.make_vec(ENV_ID, 2, **SHORT | {"pool_size": 1, "episodes_per_home": 1}) for _ in range(2)
    )
    history(envs, 2)
    monkeypatch.setattr(BatchRasterizer, method, interrupt)
    with pytest.raises(KeyboardInterrupt):
        envs.step([0, 0])
    with pytest.raises(gym.error.ResetNeeded, match="interrupted"):
        envs.step([0, 0])
    mine, other = ([step[0] for step in history(one)] for one in (envs, twin))
    assert data_equivalence(tuple(mine), tuple(other), exact=True)


def test_narrow_integers_are_plain_numbers():
    envs = gym.make_vec(ENV_ID, 50, **SHORT | {"cameras": np.uint8(6), "resolution": 16})
    assert envs.reset(seed=0)[0]["rgb"].reshape(50, -1).any(axis=1).all()


def test_the_pool_makes_no_home_that_the_next_draw_cannot_use():
    envs = gym.make_vec(ENV_ID, 64, episodes_per_home=1, **SHORT)
    envs.reset(seed=0)
    assert sorted(envs.pool._coming) == list(range(64, 69))


@pytest.mark.parametrize("device", GPUS)
def test_the_gpus_tables_may_grow_within_and_outside_inference_mode(device):
    envs = gym.make_vec(ENV_ID, 1, device=device, **SHORT)
    with torch.inference_mode():
        envs.reset(options={"scene": "val/0"})
    assert envs.reset(options={"scene": "val/1"})[0]["rgb"].any()


def test_a_bad_step_or_reset_is_named_and_changes_nothing():
    envs, twin = (gym.make_vec(ENV_ID, 2, **SHORT) for _ in range(2))
    with pytest.raises(gym.error.ResetNeeded):
        envs.step([0, 0])
    envs.reset(seed=0), twin.reset(seed=0)
    for actions, message in (([0], r"shape \(1,\) for 2 envs"), ([0, 72], "not 72"), ([0.0, 1.0], "float64")):
        with pytest.raises(ScoutError, match=message):
            envs.step(actions)
    for options, message in (
        ({"scenes": HOMES}, "list of 2"),
        ({"home": 1}, "home"),
        ({"scene": "vall"}, "'val'"),
    ):
        with pytest.raises(ScoutError, match=message):
            envs.reset(options=options)
    assert data_equivalence(envs.step([1, 2]), twin.step([1, 2]), exact=True)
