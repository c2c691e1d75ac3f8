"""Good episodes of stored runs as chats. Each is played again, with numbers as short as a model's."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import groupby
from pathlib import Path

from scout_gym._files import check_empty, field_at, write_atomic
from scout_gym.errors import ScoutError
from scout_gym.integrations.trl.chats import CHATS, CHATS_VERSION
from scout_gym.integrations.trl.environment import Rollout, image_part, text_part
from scout_gym.integrations.trl.schemas import chat_tools
from scout_gym.runs.replay import stored_episode
from scout_gym.runs.scores import read_run
from scout_gym.runs.task_folder import StoredTask
from scout_gym.scenes.suites import suite_of
from scout_gym.task.calls import Json, ToolCall, frame_name
from scout_gym.task.dialogue import as_text, from_pixels, opening, respond
from scout_gym.task.episode import Episode
from scout_gym.task.parsing import prose_in
from scout_gym.task.prompt import Briefing
from scout_gym.task.scoring import all_mean_iou
from scout_gym.task.turns import Turns
from scout_gym.world.arrays import Image
from scout_gym.world.camera import Intrinsics

_JPEG_QUALITY = 90


@dataclass(frozen=True)
class ExportOptions:
    """Each field is the command line's option of the same name."""

    min_score: float = 0.5
    max_turns: int | None = None
    coordinates: str = "pixels"
    tool_mode: str = "native"


@dataclass
class Exported:
    chats: int = 0
    images: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    """How many tasks, by reason."""


def export_chats(folders: Sequence[Path], out: Path, options: ExportOptions) -> Exported:
    """Writes nothing if no task is good enough."""
    Briefing(options.coordinates, options.tool_mode)  # It checks both.
    native = options.tool_mode == "native"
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
                episode = stored_episode(folder / name)
            except ScoutError as cause:
                exported.left_out[str(cause).rstrip(".")] += 1
                continue
            messages = (_native_messages if native else _text_messages)(episode, task, options)
            if (score := all_mean_iou(episode.answer, episode.submissions)) < options.min_score:
                exported.left_out["under --min-score once their numbers are rounded"] += 1
                continue
            images = _save_images(messages, out, f"images/{len(lines):06d}")
            about = {"scene": scene, "agent": run.manifest.settings["agent"], "all_mean_iou": score}
            chat = {"format_version": CHATS_VERSION, **about, "privileged": run.manifest.privileged}
            chat |= {"messages": messages, "images": images, "tools": chat_tools() if native else []}
            lines.append(json.dumps(chat))
            exported.chats, exported.images = len(lines), exported.images + len(images)
    if lines:
        write_atomic(out / CHATS, "".join(f"{line}\n" for line in lines).encode())
    return exported


def _accepted(rows: list[Json]) -> list[Json]:
    """A refused call changed nothing, and is nothing to learn from."""
    calls = (row for row in rows if "tool" in row and isinstance(row.get("result"), dict))
    return [row for row in calls if "error" not in row["result"]]


def _fault(task: StoredTask, scene: str, options: ExportOptions) -> str | None:
    calls = _accepted(task.trace)
    turns = len(calls) if options.tool_mode == "native" else len({row.get("turn") for row in calls})
    if (suite := suite_of(scene)) and suite.held_out:
        return "from a benchmark suite, which must not be trained on"
    if not task.finished:
        return "unfinished"
    if all_mean_iou(task.answer, task.submissions) < options.min_score:
        return f"under --min-score {options.min_score:g}"
    if not any(row["tool"] == "capture_image" for row in calls):
        return "answered without taking a photo"
    if options.max_turns and turns > options.max_turns:
        return f"longer than --max-turns {options.max_turns}"
    return None


def _replies(task: StoredTask, coordinates: str, size: Intrinsics) -> Iterator[tuple[str, list[ToolCall]]]:
    """The words and the calls of each turn in which a call ran. Words without any call join the next."""
    words: list[str] = []
    for _, group in groupby(task.trace, key=lambda row: row.get("turn")):
        rows = list(group)
        said = [prose_in(str(field_at(row, "reply", "text") or "")) for row in rows]
        if calls := [
            ToolCall(r["tool"], _as_written(r["arguments"], coordinates, size)) for r in _accepted(rows)
        ]:
            yield "\n\n".join(filter(None, [*words, *said])), calls
            words = []
        elif not any("tool" in row for row in rows):
            words += said


def _native_messages(episode: Episode, task: StoredTask, options: ExportOptions) -> list[Json]:
    """As `ScoutEnvironment` plays it."""
    rollout = Rollout(episode, options.max_turns, options.coordinates)
    messages: list[Json] = [{"role": "user", "content": rollout.start()}]
    for words, calls in _replies(task, options.coordinates, episode.intrinsics):
        asked = [{"type": "function", "function": {"name": c.name, "arguments": c.arguments}} for c in calls]
        messages.append(
            {"role": "assistant", "content": [text_part(words)] * bool(words), "tool_calls": asked}
        )
        messages += [{"role": "tool", "name": call.name, "content": rollout.answer(call)} for call in calls]
    return [*messages, {"role": "assistant", "content": [text_part("Done.")]}]


def _text_messages(episode: Episode, task: StoredTask, options: ExportOptions) -> list[Json]:
    """As `scout run --tool-mode text` plays it."""

    def user(text: str, frames: Mapping[str, Image], notice: str = "") -> Json:
        shown = [
            part for name, frame in frames.items() for part in (text_part(f"{name}:"), image_part(frame))
        ]
        return {"role": "user", "content": [text_part(text), *shown, *[text_part(notice)] * bool(notice)]}

    turns, size = Turns(episode, options.max_turns), episode.intrinsics
    prompt = Briefing(options.coordinates, "text").prompt(size, options.max_turns)
    messages = [
        {"role": "system", "content": [text_part(prompt)]},
        user(opening(turns), {frame_name(0): episode.start_image}),
    ]
    for words, calls in _replies(task, options.coordinates, size):
        tags = [f"<tool_call>{json.dumps(asdict(call))}</tool_call>" for call in calls]
        feedback = respond(turns, calls, options.coordinates)
        messages.append({"role": "assistant", "content": [text_part("\n".join([words, *tags]).strip())]})
        messages.append(user(feedback.transcript(), feedback.frames, feedback.notice))
    return messages[:-1]  # Nothing is sent after the finish.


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
