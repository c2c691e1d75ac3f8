"""The section that shows each task. Its data is JSON that the page parses only when a task is opened."""

from collections.abc import Callable, Sequence

from scout_gym.runs.diagnosis.causes import CAUSES, MEANINGS, Verdict
from scout_gym.runs.diagnosis.sight import Sight
from scout_gym.runs.report import pictures, rooms
from scout_gym.runs.report.entry import Entry
from scout_gym.runs.report.page import Section, fragment, static
from scout_gym.runs.report.timeline import rounded, start_camera, timeline
from scout_gym.task.calls import Json


def task_section(entries: Sequence[Entry], quick: bool, advance: Callable[[int, int], None]) -> Section:
    """Diagnoses each task on the way, so that it is replayed once. `advance` is told (done, total)."""
    total = sum(len(entry.scores["tasks"]) for entry in entries)
    frames = total + sum(entry.scores["analysis"]["captures"] for entry in entries)
    quality = pictures.Quality.of(frames, total, quick)
    blocks: dict[str, Json] = {}
    runs, done = [], 0
    for entry in entries:
        listed = []
        for name, figures in entry.scores["tasks"].items():
            sight = entry.diagnosis.add(name)
            if sight:
                shown = _pictures(sight, entry.diagnosis.verdicts[name], quality, blocks)
            else:
                shown = pictures.saved_frames(entry.diagnosis.run.tasks[name].folder, quality)
            blocks[f"task-{done}"] = _task(entry, name, sight) | shown
            listed.append({"name": name, "iou": figures["all_mean_iou"], "block": f"task-{done}"})
            advance(done := done + 1, total)
        runs.append({"label": entry.label, "privileged": entry.privileged, "tasks": listed})
    blocks["task-index"] = {"runs": runs, "causes": CAUSES, "meanings": MEANINGS}
    reduced = quality.frame_px < pictures.Quality.of(frames, total, quick=False).frame_px
    html = fragment("tasks.html", blocks=blocks, reduced=reduced)
    js = static("dom.js", "plan.js", "frames.js", "log.js", "tasks.js")
    return Section("tasks", "Task by task", html, static("tasks.css"), js)


def _task(entry: Entry, name: str, sight: Sight | None) -> Json:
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
        "turns": timeline(task, sight),
    }


def _target(verdict: Verdict) -> Json:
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


def _pictures(
    sight: Sight, verdicts: list[Verdict], quality: pictures.Quality, blocks: dict[str, Json]
) -> Json:
    shared = f"scene-{sight.scene.digest[:16]}"
    if shared not in blocks:
        blocks[shared] = rooms.scene_pictures(sight.scene, quality)
    return {
        "scene": shared,
        **pictures.replayed_frames(sight, quality),
        "submittedRoom": rooms.submitted_room(sight.scene, verdicts, quality),
    }
