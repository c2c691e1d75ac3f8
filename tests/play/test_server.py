import io
import json
import shutil
import sys
import webbrowser
from pathlib import Path

import numpy as np
import PIL.Image

from scout_gym import Episode, load_scene
from scout_gym.integrations.play.server import listen
from scout_gym.integrations.session import open_session
from scout_gym.runs.settings import Settings
from scout_gym.scenes.export import export_glb
from tests.play.conftest import ask, turn
from tests.report.agents import boxes
from tests.support import DATA

STEP = ("move_camera", {"forward": 0, "right": 0.5, "up": 0})
CAPTURE, FINISH = ("capture_image", {}), ("finish_mapping", {})
SUBMIT = ("submit_positions", {"predictions": [{"id": "crate", "xyz_m": [3, 0, 0]}]})


def test_the_page_is_told_what_an_agent_is_and_no_more(serving):
    with serving() as url:
        episode = Episode(load_scene("boxes0.glb"))
        state = ask(url, "/state")[1]
        assert state.pop("drafts")["objects"] == {}
        assert state == {"task": 1, "tasks": 1, "start_pose": episode.start_pose, "rows": []}
        assert ask(url, "/frames/1/frame_0001.png")[0] == 404
        calls = [("list_entities", {}), STEP, CAPTURE, SUBMIT, ("score", {})]
        results = [episode.call(*call) for call in calls]
        assert turn(url, *calls)[1] == {"results": [result.data for result in results], "more_tasks": True}
        frame = PIL.Image.open(io.BytesIO(ask(url, "/frames/1/frame_0001.png")[1]))
        assert np.array_equal(frame, results[2].image)
        assert [path.name for path in Path("out/boxes0").iterdir()] == ["agent_trace.jsonl"]
        assert turn(url, FINISH)[1] == {"results": [episode.call(*FINISH).data], "more_tasks": False}


def test_it_listens_on_loopback_and_refuses_other_origins(serving):
    with listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"
    with serving() as url:
        for headers in (
            {"Origin": "https://elsewhere.invalid"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Host": "elsewhere.invalid", "Origin": "http://elsewhere.invalid"},
            {"Sec-Fetch-Site": "cross-site"},
        ):
            assert turn(url, FINISH, headers=headers)[0] == 403
            assert ask(url, "/frames/1/frame_0000.png", headers=headers)[0] == 403
        assert ask(url, "/state", headers={"Origin": url.rstrip("/")})[1]["rows"] == []


def test_a_bad_request_or_a_stale_tab_changes_nothing(serving):
    with serving(homes=2) as url:
        assert turn(url, FINISH)[1]["more_tasks"]
        assert turn(url, FINISH, task=1)[0] == 409
        assert [ask(url, "/turn", body)[0] for body in ("{", b"\xff", {"task": 2, "calls": []})] == [400] * 3
        state = ask(url, "/state")[1]
        assert (state["task"], state["rows"]) == (2, [])


def test_a_stopped_game_goes_on_and_ends_as_an_ordinary_run(scout, serving, monkeypatch):
    with serving() as url:
        turn(url, STEP, CAPTURE, SUBMIT)
    with Path("out/boxes0/agent_trace.jsonl").open("a") as trace:
        trace.write('{"turn": 2, "to')
    command = ("play", "--scene", "boxes0.glb", "--out", "out")
    refused = scout(*command, "--distractors")
    assert (refused.status, "--distractors was false" in refused.err) == (2, True)

    monkeypatch.setattr(webbrowser, "open", lambda url: turn(url, CAPTURE, FINISH))
    done = scout(*command)
    assert (done.status, "human: all-target mean IoU 0.200" in done.out) == (0, True)
    scores = json.loads(scout("score", "out", "--json", "--causes").out)
    task = scores["tasks"]["boxes0"]
    assert (task["turns"], task["calls"], task["captures"], task["finished"]) == (2, 5, 2, True)
    assert (scores["privileged"], scores["causes"]["tasks"]["boxes0"]["lamp"]) == (False, "not_submitted")
    assert Path("out/report.html").exists()
    assert "You have finished" in scout(*command).err


def test_a_game_does_not_go_on_in_another_scene(scout, serving):
    with serving() as url:
        turn(url, STEP)
    export_glb(boxes("another"), "boxes0.glb")
    for _ in range(2):
        done = scout("play", "--scene", "boxes0.glb", "--out", "out", "--no-browser")
        assert (done.status, "was begun on another scene" in done.err) == (2, True)
    assert "move_camera" in Path("out/boxes0/agent_trace.jsonl").read_text()


def test_a_busy_port_and_a_missing_extra_are_named(scout, monkeypatch):
    with listen(0) as taken:
        done = scout("play", "--port", taken.getsockname()[1])
    assert (done.status, "another --port" in done.err, Path("runs").exists()) == (2, True, False)
    monkeypatch.delitem(sys.modules, "scout_gym.integrations.play.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    done = scout("play")
    assert (done.status, ".[play]" in done.err) == (2, True)


def test_drafts_of_the_first_format_are_read(serving):
    with serving() as url:
        file = shutil.copy(DATA / "play" / "drafts_v1.json", "out/boxes0/drafts.json")
        assert ask(url, "/state")[1]["drafts"] == json.loads(Path(file).read_text())


def test_no_command_drops_a_home_that_was_begun(scout, serving, monkeypatch):
    with serving(homes=2) as url:
        turn(url, FINISH)
        turn(url, STEP, CAPTURE, task=2)
    with open_session(Settings("human"), ["boxes0.glb"], Path("out"), None) as session:
        assert session.attempt.job.reference == "boxes1.glb"
    monkeypatch.setattr(webbrowser, "open", lambda url: turn(url, FINISH, task=2))
    assert scout("play", "--out", "out", "--no-report").status == 0
    assert json.loads(scout("score", "out", "--json").out)["tasks"]["boxes1"]["captures"] == 1
