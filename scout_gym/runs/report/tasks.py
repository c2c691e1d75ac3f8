"""The section that shows each task. Its data is JSON that the page parses only when a task is opened."""

import hashlib
import json
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from scout_gym.agents.vlm.entries import Exchange, Start
from scout_gym.errors import ScoutError
from scout_gym.runs.diagnosis.causes import CAUSES, MEANINGS, TargetDiagnosis
from scout_gym.runs.diagnosis.visibility import Visibility
from scout_gym.runs.report import frames, rooms
from scout_gym.runs.report.entry import ReportedRun
from scout_gym.runs.report.page import Section, fragment, static
from scout_gym.runs.report.pictures import Quality
from scout_gym.runs.report.timeline import rounded, start_camera, timeline
from scout_gym.runs.spending import task_journal
from scout_gym.task.calls import Json

_BYTES_AN_MB = 875_000  # The rest is for the other sections, and for frames that were underestimated.
_TASK_AS_FRAMES = 10  # What a task's other pictures and text count for, when the budget is shared out.


def task_section(
    entries: Sequence[ReportedRun], quick: bool, max_mb: float, advance: Callable[[int, int], None]
) -> Section:
    """Diagnoses each task on the way, so that it is replayed once. `advance` is told (done, total)."""
    total = sum(len(entry.scores["tasks"]) for entry in entries)
    captures = sum(entry.scores["analysis"]["captures"] for entry in entries)
    quality = Quality.of(captures + total, total, quick, max_mb)
    bytes_a_frame = max_mb * _BYTES_AN_MB / (captures + _TASK_AS_FRAMES * total)
    blocks: dict[str, Json] = {}
    runs, done = [], 0
    for entry in entries:
        listed = []
        for name, figures in entry.scores["tasks"].items():
            share = entry.scores["analysis"]["tasks"][name]["captures"] + _TASK_AS_FRAMES
            blocks |= _blocks(f"task-{done}", entry, name, quality, share * bytes_a_frame, blocks.keys())
            listed.append({"name": name, "iou": figures["all_mean_iou"], "block": f"task-{done}"})
            advance(done := done + 1, total)
        runs.append({"label": entry.label, "privileged": entry.privileged, "tasks": listed})
    blocks["task-index"] = {"runs": runs, "causes": CAUSES, "meanings": MEANINGS}
    reduced = quality.frame_px < Quality.of(captures + total, total, False, max_mb).frame_px
    html = fragment("tasks.html", blocks=blocks, reduced=reduced)
    js = static("dom.js", "plan.js", "frames.js", "log.js", "tasks.js")
    return Section("tasks", "Task by task", html, static("tasks.css"), js)


def _blocks(
    id: str, entry: ReportedRun, name: str, quality: Quality, most_bytes: float, known: Container[str]
) -> dict[str, Json]:
    """The task's block, and its scene's and briefing's unless they are `known`. Frames get the rest."""
    visibility = entry.diagnosis.add(name)
    blocks = {id: (task := _task(entry, name, visibility))}
    if told := _told(entry.diagnosis.run.tasks[name].folder):
        briefing, task["opening"] = told
        task["briefing"] = f"briefing-{hashlib.sha256(json.dumps(briefing).encode()).hexdigest()[:16]}"
        if task["briefing"] not in known:
            blocks[task["briefing"]] = briefing
    if visibility:
        task["scene"] = f"scene-{visibility.scene.digest[:16]}"
        task["submittedRoom"] = rooms.submitted_room(
            visibility.scene, entry.diagnosis.verdicts[name], quality
        )
        if task["scene"] not in known:
            blocks[task["scene"]] = rooms.scene_pictures(visibility.scene, quality)
    left_bytes = most_bytes - len(json.dumps(blocks))
    if visibility:
        task |= frames.replayed_frames(visibility, quality, left_bytes)
    else:
        task |= frames.saved_frames(entry.diagnosis.run.tasks[name].folder, quality, left_bytes)
    return blocks


def _told(folder: Path) -> tuple[Any, str] | None:
    """A model's prompt and tools, under their titles, and its first message."""
    with suppress(
        ScoutError, IndexError, StopIteration
    ):  # A script has no journal, and a damaged one spoils no score.
        entries = task_journal(folder).entries
        start = [entry for entry in entries if isinstance(entry, Start)][-1]
        sent = next(entry for entry in entries if isinstance(entry, Exchange)).sent
        tools = "\n\n".join(
            f"{tool.name}: {tool.description}\n{json.dumps(tool.parameters)}" for tool in start.tools
        )
        briefing = [("System prompt", start.system), *[("Tools", tools)] * bool(tools)]
        return briefing, "\n".join(part for part in sent.content if isinstance(part, str))
    return None


def _task(entry: ReportedRun, name: str, visibility: Visibility | None) -> Json:
    task = entry.diagnosis.run.tasks[name]
    return {
        "figures": entry.scores["tasks"][name]
        | {"captures": entry.scores["analysis"]["tasks"][name]["captures"]},
        "notes": [
            *filter(None, [entry.diagnosis.not_replayed.get(name)]),
            *entry.scores["warnings"].get(name, []),
        ],
        "start": start_camera(task),
        "targets": [_target(verdict) for verdict in entry.diagnosis.verdicts[name]],
        "turns": timeline(task, visibility),
    }


def _target(verdict: TargetDiagnosis) -> Json:
    match = verdict.match
    return {
        "id": verdict.id,
        "box": rounded(verdict.box),
        "iou": rounded(verdict.iou),
        "cause": verdict.cause,
        "pixelsOn": verdict.pixels_on,
        "bestFrame": verdict.best_frame,
        "evidenceRow": verdict.evidence.row if verdict.evidence else None,
        "sent": match and {"id": match.id, "box": rounded(match.box), "error": rounded(match.error_m)},
    }
