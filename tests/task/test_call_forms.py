"""The forms in which open models write calls, as vLLM's parsers and llama.cpp's templates describe them."""

import json

import pytest

from scout_gym import Episode, ToolCall
from scout_gym.task.dialogue import Unreadable, respond
from scout_gym.task.parsing import calls_in_text, prose_in
from scout_gym.task.turns import Turns
from tests.support import cube, scene_of

POINTS = [{"frame": "frame_0000.png", "pixel_xy": [1.5, 2]}]
CALLS = [
    ToolCall("capture_image"),
    ToolCall("move_camera", {"forward": 0.4, "right": 0, "up": -1}),
    ToolCall("triangulate_observations", {"id": "12", "observations": POINTS}),
]


def each(form, arguments):
    return "".join(form.replace("NAME", c.name).replace("ARGS!", arguments(c.arguments)) for c in CALLS)


def tags(form):
    def written(arguments):
        texts = {key: v if isinstance(v, str) else json.dumps(v) for key, v in arguments.items()}
        return "".join(form.replace("KEY", key).replace("VALUE", text) for key, text in texts.items())

    return written


def keywords(arguments):
    return ", ".join(f"{key}={value!r}" for key, value in arguments.items())


def gemma(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{gemma(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(gemma, value))}]"
    return f'<|"|>{value}<|"|>' if isinstance(value, str) else str(value)


def deepseek(form):
    return form.replace("|", "\N{FULLWIDTH VERTICAL LINE}").replace("~", "\N{LOWER ONE EIGHTH BLOCK}")


QWEN = tags("<parameter=KEY>\nVALUE\n</parameter>\n")
FORMS = {
    "Qwen3-Coder": each("<tool_call>\n<function=NAME>\nARGS!</function>\n</tool_call>\n", QWEN),
    "Seed-OSS": each("<seed:tool_call><function=NAME>ARGS!</function></seed:tool_call>", QWEN),
    "Llama 3.1": each("<function=NAME>ARGS!</function>", json.dumps),
    "Llama JSON": each('<|python_tag|>{"name": "NAME", "parameters": ARGS!}; ', json.dumps),
    "Llama 4": f"<|python_start|>[{each('NAME(ARGS!), ', keywords)}]<|python_end|>",
    "Gemma 3": "```tool_code\n" + each("NAME(ARGS!)\n", keywords) + "```",
    "Gemma 4": each("<|tool_call>call:NAMEARGS!<tool_call|>", gemma),
    "GLM": each(
        "<tool_call>NAME\nARGS!</tool_call>", tags("<arg_key>KEY</arg_key>\n<arg_value>VALUE</arg_value>\n")
    ),
    "Mistral": each("[TOOL_CALLS]NAME[CALL_ID]a1b2c3d4e[ARGS]ARGS!", json.dumps),
    "Mistral, less its tokens": each("NAMEARGS!", json.dumps),
    "Kimi K2": each(
        "<|tool_call_begin|>functions.NAME:0<|tool_call_argument_begin|>ARGS!<|tool_call_end|>", json.dumps
    ),
    "gpt-oss": each(
        "<|channel|>commentary to=functions.NAME <|constrain|>json<|message|>ARGS!<|call|>", json.dumps
    ),
    "MiniMax": each(
        '<minimax:tool_call><invoke name="NAME">\nARGS!</invoke></minimax:tool_call>',
        tags('<parameter name="KEY">VALUE</parameter>'),
    ),
    "DeepSeek V3": each(
        deepseek("<|tool~call~begin|>function<|tool~sep|>NAME\n```json\nARGS!\n```<|tool~call~end|>"),
        json.dumps,
    ),
    "DeepSeek V3.1": each(deepseek("<|tool~call~begin|>NAME<|tool~sep|>ARGS!<|tool~call~end|>"), json.dumps),
    "DeepSeek V3.2": each(
        deepseek('<|DSML|invoke name="NAME">ARGS!</|DSML|invoke>'),
        tags(deepseek('<|DSML|parameter name="KEY" string="false">VALUE</|DSML|parameter>')),
    ),
    "InternLM": each(
        '<|action_start|><|plugin|>{"name": "NAME", "parameters": ARGS!}<|action_end|>', json.dumps
    ),
}


@pytest.mark.parametrize("family", FORMS)
def test_each_familys_form_is_read_and_its_prose_is_kept_apart(family):
    text = f"I will look around.\n{FORMS[family]}"
    assert calls_in_text(text) == CALLS
    assert prose_in(text) == "I will look around."


@pytest.mark.parametrize(
    "text",
    [
        "Then I call finish_mapping() and stop.",
        "finish_mapping",
        "<seed:think><function=finish_mapping></function></seed:think>Hm.",
        "[THINK][finish_mapping()][/THINK]",
        "```python\nimport os\nos.getcwd()\n```",
    ],
)
def test_a_call_that_is_only_mentioned_is_none(text):
    assert calls_in_text(text) == []


@pytest.mark.parametrize("text", ['<function=move_camera>{"forward": 0.', "[move_camera(forward=len('ab'))]"])
def test_arguments_that_cannot_be_read_are_refused_and_never_evaluated(text):
    (call,) = calls_in_text(text)
    assert call.name == "move_camera" and isinstance(call.arguments, Unreadable)


def test_nested_babble_is_read_a_bounded_number_of_times(monkeypatch):
    attempts, decode = [], json.JSONDecoder.raw_decode
    monkeypatch.setattr(json.JSONDecoder, "raw_decode", lambda *a, **k: attempts.append(1) or decode(*a, **k))
    assert len(calls_in_text(("<tool_call>" + '{"a":[' * 450) * 250)) == 250
    assert 0 < len(attempts) <= 512  # Reading from every brace would take 112,500.


@pytest.mark.parametrize("count", [250, 7000])
def test_a_runaway_reply_gets_short_feedback(count):
    turns = Turns(Episode(scene_of(cube("a", (3, 0, 0))), 16))
    text = respond(
        turns, calls_in_text('{"name": "list_entities", "arguments": {}}' * count), "pixels"
    ).transcript()
    assert len(text) < 1000 and "more results repeat" in text
    assert ("None of them ran" in text) == (count > 256)
