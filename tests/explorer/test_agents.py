import json

import gymnasium as gym
import numpy as np
import pytest

from scout_gym import ScoutError
from scout_gym.agents.explorers.agents import play
from scout_gym.agents.explorers.network import SHIPPED
from scout_gym.agents.registry import agent_class
from scout_gym.cli import app
from scout_gym.explorers import load_explorer
from scout_gym.runs.replay import replay, stored_episode
from tests.support import DATA, ROOT, python

SAMPLE = DATA / "explorer" / "v1.npz"
LIKE_THE_ENV = "--scene", "val/2", "--resolution", "64", "--no-antialias"


def run(capsys, out, *options):
    app(["run", "--out", str(out), "--json", *map(str, options)], standalone_mode=False)
    return json.loads(capsys.readouterr().out), json.loads((out / "run.json").read_text())["settings"]


@pytest.mark.parametrize(("agent", "file"), [("explorer", SHIPPED), (SAMPLE, SAMPLE)])
def test_scout_run_scores_an_explorer_as_the_env_does(agent, file, tmp_path, capsys):
    scores, settings = run(capsys, tmp_path / "run", "--agent", agent, *LIKE_THE_ENV)
    explorer = load_explorer(file)
    env = gym.make("SpatialScoutExplore-v0", max_captures=explorer.captures)
    assert scores["macro"]["all_mean_iou"] == pytest.approx(sum(play(env, explorer.policy, "val/2")))
    assert scores["tasks"]["val_2"]["captures"] == explorer.captures
    assert scores["privileged"] and scores["tasks"]["val_2"]["finished"] and settings["collisions"]


def test_a_run_records_its_conditions_and_replays_under_them(tmp_path, capsys):
    hard = "--pose-noise-m", 0.02, "--pose-noise-deg", 0.5, "--withhold-radius"
    scores, settings = run(capsys, tmp_path, "--agent", "scripted-explorer", *LIKE_THE_ENV, *hard)
    assert [settings[key] for key in ("pose_noise_m", "pose_noise_deg", "withhold_radius")] == [
        0.02,
        0.5,
        True,
    ]
    episode = stored_episode(tmp_path / "val_2")
    assert len(list(replay(tmp_path / "val_2", episode))) > 96
    assert episode.score()["all_mean_iou"] == pytest.approx(scores["macro"]["all_mean_iou"])
    with pytest.raises(ScoutError, match="--withhold-radius was true"):
        run(capsys, tmp_path, "--agent", "scripted-explorer", *LIKE_THE_ENV, *hard[:-1])


def test_collisions_are_on_for_explorers_alone_unless_asked(tmp_path, capsys):
    cases = [("oracle",), ("oracle", "--collisions"), ("random-walk", "--no-collisions")]
    runs = [run(capsys, tmp_path / str(n), "--agent", *case, *LIKE_THE_ENV) for n, case in enumerate(cases)]
    assert [settings["collisions"] for _, settings in runs] == [False, True, False]


def test_the_shipped_explorer_is_small_and_records_a_video_without_torch(tmp_path):
    assert SHIPPED.stat().st_size < 5e6
    code = """
import runpy, sys, cv2
sys.modules["torch"] = None
sys.argv.pop(0)
runpy.run_path(sys.argv[0])
print(cv2.VideoCapture(sys.argv[1]).get(cv2.CAP_PROP_FRAME_COUNT))"""
    assert python(code, ROOT / "examples" / "record_video.py", tmp_path / "an épisode.mp4").endswith("33.0")


def test_the_stored_sample_still_acts_as_it_did():
    expected = json.loads(SAMPLE.with_suffix(".json").read_text())
    space, policy = gym.make("SpatialScoutExplore-v0").observation_space, load_explorer(SAMPLE).policy()
    for step, logits in enumerate(expected):
        waves = {
            key: (np.sin(np.arange(np.prod(part.shape)) + step) ** 2).reshape(part.shape)
            for key, part in space.items()
        }
        observation = {key: (wave * space[key].high).astype(space[key].dtype) for key, wave in waves.items()}
        assert policy.logits(observation)[::50] == pytest.approx(logits, abs=1e-3)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("The file was unpickled.",)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"format_version": 2}, "format 2"),
        ({"view1.weight": np.zeros((3, 3))}, "view1.weight"),
        ({"view3.bias": np.array([np.nan])}, "view3.bias"),
        ({"captures": 0}, "captures"),
        ({"view1.weight": np.array([Trap()])}, "damaged"),
    ],
)
def test_a_bad_file_is_refused_by_name(changes, words, tmp_path):
    np.savez(tmp_path / "bad.npz", **dict(np.load(SAMPLE)) | changes)
    with pytest.raises(ScoutError, match=rf"bad\.npz.*{words}"):
        agent_class(str(tmp_path / "bad.npz"))


@pytest.mark.parametrize("length", [0, 100, 20_000, None])
def test_a_missing_or_cut_file_is_refused(length, tmp_path):
    if length is not None:
        (tmp_path / "cut.npz").write_bytes(SAMPLE.read_bytes()[:length])
    with pytest.raises(ScoutError, match="scout train"):
        load_explorer(tmp_path / "cut.npz")
