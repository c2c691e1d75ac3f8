"""Good episodes of stored runs as chats. Each is played again, with numbers as short as a model's."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from scout_gym._files import check_empty, write_atomic
from scout_gym.errors import ScoutError
from scout_gym.integrations.trl.chats import CHATS, CHATS_VERSION
from scout_gym.integrations.trl.environment import Rollout, text_part
from scout_gym.integrations.trl.schemas import chat_tools
from scout_gym.runs.replay import stored_episode
from scout_gym.runs.scores import read_run
from scout_gym.runs.task_folder import StoredTask
from scout_gym.scenes.suites import suite_of
from scout_gym.task.calls import Json, ToolCall
from scout_gym.task.dialogue import as_text, check_convention, from_pixels
from scout_gym.task.scoring import all_mean_iou
from scout_gym.world.camera import Intrinsics

_JPEG_QUALITY = 90


@dataclass(frozen=True)
class ExportOptions:
    """Each field is the command line's option of the same name."""

    min_score: float = 0.5
    max_turns: int | None = None
    coordinates: str = "pixels"


@dataclass
class Exported:
    chats: int = 0
    images: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    """How many tasks, by reason."""


def export_chats(folders: Sequence[Path], out: Path, options: ExportOptions) -> Exported:
    """Writes nothing if no task is good enough."""
    check_convention(options.coordinates)
    check_empty(out)
    runs = {folder: read_run(folder) for folder in {f.resolve(): f for f in folders}.values()}
    for folder, run in runs.items():
        if run.manifest is None:
            raise ScoutError(f"{folder} has no run.json, so its frames cannot be drawn again.")
    exported = Exported()
    lines: list[str] = []
    for folder, run in runs.items():
        assert run.manifest
        exported.left_out.update("damaged or incomplete" for _ in run.damaged | run.incomplete)
        for name, task in run.tasks.items():
            scene = run.manifest.tasks[name].scene
            if fault := _fault(task, scene, options):
                exported.left_out[fault] += 1
                continue
            try:
                rollout = Rollout(stored_episode(folder / name), options.max_turns, options.coordinates)
            except ScoutError as cause:
                exported.left_out[str(cause).rstrip(".")] += 1
                continue
            messages = _messages(rollout, task, options.coordinates)
            if (score := rollout.score()) < options.min_score:
                exported.left_out["under --min-score once their numbers are rounded"] += 1
                continue
            images = _save_images(messages, out, f"images/{len(lines):06d}")
            about = {"scene": scene, "agent": run.manifest.settings["agent"], "all_mean_iou": score}
            chat = {"format_version": CHATS_VERSION, **about, "privileged": run.manifest.privileged}
            lines.append(json.dumps(chat | {"messages": messages, "images": images, "tools": chat_tools()}))
            exported.chats, exported.images = len(lines), exported.images + len(images)
    if lines:
        write_atomic(out / CHATS, "".join(f"{line}\n" for line in lines).encode())
    return exported


def _accepted(task: StoredTask) -> list[Json]:
    """A refused call changed nothing, and is nothing to learn from."""
    calls = (row for row in task.trace if "tool" in row and isinstance(row.get("result"), dict))
    return [row for row in calls if "error" not in row["result"]]


def _fault(task: StoredTask, scene: str, options: ExportOptions) -> str | None:
    calls = [row["tool"] for row in _accepted(task)]
    if (suite := suite_of(scene)) and suite.held_out:
        return "from a benchmark suite, which must not be trained on"
    if not task.finished:
        return "unfinished"
    if all_mean_iou(task.answer, task.submissions) < options.min_score:
        return f"under --min-score {options.min_score:g}"
    if "capture_image" not in calls:
        return "answered without taking a photo"
    if options.max_turns and len(calls) > options.max_turns:
        return f"longer than --max-turns {options.max_turns}"
    return None


def _messages(rollout: Rollout, task: StoredTask, coordinates: str) -> list[Json]:
    size = rollout.turns.episode.intrinsics
    messages: list[Json] = [{"role": "user", "content": rollout.start()}]
    for _, rows in groupby(_accepted(task), key=lambda row: row.get("turn")):
        calls = [ToolCall(row["tool"], _as_written(row["arguments"], coordinates, size)) for row in rows]
        asked = [{"type": "function", "function": {"name": c.name, "arguments": c.arguments}} for c in calls]
        messages.append({"role": "assistant", "content": [], "tool_calls": asked})
        messages += [{"role": "tool", "name": call.name, "content": rollout.answer(call)} for call in calls]
    return [*messages, {"role": "assistant", "content": [text_part("Done.")]}]


def _as_written(arguments: Json, coordinates: str, size: Intrinsics) -> Json:
    arguments = json.loads(as_text(arguments))
    for observation in arguments.get("observations", ()):
        point = from_pixels(observation["pixel_xy"], coordinates, size)
        observation["pixel_xy"] = [round(n, 1 if coordinates == "pixels" else None) for n in point]
    return arguments


def _save_images(messages: list[Json], out: Path, folder: str) -> list[str]:
    """Leaves a placeholder where each picture was."""
    pictures = [part.pop("image") for m in messages for part in m["content"] if part["type"] == "image"]
    names = [f"{folder}/frame_{number:04d}.jpg" for number in range(len(pictures))]
    (out / folder).mkdir(parents=True)
    for picture, name in zip(pictures, names, strict=True):
        picture.save(out / name, quality=_JPEG_QUALITY)
    return names
