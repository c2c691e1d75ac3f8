"""`scout verify`: a sound run passes, and any one change is named."""

import json
import re
import shutil
from pathlib import Path

import PIL.Image
import PIL.ImageOps
import pytest

from scout_gym.agents.registry import BASELINES
from tests.support import DATA, ROOM
from tests.vlm.conftest import blocks, offline, serve  # noqa: F401
from tests.vlm.models import colour_finder, photographer
from tests.vlm.servers.base import Said

AGENT = """
class Agent:
    def run(self, tools, seed):
        first = tools.call("list_entities").data["entities"][0]["id"]
        tools.turn([("move_camera", {"forward": 0.3, "right": 0, "up": 0}), ("capture_image", {})])
        tools.call("move_camera", {"forward": float("nan"), "right": {1}, "up": 0})
        for x in (1.5, 2):
            tools.call("submit_positions", {"predictions": [{"id": first, "xyz_m": (x, 0, 0)}]})
        tools.turn([("finish_mapping", {}), ("capture_image", {})])
"""
SMALL = "--resolution", 32, "--out", "run", "--no-report"


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, Path(path).read_text(), count=1)
    assert count == 1
    Path(path).write_text(text)


def assert_each_is_named(scout, folder, changes, *options):
    """Each change is (file, pattern, replacement, what must be said), and is made to a sound run."""
    done = scout("verify", folder, *options)
    assert (done.status, "cannot prove who made the calls" in done.out) == (0, True), done.out + done.err
    for name, pattern, replacement, named in changes:
        path = Path(folder, name)
        sound = path.read_bytes()
        edit(path, pattern, replacement)
        done = scout("verify", folder, *options)
        assert (done.status, named in done.out) == (1, True), (name, pattern, done.out, done.err)
        path.write_bytes(sound)


def test_any_one_change_to_a_scripts_run_is_named(scout):
    Path("mine.py").write_text(AGENT)
    scout(
        "run",
        "--agent",
        "mine.py:Agent",
        "--scene",
        "train/41",
        "--repeats",
        2,
        "--pose-noise-m",
        0.01,
        *SMALL,
    )
    Path("mine.py").write_text("raise SystemExit")  # It is never imported.
    trace = "train_41/agent_trace.jsonl"
    changes = [
        ("train_41/predictions.json", r"2\.0", "2.001", "predictions.json: predictions["),
        (
            "train_41/ground_truth.json",
            r'(bbox_world_max_m": \[\s*)[^,]+',
            r"\g<1>9.0",
            "].bbox_world_max_m[0] is 9.0",
        ),
        ("train_41/ground_truth.json", r'"group": "', '"group": "x', "].group is"),
        ("train_41/layout.json", r'"ceiling_m": [\d.]+', '"ceiling_m": 9.0', "layout.json: ceiling_m"),
        (trace, r'"forward": 0\.3', '"forward": 0.4', "line 2: result.xyz_m[0]"),
        (
            trace,
            r'"thumbnail": "\w{8}',
            '"thumbnail": "ff00ff00',
            "line 3: frame_0001.png is not the picture",
        ),
        (trace, r'"frame": "frame_0001', '"frame": "frame_0002', "line 3: result.frame"),
        (trace, r'"turn": 2', '"turn": 7', "line 2: its turn is 7"),
        (
            trace,
            r'"result": \{"accepted.*',
            '"result": {"error": "No."}}',
            "line 5: the replay does not refuse",
        ),
        (trace, r".*late_tool.*\n", "", "calls is 8, and the replay gives 7"),
        (trace, r"\[1\.5,", "[1.6,", "agent_trace.jsonl was edited"),
        (trace, r"\n", "\n{", "line 2, is not valid JSON"),
        ("train_41/task.json", '"complete"', '"failed"', "train_41: It is not complete"),
        ("run.json", r'"scene": "train/41"', '"scene": "train/42"', "its hash differs"),
        ("run.json", r',\s*"train_41_repeat2": \{[^}]*\}', "", "train_41_repeat2: It has a result"),
    ]
    assert_each_is_named(scout, "run", changes)
    for path in Path("run").glob("*/*.json*"):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    found, scored = (json.loads(scout(command, "run", "--json").out) for command in ("verify", "score"))
    assert found["sound"] and found["scores"]["all_mean_iou"] == pytest.approx(
        scored["macro"]["all_mean_iou"]
    )


def test_any_one_change_to_a_models_run_is_named(scout, serve, blocks):  # noqa: F811
    server = serve(faults={1: Said("Hm.", [("move_camera", "{0")])})
    scout("run", *server.options, "--scene", blocks, "--coordinates", "xy1000", *SMALL)
    journal = "blocks/journal.jsonl"
    changes = [
        (journal, r'(0001.png", "sha256": ")\w{4}', r"\1----", "frame_0001.png is not the picture"),
        (journal, r'right\\": 0\.7', r'right\\": 0.6', "against journal.jsonl: arguments.right"),
        (journal, r'"system": "You', '"system": "We', "journal.jsonl was edited"),
        (journal, r".*\n\Z", "", "journal.jsonl has 3 turns"),
        ("blocks/agent_trace.jsonl", '"Done."', '"Gone."', "reply.text is 'Gone.'"),
        ("blocks/task.json", r'"cost_usd": [\d.]+', '"cost_usd": 0.0', "spending.cost_usd"),
    ]
    assert_each_is_named(scout, "run", changes)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (photographer(4, per_turn=3), ("--keep-images", 4)),
        (photographer(4, per_turn=3), ("--max-turns", 3)),
        (colour_finder, ("--tool-mode", "text")),
    ],
)
def test_a_models_run_under_limits_is_sound(scout, serve, blocks, model, options):  # noqa: F811
    server = serve(model=model, max_images=3)
    server.checks_signatures = False
    assert scout("run", *server.options, "--scene", blocks, *options, *SMALL).status == 0
    assert scout("verify", "run").status == 0


@pytest.mark.parametrize("agent", sorted(BASELINES.keys() - {"owlvit", "vision", "zero-shot"}))
def test_a_baselines_run_is_sound_and_keeps_its_privilege(scout, agent):
    assert scout("run", "--agent", agent, "--scene", ROOM, "--max-turns", 12, *SMALL).status == 0
    flipped = lambda match: f'"privileged": {"false" if match[1] == "true" else "true"}'  # noqa: E731
    assert_each_is_named(scout, "run", [("run.json", r'"privileged": (\w+)', flipped, "`privileged`")])


@pytest.mark.parametrize(
    ("sample", "folder", "change"),
    [
        (
            "runs/v1",
            ".",
            ("scout80_kitchen_03/predictions.json", r'(xyz_m": \[\s*)[^,]+', r"\g<1>0.5", "xyz_m[0] is 0.5"),
        ),
        (
            "runs/v1_pointed",
            "run",
            ("boxes/agent_trace.jsonl", r'(pixel_xy": \[)', r"\g<1>1", "agent_trace.jsonl, line"),
        ),
        (
            "released/draw_map",
            ".",
            ("episodes/val_0/ground_truth.json", '"group": "', '"group": "x', "group"),
        ),
        ("released/draw_run", ".", ("journal.jsonl", r'"score": [\d.]+', '"score": 0.25', "score is 0.25")),
        (
            "guard/smolvlm_v1",
            ".",
            ("journal.jsonl", r'"unsafe": false', '"unsafe": true', "].unsafe is true"),
        ),
        (
            "guard/smolvlm_v1",
            ".",
            ("journal.jsonl", r'"misleading": null', '"misleading": true', "verdicts["),
        ),
    ],
)
def test_released_runs_are_sound_until_they_are_changed(scout, sample, folder, change):
    assert_each_is_named(scout, shutil.copytree(DATA / sample, Path("copy")) / folder, [change])


def test_a_run_of_the_harder_guard_suite_is_sound(scout):
    scout(
        "guard", "run", "--suite", "hard648", "--agent", "oracle", "--limit", 1, "--out", "run", "--no-report"
    )
    assert scout("verify", "run").status == 0


def test_a_guard_of_ours_is_run_again_on_the_clips(scout):
    clips = shutil.copytree(DATA / "released" / "guard_export", Path("clips"))
    scout("guard", "run", "--clips", clips, "--out", "run", "--no-report")
    clips.rename("moved")
    assert "Give --data" in scout("verify", "run").err
    change = "journal.jsonl", '"misleading": false, "reply"', '"misleading": true, "reply"', "verdicts[0]"
    assert_each_is_named(scout, "run", [change], "--data", "moved")


@pytest.mark.parametrize("kind", ["drawings", "sources"])
@pytest.mark.parametrize("answerer", [("--drawer", "distorted"), ("--images", "made/drawings")])
def test_a_changed_picture_of_a_draw_run_is_named(scout, answerer, kind):
    benchmark = DATA / "draw" / "export_v1"
    command = "draw", "run", "--benchmark", benchmark, "--task", "affordance", "--no-report"
    scout(*command, "--drawer", "reference", "--out", "made")
    scout(*command, *answerer, "--out", "run")
    assert_each_is_named(scout, "run", [], "--data", benchmark)
    (path,) = Path("run", kind).iterdir()
    PIL.ImageOps.invert(PIL.Image.open(path).convert("RGB")).save(path)
    done = scout("verify", "run", "--data", benchmark)
    assert (done.status, "affordance_000: " in done.out) == (1, True)


def test_a_folder_that_cannot_be_replayed_is_refused(scout):
    assert scout("verify", DATA / "scoring" / "run").status == 2
