import csv
import io
import json
import shutil
from pathlib import Path

import pytest

from tests.report.agents import boxes
from tests.support import DATA

ORIGINAL = DATA / "scoring" / "run"


def rows(done):
    return list(csv.DictReader(io.StringIO(done.out)))


@pytest.mark.parametrize(
    ("agent", "mistakes"),
    [
        ("Careful", {}),
        ("NeverTurns", {"behind": "never_in_view"}),
        ("Forgets", {"behind": "not_submitted"}),
        ("Guesses", {"crate": "no_evidence"}),
        ("IgnoresItsEvidence", {"crate": "no_evidence"}),
        ("MixesObjects", {"crate": "different_objects"}),
        ("TakesTheLamp", {"crate": "wrong_object"}),
        ("MixesCorners", {"crate": "different_points"}),
        ("StopsAtTheSurface", {"crate": "not_centre"}),
        ("SwapsTwins", {"plank_1": "twin_box", "plank_2": "twin_box"}),
    ],
)
def test_one_kind_of_mistake_gets_that_cause_and_all_of_the_loss(scout, run_agent, agent, mistakes):
    run_agent(agent)
    scores = json.loads(scout("score", agent, "--causes", "--json").out)
    causes = scores["causes"]
    assert {id: cause for id, cause in causes["tasks"]["boxes"].items() if cause != "good"} == mistakes
    lost = sum(causes["totals"][cause]["iou_lost"] for cause in set(mistakes.values()))
    assert lost == pytest.approx(1 - scores["macro"]["all_mean_iou"], abs=1e-5)


def test_the_papers_figures_count_what_the_agent_did(scout, run_agent):
    run_agent("TakesTheLamp")
    found = json.loads(scout("score", "TakesTheLamp", "--json").out)["analysis"]
    assert sum(found["tool_counts"].values()) == 6
    assert (found["captures"], found["triangulations"], found["caution_share"]) == (1, 1, 0)
    assert found["backed_share"] == 1 / 5
    assert found["median_centre_error_m"] == pytest.approx(0, abs=1e-6)  # The mean is 0.2.
    assert (found["confident_errors"], found["incomplete_tasks"], found["stopped_early_tasks"]) == (1, 0, 0)

    run_agent("MixesCorners")
    found = json.loads(scout("score", "MixesCorners", "--json").out)["analysis"]
    assert (found["caution_share"], found["confident_errors"]) == (1, 0)
    assert "trajectories (privileged)" in scout("score", "MixesCorners").out


@pytest.mark.parametrize(("max_turns", "early"), [(14, "False"), (15, "True")])
def test_stopping_early_takes_more_than_ten_turns_left(scout, run_agent, max_turns, early):
    run_agent("NeverTurns", "--max-turns", max_turns)
    [row] = rows(scout("score", "NeverTurns", "--csv", "tasks"))
    assert (row["turns"], row["incomplete"], row["stopped_early"]) == ("4", "True", early)


def test_the_originals_targets_add_up_to_the_published_scores(scout):
    done = scout("score", ORIGINAL, "--csv", "targets")
    assert "Not replayed" in done.err
    for task, figures in json.loads((DATA / "scoring" / "expected.json").read_text())["tasks"].items():
        ious = [float(row["iou"]) for row in rows(done) if row["task"] == task]
        assert sum(ious) / len(ious) == pytest.approx(figures["all_mean_iou"], abs=1e-8)
    assert {row["cause"] for row in rows(done)} == {""}


def test_rows_of_any_shape_in_a_foreign_trace_are_passed_over(scout):
    shutil.copytree(ORIGINAL / "exact", "run/exact")
    odd = [
        {"tool": ["x"], "result": 3},
        {"tool": "triangulate_observations", "arguments": [], "result": {"id": 1, "xyz_m": "far"}},
        {"tool": "submit_positions", "arguments": {"predictions": [1, {"id": []}]}, "turn": "last"},
    ]
    Path("run/exact/agent_trace.jsonl").write_text("\n".join(map(json.dumps, odd)))
    found = json.loads(scout("score", "run", "--json").out)["analysis"]
    assert (found["tool_counts"]["unknown"], found["triangulations"], found["backed_share"]) == (1, 0, 0)


def test_a_missing_scene_costs_the_causes_and_not_the_scores(scout, run_agent):
    run_agent("Careful")
    Path("boxes.glb").unlink()
    done = scout("score", "Careful", "--causes", "--json")
    scores = json.loads(done.out)
    assert (done.status, scores["causes"]["totals"]) == (0, None)
    assert "boxes.glb" in scores["causes"]["not_replayed"]["boxes"]
    assert scores["macro"]["all_mean_iou"] > 0.99


def test_a_reworded_result_replays_and_a_trace_cut_short_is_damaged_and_gets_no_causes(scout, run_agent):
    run_agent("MixesCorners")
    trace = Path("MixesCorners/boxes/agent_trace.jsonl")
    trace.write_text(trace.read_text().replace('"metres"', '"m"').replace('"caution": "', '"caution": "Oh. '))
    causes = json.loads(scout("score", "MixesCorners", "--causes", "--json").out)["causes"]
    assert causes["tasks"]["boxes"]["crate"] == "different_points"
    trace.write_text(trace.read_text().splitlines()[0])
    done = scout("score", "MixesCorners", "--causes", "--json")
    scores = json.loads(done.out)
    assert (done.status, list(scores["damaged"]), scores["causes"]["tasks"]) == (1, ["boxes"], {})


@pytest.mark.parametrize("id", ["=1+1", "@SUM(A1)", '-2,"3"'])
def test_an_id_is_no_formula_in_csv(scout, run_agent, id):
    run_agent("Careful", scene=boxes(id))
    row = rows(scout("score", "Careful", "--csv", "targets"))[0]
    assert (row["target"], row["submitted_id"], row["privileged"]) == ("'" + id, "'" + id, "True")
