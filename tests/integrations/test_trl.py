"""The class for TRL, its curriculum, and the exported chats."""

import inspect
import json
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from scout_gym import Episode, ScoutError, load_scene
from scout_gym.integrations.trl import ScoutEnvironment, curriculum, read_chats
from scout_gym.task.access import Truth
from scout_gym.task.tools import TOOL_NAMES
from tests.integrations.conftest import example, finish
from tests.support import DATA, python


def truth_of(row):
    centres = Truth(Episode(load_scene(row["scene"], target_count=row["target_count"]), 16)).centres
    return [{"id": id, "xyz_m": xyz} for id, xyz in centres.items()]


@pytest.fixture
def chats(scout):
    """The docs' two commands, on two homes and in small frames."""
    run, export = (shlex.split(line)[1:] for line in example("TRL", "bash").splitlines())
    assert scout(*run, "--limit", 2, "--resolution", 256, "--no-report").status == 0
    done = scout(*export)
    assert done.status == 0, done.err
    assert "Left out 1: longer than --max-turns 48" in done.err
    return [json.loads(line) for line in Path(done.out.strip()).read_text().splitlines()]


def test_the_public_methods_are_the_ten_tools_and_trl_is_never_imported():
    methods = {name for name, _ in inspect.getmembers(ScoutEnvironment, inspect.isfunction) if name[0] != "_"}
    assert methods == {*TOOL_NAMES, "reset", "get_reward"}
    code = (
        "import sys, scout_gym.integrations.trl; print({'trl', 'torch', 'transformers'} & set(sys.modules))"
    )
    assert python(code) == "set()"


def test_a_groups_rollouts_start_alike_and_a_reused_instance_keeps_nothing():
    row, other = curriculum(2, [(2, 4)])
    fresh, used = ScoutEnvironment(32), ScoutEnvironment(32)
    elsewhere = used.reset(**other)
    used.submit_positions(predictions=truth_of(other))
    assert used.get_reward() == pytest.approx(1)
    assert used.reset(**row) == fresh.reset(**row) != elsewhere
    assert used.get_reward() == 0


def test_each_call_is_a_turn_and_nothing_counts_after_the_last():
    (row,), env = curriculum(1, [(2, 4)]), ScoutEnvironment(32)
    assert "You have 4 turns" in env.reset(**row)[0]["text"]
    refused = env.move_camera(self=1)[0]["text"]
    assert "'self' is unknown" in refused
    assert "3 turns are left" in refused
    assert env.capture_image()[1]["image"].size == (32, 32)
    assert json.loads(env.list_entities()[0]["text"])["count"] == 2
    env.submit_positions(predictions=truth_of(row)[:1])
    assert "no turns are left" in env.submit_positions(predictions=truth_of(row))[0]["text"]
    assert env.get_reward() == pytest.approx(0.5)


def test_the_curriculum_grows_and_keeps_to_train_homes():
    rows = curriculum(50)
    assert [(row["target_count"], row["max_turns"]) for row in rows[::50]] == [(1, 32), (3, 48), (8, 80)]
    assert len({row["scene"] for row in rows if row["scene"].startswith("train/")}) == 150
    assert rows == curriculum(50) != curriculum(50, seed=1)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: ScoutEnvironment().reset(prompt=[]), "needs a `scene`"),
        (lambda: ScoutEnvironment().reset(scene="train"), "is a suite"),
        (lambda: ScoutEnvironment().list_entities(), "Call reset"),
        (lambda: ScoutEnvironment(coordinates="cm"), "pixels, xy1000"),
        (lambda: curriculum(0), "rows_per_stage"),
        (lambda: curriculum(1, (3, 20)), "pairs"),
        (lambda: curriculum(1, [(0, 20)]), "target_count"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(ScoutError, match=message):
        mistake()


def test_an_exported_chat_is_what_the_environment_gives_for_its_calls(chats):
    (chat,), env = chats, ScoutEnvironment(256, coordinates="xy1000")
    said = [env.reset(chat["scene"], target_count=3, max_turns=48)]
    for call in (call["function"] for message in chat["messages"] for call in message.get("tool_calls", ())):
        said.append(getattr(env, call["name"])(**call["arguments"]))
    pictures = [part.pop("image") for content in said for part in content if part["type"] == "image"]
    assert said == [message["content"] for message in chat["messages"] if message["role"] != "assistant"]
    assert "ray_rms_m" in str(said)
    assert '"error"' not in str(said)
    assert env.get_reward() == chat["all_mean_iou"] >= 0.6
    assert chat["privileged"]
    for picture, name in zip(pictures, chat["images"], strict=True):
        assert np.abs(np.asarray(PIL.Image.open(f"chats/{name}"), float) - picture).mean() < 4


@pytest.mark.parametrize(
    ("agent", "scene", "reason"),
    [
        ("oracle", "scout80/kitchen_03", "must not be trained on"),
        ("oracle", "train/0", "without taking a photo"),
        ("random", "train/0", "under --min-score 0.5"),
    ],
)
def test_what_must_not_be_learnt_is_not_exported(scout, agent, scene, reason):
    scout("run", "--agent", agent, "--scene", scene, "--resolution", 16, "--out", "run", "--no-report")
    done = scout("export", "run", "-o", "chats")
    assert (done.status, reason in done.err, Path("chats").exists()) == (2, True, False)
    assert "not an empty folder" in scout("export", "run", "-o", "run").err


def test_chats_of_format_1_are_read_as_people_save_them_and_damage_is_named(tmp_path):
    folder = shutil.copytree(DATA / "chats" / "v1", tmp_path / "mes données")
    (row,), text = read_chats(folder), (folder / "chats.jsonl").read_text()
    assert PIL.Image.open(row["messages"][0]["content"][1]["image"]).size == (16, 16)
    (folder / "chats.jsonl").write_text(text + "\n", encoding="utf-8-sig", newline="\r\n")
    assert read_chats(folder) == [row]
    for damaged, message in [
        (text[:-20], "line 1, is damaged"),
        (text.replace("frame_0001.jpg", "lost.jpg"), "lost.jpg, which does not exist"),
        (text.replace('"format_version": 1', '"format_version": 2'), "Upgrade"),
    ]:
        (folder / "chats.jsonl").write_text(damaged)
        with pytest.raises(ScoutError, match=message):
            read_chats(folder)


def test_the_real_trainers_run_the_docs_example_and_find_the_ten_tools(chats, sealed):
    replies = [
        [("list_entities", {}), ("capture_image", {})],
        [("submit_positions", {"predictions": truth_of(curriculum(1)[0])}), ("finish_mapping", {})],
    ]
    script = Path(__file__).with_name("tiny_vlm.py")
    finish([sys.executable, script, example("TRL", "python"), json.dumps(replies)], sealed)
    found = json.loads(Path("found.json").read_text())
    assert found["tools"] == chats[0]["tools"]
    assert [tool["function"]["name"] for tool in found["tools"]] == sorted(TOOL_NAMES)
    (first, second), (after_photo, _) = found["prompts"][:2]
    assert first == second
    assert (first.count("<|vision_start|>"), after_photo.count("<|vision_start|>")) == (1, 2)
    assert found["rewards"] == pytest.approx([1, 0])
    assert found["grpo"]["reward"] == pytest.approx(0.5)
    assert found["grpo"]["grad_norm"] > 0
    assert found["sft"]["grad_norm"] > 0


def test_a_group_is_told_of_a_robots_limits_and_drifts_alike():
    def played(conditions):
        rollout = ScoutEnvironment(16, conditions=conditions)
        start = rollout.reset("val/0")[0]["text"]
        return "odometry" in start, rollout.move_camera(forward=0, right=0, up=1)[0]["text"]

    told, moved = played("robot")
    assert told and json.loads(moved)["collided"] and played("robot") == (told, moved)
    assert not played("published")[0]
