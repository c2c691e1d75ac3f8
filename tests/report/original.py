"""A task folder as the original harness writes one, made from one of ours."""

import json
import shutil
from itertools import groupby

import PIL.Image

from scout_gym.runs.replay import replay, stored_episode
from scout_gym.runs.trace import TRACE


def _chat(text, calls):
    sent = [{"id": "c", "function": {"name": name, "arguments": json.dumps(a)}} for name, a in calls]
    return {"assistant": {"content": text, "tool_calls": sent}}


def _flat(key, encode=dict):
    return lambda text, calls: {
        "content": text,
        "tool_calls": [{"name": n, key: encode(a)} for n, a in calls],
    }


REPLIES = {
    "chat": _chat,
    "responses": _flat("arguments", json.dumps),
    "anthropic": _flat("input"),
    "gemini": _flat("args"),
}


def write_as_original(ours, folder, api="responses", max_turns=100):
    folder.mkdir(parents=True)
    for name in ("ground_truth.json", "predictions.json"):
        shutil.copy(ours / name, folder)
    (folder / "run_info.json").write_text(json.dumps({"model": "their-model", "max_turns": max_turns}))
    episode, rows = stored_episode(ours), []
    PIL.Image.fromarray(episode.start_image).save(folder / "frame_0000.png")
    for turn, group in groupby(replay(ours, episode), lambda pair: pair[0]["turn"]):
        played = list(group)
        calls = [(row["tool"], row["arguments"]) for row, _ in played]
        rows.append({"turn": turn - 1, "api_seconds": 1.0, **REPLIES[api](f"Words {turn}.", calls)})
        for row, result in played:
            data = dict(result.data)
            if result.image is not None:
                PIL.Image.fromarray(result.image).save(folder / data["frame"])
                data["path"] = f"/their/outputs/{data.pop('frame')}"
            rows.append({"tool": row["tool"], "tool_seconds": 0.1, "result": data})
    (folder / TRACE).write_text("".join(json.dumps(row) + "\n" for row in rows))
