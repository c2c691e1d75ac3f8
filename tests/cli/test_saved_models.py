"""`--agent FILE.zip`. The models are untrained, since only what they are shown and what they do matters."""

import json
import zipfile
from pathlib import Path

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import data_equivalence
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from scout_gym import Episode, ScoutError
from scout_gym.agents.registry import agent_class, is_privileged
from scout_gym.agents.saved_model import saved_model
from scout_gym.cli.saved_model import as_trained
from scout_gym.explorers import ExplorerAgent
from scout_gym.runs.diagnosis.visibility import Visibility
from scout_gym.runs.job import TaskJob, run_job
from scout_gym.runs.report.frames import replayed_frames
from scout_gym.runs.report.pictures import Quality
from scout_gym.runs.settings import Settings
from scout_gym.sb3 import make_vec_env
from scout_gym.tracks.guard.guards import guard_class
from scout_gym.tracks.guard.saved_guard import trained_viewing
from scout_gym.tracks.guard.stream import GuardView
from tests.support import DATA

SCOUT, EXPLORE, RING = "SpatialScout-v0", "SpatialScoutExplore-v0", "SpatialScoutExplore-v1"
SMALL = {"resolution": 36, "scene": "val/0", "target_count": 4}


def saved(path, env, algorithm=PPO):
    policy = "MultiInputLstmPolicy" if algorithm is RecurrentPPO else "MultiInputPolicy"
    sizes = {"buffer_size": 2} if algorithm in (DQN, SAC) else {"n_steps": 2, "batch_size": 2}
    small = {"net_arch": [8], "features_extractor_kwargs": {"cnn_output_dim": 8}}
    small |= {"ortho_init": False} if "n_steps" in sizes else {}
    model = algorithm(policy, env, seed=0, policy_kwargs=small, **sizes)
    model.save(path)
    return model


def with_note(path, note):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    data = json.loads(files["data"])
    data["action_space"]["scout_gym"] = note
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (files | {"data": json.dumps(data)}).items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("env_id", "algorithm", "keywords"),
    [
        (SCOUT, MaskablePPO, {"max_steps": 6, "max_targets": 5, "auto_capture": True, "sensors": ["depth"]}),
        (SCOUT, MaskablePPO, {"max_steps": 12, "action_mode": "pointing", "reward_mode": "shaped"}),
        (EXPLORE, DQN, {"max_captures": 4, "forecasts": False, "fov_deg": 90}),
        (EXPLORE, SAC, {"max_captures": 3, "action_mode": "continuous", "forecasts": False}),
        (RING, RecurrentPPO, {"cameras": 2, "max_captures": 8, "resolution": (40, 36)}),
    ],
)
def test_a_run_shows_the_model_what_its_env_does_and_scores_alike(env_id, algorithm, keywords, tmp_path):
    name, env = str(tmp_path / "model.zip"), gym.make(env_id, **SMALL | keywords)
    model = saved(name, make_vec_env(env_id, 1, **SMALL | keywords), algorithm)
    (observation, info), state, over, expected = env.reset(options={"scene": "val/1"}), None, False, []
    while not over:
        masks = {"action_masks": env.unwrapped.action_masks()} if algorithm is MaskablePPO else {}
        action, state = model.predict(observation, state, deterministic=True, **masks)
        expected.append((observation, action))
        observation, _, over, _, info = env.step(action)

    policy, shown = saved_model(name).policy, []
    predict = policy.predict

    def spy(observation, *arguments, **options):
        action, state = predict(observation, *arguments, **options)
        shown.append((observation, action))
        return action, state

    policy.predict = spy
    outcome = run_job(TaskJob(tmp_path / "task", "val/1", as_trained(Settings(name), set()), None))
    assert (outcome.record.error, outcome.record.ending) == (None, "finished")
    assert data_equivalence(tuple(shown), tuple(expected), exact=True)
    trace = (tmp_path / "task" / "agent_trace.jsonl").read_text()
    assert trace.count('"tool": "capture_image"') == len(env.unwrapped.episode.frames) - 1
    assert is_privileged(agent_class(name)) == info.get("privileged", False)


def test_the_command_runs_and_verifies_a_model_with_its_own_settings(scout):
    keywords = SMALL | {"max_captures": 6, "resolution": (48, 36), "fov_deg": 80, "forecasts": False}
    env = gym.make(EXPLORE, **keywords)
    model, over = saved("my model.zip", env), False
    observation, _ = env.reset(options={"scene": "val/2"})
    while not over:
        observation, _, over, _, info = env.step(model.predict(observation, deterministic=True)[0])

    done = scout(
        "run", "--agent", "my model.zip", "--scene", "val/2", "--out", "run", "--json", "--no-report"
    )
    assert done.status == 0, done.err
    assert "fov_deg=80" in done.err
    result = json.loads(done.out)
    assert result["privileged"] and result["macro"]["all_mean_iou"] == pytest.approx(info["all_mean_iou"])
    assert info["all_mean_iou"] > 0
    assert scout("verify", "run").status == 0
    quality, shown = Quality(48, 48, quick=True), Visibility(Path("run", "val_2"))
    redrawn = Episode(shown.scene, (48, 36), fov_deg=80).start_image
    assert replayed_frames(shown, quality, 1e6)["frames"]["frame_0000.png"] == quality.url(redrawn)
    refused = scout("run", "--agent", "my model.zip", "--resolution", "512")
    assert refused.status == 2 and "48 by 36 px" in refused.err


def test_options_win_over_the_training_settings_and_a_plain_model_is_not_privileged(tmp_path):
    name = str(tmp_path / "model.zip")
    saved(name, gym.make(SCOUT, conditions="robot", max_targets=5, camera_start="random", **SMALL))
    trained = as_trained(Settings(name), set())
    assert (trained.target_count, trained.max_photos, trained.camera_start) == (4, 100, None)
    chosen = as_trained(Settings(name, target_count=9), {"target_count", "conditions"})
    assert (chosen.target_count, chosen.max_photos, chosen.resolution) == (9, None, 36)
    assert not is_privileged(agent_class(name))
    assert "Add --target-count 5" in run_job(TaskJob(tmp_path / "task", "val/1", chosen, None)).record.error


def test_a_model_that_cannot_be_played_is_refused_with_the_way_out(tmp_path):
    path, keywords = tmp_path / "model.zip", SMALL | {"forecasts": False}

    def refused(message):
        with pytest.raises(ScoutError, match=message):
            agent_class(str(path))

    refused("does not exist")
    path.write_text("words")
    refused("not a stable-baselines3 model")
    for wrapper in (lambda envs: VecFrameStack(envs, 2), lambda envs: VecNormalize(envs)):
        saved(path, wrapper(make_vec_env(EXPLORE, 1, **keywords)))
        refused("trained under a wrapper")
    saved(path, gym.make(EXPLORE, detector=lambda categories, seed: None, **keywords))
    refused("its detector was an object")
    for note, message in (({"format_version": 2}, "Upgrade"), ({"format_version": 1}, "damaged")):
        with_note(path, note)
        refused(message)
    with_note(path, None)
    refused("model.action_space = gymnasium.make")

    model = PPO.load(path)
    model.action_space = gym.make(EXPLORE, max_captures=7, **keywords).action_space
    model.save(path)
    assert agent_class(str(path)).model.note.keywords["max_captures"] == 7
    with_note(path, json.loads((DATA / "saved_model" / "note_v1.json").read_text()))
    assert agent_class(str(path)).model.make_env().get_wrapper_attr("max_captures") == 5


def test_a_guard_model_judges_as_in_its_env(tmp_path):
    name = str(tmp_path / "guard.zip")
    env = gym.make("SpatialScoutGuard-v0", resolution=36, frames=1, history=1)
    model, viewing = saved(name, env), trained_viewing(name, {"frames": 1})
    (observation, _), guard = env.reset(seed=0), guard_class(name)()
    assert (viewing.history, viewing.resolution) == (1, (36, 36))
    for chunk in range(3):
        action = model.predict(observation, deterministic=True)[0]
        assert guard.judge(GuardView(env.unwrapped._footage, viewing, chunk, None)) == tuple(action)
        observation = env.step(action)[0]
    with pytest.raises(ScoutError, match="Leave out --history"):
        trained_viewing(name, {"history": 0})
    with pytest.raises(ScoutError, match="Use scout guard run"):
        agent_class(name)


@pytest.mark.parametrize(
    "keywords", [{}, {"action_mode": "continuous", "max_targets": 35, "forecasts": False}]
)
def test_an_explorer_agent_is_shown_the_spaces_of_the_env(keywords, tmp_path):
    env, shown = gym.make("SpatialScoutExplore-v0", resolution=16, **keywords), []

    def policy(self, seed):
        return lambda observation: shown.append(observation) or env.action_space.sample()

    agent = type("Mine", (ExplorerAgent,), {"policy": policy, "captures": 2, **keywords})
    job = TaskJob(Path(tmp_path, "task"), "train/46", Settings("mine", resolution=16), None)
    assert run_job(job, agent=agent).record.error is None
    assert len(shown) == 2 and all(observation in env.observation_space for observation in shown)
