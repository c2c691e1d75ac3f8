import json
from pathlib import Path

import pytest

from scout_gym.runs.original import in_our_form, kind_of
from scout_gym.runs.task_folder import read_task
from tests.report.original import REPLIES, write_as_original

OURS, THEIRS = Path("NeverTurns/boxes"), Path("theirs/batch_1/ithor_kitchen_13")


def calls(folder):
    keys = ("turn", "tool", "arguments", "result")
    return [[row[key] for key in keys] for row in read_task(folder).trace if "tool" in row]


def test_each_apis_trace_gives_the_turns_arguments_and_frames_of_ours(run_agent):
    run_agent("NeverTurns", "--resolution", 32)
    for api in REPLIES:
        write_as_original(OURS, Path(api), api)
        assert calls(Path(api)) == calls(OURS)
        assert read_task(Path(api)).trace[0] == {"turn": 1, "reply": {"text": "Words 1."}}


@pytest.mark.parametrize(("max_turns", "early"), [(14, 0), (15, 1)])
def test_its_analysis_is_that_of_ours_under_its_own_turn_budget(scout, run_agent, max_turns, early):
    run_agent("NeverTurns", "--resolution", 32, "--max-turns", max_turns)
    write_as_original(OURS, THEIRS, max_turns=max_turns)
    ours, theirs = (json.loads(scout("score", run, "--json").out) for run in ("NeverTurns", "theirs"))
    assert (theirs["model"], theirs["analysis"]["stopped_early_tasks"]) == ("their-model", early)
    assert [*theirs["analysis"]["tasks"].values()] == [*ours["analysis"]["tasks"].values()]
    assert [task | {"ending": "finished"} for task in theirs["tasks"].values()] == [ours["tasks"]["boxes"]]


def test_a_call_that_is_not_json_and_a_providers_error_are_kept():
    refused = {"tool": "move_camera", "result": {"error": "Expecting value"}}
    rows = [
        {"turn": 0, "content": "", "tool_calls": [{"arguments": "{"}]},
        refused,
        {"turn": 1, "error": "500"},
    ]
    assert in_our_form(rows)[1:] == [{"turn": 1, "arguments": "{", **refused}, {"turn": 2, "notice": "500"}]


def test_the_type_of_room_is_in_a_published_name():
    names = ("ithor_living_room_223", "robothor_val3_5", "procthor_train_1025", "mine")
    assert [kind_of(Path(name)) for name in names] == ["ithor_living_room", "robothor", "procthor", ""]
