"""Files that the release wrote still open, and what commands print of them still holds all that it did.

Every sample in `data/released` was written by commit fdd12a5. Two kinds were made small: the video is 64x48,
and the SB3 models have coarse random weights, are compressed, and lack `system_info.txt`.

The other formats have their samples beside their own tests: `data/runs`, `data/draw`, `data/guard`,
`data/explorer`, `data/vision`, `data/homes`, `data/scenes`, `data/library` and `data/chats`.
"""

import csv
import io
import json
import shutil
from pathlib import Path

import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO

from scout_gym.explorers import ExplorerPolicy, RecurrentExplorerPolicy
from scout_gym.scenes.homes import build_home, generate_layout, load_rules
from tests.support import DATA

RELEASED = DATA / "released"


def flat(value, path=""):
    if not isinstance(value, dict | list) or not value:
        return {path: repr(value) if isinstance(value, dict | list) else value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, part in parts for k, v in flat(part, f"{path}/{key}").items()}


def assert_holds_all_of(present, released):
    present, released = flat(present), flat(released)
    assert {path: present.get(path, "gone") for path in released} == pytest.approx(released, abs=1e-9)


def rows(text):
    def cell(word):
        try:
            return float(word)
        except ValueError:
            return word

    return [{key: cell(word) for key, word in row.items()} for row in csv.DictReader(io.StringIO(text))]


@pytest.mark.parametrize(
    ("folder", "options", "output"),
    [
        ("runs/v1", "--json --causes", "run.json"),
        ("runs/v1", "--csv tasks", "tasks.csv"),
        ("runs/v1", "--csv targets", "targets.csv"),
        ("released/draw_run", "--json", "draw_run.json"),
        ("released/draw_map", "--json", "draw_map.json"),
        ("guard/smolvlm_v1", "--json", "guard_run.json"),
    ],
)
def test_a_stored_run_scores_as_it_did(scout, folder, options, output):
    done = scout("score", shutil.copytree(DATA / folder, "run"), *options.split())
    read = rows if output.endswith(".csv") else json.loads
    assert_holds_all_of(read(done.out), read((RELEASED / "outputs" / output).read_text()))


@pytest.mark.parametrize(
    ("sample", "command"),
    [("draw_run", "run --task affordance --limit 1"), ("draw_map", "map --scene val/0 --captures 3")],
)
def test_a_stored_draw_run_resumes_with_nothing_to_do_again(scout, sample, command):
    shutil.copytree(RELEASED / sample, "run")
    assert scout("draw", *command.split(), "--out", "run", "--no-report").status == 0
    assert Path("run/journal.jsonl").read_bytes() == (RELEASED / sample / "journal.jsonl").read_bytes()


def test_a_stored_draw_runs_report_shows_its_source_and_drawing(scout):
    assert scout("report", shutil.copytree(RELEASED / "draw_run", "run"), "-o", "with.html").status == 0
    shutil.rmtree("run/drawings")
    shutil.rmtree("run/sources")
    scout("report", "run", "-o", "without.html")
    counts = [
        Path(name).read_text(encoding="utf-8").count("data:image/") for name in ("with.html", "without.html")
    ]
    assert counts[0] >= counts[1] + 2


def test_exported_clips_are_decoded_and_judged(scout):
    done = scout("guard", "run", "--clips", RELEASED / "guard_export", "--no-report", "--json")
    scores = json.loads(done.out)
    assert (done.status, scores["clips"], scores["counts"]["chunk_false_alarm"][1]) == (0, 1, 10)


def test_a_copy_of_the_released_rules_makes_the_same_home():
    home = build_home(generate_layout(3, load_rules(RELEASED / "rules")))
    assert home.digest == "977e060ed152d2415482f53af113c7f646b20cd1339c6134c22017d71b7b83ae"


def test_a_saved_env_spec_makes_its_env():
    env = gymnasium.make(EnvSpec.from_json((RELEASED / "env_spec.json").read_text()))
    observation, info = env.reset(seed=0)
    assert (observation["rgb"].shape, info["scene"]) == ((32, 32, 3), "val/0")


@pytest.mark.parametrize(
    ("name", "algorithm", "policy", "action"),
    [("ppo", PPO, ExplorerPolicy, 442), ("recurrent_ppo", RecurrentPPO, RecurrentExplorerPolicy, 496)],
)
def test_a_saved_sb3_model_loads_and_acts_as_it_did(name, algorithm, policy, action):
    env = gymnasium.make("SpatialScoutExplore-v0", resolution=32)
    model = algorithm.load(RELEASED / f"{name}.zip", env, device="cpu")
    observation, _ = env.reset(seed=0, options={"scene": "val/0"})
    assert type(model.policy) is policy
    assert model.predict(observation, deterministic=True)[0] == action
