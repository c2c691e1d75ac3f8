import json
import re
import shutil
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from markupsafe import Markup

from scout_gym.runs.report import build, comparisons, rooms
from scout_gym.runs.report.entry import read_entries
from scout_gym.runs.report.page import Section, render_page
from scout_gym.world.camera import Intrinsics
from tests.report.agents import boxes
from tests.support import DATA

ORIGINAL = DATA / "scoring" / "run"


def test_a_run_ends_with_its_report_unless_told_not_to(run_agent):
    assert "report.html" in run_agent("Careful", report=True).err
    assert "data:image/jpeg" in Path("Careful/report.html").read_text()
    run_agent("Guesses")
    assert not Path("Guesses/report.html").exists()


@pytest.mark.parametrize("fault", [ZeroDivisionError, MemoryError, KeyboardInterrupt, OSError(28, "Full")])
def test_a_report_that_fails_does_not_fail_the_run(run_agent, monkeypatch, fault):
    monkeypatch.setattr(build, "write_atomic", Mock(side_effect=fault))
    done = run_agent("Careful", "--json", report=True)
    assert "the run is saved, but its report was not written" in done.err
    assert json.loads(done.out)["macro"]["all_mean_iou"] > 0.99


def test_a_report_never_replaces_a_runs_own_file(scout, run_agent):
    run_agent("Careful")
    before = Path("Careful/run.json").read_bytes()
    done = scout("report", "Careful", "-o", "Careful/run.json")
    assert (done.status, Path("Careful/run.json").read_bytes()) == (2, before)
    assert ".html" in done.err


def test_a_damaged_task_is_named_and_the_rest_are_reported(scout):
    shutil.copytree(ORIGINAL, "run")
    Path("run/near/predictions.json").write_text("{")
    done = scout("report", "run")
    page = Path(done.out.strip()).read_text()
    assert done.status == 1
    assert "7 of 8" in page
    assert "near: " in page


def test_stored_runs_of_format_1_replay_and_report(scout):
    """The samples stay as they were written: every later release must open them."""
    shutil.copytree(DATA / "runs" / "v1_pointed", ".", dirs_exist_ok=True)
    home, pointed = (
        entry.diagnosis.summary()
        for entry in build.write_report([DATA / "runs" / "v1", Path("run")], Path("r.html"), quick=True)
    )
    assert (home["not_replayed"], home["totals"]["good"]["targets"]) == ({}, 36)
    assert pointed["tasks"]["boxes"]["crate"] == "different_objects"
    assert '"frame_0001.png":"data:image/' in Path("r.html").read_text()


def test_differences_pair_the_tasks_that_both_runs_have(tmp_path):
    for name in ("exact", "near"):
        shutil.copytree(ORIGINAL / name, tmp_path / "batch" / name)
    (tmp_path / "batch/exact/predictions.json").write_text('{"predictions": []}')
    [pair] = comparisons.differences(read_entries([tmp_path, ORIGINAL], None))
    assert pair.first.diagnosis.folder == ORIGINAL
    assert (pair.tasks, pair.wins, pair.losses) == (2, 1, 0)
    assert (pair.mean, *pair.interval) == pytest.approx((0.5, -1, 1), abs=1e-3)  # Two homes say little.


def test_breakdowns_split_targets_by_size_and_twins(run_agent):
    run_agent("NeverTurns")
    found = comparisons.breakdowns(build.write_report([Path("NeverTurns")], Path("r.html"), quick=True))
    assert found["Twins"]["has a twin"][0] == pytest.approx((1, 2), abs=1e-4)
    assert found["Twins"]["unique"][0] == pytest.approx((2 / 3, 3), abs=1e-4)
    assert found["Longest side"]["0.2 to 0.5 m"][0] == pytest.approx((1, 1), abs=1e-4)


def test_frames_shrink_to_make_room_for_a_models_words(scout):
    def frames():
        assert scout("report", "run", "--max-mb", 1).status == 0
        assert Path("run/report.html").stat().st_size < 1e6
        return re.findall(r'"frame_\d+.png":"([^"]+)', Path("run/report.html").read_text())

    scout("run", "--agent", "tests.report.agents:Spins", "--scene", "val/2", "--out", "run", "--no-report")
    silent = frames()
    with Path("run/val_2/agent_trace.jsonl").open("a") as trace:
        trace.writelines(
            json.dumps({"turn": 12 + n, "reply": {"text": "w" * 20_000}}) + "\n" for n in range(39)
        )
    wordy = frames()
    assert len(wordy) == len(silent) == 12
    assert len("".join(wordy)) < 0.7 * len("".join(silent))


def test_the_overview_has_every_target_in_view():
    scene = boxes()
    seen = rooms._overlooking(scene, 4 / 3).to_camera([target.box for target in scene.targets])
    pixels = Intrinsics(400, 300).project(seen)
    assert (seen[..., 0] > 0).all()
    assert np.all((pixels > 0) & (pixels < (400, 300)))


def test_the_shell_takes_any_sections_and_escapes_plain_text():
    page = render_page(
        "A <track>", "", [Section("a", "A", "<b>plain"), Section("b", "B", Markup("<b>built"))]
    )
    assert all(part in page for part in (b"A &lt;track&gt;", b"&lt;b&gt;plain", b"<b>built", b'href="#b"'))
