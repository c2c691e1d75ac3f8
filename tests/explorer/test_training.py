import json
import runpy
import shutil
import sys
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
import torch
from filelock import FileLock
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from scout_gym import ScoutError
from scout_gym.agents.explorers.network import TrainedPolicy
from scout_gym.agents.explorers.training.model import weights_of
from scout_gym.cli import app
from scout_gym.explorers import ExplorerPolicy, RecurrentExplorerPolicy, load_explorer
from scout_gym.training.explorer.recipe import Recipe
from scout_gym.training.explorer.teacher import Routes, Teacher
from scout_gym.training.explorer.trainer import ExplorerTrainer
from tests.support import DATA, ROOT, cube, scene_of

train = ExplorerTrainer.train
TINY = Recipe(
    lessons=32, steps=32, save_every=16, envs=2, eval_homes=1, env={"scene": "train/0", "max_captures": 4}
)


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def weights(folder):
    return load_explorer(folder / "explorer.npz").weights


@pytest.mark.parametrize("recurrent", [False, True])
def test_a_run_that_is_stopped_in_every_stage_ends_like_an_unbroken_one(recurrent, tmp_path):
    recipe, snapshots, calls = replace(TINY, recurrent=recurrent), [], []
    whole = tmp_path / "whole"
    curve = train(recipe, whole, "cpu", report=lambda row: snapshots.append(weights(whole)["view1.weight"]))
    assert [(row["kind"], row["steps"]) for row in curve] == [
        ("imitation", 16),
        ("imitation", 32),
        ("ppo", 48),
        ("ppo", 64),
    ]
    assert len({snapshot.tobytes() for snapshot in snapshots}) == 4

    def stop_once_a_stage_is_done(steps):
        if calls:
            calls.clear()
            raise KeyboardInterrupt

    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            train(recipe, tmp_path / "broken", "cpu", advance=stop_once_a_stage_is_done, report=calls.append)
    train(recipe, tmp_path / "broken", "cpu")
    np.testing.assert_equal(weights(tmp_path / "broken"), weights(whole))
    assert ("memory_input.weight" in weights(whole)) == recurrent
    board = EventAccumulator(str(whole / "tensorboard")).Reload()
    assert [event.value for event in board.Scalars("score/val")] == pytest.approx(
        [row["val"] for row in curve]
    )


def test_the_command_trains_goes_further_and_refuses_another_recipe(tmp_path, capsys):
    def scout_train(*options):
        tiny = "--lessons 0 --save-every 16 --envs 2 --eval-homes 1 --env max_captures=4 --env scene=train/0"
        app(
            ["train", "--out", str(tmp_path / "mön run"), "--json", *tiny.split(), *options],
            standalone_mode=False,
        )
        return json.loads(capsys.readouterr().out)

    first, second = scout_train("--steps", "8"), scout_train("--steps", "32")
    assert second["stages"][:1] == first["stages"] and len(second["stages"]) == 2
    assert load_explorer(second["explorer"]).captures == 4
    mistakes = {
        "seed was 0": ("--seed", "1"),
        "KEY=VALUE": ("--env", "fast"),
        "colour": ("--env", "colour=red"),
        "action_mode": ("--env", "action_mode=continuous"),
        "abacus": ("--device", "abacus"),
    }
    for words, options in mistakes.items():
        with pytest.raises(ScoutError, match=words):
            scout_train(*options)
    with FileLock(tmp_path / "mön run" / ".lock"), pytest.raises(ScoutError, match="Another process"):
        scout_train()


def test_a_folder_of_other_things_is_left_alone(tmp_path):
    (tmp_path / "explorer.npz").write_text("mine")
    with pytest.raises(ScoutError, match="not empty"):
        train(TINY, tmp_path)
    assert (tmp_path / "explorer.npz").read_text() == "mine"


@pytest.mark.parametrize(
    ("algorithm", "policy"), [(PPO, ExplorerPolicy), (RecurrentPPO, RecurrentExplorerPolicy)]
)
def test_the_numpy_network_computes_what_the_torch_one_does(algorithm, policy):
    env = gym.make("SpatialScoutExplore-v0", scene="val/2", resolution=32)
    model = algorithm(policy, env, n_steps=64, batch_size=64, seed=0, device="cpu").policy
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.15)
    ours, (observation, _), state = (
        TrainedPolicy(weights_of(model)),
        env.reset(seed=0),
        (torch.zeros(1, 1, 32),) * 2,
    )
    for action in (30, 200, 411):
        tensors = model.obs_to_tensor(observation)[0]
        if algorithm is PPO:
            theirs = model.get_distribution(tensors)
        else:
            theirs, state = model.get_distribution(tensors, state, torch.zeros(1))
        logits = torch.tensor(ours.logits(observation)).log_softmax(0)
        assert logits.std() > 0.1
        np.testing.assert_allclose(logits, theirs.distribution.logits[0].detach(), atol=1e-3)
        observation, *_ = env.step(action)


def test_the_teacher_foresees_a_step_without_taking_it():
    env = gym.make(
        "SpatialScoutExplore-v0", scene=scene_of(cube("a", (4, 0, -0.5), 0.6), start=(0, 0, 0, 0, -12))
    )
    env.reset(seed=0)
    first = env.step(0)[1]
    teacher = Teacher(env.unwrapped.episode, env.get_wrapper_attr("survey"))
    sideways, away = 3 * 24 + 23, 12
    verdicts = teacher.judge([sideways, away, sideways])
    assert verdicts.won.tolist() == pytest.approx([env.step(sideways)[1], 0, verdicts.won[0]], abs=0.01)
    assert verdicts.won[0] > 0.2 and first < 0.7
    assert verdicts.prospects.argmax() == 9  # The long move straight at it.


def test_routes_go_round_walls():
    floor, wall = (
        cube("floor", (0, 0, -1), (8, 8, 0.1), role="structure"),
        cube("wall", (0, -1, 0), (0.1, 6.2, 3), role="structure"),
    )
    [[behind], [beside]] = Routes(scene_of(cube("a", (1, -2, 0), 0.2), floor, wall)).distances_m(
        [(-1, -2, 0), (3, -2, 0)]
    )
    assert behind == pytest.approx(2 * np.hypot(1, 4.1), rel=0.15)
    assert beside == pytest.approx(2, rel=0.15)


def test_the_sb3_example_runs(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", "64"])
    runpy.run_path(str(ROOT / "examples" / "train_explorer.py"))
    assert 0 < float(capsys.readouterr().out.split()[-1]) < 1


def test_a_training_folder_of_format_1_resumes(tmp_path):
    folder, stages = shutil.copytree(DATA / "explorer" / "training_v1", tmp_path / "run"), []
    stored = json.loads((folder / "curve.json").read_text())
    curve = train(replace(TINY, steps=16), folder, "cpu", report=stages.append)
    assert [(row["kind"], row["steps"]) for row in stages] == [("imitation", 32), ("ppo", 48)]
    assert curve[:1] == stored["stages"]
