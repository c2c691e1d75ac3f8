"""The stable-baselines3 policy, its NumPy twin, and its training."""

import runpy
import sys

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

from scout_gym import ScoutError
from scout_gym.envs.pointing import actions as act
from scout_gym.envs.pointing.actions import PointingAction as Action
from scout_gym.explorers import PointingPolicy, load_explorer
from scout_gym.training.pointer.demonstrations import demonstrate, pointing_env
from scout_gym.training.pointer.recipe import PointerRecipe
from scout_gym.training.pointer.trainer import PointerTrainer
from tests.support import ROOT


@pytest.fixture(scope="module")
def env():
    return pointing_env(scene="train/0", target_count=3, max_targets=5, max_steps=45)


@pytest.fixture(scope="module")
def steps(env):
    return list(demonstrate(env))


@pytest.fixture(scope="module")
def model(env):
    """Untrained, but with opinions."""
    model = PPO(PointingPolicy, env, n_steps=8, batch_size=8, seed=0, device="cpu")
    with torch.no_grad():
        for name in ("gates", "tools", "arguments"):
            model.policy.layers[name].weight.mul_(300)
        model.policy.encoder.geometry.weight.normal_(std=0.03)
    return model


def batch(model, steps):
    stacked = {key: np.array([step.observation[key] for step in steps]) for key in steps[0].observation}
    return model.policy.obs_to_tensor(stacked)[0]


def judge(model, step, *actions):
    with torch.no_grad():
        return model.policy.evaluate_actions(batch(model, [step] * len(actions)), torch.tensor(actions))[1:]


def test_only_the_chosen_tools_arguments_count(model, steps):
    step = next(step for step in steps if step.action[0] == act.ROTATE and step.action[1])
    entity = int(step.action[1])
    for tool, of in [
        (act.CAPTURE, 0),
        (act.MOVE, 0),
        (act.ROTATE, 0),
        (act.ROTATE, entity),
        (act.PLACE, entity),
    ]:
        plain, names = Action(tool, of), Action._fields[2:]
        changed = [plain._replace(**{name: getattr(plain, name) + 1}) for name in names]
        logs, _ = judge(model, step, plain, *changed)
        counted = {name for name, log in zip(names, logs[1:], strict=True) if abs(log - logs[0]) > 1e-4}
        assert counted == set(act.arguments_of(tool, bool(of)))


def test_a_new_policy_is_near_uniform_over_the_allowed_and_pays_no_entropy_for_unread_arguments(env, steps):
    model = PPO(PointingPolicy, env, n_steps=8, batch_size=8, seed=0, device="cpu")
    pairs = steps[0].observation["action_mask"].sum()
    logs, entropies = judge(model, steps[0], Action(act.LIST), Action(act.MOVE), Action(act.FINISH))
    assert logs[:2].tolist() == pytest.approx([-np.log(pairs), -np.log(pairs * 5**3)], abs=0.05)
    assert entropies[:2].tolist() == pytest.approx((-logs[:2]).tolist(), abs=0.05)
    assert logs[2] < -1000


def test_drawn_actions_are_allowed_and_are_judged_as_they_were_drawn(model, env, steps):
    observations = batch(model, steps * 4)
    with torch.no_grad():
        actions, values, logs = model.policy(observations)
        again = model.policy.evaluate_actions(observations, actions.float())
    assert {act.MARK, act.PLACE} <= set(actions[:, 0].tolist())
    for step, action in zip(steps * 4, actions.numpy(), strict=True):
        assert action in env.action_space
        assert step.observation["action_mask"].reshape(10, -1)[action[0], action[1]]
    torch.testing.assert_close(again[:2], (values, logs))


def test_the_pixels_odds_depend_on_the_entity_and_reach_the_convolutions(model, steps):
    categories = steps[0].observation["categories"][:3]
    entities = 1 + np.unique(categories, return_index=True)[1]
    marks = torch.tensor([Action(act.MARK, entity, u, 60) for entity in entities for u in (20, 100)])
    logs = model.policy.evaluate_actions(batch(model, steps[:1] * 4), marks)[1]
    assert abs((logs[0] - logs[1]) - (logs[2] - logs[3])) > 1e-3
    (gradient,) = torch.autograd.grad(logs[0], model.policy.encoder.convolutions["down2"].weight)
    assert gradient.abs().sum() > 0


def test_the_numpy_twin_and_a_saved_model_choose_as_the_policy_does(model, steps, tmp_path):
    model.save(tmp_path / "model.zip")
    loaded, twin = PPO.load(tmp_path / "model.zip", device="cpu"), model.policy.pointer().policy()
    expected = loaded.policy(batch(model, steps), deterministic=True)[0].numpy()
    assert act.MARK in expected[:, 0]
    for step, theirs in zip(steps, expected, strict=True):
        ours, theirs = Action(*twin(step.observation)), Action(*theirs)
        for name in ("tool", "entity", *act.arguments_of(ours.tool, bool(ours.entity))):
            assert getattr(ours, name) == getattr(theirs, name)


@pytest.mark.parametrize(("keywords", "cause"), [({"resolution": 48}, "multiples of 32"), ({}, "pointing")])
def test_an_env_that_the_policy_cannot_read_is_refused(keywords, cause):
    from scout_gym.envs.scout import SpatialScoutEnv

    with pytest.raises(ScoutError, match=cause):
        PPO(PointingPolicy, pointing_env(**keywords) if keywords else SpatialScoutEnv(), n_steps=64)


def test_a_training_that_is_stopped_after_every_stage_ends_like_an_unbroken_one(tmp_path):
    env = {"scene": "train/2", "max_steps": 12}
    recipe = PointerRecipe(crops=24, lessons=48, steps=24, save_every=24, envs=1, eval_homes=1, env=env)
    whole = PointerTrainer.train(recipe, tmp_path / "whole", "cpu")
    assert [row["kind"] for row in whole] == ["crops", "imitation", "imitation", "ppo"]

    def stop(row):
        raise KeyboardInterrupt

    for _ in whole:
        with pytest.raises(KeyboardInterrupt):
            PointerTrainer.train(recipe, tmp_path / "broken", "cpu", report=stop)
    first, second = (load_explorer(tmp_path / name / "explorer.npz").weights for name in ("whole", "broken"))
    np.testing.assert_equal(first, second)
    imitated = load_explorer(tmp_path / "whole" / "imitation.npz").weights
    assert (imitated["tools.weight"] != first["tools.weight"]).any()
    assert (imitated["head.weight"] == first["head.weight"]).all()


def test_the_curriculum_covers_each_phase_in_equal_parts():
    recipe = PointerRecipe()
    counts = [recipe.target_count("imitation", done) for done in range(0, recipe.lessons, recipe.save_every)]
    assert counts == [3, 5, 5, 10, 5, 40, 5, 5]
    assert recipe.target_count("ppo", recipe.steps - 1) == 5


def test_the_example_is_short_and_runs(monkeypatch, capsys):
    path = ROOT / "examples" / "train_pointing.py"
    assert len(path.read_text().splitlines()) <= 30
    monkeypatch.setattr(sys, "argv", [str(path), "96"])
    found = runpy.run_path(str(path))
    assert len(found["before"]) == len(found["after"]) == 4
    assert found["model"].num_timesteps > 0
    assert "trained" in capsys.readouterr().out
