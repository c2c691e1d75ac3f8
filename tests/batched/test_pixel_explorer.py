"""`pixel-explorer`: its training, its file, and the figures that are published for it."""

import json
import runpy
import shutil
import sys
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks import pixels
from benchmarks.explorer_results import scores_of, with_tables
from benchmarks.store import read_sections
from scout_gym import ScoutError, load_scene
from scout_gym.agents.explorers.pixels import memory, network
from scout_gym.agents.explorers.pixels.policy import PixelExplorer
from scout_gym.agents.registry import agent_class
from scout_gym.envs.ring import rules
from scout_gym.explorers import load_explorer
from scout_gym.training.pixels.augmentation import Augmentation
from scout_gym.training.pixels.labels import bearing_labels
from scout_gym.training.pixels.policy import PixelActorCritic, Remembering
from scout_gym.training.pixels.recipe import PixelRecipe
from scout_gym.training.pixels.trainer import PixelTrainer
from tests.batched.test_env import ENV_ID
from tests.cli.conftest import scout  # noqa: F401
from tests.support import DATA, ROOT, cube, python, scene_of

SMALL = {"max_captures": 18, "resolution": 32, "pool_size": 2, "episodes_per_home": 4}
TINY = PixelRecipe(steps=24, save_every=8, envs=4, eval_homes=2, env=SMALL)
STORED = read_sections(pixels.RESULTS)


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def weights(folder):
    return load_explorer(folder / "explorer.npz").weights


def test_a_run_that_is_stopped_in_every_stage_ends_like_an_unbroken_one(tmp_path):
    snapshots, calls, whole = [], [], tmp_path / "whole"
    curve = PixelTrainer.train(TINY, whole, "cpu", report=lambda row: snapshots.append(weights(whole)))
    assert [row["steps"] for row in curve] == [8, 16, 24]
    assert all((a[name] != b[name]).any() for a, b in [snapshots[:2]] for name in a if name != "move2.bias")

    def stop_once_a_stage_is_done(steps):
        if calls:
            calls.clear()
            raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            PixelTrainer.train(
                TINY, tmp_path / "broken", "cpu", None, stop_once_a_stage_is_done, calls.append
            )
    PixelTrainer.train(TINY, tmp_path / "broken", "cpu")
    np.testing.assert_equal(weights(tmp_path / "broken"), weights(whole))
    board = EventAccumulator(str(whole / "tensorboard")).Reload()
    assert [event.value for event in board.Scalars("score/val")] == pytest.approx(
        [row["val"] for row in curve]
    )
    assert Image.open(whole / "episode.webp").n_frames == 3 and np.ptp(Image.open(whole / "curve.png"))


def test_the_command_trains_the_blind_control_and_refuses_what_does_not_apply(scout, tmp_path):  # noqa: F811
    options = [f"--env={key}={value}" for key, value in SMALL.items()]
    options += ["--steps", 8, "--envs", 4, "--eval-homes", 1, "--out", tmp_path / "run", "--json"]
    done = scout("train", "pixel-explorer", "--blind", *options)
    explorer = load_explorer(json.loads(done.out)["explorer"])
    assert (explorer.blind, explorer.captures) == (True, 18)
    mistakes = {
        "blind was true": ["pixel-explorer"],
        "has no --lessons": ["pixel-explorer", "--lessons", 5],
        "has no --blind": ["--blind"],
        "sets cameras itself": ["pixel-explorer", "--env", "cameras=1"],
        "square photos": ["pixel-explorer", "--env", "resolution=[48,32]"],
        "'explorer' or 'pixel-explorer'": ["pixels"],
    }
    for words, extra in mistakes.items():
        done = scout("train", *options, *extra)
        assert done.status == 2 and words.lower() in " ".join(done.err.lower().split()), done.err


def test_a_stored_training_resumes(tmp_path):
    folder = shutil.copytree(DATA / "explorer" / "pixels_v1", tmp_path / "run")
    curve = PixelTrainer.train(replace(TINY, steps=16), folder, "cpu")
    stored = json.loads((DATA / "explorer" / "pixels_v1" / "curve.json").read_text())["stages"]
    assert curve[:-1] == stored and curve[-1]["steps"] == 16


@pytest.mark.parametrize("blind", [False, True])
def test_numpy_chooses_as_the_trained_network_does_from_the_observation_alone(blind, monkeypatch):
    """The trainer's inputs hold labels and the reward so far. The exported policy is given neither."""
    monkeypatch.setattr(Augmentation, "seen", lambda self, *arrays: arrays)
    monkeypatch.setattr(Augmentation, "real", lambda self, actions: actions)
    keywords = {"scene": ["val/0", "val/1"], "pool_size": 2, "autoreset_mode": "SameStep"}
    envs, plain = (
        Remembering(gym.make_vec(ENV_ID, 2, labels=True, **keywords)),
        gym.make_vec(ENV_ID, 2, **keywords),
    )
    spaces = envs.single_observation_space, envs.single_action_space
    envs.policy = network_ = PixelActorCritic(*spaces, lambda _: 0.0, blind=blind)
    shipped = load_explorer("pixel-explorer").weights
    network_.layers.load_state_dict({name: torch.tensor(array) for name, array in shipped.items()})
    policy = PixelExplorer(shipped, 54, blind).policy()
    envs.unwrapped.pool.restart([0])
    (inputs, _), (observation, _) = envs.reset(), plain.reset(seed=0)
    for _ in range(7):
        logits = torch.tensor(policy.logits(observation)).log_softmax(1)
        choices = network_._run({key: torch.tensor(value) for key, value in inputs.items()})[0]
        torch.testing.assert_close(choices.distribution.logits, logits, atol=2e-3, rtol=0)
        inputs, observation = envs.step(logits.argmax(1))[0], plain.step(logits.argmax(1))[0]


def test_patches_labels_and_memory_agree_on_which_way_a_bearing_lies():
    """A wall 3 m to the left, with a box in front of it. That is bearing 6."""
    wall = cube("wall", (0, 3.5, 0), (20, 1, 20), role="structure")
    box = replace(cube("box", (0, 2, -0.8), 0.2), materials=(replace(wall.materials[0], colour=(0, 1, 0)),))
    observation, info = gym.make(
        ENV_ID, scene=scene_of(wall, box, start=(0, 0, 0, 0, -12)), labels=True
    ).reset()
    labels = bearing_labels(info["depth"][None], info["mask"][None])
    greens = network.patches_of(observation["rgb"][None]).reshape(24, -1, 3)[..., 1].sum(axis=1)
    assert np.flatnonzero(greens).tolist() == [6]
    assert labels[0, :, memory.LOG_COUNT] == pytest.approx(np.eye(24)[6], abs=1e-5)
    assert np.exp(labels[0, 6, memory.LOG_DISTANCE]) == pytest.approx(1.95, abs=0.08)
    expected_m = 3 / np.sin(np.radians([45, 60, 90, 120]))
    assert np.exp(labels[0, [3, 4, 6, 8, 18], memory.LOG_RANGE]) == pytest.approx([*expected_m, 12], rel=0.07)

    labels[..., memory.LOG_COUNT] = np.log(labels[..., memory.LOG_COUNT] + 1e-9)
    labels[0, 6, memory.LOG_RANGE] = np.log(2.25)
    _, moves = memory.StopMemory(1).add(observation["status"][None], labels)
    assert moves[0, 6, :, 0] + 1 == pytest.approx([0.8, 1.6, 2.0], abs=1e-5)  # The longest is cut short.
    gains = moves[0, :, 1, 7]
    assert gains[[4, 8]].min() > gains[[0, 12]].max() > gains[[6, 18]].max()  # Parallax, from close by.


def test_a_mirrored_episode_is_that_of_the_mirrored_home():
    def after(action, side):
        things = cube("wall", (1, 4 * side, 0), (9, 1, 9), role="structure"), cube("box", (2, side, -1), 0.6)
        env = gym.make(ENV_ID, scene=scene_of(*things), labels=True)
        env.reset()
        observation, *_, info = env.step(action)
        labels = bearing_labels(info["depth"][None], info["mask"][None])
        return network.patches_of(observation["rgb"][None]), observation["status"][None], labels

    mirror = Augmentation(1)
    mirror._mirrored, mirror._colours = np.array([True]), np.eye(3, dtype=np.float32)[None]
    (patches, status, labels), real = after(10, 1), mirror.real(np.array([10]))[0]
    found = mirror.seen(*after(real, -1))
    assert np.ptp(patches) and (found[0] == patches).mean() > 0.999
    np.testing.assert_allclose(found[1], status, atol=1e-6)
    np.testing.assert_allclose(found[2][..., memory.LOG_COUNT], labels[..., memory.LOG_COUNT], atol=0.01)


def test_the_shipped_policy_is_small_and_runs_without_torch():
    assert (agent_class("pixel-explorer").weights_file.stat().st_size) < 5e6
    code = (ROOT / "docs" / "pixels.md").read_text().split("```python\n")[1].split("```")[0]
    score, *loaded = python(f"{code}import sys; print(*sys.modules)").split()
    assert float(score) > 0.4 and "torch" not in loaded


def test_the_policy_names_the_env_that_it_is_for():
    observation, _ = gym.make(ENV_ID, scene="val/0", cameras=1).reset()
    with pytest.raises(ScoutError, match="SpatialScoutExplore-v1, with 6 square photos"):
        load_explorer("pixel-explorer").policy()(observation)
    policy, (batch, _) = (
        load_explorer("pixel-explorer").policy(),
        gym.make_vec(ENV_ID, 2, scene="val/0").reset(),
    )
    policy(batch)
    with pytest.raises(ScoutError, match="playing 2 episodes, not 1"):
        policy({key: rows[0] for key, rows in batch.items()})
    with pytest.raises(ScoutError, match="Name explorer, pixel-explorer"):
        load_explorer("pixel_explorer")


@pytest.mark.parametrize("name", pixels.AGENTS)
def test_the_published_scores_are_those_of_todays_agents(name):
    """Another CPU's rounding may send an episode another way. A change of behaviour sends them all."""
    found = pixels.scores(agent_class(name)().policy, [load_scene(f"val/{n}") for n in range(8)])
    assert np.sum(np.abs(found - scores_of(STORED["val"])[name][:8]) < 0.002) >= 6


def test_scout_run_gives_the_envs_score_and_only_vision_is_unprivileged(scout):  # noqa: F811
    options = (
        "--scene",
        "val/1",
        "--resolution",
        64,
        "--no-antialias",
        "--no-report",
        "--workers",
        1,
        "--json",
    )
    score = json.loads(scout("run", "--agent", "pixel-explorer", *options).out)["macro"]["all_mean_iou"]
    assert [score] == pytest.approx(
        pixels.scores(load_explorer("pixel-explorer").policy, [load_scene("val/1")])
    )
    done = json.loads(scout("run", "--agent", "pixel-explorer-vision", *options, "--resolution", 128).out)
    assert not done["privileged"] and done["macro"]["all_mean_iou"] > 0.1
    assert all(agent_class(name).privileged for name in pixels.AGENTS)


def test_the_docs_show_the_stored_results():
    page = pixels.PAGE.read_text("utf-8")
    assert STORED.keys() == pixels.TABLES.keys() and with_tables(page, STORED, pixels.TABLES) == page


@pytest.mark.parametrize(
    ("example", "arguments"),
    [("sb3", "16"), ("ppo", "--steps 32 --envs 2 --homes 2 --eval-homes 2 --minibatches 2")],
)
def test_the_examples_train_and_score(example, arguments, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["example", *arguments.split()])
    runpy.run_path(str(ROOT / "examples" / f"train_pixels_{example}.py"), run_name="__main__")
    assert 0.05 < float(capsys.readouterr().out.split()[-1]) < 1


def test_the_examples_slices_are_the_actions_bearings():
    by_bearing = runpy.run_path(str(ROOT / "examples" / "train_pixels_ppo.py"))["by_bearing"]
    middles = by_bearing(torch.arange(384.0) + 0.5).reshape(24, 16)[:, 7:9].numpy()
    expected = (32 - rules.MOVES[::3, :1] * 64 / 60 + [0.5, -0.5]) % 384
    assert middles == pytest.approx(expected)
