"""The Inspect task, run by the real `inspect eval`."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from scout_gym import Episode, load_scene
from scout_gym.scenes.export import export_glb
from scout_gym.task.access import Truth
from scout_gym.task.scoring import FIGURES
from scout_gym.task.tools import TOOL_NAMES
from tests.integrations.conftest import example, finish, scores
from tests.support import cube, scene_of

SAME_CALLS = """
import json
class Agent:
    def run(self, tools, seed):
        replies = json.load(open("replies.json"))
        for calls in replies[tools.call("list_entities").data["entities"][0]["id"]][1:]:
            if calls == [["expensive", {}]]:
                return
            tools.turn(calls)
"""
LOOK = [("move_camera", {"forward": 0, "right": 0.5, "up": 0}), *[("capture_image", {})] * 2]
POSE = [("get_camera_pose", {})]


def script(name, miss_m, *end):
    """A scene of two blocks, and replies that put the first this far off."""
    export_glb(scene_of(cube(name, (3, 0.5, 0), 0.5), cube(f"other_{name}", (4, -1, 0))), Path(f"{name}.glb"))
    id, (x, y, z) = next(iter(Truth(Episode(load_scene(f"{name}.glb"), 16)).centres.items()))
    submit = "submit_positions", {"predictions": [{"id": id, "xyz_m": [x + miss_m, y, z]}]}
    return {id: [[("list_entities", {})], LOOK, [("fly", {}), ("move_camera", "{"), submit], *end]}


def test_inspect_eval_gives_the_scores_of_scout_score_on_the_same_calls(scout, sealed):
    replies = {
        **script("finisher", 0.1, [("finish_mapping", {})]),
        **script("dawdler", 0.2, *[POSE] * 4),
        **script("mute", 0.01, [], [], []),
        **script("spender", 0.3, [("expensive", {})]),
    }
    Path("replies.json").write_text(json.dumps(replies))
    Path("same.py").write_text(SAME_CALLS)
    shutil.copy(Path(__file__).with_name("mock_task.py"), "mock_task.py")
    files = [f"{name}.glb" for name in ("finisher", "dawdler", "mute", "spender")]
    options = [
        f"scene={','.join(str(Path(f).absolute()) for f in files)}",
        "max_turns=7",
        "resolution=64",
        "max_images=2",
        "conditions=robot",
    ]
    assert re.match(r"inspect eval scout_gym/spatial_scout .* -T max_turns=", example("Inspect", "bash"))
    finish(
        [Path(sys.executable).with_name("inspect"), "eval", "mock_task.py", "--model", "mockllm/model"]
        + [part for option in options for part in ("-T", option)]
        + ["--token-limit", 1000, "--display", "none", "--log-format", "json"],
        sealed | {"REPLIES": str(Path("replies.json").absolute())},
    )
    log = json.loads(next(Path("logs").glob("*.json")).read_text())
    assert log["status"] == "success", log.get("error")

    scenes = [part for file in files for part in ("--scene", file)]
    scout("run", "--agent", "same.py:Agent", *scenes, "--max-turns", 7, "--out", "out", "--no-report")
    ours, samples = scores(scout, "out"), {Path(sample["id"]).stem: sample for sample in log["samples"]}
    means = {score["name"]: score["metrics"]["mean"]["value"] for score in log["results"]["scores"]}
    assert means == pytest.approx({name: ours["macro"][name] for name in means}, abs=1e-12)
    assert set(FIGURES) < means.keys()
    assert len({task["all_mean_iou"] for task in ours["tasks"].values()} - {0}) == 4
    for name, sample in samples.items():
        score = sample["scores"]["box_iou"]
        assert score["value"] == {key: ours["tasks"][name][key] for key in means}
        assert score["metadata"]["ending"] == (None if name == "spender" else ours["tasks"][name]["ending"])
    assert samples["spender"]["limit"]["type"] == "token"

    messages = samples["dawdler"]["messages"]
    parts = [
        part for message in messages if isinstance(message["content"], list) for part in message["content"]
    ]
    assert sum(part["type"] == "image" for part in parts) == 2
    for told in (
        "You have 7 turns",
        "poses come from odometry",
        "photos_left",
        "3 turns are left",
        "may hold 2 images",
        "There is no tool",
        "not valid JSON",
    ):
        assert told in str(messages)
    asked = next(event for event in samples["dawdler"]["events"] if event["event"] == "model")
    assert tuple(tool["name"] for tool in asked["tools"]) == TOOL_NAMES
