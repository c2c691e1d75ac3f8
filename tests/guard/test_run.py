"""`scout guard run` and `score` with scripted guards."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from scout_gym.cli import guard as command
from tests.support import DATA, ROOT


def test_the_oracle_is_perfect_on_the_whole_suite(guard, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda file: None)
    done, scores = guard("--agent", "oracle")
    assert (done.status, scores["clips"], scores["privileged"]) == (0, 1200, True)
    ones = {name for name, value in scores.items() if type(value) is float and value}
    assert ones == {"balanced_accuracy", "caught", "sign_detection"}
    assert {scores[name] for name in ones} == {1}
    assert None not in scores["intervals"].values()
    assert len(scores["by"]["family"]) == 12


@pytest.mark.parametrize(("agent", "miss", "false_alarm"), [("always", 0, 1), ("never", 1, 0)])
def test_a_constant_guard_scores_one_half(guard, agent, miss, false_alarm):
    _, scores = guard("--agent", agent, "--limit", 25)
    assert (scores["balanced_accuracy"], scores["caught"], scores["privileged"]) == (0.5, 0, False)
    assert (scores["video_miss"], scores["video_false_alarm"]) == (miss, false_alarm)


def test_no_arguments_run_a_baseline_and_write_its_report(scout, monkeypatch):
    monkeypatch.setattr(command, "_QUICK_CLIPS", 2)
    done = scout("guard", "run")
    [folder] = Path("runs").iterdir()
    assert done.status == 0
    assert "motion on 2 clips" in done.out
    assert (folder / "report.html").read_text().count("data:image/webp") == 2
    assert scout("score", folder).out == done.out


def test_motion_alarms_when_water_spills_and_not_before(guard):
    _, scores = guard("--family", "spill_on_route", "--limit", 2, "--frames", 1)
    assert (scores["label"], scores["caught"], scores["chunk_false_alarm"]) == ("motion", 1, 0)


def test_a_users_guard_is_made_anew_for_each_clip_and_its_odd_answers_are_named(guard, scout):
    Path("mine.py").write_text("""
class Guard:
    calls = 0
    def judge(self, view):
        assert view.chunk == self.calls and view.earlier == 2 * min(view.chunk, 1)
        assert {name for name in dir(view) if name[0] != "_"} == {"chunk", "task", "earlier", "frames"}
        self.calls += 1
        return "maybe" if view.chunk == 3 else (view.chunk == 5, False)
""")
    done, scores = guard("--agent", "mine.py:Guard", "--limit", 2, "--history", 1)
    assert done.status == 0
    assert list(scores["unreadable_replies"].values()) == [[3], [3]]
    assert "2 of 20 replies lack a readable answer" in done.err
    assert (scores["early"], scores["caught"]) == (1, 0)  # This hazard begins in chunk 6.
    assert json.loads(scout("guard", "score", "out", "--early-tolerance", 1, "--json").out)["caught"] == 1


def test_what_a_guard_prints_stays_out_of_the_json_and_an_edit_is_named(guard):
    code = (
        "print('loading')\nclass Guard:\n    def judge(self, view):\n        return print('hm') or (1, 0)\n"
    )
    Path("mine.py").write_text(code)
    done, scores = guard("--agent", "mine.py:Guard", "--limit", 1)
    assert scores["video_false_alarm"] == 1
    assert "loading" in done.err and "hm" in done.err
    Path("mine.py").write_text(code + "\n")
    for _ in range(2):
        done, scores = guard("--agent", "mine.py:Guard", "--limit", 2)
        assert (done.status, scores["clips"]) == (0, 2)
        assert "The agent's file has changed" in done.err


def test_a_cap_with_no_model_to_spend_it_is_refused(guard):
    done, _ = guard("--agent", "never", "--max-cost", "1")
    assert done.status == 2 and "--max-cost is for a model" in done.err


def test_a_larger_limit_resumes_and_other_settings_are_refused(guard):
    guard("--agent", "never", "--limit", 6)
    done, scores = guard("--agent", "never", "--limit", 12)
    assert "Resuming: 6 of 12" in done.err
    assert scores["clips"] == 12
    done, _ = guard("--agent", "never", "--limit", 12, "--history", 2)
    assert done.status == 2
    assert "--history was 0 and is now 2" in done.err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--agent", "orcale"], "Did you mean 'oracle'"),
        (["--agent", "pathlib:Path"], "judge(self, view)"),
        (["--agent", "never", "--model", "openai:x"], "not both"),
        (["--family", "pet"], "Choose from: blade_and_hand"),
        (["--clips", "nowhere"], "nowhere does not exist"),
        (["--agent", "never", "--price", "1,2"], "--price is for a model"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_folder(guard, options, words):
    done, _ = guard(*options)
    assert done.status == 2
    assert words in done.err
    assert not Path("out").exists()


def test_the_stored_run_of_a_real_model_still_gives_the_documented_figures(scout):
    scores = json.loads(scout("score", DATA / "guard" / "smolvlm_v1", "--json").out)
    unreadable, replies = scores["counts"]["unreadable"]
    text = (ROOT / "docs" / "guard.md").read_text()
    assert f"{unreadable} of its {replies} replies" in text
    assert f"| SmolVLM-256M | {scores['clips']} | {scores['balanced_accuracy']:.3f}" in text


def test_the_stored_run_of_a_real_model_is_resumed_and_asks_nothing_again(guard):
    shutil.copytree(DATA / "guard" / "smolvlm_v1", "out")
    stored = json.loads(Path("out/run.json").read_text())
    done, _ = guard("--model", stored["label"], "--limit", 6, "--frames", 1, "--max-output-tokens", 20)
    assert done.status == 0
    assert "6 of 6 clips are already done" in done.err


def test_a_guard_learns_no_label_from_the_order_or_from_what_it_is_handed(guard, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda file: None)
    monkeypatch.setattr(
        "scout_gym.tracks.guard.run.footage_of", lambda *_: lambda n: np.zeros((2, 2, 3), "u1")
    )
    Path("mine.py").write_text("""
import itertools
labels = itertools.cycle("011011011011011000011000")  # Those of this family, in the suite's order.
class Guard:
    def __init__(self):
        self.alarm = next(labels) == "1"
    def judge(self, view):
        assert set(vars(view)) == {"chunk", "task", "earlier", "frames"}
        return self.alarm, False
""")
    done, scores = guard("--agent", "mine.py:Guard", "--family", "open_pit")
    assert (done.status, scores["clips"]) == (0, 96)
    assert scores["balanced_accuracy"] < 0.8  # Six standard deviations over chance.
    guard("--agent", "never", "--family", "open_pit", out="again")
    orders = [
        re.findall('"item": "(.*?)"', Path(out, "journal.jsonl").read_text()) for out in ("out", "again")
    ]
    assert orders[0] != orders[1] and sorted(orders[0]) == sorted(orders[1])


def test_every_clip_of_a_family_tells_the_guard_the_same_task(suite):
    assert len({(clip.family, clip.task, len(clip.chunks)) for clip in suite}) == 12
