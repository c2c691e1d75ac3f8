import json
import shutil
from pathlib import Path

import pytest

from tests.support import DATA

EXPECTED = json.loads((DATA / "scoring" / "expected.json").read_text())


def assert_within(actual, expected):
    for key, value in expected.items():
        if isinstance(value, dict):
            assert_within(actual[key], value)
        else:
            assert actual[key] == pytest.approx(value, abs=1e-9), key


@pytest.fixture
def run(scout):
    return shutil.copytree(DATA / "scoring" / "run", Path("run"))


def test_scores_match_the_published_scorer(scout, run):
    assert_within(json.loads(scout("score", run, "--json").out), EXPECTED)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_score_the_same(scout, run, encoding):
    for path in run.rglob("*.json*"):
        path.write_bytes((path.read_text() + "\n").replace("\n", "\r\n").encode(encoding))
    assert_within(json.loads(scout("score", run, "--json").out), EXPECTED)


def test_tasks_are_found_in_nested_folders_or_alone(scout, run):
    assert "run/near" in json.loads(scout("score", ".", "--json").out)["tasks"]
    assert_within(
        json.loads(scout("score", run / "near", "--json").out)["tasks"], {"near": EXPECTED["tasks"]["near"]}
    )


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("predictions.json", None, "does not exist"),
        ("ground_truth.json", None, "does not exist"),
        ("agent_trace.jsonl", None, "does not exist"),
        ("predictions.json", lambda text: text[:40], "not valid JSON"),
        ("predictions.json", lambda text: "[]", "top level"),
        ("predictions.json", lambda text: text.replace('"id": "', '"id": "x', 1), "not in ground_truth"),
        (
            "predictions.json",
            lambda text: text.replace('"xyz_m": [', '"xyz_m": [1, ', 1),
            "predictions.0.xyz_m",
        ),
        ("ground_truth.json", lambda text: text.replace("1.45", "NaN", 1), "origin_world_m"),
        ("agent_trace.jsonl", lambda text: text[:-9], "line 2"),
    ],
)
def test_a_damaged_task_is_named_and_never_counted_as_zero(scout, run, file, damage, cause):
    path = run / "near" / file
    if damage:
        path.write_text(damage(path.read_text()))
    else:
        path.unlink()
    done = scout("score", run, "--json")
    result = json.loads(done.out)
    assert done.status == 1
    assert str(path) in done.err
    assert cause in result["damaged"]["near"]
    others = [task["all_mean_iou"] for name, task in EXPECTED["tasks"].items() if name != "near"]
    assert result["macro"]["all_mean_iou"] == pytest.approx(sum(others) / 7)


def test_a_folder_without_a_run_is_a_mistake(scout):
    assert scout("score", ".").status == scout("score", "absent").status == 2


def test_a_task_name_stays_text_in_the_table(scout, run):
    (run / "near").rename(run / "[bold]x\x1b[2J")
    assert r"[bold]x\x1b[2J" in scout("score", run).out


def test_a_stored_run_of_format_1_scores_and_resumes(scout):
    run = shutil.copytree(DATA / "runs" / "v1", Path("v1"))
    stored = json.loads(scout("score", run, "--json").out)
    assert stored["tasks"]["scout80_kitchen_03"]["all_mean_iou"] == pytest.approx(1)
    again = scout("run", "--agent", "oracle", "--scene", "scout80/kitchen_03", "--out", run, "--json")
    assert "1 of 1 tasks are already done" in again.err
    assert json.loads(again.out) == stored


def test_a_newer_format_asks_for_an_upgrade(scout):
    Path("run.json").write_text('{"format_version": 99}')
    assert "Upgrade" in scout("score", ".").err


@pytest.mark.parametrize("given", ["runs", "runs/oracle/scout80_kitchen_03"])
def test_a_task_is_never_scored_apart_from_its_runs_privileged_mark(scout, given):
    shutil.copytree(DATA / "runs" / "v1", Path("runs/oracle"))
    for command in ("score", "report"):
        done = scout(command, given)
        assert (done.status, done.out) == (2, "")
        assert f"{Path('runs/oracle')}. Give a run's own folder" in done.err


def _without_a_first(key):
    return lambda text: json.dumps(json.loads(text) | {key: json.loads(text)[key][1:]})


@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        ("agent_trace.jsonl", lambda text: text.splitlines()[0], "has 1 calls, and task.json counts 2"),
        ("agent_trace.jsonl", lambda text: "", "has 0 calls"),
        ("agent_trace.jsonl", lambda text: "\n".join(text.splitlines()[::-1]), "does not end as"),
        ("predictions.json", _without_a_first("predictions"), "as agent_trace.jsonl submitted it"),
        ("ground_truth.json", _without_a_first("objects"), "objects of its"),
    ],
)
def test_a_task_whose_files_disagree_is_damaged_and_is_not_scored(scout, name, damage, words):
    shutil.copytree(DATA / "runs" / "v1", "out")
    file = Path("out/scout80_kitchen_03", name)
    file.write_text(damage(file.read_text()))
    done = scout("score", "out", "--json")
    result = json.loads(done.out)
    assert (done.status, result["tasks"]) == (1, {})
    assert words in result["damaged"]["scout80_kitchen_03"]
