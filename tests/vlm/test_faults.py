"""Providers that fail, and models that misbehave. The first are never scored as the second."""

import json
import re
from email.utils import formatdate
from pathlib import Path

import pytest

from tests.vlm.conftest import every_provider, record, rows, scores
from tests.vlm.models import FINISH, LIST, colour_finder, photographer, say
from tests.vlm.servers.base import Reject, Said


@every_provider
def test_passing_faults_are_retried_and_change_nothing(serve, run, provider):
    clean = serve(provider)
    expected = scores(run(clean, "--json", out="clean"))
    faults = [
        Reject("Slow down", 429),
        Reject("Oops", 500),
        None,
        Reject("Overloaded", 529),
        "cut",
        "html",
        "hollow",
    ]
    faults += [None, Reject("Unavailable", 503), Said(thinks=False)]
    server = serve(provider, faults=dict(enumerate(faults, 1)))
    found = scores(run(server, "--json"))
    assert found["macro"] == expected["macro"]
    assert (found["tasks"]["blocks"]["turns"], found["spending"]["failed_requests"]) == (3, 8)
    assert len(server.arrivals) == 11  # No SDK has retries of its own.
    assert server.answered[-1].items == clean.answered[-1].items
    assert found["spending"]["usage"]["input_tokens"] == sum(usage[0] for usage in server.billed)


@every_provider
def test_a_request_that_times_out_is_retried_and_may_have_been_billed(serve, run, provider):
    done = run(
        serve(provider, faults={1: "stall"}), "--timeout", 0.7, "--retries", 20, "--max-turns", 1, "--json"
    )
    assert "No reply came within --timeout 0.7 s" in done.err
    assert scores(done)["spending"]["unconfirmed_usd"] > 0


@every_provider
def test_retry_after_is_obeyed(serve, run, provider):
    server = serve(provider, faults={2: Reject("Slow down", 429, headers={"Retry-After": "0.4"})})
    scores(run(server, "--json"))
    assert server.arrivals[2] - server.arrivals[1] >= 0.4


def test_a_very_long_retry_after_stops_the_run_instead_of_hanging(serve, run):
    date = formatdate(4e9, usegmt=True)
    done = run(serve(faults={2: Reject("Slow down", 429, headers={"Retry-After": date})}))
    assert done.status == 1
    assert "It asks for a wait of" in done.err


@every_provider
def test_a_task_that_the_provider_broke_is_left_out_of_the_scores_and_resumes(serve, run, copies, provider):
    server = serve(provider, faults={n: Reject("Unavailable", 503) for n in (3, 4)})
    done = run(server, *copies(1), "--retries", 1, "--json")
    broken = json.loads(done.out)
    assert (done.status, list(broken["tasks"]), list(broken["incomplete"])) == (1, ["copy0"], ["blocks"])
    assert "503" in broken["incomplete"]["blocks"]
    assert not Path("out/blocks/predictions.json").exists()
    assert scores(run(server, *copies(1), "--json"))["macro"] == broken["macro"]
    assert server.turns == [1, 2, 1, 2, 3, 3]


def test_an_outage_does_not_grind_through_every_task(serve, run, copies):
    server = serve(faults={n: Reject("Unavailable", 503) for n in range(1, 99)})
    done = run(server, *copies(4), "--retries", 0)
    assert (done.status, len(server.arrivals)) == (1, 3)
    assert "broke 3 tasks in a row" in done.err
    server.faults = {}
    again = run(server, *copies(4))
    assert again.status == 0
    assert re.findall(r"\] (\w+):", again.err)[-3:] == ["blocks", "copy0", "copy1"]  # They might break again.


@every_provider
def test_a_wrong_key_fails_at_once_and_is_not_shown(serve, run, copies, provider, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, "sk-wrong-TOPSECRET")
    server = serve(provider)
    done = run(server, *copies(2))
    assert (done.status, len(server.arrivals)) == (2, 1)
    assert "_API_KEY" in done.err
    stored = "".join(path.read_text() for path in Path("out").rglob("*.json*"))
    assert "TOPSECRET" not in done.out + done.err + stored


@every_provider
def test_a_wrong_model_name_fails_at_once_and_can_be_mended_in_the_same_folder(serve, run, provider):
    server = serve(provider)
    done = run(server, "--model", f"{provider}:gtp-5")
    assert (done.status, len(server.arrivals)) == (2, 1)
    assert "Check the model's name, 'gtp-5'" in done.err
    assert run(server).status == 0


@pytest.mark.parametrize(
    ("provider", "reject"),
    [
        ("openai", Reject("You exceeded your current quota.", 429, "insufficient_quota")),
        ("anthropic", Reject("Your credit balance is too low to access the Anthropic API.")),
    ],
)
def test_an_empty_account_stops_the_run_without_retries(serve, run, copies, provider, reject):
    server = serve(provider, faults={2: reject})
    done = run(server, *copies(2))
    assert (done.status, len(server.arrivals)) == (1, 2)
    assert "Add credit" in done.err


def test_a_server_without_tool_calling_gets_the_way_out(serve, run):
    done = run(serve(faults={1: Reject('"auto" tool choice requires --enable-auto-tool-choice')}))
    assert done.status == 2
    assert "--tool-mode text" in done.err


def test_a_server_that_is_down_is_named_without_a_long_wait(serve, run):
    server = serve()
    server.close()
    done = run(server)
    assert done.status == 1
    assert f"Nothing answers at {server.url}" in done.err
    assert done.err.count("Trying again") == 1


@every_provider
def test_bad_arguments_cut_replies_and_refusals_each_cost_a_turn_and_no_more(serve, run, provider):
    misbehaviour = {
        1: Said("", [("move_camera", '{"forward": 0.5, "ri')]),
        2: Said("", [("teleport", {}), ("move_camera", {"forward": "far"})]),
        3: Said(stop="length"),  # It only thought.
        4: Said("I cannot help with that.", stop="refusal"),
        5: Said("So", [("get_camera_pose", {})], stop="length"),
        6: Said(" \n"),
    }
    server = serve(provider, faults=misbehaviour)
    found = scores(run(server, "--json"))
    assert not server.rejected
    assert (found["macro"]["coverage"], found["tasks"]["blocks"]["turns"]) == (1, 9)
    heard = [seen.latest for seen in server.answered]
    assert {"anthropic": "is missing", "google": "malformed"}.get(provider, "not valid JSON") in heard[1]
    assert "no tool 'teleport'" in heard[2]
    assert all("cut off" in heard[turn] for turn in (3, 5))
    assert all("called no tool" in heard[turn] for turn in (3, 4, 6))
    assert "refused 1 of its turns" in " ".join(found["warnings"]["blocks"])


@every_provider
def test_three_refusals_in_a_row_are_the_models_own_zero(serve, run, provider):
    found = scores(run(serve(provider, lambda seen: Said("No.", stop="refusal")), "--json"))
    task = found["tasks"]["blocks"]
    assert (task["ending"], task["turns"], task["all_mean_iou"]) == ("no_calls", 3, 0)


def test_calls_written_as_text_in_native_mode_are_pointed_out(serve, run):
    done = run(serve(model=lambda seen: Said('<tool_call>{"name": "list_entities"}</tool_call>')))
    assert "Try --tool-mode text" in done.err


@every_provider
def test_a_model_that_keeps_capturing_finishes_on_a_server_capped_at_50_images(serve, run, provider):
    server = serve(provider, photographer(6, per_turn=15), max_images=50)
    found = scores(run(server, "--resolution", 16, "--json"))
    assert (found["tasks"]["blocks"]["ending"], found["tasks"]["blocks"]["captures"]) == ("finished", 49)
    assert (server.turns, len(server.rejected)) == ([1, 2, 3, 4, 5, 6], 1)
    assert "No more photos" in server.answered[-1].latest
    assert "Refused 26 of its captures" in found["warnings"]["blocks"][0]
    assert sum("frame" in row.get("result", {}) for row in rows("agent_trace.jsonl")) == 49


@pytest.mark.parametrize(
    ("limit", "option"),
    [
        ({"max_images": 5}, ("--max-images", 5)),
        ({"max_tokens": 9000}, ("--context-tokens", 9000)),
        ({"max_bytes": 150_000}, ("--max-request-mb", 0.15)),
    ],
)
def test_a_limit_that_is_known_is_never_hit(serve, run, limit, option):
    server = serve(model=photographer(8, per_turn=3), **limit)
    task = scores(run(server, *option, "--resolution", 512, "--json"))["tasks"]["blocks"]
    assert (task["ending"], server.rejected) == ("finished", [])
    assert 3 < task["captures"] < 21


@every_provider
@pytest.mark.parametrize("limit", [{"max_tokens": 5000}, {"max_bytes": 60_000}])
def test_a_size_limit_that_is_met_takes_back_the_last_captures(serve, run, provider, limit):
    server = serve(provider, photographer(2, per_turn=12), **limit)
    task = scores(run(server, "--resolution", 512, "--json"))["tasks"]["blocks"]
    assert (task["ending"], server.turns, bool(server.rejected)) == ("finished", [1, 2], True)
    assert 0 < task["captures"] < 12


@every_provider
def test_a_model_that_fills_its_context_is_scored_on_what_it_submitted(serve, run, provider):
    def talker(seen):
        said = colour_finder(seen) if seen.turn <= 3 else say(seen, *[LIST] * 20)
        return Said(said.text, [call for call in said.calls if call != FINISH])

    task = scores(run(serve(provider, talker, max_tokens=4000), "--json"))["tasks"]["blocks"]
    assert (task["ending"], task["coverage"]) == ("context_full", 1)


def test_a_model_is_told_when_its_context_is_nearly_full(serve, run):
    server = serve(
        model=lambda seen: say(seen, FINISH if "nearly full" in seen.latest else LIST), max_tokens=2000
    )
    scores(run(server, "--context-tokens", 2000, "--json"))
    assert (record()["ending"], server.rejected) == ("finished", [])


@pytest.mark.parametrize("window", [1800, 10**6])
def test_a_server_that_drops_old_context_is_flagged(serve, run, window):
    server = serve(model=photographer(7))
    server.count_tokens = lambda seen: min(seen.tokens(), window)
    assert ("stopped growing" in run(server).err) == (window == 1800)


def test_replies_that_cannot_be_read_are_not_paid_for_again_and_again(serve, run):
    server = serve(faults=dict.fromkeys(range(1, 99), "hollow"))
    assert (run(server, "--retries", 50).status, len(server.arrivals)) == (1, 3)


def test_a_model_that_takes_tools_only_through_responses_says_so(serve, run):
    done = run(serve(), "--model", "openai-chat:gpt-6-astra")
    assert done.status == 2
    assert "Use --model openai:gpt-6-astra" in done.err
