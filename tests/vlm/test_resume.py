"""However a run stops, the same command goes on, and no saved turn is asked for again."""

import json
import random
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from scout_gym.runs import journal
from scout_gym.runs.folder import locked
from tests.support import DATA
from tests.vlm.conftest import every_provider, record, rows, scores
from tests.vlm.models import CAPTURE, FINISH, POSE, colour_finder, photographer, say
from tests.vlm.servers.base import Reject

DOWN = Reject("Unavailable", 503)
posix = pytest.mark.skipif(sys.platform == "win32", reason="uses signals")


def calls_in_trace(task):
    return [row for row in rows("agent_trace.jsonl", task) if "reply" not in row]


def bodies(server):
    """Without the ids that are drawn at random for calls that came with none."""
    return re.sub(r"pyd_ai_\w+", "", json.dumps([seen.body for seen in server.answered]))


def spawn(server, blocks, *options):
    command = [sys.executable, "-m", "scout_gym", "run", *server.options, "--scene", blocks, "--out", "out"]
    return subprocess.Popen(
        [*map(str, command), "--resolution", "96", *map(str, options)],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@every_provider
def test_a_resumed_task_sends_exactly_what_an_unbroken_one_would(serve, run, provider):
    unbroken = serve(provider, photographer(5))
    scores(run(unbroken, "--json", out="unbroken"))
    server = serve(provider, photographer(5), faults={2: DOWN, 5: DOWN})
    assert [run(server, "--retries", 0).status for _ in range(3)] == [1, 1, 0]
    assert bodies(server) == bodies(unbroken)
    assert calls_in_trace("out/blocks") == calls_in_trace("unbroken/blocks")
    assert record()["warnings"] == []


def test_the_servers_would_notice_a_lost_signature(serve, run):
    server = serve("anthropic", faults={2: DOWN})
    run(server, "--retries", 0)
    path = Path("out/blocks/journal.jsonl")
    path.write_text(path.read_text().replace('"signature": "', '"signature": "x'))
    assert run(server).status == 1
    assert server.rejected[-1] == "Invalid signature"


@posix
def test_a_kill_at_turn_57_costs_only_the_request_in_flight(serve, run, blocks):
    def model(seen):
        if seen.turn == 58 and process.poll() is None:
            process.kill()
            process.wait()
        return say(seen, FINISH if seen.turn == 60 else CAPTURE if seen.turn % 20 == 0 else POSE)

    server = serve(model=model)
    server.checks_signatures = False  # That is slow for long histories, and other tests cover it.
    with spawn(server, blocks) as process:
        assert process.wait(120) == -signal.SIGKILL
    found = scores(run(server, "--json"))
    assert sorted(server.turns) == sorted([*range(1, 61), 58])
    assert found["tasks"]["blocks"]["turns"] == 60


@posix
def test_a_kill_at_a_random_moment_with_many_tasks_in_flight_loses_no_saved_turn(
    serve, run, scout, blocks, copies
):
    rng, reached = random.Random(0), threading.Event()
    moment, options = rng.randrange(6, 18), [*copies(2), "--workers", 3]

    def model(seen):
        if len(server.arrivals) >= moment:
            reached.set()
        return photographer(12)(seen)

    server = serve(model=model)
    with spawn(server, blocks, *options) as process:
        assert reached.wait(120)
        time.sleep(rng.uniform(0, 0.03))
        process.kill()
    saved = sum(path.read_text().count('"kind": "turn"') for path in Path("out").glob("*/journal.jsonl"))
    assert "saved up to turn" in scout("score", "out").err
    before = len(server.answered)
    assert before - 3 <= saved < 36
    found = scores(run(server, *options, "--json"))
    assert len(server.answered) - before in range(
        36 - saved, 36 - saved + 4
    )  # The server may still be answering.
    assert [task["captures"] for task in found["tasks"].values()] == [11, 11, 11]


def test_a_journal_cut_at_any_byte_resumes_to_the_same_end(serve, run):
    server = serve("openai")
    expected = scores(run(server, "--json", out="whole"))
    content = Path("whole/blocks/journal.jsonl").read_bytes()
    for size in (*random.Random(0).sample(range(len(content)), 8), len(content) - 1, len(content)):
        shutil.copytree("whole", out := f"cut{size}")
        Path(out, "blocks/task.json").unlink()
        Path(out, "blocks/journal.jsonl").write_bytes(content[:size])
        server.answered.clear()
        assert scores(run(server, "--json", out=out))["macro"] == expected["macro"]
        whole_lines = content[: size + 1].count(b"\n")
        assert server.turns == [1, 2, 3][max(whole_lines - 1, 0) :]
        assert [row["turn"] for row in rows("journal.jsonl", f"{out}/blocks") if "turn" in row] == [1, 2, 3]


@posix
def test_ctrl_c_waits_for_the_reply_that_is_paid_for(serve, run, blocks):
    def model(seen):
        if seen.turn == 2:
            process.send_signal(signal.SIGINT)
            next(line for line in process.stderr if "Saving the replies" in line)
        return colour_finder(seen)

    server = serve(model=model)
    with spawn(server, blocks) as process:
        assert process.wait(120) == 1
        assert "The same command resumes it" in process.stderr.read()
    scores(run(server, "--json"))
    assert server.turns == [1, 2, 3]


def test_a_full_disk_stops_the_run_and_it_resumes(serve, run, monkeypatch):
    server = serve()
    append = journal.Journal.append

    def until_full(self, entry):
        if getattr(entry, "turn", 0) == 2:
            raise OSError(28, "No space left on device")
        append(self, entry)

    with monkeypatch.context() as patch:
        patch.setattr(journal.Journal, "append", until_full)
        assert "free some space" in run(server).err
    assert scores(run(server, "--json"))["macro"]["coverage"] == 1
    assert server.turns == [1, 2, 2, 3]


def test_a_finished_run_makes_no_request_and_more_scenes_pay_only_for_themselves(
    serve, scout, blocks, copies
):
    server = serve()
    command = "run", *server.options, "--resolution", 64, "--json", "--scene", blocks
    first = scores(scout(*command))
    assert scores(scout(*command)) == first
    assert len(server.arrivals) == 3
    assert len(scores(scout(*command, *copies(2), "--workers", 2, "--max-cost", 50))["tasks"]) == 3
    assert len(server.arrivals) == 9


@pytest.mark.parametrize(
    "change",
    [
        ("--model", "openai-chat:gpt-6.1-sol"),
        ("--effort", "high"),
        ("--coordinates", "xy1000"),
        ("--tool-mode", "text"),
        ("--max-turns", 200),
        ("--prompt", "prompt.txt"),
        ("--price", "1,2"),
        ("--max-task-cost", 1),
    ],
    ids=lambda change: change[0],
)
def test_a_changed_setting_is_refused_by_name_even_in_mid_episode(serve, run, change):
    Path("prompt.txt").write_text("Find them.")
    server = serve(faults={2: DOWN})
    run(server, "--retries", 0, "--max-task-cost", 5)
    done = run(server, "--max-task-cost", 5, *change)
    assert (done.status, len(server.arrivals)) == (2, 2)
    assert f"other settings: {change[0]} " in done.err


def test_a_scene_that_changed_in_mid_episode_is_refused(serve, run, copies):
    server, options = serve(faults={5: DOWN}), copies(1)
    run(server, *options, "--retries", 0)
    shutil.copy(DATA / "scenes" / "export_v1.glb", options[1])
    done = run(server, *options)
    assert (done.status, len(server.arrivals)) == (2, 5)
    assert "has changed since it was run" in done.err


def test_a_limit_that_was_learned_survives_a_resume(serve, run):
    server = serve("anthropic", photographer(6, per_turn=2), max_images=4, faults={5: DOWN})
    assert [run(server, "--retries", 0).status for _ in range(2)] == [1, 0]
    assert sum("Too much media" in message for message in server.rejected) == 1


def test_a_second_writer_is_refused(serve, run):
    server = serve()
    with locked(Path("out")):
        done = run(server)
    assert (done.status, server.arrivals) == (2, [])
    assert "Another process is writing" in done.err


def test_a_damaged_journal_is_named_and_left_as_it_is(serve, run):
    server = serve(faults={3: DOWN})
    run(server, "--retries", 0)
    path = Path("out/blocks/journal.jsonl")
    path.write_text(damaged := path.read_text().replace('"turn": 1,', '"turn": one,'))
    done = run(server)
    assert (done.status, path.read_text()) == (2, damaged)
    assert "journal.jsonl, line 2, is damaged" in done.err


def test_a_stored_run_that_stopped_in_mid_episode_resumes(serve, scout):
    """The sample is of format 1, and is never made again: later versions must go on reading it."""
    shutil.copytree(DATA / "runs" / "vlm_stopped", ".", dirs_exist_ok=True)
    server = serve("anthropic")
    server.checks_signatures = (
        False  # They cover the JPEG bytes, which another encoder may write differently.
    )
    manifest = json.loads(Path("run/run.json").read_text())
    manifest["settings"]["base_url"] = server.url
    Path("run/run.json").write_text(json.dumps(manifest))
    stored = [row for row in rows("journal.jsonl", "run/blocks") if row["kind"] == "turn"]

    options = "--scene", "blocks.glb", "--coordinates", "yx1000", "--out", "run", "--json"
    shutil.copy("blocks.glb", "added.glb")
    found = scores(scout("run", *server.options, *options, "--scene", "added.glb"))
    assert (sorted(server.turns), found["prompt_version"]) == ([1, 2, 3, 3], 1)
    first = rows("journal.jsonl", "run/blocks")[0]["system"], stored[0]["sent"]["content"][0]
    assert {(seen.system, seen.of("text")[0]) for seen in server.answered} == {first}
    signatures = [row["reply"]["native"]["parts"][0]["signature"] for row in stored]
    assert [reply["signature"] for reply in server.answered[-1].of("reply")] == signatures
    assert found["macro"]["all_mean_iou"] > 0.75
