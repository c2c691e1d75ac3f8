"""An Inspect task file: ours, by its registered name, with Inspect's mock model playing `replies.json`."""

import json
import os
from pathlib import Path

from inspect_ai import task, task_with
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.tool import ToolCall
from inspect_ai.util import registry_create

REPLIES = json.loads(Path(os.environ["REPLIES"]).read_text())


def reply(messages, tools, tool_choice, config):
    """Each scene's replies are under one of its ids, and all begin alike."""
    heard, turn = "".join(m.text for m in messages), sum(m.role == "assistant" for m in messages)
    script = next((s for id, s in REPLIES.items() if f'"{id}"' in heard), next(iter(REPLIES.values())))
    output = ModelOutput.from_content("mockllm", "Next.")
    output.message.tool_calls = [
        ToolCall(f"{turn}-{n}", name, {}, parse_error="cut short")
        if isinstance(arguments, str)
        else ToolCall(f"{turn}-{n}", name, arguments)
        for n, (name, arguments) in enumerate(script[turn])
    ]
    # Without a count of its own, the mock model downloads a tokenizer.
    tokens = 10**6 if any(name == "expensive" for name, _ in script[turn]) else 10
    output.usage = ModelUsage(input_tokens=tokens, output_tokens=1, total_tokens=tokens + 1)
    return output


@task
def mocked(**options):
    ours = registry_create("task", "scout_gym/spatial_scout", **options)
    return task_with(ours, model=get_model("mockllm/model", custom_outputs=reply))
