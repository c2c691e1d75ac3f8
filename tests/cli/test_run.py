import json
import shutil
import sys
from pathlib import Path

import pytest

from scout_gym import Episode, load_scene
from scout_gym.runs.folder import locked
from scout_gym.runs.trace import read_trace
from scout_gym.scenes.homes import GENERATOR_VERSION, build_home
from tests.support import ROOM

VAL = "--scene", "val", "--resolution", 32


@pytest.fixture(autouse=True)
def without_reports(monkeypatch):
    """They would double the time of these tests, and have their own."""
    monkeypatch.setattr("scout_gym.cli.run.end_with_report", lambda *_: None)


def write_agent(body, header=""):
    Path("mine.py").write_text(
        f"class Agent:\n    {header}\n    def run(self, tools, seed):\n        {body}\n"
    )
    return "mine.py:Agent"


def scores(done):
    assert done.status == 0, done.err
    return json.loads(done.out)


def test_the_oracle_scores_one_and_is_marked_privileged(scout):
    result = scores(scout("run", "--agent", "oracle", *VAL, "--limit", 20, "--json", "--out", "out"))
    assert len(result["tasks"]) == 20
    assert result["macro"]["all_mean_iou"] == pytest.approx(1, abs=1e-9)
    assert result["privileged"] is True
    assert "oracle (privileged): all-target mean IoU 1.000" in scout("score", "out").out


def test_random_submits_every_id_and_scores_next_to_nothing(scout):
    result = scores(scout("run", "--agent", "random", *VAL, "--limit", 20, "--json"))
    assert result["macro"]["coverage"] == 1
    assert result["macro"]["all_mean_iou"] < 0.02
    assert result["privileged"] is False


def test_with_no_arguments_a_baseline_maps_a_few_scout80_homes(scout, monkeypatch):
    # The real default is slower, and runs in test_packaging.py.
    monkeypatch.setattr("scout_gym.cli.run.DEFAULT_AGENT", "oracle")
    done = scout("run")
    assert done.status == 0, done.err
    assert done.out.count("scout80_") == 4
    assert float(done.out.split("all-target mean IoU ")[1].split()[0]) > 0.1


def test_workers_and_task_order_change_no_score(scout):
    alone = scores(scout("run", "--agent", "random", *VAL, "--limit", 3, "--json", "--out", "a"))
    backwards = [word for number in (2, 1, 0) for word in ("--scene", f"val/{number}")]
    shared = scores(scout("run", "--agent", "random", *backwards, "--json", "--out", "b", "--workers", 2))
    assert alone["tasks"] == shared["tasks"]
    reseeded = scores(scout("run", "--agent", "random", *VAL, "--limit", 3, "--json", "--seed", 1))
    assert reseeded["tasks"] != alone["tasks"]


def test_an_agent_is_imported_from_the_working_folder_and_sees_only_the_tools(scout):
    write_agent("print(sorted(name for name in dir(tools) if name[0] != '_'), tools.start_image.shape)")
    try:
        done = scout("run", "--agent", "mine:Agent", "--scene", ROOM, "--json")
    finally:
        sys.modules.pop("mine", None)
    assert "['call', 'start_image', 'start_pose', 'turn'] (512, 512, 3)" in done.err
    assert scores(done)["tasks"]["room"]["finished"] is False
    assert scores(done)["finished_only"]["tasks"] == 0


def test_a_turn_budget_stops_a_script_that_catches_everything(scout):
    attempt = "try: tools.turn([('capture_image', {})] * 2)"
    loop = f"while True:\n            {attempt}\n            except Exception: pass"
    done = scout("run", "--agent", write_agent(loop), *VAL, "--limit", 1, "--max-turns", 5, "--json")
    task = scores(done)["tasks"]["val_0"]
    assert (task["turns"], task["calls"], task["captures"]) == (5, 10, 10)


def test_odd_calls_and_calls_after_the_finish_leave_a_strict_json_trace_that_is_finished(scout):
    calls = "[('move_camera', {'up': float('nan'), 3: {1}}), ('finish_mapping', {}), ('capture_image', {})]"
    done = scout(
        "run", "--agent", write_agent(f"tools.turn({calls})"), "--scene", ROOM, "--json", "--out", "o"
    )
    assert scores(done)["tasks"]["room"]["finished"] is True
    text = Path("o/room/agent_trace.jsonl").read_text()
    rows = [json.loads(line, parse_constant=pytest.fail) for line in text.splitlines()]
    assert [row.get("tool") for row in rows] == ["move_camera", "finish_mapping", None]


def test_a_crash_is_shown_and_left_out_and_runs_again(scout):
    agent = write_agent("assert __import__('os').path.exists('mended') or seed % 2, 'even seed'")
    command = "run", "--agent", agent, *VAL, "--limit", 6, "--out", "out", "--json"
    done = scout(*command)
    result = json.loads(done.out)
    assert done.status == 1
    assert 0 < len(result["incomplete"]) == 6 - len(result["tasks"]) < 6
    assert 'mine.py", line 4' in done.err
    Path("mended").touch()
    assert len(scores(scout(*command))["tasks"]) == 6


def test_a_finished_run_is_not_run_again_and_takes_more_scenes(scout):
    agent = write_agent("open('log', 'a').write('x')")
    for limit, runs in ((2, "xx"), (2, "xx"), (3, "xxx")):
        assert scout("run", "--agent", agent, *VAL, "--limit", limit, "--out", "out").status == 0
        assert Path("log").read_text() == runs


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (["--seed", 4], "--seed was 0 and is now 4"),
        (["--agent", "oracle"], '--agent was "random"'),
        (["--distractors"], "--distractors was false"),
        (["--limit", 1], "leaves out val/1"),
    ],
)
def test_other_settings_are_refused_by_name_and_nothing_is_touched(scout, change, named):
    command = "run", "--agent", "random", *VAL, "--limit", 2, "--out", "out"
    scout(*command)
    before = {path: path.read_bytes() for path in Path("out").rglob("*.json*")}
    done = scout(*command, *change)
    assert done.status == 2
    assert named in done.err
    assert before == {path: path.read_bytes() for path in Path("out").rglob("*.json*")}


def test_a_scene_file_that_changed_is_refused(scout):
    shutil.copy(ROOM, "home.glb")
    command = "run", "--agent", "oracle", "--scene", "home.glb", "--out", "out"
    scout(*command)
    scout("scenes", "export", "val/0", "-o", "home.glb")
    done = scout(*command)
    assert (done.status, "has changed" in done.err) == (2, True)


def test_a_folder_that_is_in_use_or_holds_other_files_is_refused(scout):
    with locked(Path("busy")):
        assert "Another process" in scout("run", "--scene", ROOM, "--out", "busy").err
    Path("busy/thesis.tex").touch()
    assert "thesis.tex" in scout("run", "--scene", ROOM, "--out", "busy").err


def test_two_files_of_one_name_get_two_folders(scout):
    for folder in "ab":
        Path(folder).mkdir()
        shutil.copy(ROOM, f"{folder}/salle à manger.glb")
    files = "--scene", "a/salle à manger.glb", "--scene", "b/salle à manger.glb"
    tasks = scores(scout("run", "--agent", "oracle", *files, "--json"))["tasks"]
    assert list(tasks) == ["salle à manger", "salle à manger_2"]


def test_a_damaged_scene_does_not_stop_the_others(scout):
    Path("cut.glb").write_bytes(Path(ROOM).read_bytes()[:300])
    done = scout("run", "--agent", "oracle", "--scene", "cut.glb", "--scene", ROOM)
    assert done.status == 2
    assert "cut.glb" in done.err
    assert "on only 1 of 2 tasks" in done.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--agent", "orcale"], "Did you mean 'oracle'"),
        (["--agent", "absent:Agent"], "No module named 'absent'"),
        (["--agent", "json:Agent"], "has no class 'Agent'"),
        (["--agent", "json:JSONDecoder"], "needs a method run(self, tools, seed)"),
        (["--scene", "vall/3"], "Did you mean 'val'"),
        (["--scene", "train"], "--limit"),
        (["--scene", "absent.glb"], "does not exist"),
        (["--scene", ROOM, "--resolution", 4096], "16 to 2048"),
        (["--scene", ROOM, "--backend", "vulkan"], "no backend 'vulkan'"),
        (["--scene", ROOM, "--camera-start", "1,2,up"], "five numbers"),
    ],
)
def test_a_mistake_gets_one_message_and_status_two(scout, arguments, message):
    done = scout("run", "--scene", "val/0", *arguments)
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert done.err.count("\n") == 1
    assert not Path("runs").exists()


def test_a_stored_layout_and_trace_replay_to_the_same_results_and_score(scout):
    result = scores(
        scout("run", "--agent", "sweep", "--scene", "val/2", "--resolution", 128, "--json", "--out", "o")
    )
    manifest = json.loads(Path("o/run.json").read_text())
    scene = build_home(json.loads(Path("o/val_2/layout.json").read_text()))
    assert manifest["generator_version"] == GENERATOR_VERSION
    assert manifest["tasks"]["val_2"]["scene_hash"] == scene.digest == load_scene("val/2").digest
    episode = Episode(scene, manifest["settings"]["resolution"])
    for row in read_trace(Path("o/val_2/agent_trace.jsonl")):
        assert episode.call(row["tool"], row["arguments"]).data == row["result"]
    assert episode.score()["all_mean_iou"] == pytest.approx(result["macro"]["all_mean_iou"], abs=1e-12)


def test_sweep_completes_the_published_replicacad_tasks(scout, outside_cases):
    data = outside_cases / "paper" / "data"
    result = scores(
        scout("run", "--agent", "sweep", "--scene", "paper80", "--data", data, "--json", "--no-report")
    )
    assert list(result["tasks"]) == [f"replicacad_apt_{number}" for number in range(6)]
    assert result["finished_only"]["tasks"] == 6
    assert result["macro"]["all_mean_iou"] > 0.2


def test_the_help_shows_the_options_in_groups(scout):
    groups = {part.partition(":")[0]: part for part in scout("run", "--help").out.split("\n\n")}
    assert "--limit" in groups["Scenes"] and "--effort" in groups["The model"]
    assert "--agent" in groups["Options"] and "--limit" not in groups["Options"]
