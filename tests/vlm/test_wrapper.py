import copy
import json
import pickle
import runpy
import sys

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.chat import ChatCompletionMessage

import scout_gym
from scout_gym import ToolCall
from scout_gym.task.dialogue import Unreadable
from scout_gym.task.parsing import read_reply
from tests.support import ROOT, python
from tests.vlm.conftest import blocks_scene

MOVE = {"forward": 0.5, "right": 0, "up": 0}
AS_JSON = json.dumps({"name": "move_camera", "arguments": MOVE})
CHAT_CALL = {
    "id": "1",
    "type": "function",
    "function": {"name": "move_camera", "arguments": json.dumps(MOVE)},
}
CAPTURE = ToolCall("capture_image")


def make(env_options=None, **options):
    env = gym.make("SpatialScout-v0", scene=blocks_scene(), **env_options or {})
    return scout_gym.wrappers.VLMWrapper(env, **{"resolution": 64} | options)


def started(env_options=None, **options):
    env = make(env_options, **options)
    env.reset(seed=0)
    return env


@pytest.mark.parametrize(
    "reply",
    [
        AS_JSON,
        f"I will move.\n```json\n[{AS_JSON}]\n```\nLike {AS_JSON}, you see.",
        f"<tool_call>\n{AS_JSON}\n</tool_call>",
        f"Moving {{a bit}}: <tool_call>{AS_JSON}",
        f'<think>Or {{"name": "finish_mapping"}}?</think>{AS_JSON}',
        f'Earlier I got {{"id": "cup", "name": "cup"}}. {{"tool_calls": [{json.dumps(CHAT_CALL)}]}}',
        json.dumps({"tool": "move_camera", **MOVE}),
        ToolCall("move_camera", MOVE),
        [("move_camera", MOVE)],
        [CHAT_CALL],
        ChatCompletionMessage(role="assistant", content="Moving.", tool_calls=[CHAT_CALL]),
        {"role": "assistant", "content": AS_JSON},
        [{"type": "function_call", "name": "move_camera", "arguments": json.dumps(MOVE)}],
        [{"type": "text", "text": "Hi"}, {"type": "tool_use", "name": "move_camera", "input": MOVE}],
        {"parts": [{"functionCall": {"name": "move_camera", "args": MOVE}}]},
    ],
)
def test_every_way_of_writing_a_call_is_read(reply):
    assert read_reply(reply) == [ToolCall("move_camera", MOVE)]


def test_of_a_reply_that_was_cut_off_the_whole_calls_run_and_the_broken_one_is_refused():
    env = started()
    *_, info = env.step(f"[{AS_JSON}, {AS_JSON[:-9]}")
    assert json.loads(info["results"][0])["xyz_m"] == [0.5, 0, 0]
    assert "not valid JSON" in info["results"][1]
    assert env.episode.world_pose.x == 0.5


PIECES = ["{", "}", "[", "]", '"', ":", ",", '"name"', '"arguments"', '"move_camera"', "NaN", "```", "\ud800"]


@settings(max_examples=40)
@given(st.lists(st.sampled_from([*PIECES, "<tool_call>", "</tool_call>", AS_JSON]) | st.text(max_size=3)))
def test_any_text_is_a_turn_with_an_answer(pieces):
    env = started(resolution=16)
    observation, *_, info = env.step("".join(pieces))
    assert observation["text"].isascii()
    assert observation["text"]
    assert info["turn"] == 1


@pytest.mark.parametrize(
    "text", ['{"name": "x", "a": ' * 20_000, "<tool_call>" * 50_000, '{"a":' + "9" * 9999]
)
def test_a_model_that_babbles_on_yields_a_bounded_number_of_calls(text):
    calls = read_reply(text)
    assert len(calls) <= 512
    assert all(isinstance(call.arguments, Unreadable) for call in calls)


def test_it_passes_gymnasiums_checker():
    with pytest.warns(UserWarning, match="different from the unwrapped"):
        check_env(make(), skip_render_check=True)


def test_the_first_message_has_the_prompt_the_tools_and_frame_0_at_the_wrappers_size():
    env = make({"resolution": 32}, resolution=(80, 48), max_turns=7)
    observation, info = env.reset(seed=0)
    assert [image.shape for image in observation["images"]] == [(48, 80, 3)]
    assert len(env.tools) == 10
    assert all(part in observation["text"] for part in ("7 turns", "80x48", *(t["name"] for t in env.tools)))
    assert info["frames"] == ("frame_0000.png",)
    assert "<tool_call>" not in make(tool_mode="native").reset()[0]["text"]


def test_the_envs_step_budget_never_cuts_the_turns_short():
    env = started({"max_steps": 2, "max_episode_steps": 2, "max_targets": 1, "max_frames": 2}, max_turns=12)
    steps = [env.step([CAPTURE] * 3) for _ in range(12)]
    assert [step[2] or step[3] for step in steps] == [False] * 11 + [True]
    assert all(len(step[0]["images"]) == 3 for step in steps)
    assert [n for n, step in enumerate(steps, 1) if "turns are left" in step[0]["text"]] == [2, 9]
    assert "no turns are left" in env.step(CAPTURE)[0]["text"]


def test_three_replies_in_a_row_without_a_call_end_it():
    env = started()
    steps = [env.step(reply) for reply in ("Hm.", "", AS_JSON, None, [], "Well.")]
    assert [step[2] for step in steps] == [False] * 5 + [True]
    assert "called no tool" in steps[0][0]["text"]
    assert steps[-1][4]["ending"] == "no_calls"


@pytest.mark.parametrize(("mode", "rewards"), [("sparse", [0, 1 / 3, 0]), ("dense", [1 / 3, 0, 0])])
def test_the_reward_is_the_envs_and_is_paid_once(mode, rewards):
    env = started({"reward_mode": mode})
    submit = ToolCall("submit_positions", {"predictions": [{"id": "red", "xyz_m": [3.0, 0.6, 0.5]}]})
    steps = [env.step(call) for call in (submit, ToolCall("finish_mapping"), submit)]
    assert [step[1] for step in steps] == pytest.approx(rewards, abs=1e-5)
    assert steps[0][4]["all_mean_iou"] == 0


def test_thousandths_reach_the_far_edge_and_are_refused_beyond_it_in_their_own_units():
    env = started(coordinates="yx1000", resolution=(80, 48))
    env.step([ToolCall("move_camera", {"forward": 0, "right": 1, "up": 0}), CAPTURE])

    def triangulate(first):
        points = {"frame_0000.png": first, "frame_0001.png": [500, 500]}
        observations = [{"frame": frame, "pixel_xy": point} for frame, point in points.items()]
        return env.step(ToolCall("triangulate_observations", {"id": "red", "observations": observations}))[4]

    focal_px = env.episode.intrinsics.focal_px
    assert json.loads(triangulate([500, 1000])["results"][0])["xyz_m"] == pytest.approx(
        [focal_px / 40, -1, 0], abs=1e-3
    )
    assert "[500, 1001] is outside the frame. pixel_xy is [y, x]" in triangulate([500, 1001])["results"][0]


def test_there_is_one_placeholder_an_image_whatever_the_model_writes():
    env = make(image_placeholder="<image>")
    assert env.reset()[0]["text"].count("<image>") == 1
    observation = env.step([CAPTURE, ToolCall("<image>"), CAPTURE])[0]
    assert observation["text"].count("<image>") == len(observation["images"]) == 2


def test_a_copy_made_in_mid_episode_goes_on_alike_and_apart():
    env = started({"render_mode": "rgb_array"})
    env.step(AS_JSON)
    twins = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = env.step(AS_JSON)
    for twin in twins:
        assert twin.step(AS_JSON) == expected
        assert (twin.render() == env.render()).all()
        assert twin.unwrapped.episode is twin.episode is not env.episode


@pytest.mark.parametrize(
    "options", [{"max_turns": 0}, {"coordinates": "xy"}, {"tool_mode": "x"}, {"prompt": " "}]
)
def test_a_bad_keyword_is_refused(options):
    with pytest.raises(scout_gym.ScoutError):
        make(**options)


def test_it_loads_on_first_use_and_needs_no_extra():
    code = (
        "import sys, scout_gym; before = 'scout_gym.wrappers' in sys.modules; scout_gym.wrappers.VLMWrapper; "
        "print(before, {'pydantic_ai', 'openai', 'torch'} & set(sys.modules))"
    )
    assert python(code) == "False set()"


def test_the_example_maps_the_blocks(serve, blocks, monkeypatch, capsys):
    server, example = serve(), ROOT / "examples" / "vlm_agent.py"
    monkeypatch.setattr(sys, "argv", [str(example), server.name, server.url, str(blocks)])
    runpy.run_path(str(example))
    ending, _, iou = capsys.readouterr().out.partition(": mean IoU ")
    assert ending == "finished after 3 turns"
    assert float(iou) > 0.75
    assert len(example.read_text().splitlines()) <= 30
