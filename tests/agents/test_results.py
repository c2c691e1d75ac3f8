import json

import numpy as np
import pytest

from benchmarks import suites
from scout_gym import list_scenes
from scout_gym.mapping.owlvit import DEFAULT_MODEL
from tests.cli.conftest import scout  # noqa: F401
from tests.support import ROOT

RUNS = json.loads((ROOT / "benchmarks" / "results" / "baselines.json").read_text())["runs"]
ROWS = [line for line in (ROOT / "docs" / "baselines.md").read_text().splitlines() if line.startswith("|")]


@pytest.mark.parametrize("name", RUNS)
def test_the_docs_give_the_mean_of_the_committed_scores(name):
    run = RUNS[name]
    label = f"`{run['command']}`"
    if "scout80" in run["command"]:
        assert set(run["tasks"]) == {reference.replace("/", "_") for reference in list_scenes("scout80")}
    if "scout80" in run["command"] or name.endswith("-noise"):
        label = f"`{name.removesuffix('-noise')}`" + " (privileged)" * run["privileged"]
    mean = np.mean([scores[0] for scores in run["tasks"].values()])
    assert any(f"| {label} | {mean:.3f} |" in row or f"| {mean:.3f} | {label} |" in row for row in ROWS)


def test_the_table_of_both_suites_is_that_of_the_committed_scores_and_hard80_meets_its_goals():
    results = json.loads(suites.RESULTS.read_text())
    assert suites.table(results) in "\n".join(ROWS)
    means = {
        agent: np.mean(list(cells["hard80"].values()))
        for agent, cells in results.items()
        if "hard80" in cells
    }
    assert means["oracle"] == 1 and means["sweep"] >= 0.6 and means["blind"] < 0.03 and means["vision"] < 0.25


@pytest.mark.parametrize("conditions", ["published", "robot"])
def test_the_committed_scores_on_hard80_are_todays(play, conditions):
    stored = json.loads(suites.RESULTS.read_text())["blind"][
        "hard80+robot" if conditions == "robot" else "hard80"
    ]
    home = max(stored, key=stored.get)
    score = play("blind", f"hard80/{home}", "--conditions", conditions)["all_mean_iou"]
    assert score == pytest.approx(stored[home], abs=1e-5)


@pytest.fixture
def play(scout):  # noqa: F811
    def run(agent, home, *options):
        done = scout(
            "run", "--agent", agent, "--scene", home, "--workers", 1, "--no-report", "--json", *options
        )
        assert done.status == 0, done.err
        return json.loads(done.out)["tasks"][home.replace("/", "_")]

    return run


def gap(play, agent, home):
    score = play(agent, f"scout80/{home}", "--out", home)["all_mean_iou"]
    return abs(score - RUNS[agent]["tasks"][f"scout80_{home}"][0])


@pytest.mark.parametrize("agent", ["random", "blind", "oracle"])
def test_the_committed_scores_are_those_of_todays_agents_that_take_no_photo(play, agent):
    assert max(gap(play, agent, home) for home in ("kitchen_04", "flat_02")) < 1e-5


@pytest.mark.parametrize("agent", ["sweep", "vision"])
def test_the_committed_scores_are_those_of_todays_planning_agents(play, agent):
    """Another CPU's rounding may send an episode another way. A change of behaviour sends them all."""
    first = gap(play, agent, "bathroom_01")
    assert first < 0.002 or (first < 0.05 and gap(play, agent, "bathroom_03") < 0.002)


def test_the_committed_score_is_that_of_todays_owlvit(play, monkeypatch):
    """The tolerance is wider, since the network runs in bfloat16 on some CPUs and float32 on others."""
    hub = pytest.importorskip("huggingface_hub")
    if not isinstance(hub.try_to_load_from_cache(DEFAULT_MODEL, "model.safetensors"), str):
        pytest.skip("needs OWL-ViT in the Hugging Face cache, where `scout run --agent owlvit` puts it")
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", True)
    assert gap(play, "owlvit", "bathroom_01") < 0.05


@pytest.mark.parametrize(
    ("agent", "score"),
    {"sweep": 0.36, "vision": 0.23, "random-walk": 0.16, "scripted-explorer": 0.27, "explorer": 0.24}.items(),
)
def test_an_agent_finishes_and_locates_objects_under_pose_noise(play, agent, score):
    noise = "--pose-noise-m", 0.1, "--pose-noise-deg", 2
    scores = play(agent, "val/2", "--resolution", 128, "--target-count", 12, *noise)
    assert scores["finished"]
    assert scores["all_mean_iou"] == pytest.approx(score, abs=0.08)


@pytest.mark.parametrize("agent", ["ring-random", "ring-walker", "pixel-explorer"])
def test_the_committed_scores_of_the_ring_agents_under_robot_and_noise_are_todays(play, agent):
    small, noise = ("--resolution", 64, "--no-antialias"), RUNS[f"{agent}-noise"]
    robot = play(agent, "hard80/kitchen_01", *small, "--conditions", "robot", "--out", "robot")
    noisy = play(agent, "val/2", *small, "--pose-noise-m", 0.1, "--pose-noise-deg", 2, "--out", "noisy")
    stored = json.loads(suites.RESULTS.read_text())[agent]["hard80+robot"]["kitchen_01"]
    assert robot["finished"] and robot["all_mean_iou"] == pytest.approx(stored, abs=0.05)
    assert noisy["finished"] and noisy["all_mean_iou"] == pytest.approx(noise["tasks"]["val_2"][0], abs=0.05)
