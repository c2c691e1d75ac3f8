"""One task's folder. It is a superset of the published layout, so each side's scorer reads the other's.

`task.json` is written last: until it says `complete`, nothing else in the folder counts.
"""

import hashlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from scout_gym._files import read_text, write_json
from scout_gym.errors import ScoutError
from scout_gym.runs.formats import FORMAT_VERSION, read_model
from scout_gym.runs.journal import JOURNAL
from scout_gym.runs.original import RunInfo, in_our_form, kind_of, read_info
from scout_gym.runs.spending import Spending, saved_turns, task_journal
from scout_gym.runs.trace import TRACE, accepted_in, is_finished, read_trace
from scout_gym.task.calls import Json
from scout_gym.task.conditions import open_category
from scout_gym.task.episode import Episode
from scout_gym.task.scoring import Answer, Submissions

RECORD, GROUND_TRUTH, PREDICTIONS, LAYOUT = (
    "task.json",
    "ground_truth.json",
    "predictions.json",
    "layout.json",
)

Status = Literal["complete", "failed", "broken", "stopped"]
"""A script `failed` if it did not return. A model is `broken` by its provider, or `stopped` with the run."""

_Number = Annotated[float, Field(allow_inf_nan=False, strict=True, ge=-1e12, le=1e12)]
_Point = tuple[_Number, _Number, _Number]


class TaskRecord(BaseModel):
    """`task.json`."""

    model_config = ConfigDict(extra="allow")
    format_version: int = FORMAT_VERSION
    status: Status
    scene: str
    scene_hash: str
    kind: str = ""
    warnings: list[str] = []
    seed: int
    ending: str | None = None
    """A `Turns.ending`; a script's `returned`; a model's `context_full` or `cost_cap`; `disconnected`."""
    turns: int
    calls: int
    captures: int
    seconds: float
    error: str | None = None
    spending: Spending | None = None
    max_task_cost: float | None = None
    advice: str | None = None
    """Why a model submitted nothing, if that points to its server or the format."""
    log_hashes: dict[str, str] = {}
    """Of the trace and the journal as the task left them, by file name."""


class _StoredObject(BaseModel):
    id: str
    category: str = ""
    group: str
    bbox_world_min_m: _Point
    bbox_world_max_m: _Point


class _GroundTruth(BaseModel):
    origin_world_m: _Point
    camera_to_world_rotation: tuple[_Point, _Point, _Point]
    objects: list[_StoredObject] = Field(min_length=1)
    open_list: bool = False
    target_count: int | None = None


class _Prediction(BaseModel):
    id: str
    xyz_m: _Point


class _Predictions(BaseModel):
    predictions: list[_Prediction]


@dataclass(frozen=True)
class StoredTask:
    folder: Path
    answer: Answer
    submissions: Submissions
    trace: list[Json]
    record: TaskRecord | None
    """None for a task of the original harness."""
    info: RunInfo | None = None
    """Only for a task of the original harness."""

    @property
    def kind(self) -> str:
        """The type of room, or empty."""
        return self.record.kind if self.record else kind_of(self.folder)

    @property
    def last_turn(self) -> int | None:
        """None if the trace does not number its turns."""
        return max((row["turn"] for row in self.trace if type(row.get("turn")) is int), default=None)

    @property
    def finished(self) -> bool:
        return is_finished(self.trace)


def is_started(folder: Path) -> bool:
    """Whether the folder holds work that a change of settings would spoil."""
    return (folder / GROUND_TRUTH).exists() or saved_turns(task_journal(folder)) > 0


def read_record(folder: Path) -> TaskRecord | None:
    return read_model(folder / RECORD, TaskRecord) if (folder / RECORD).exists() else None


def read_task(folder: Path) -> StoredTask:
    """Raises ScoutError, which names the file, if anything is missing or damaged."""
    truth = read_model(folder / GROUND_TRUTH, _GroundTruth)
    ids = tuple(item.id for item in truth.objects)
    boxes = np.array([(item.bbox_world_min_m, item.bbox_world_max_m) for item in truth.objects])
    if (folder / RECORD).exists() and truth.target_count not in (None, len(ids)):
        raise ScoutError(f"{folder / GROUND_TRUTH} lists {len(ids)} objects of its {truth.target_count}.")
    if repeated := [id for id, count in Counter(ids).items() if count > 1]:
        raise ScoutError(f"{folder / GROUND_TRUTH} lists the id {repeated[0]!r} twice.")
    if inverted := [id for id, box in zip(ids, boxes, strict=True) if (box[0] > box[1]).any()]:
        raise ScoutError(
            f"{folder / GROUND_TRUTH} gives {inverted[0]!r} a box whose minimum is over its maximum."
        )
    submissions = {p.id: p.xyz_m for p in read_model(folder / PREDICTIONS, _Predictions).predictions}
    groups = tuple(item.category if truth.open_list else item.group for item in truth.objects)
    frame = np.array(truth.origin_world_m), np.array(truth.camera_to_world_rotation)
    answer = Answer(ids, groups, boxes, *frame, truth.open_list)
    if unknown := sorted(id for id in submissions if answer.group_of(id) is None):
        raise ScoutError(f"{folder / PREDICTIONS} has the id {unknown[0]!r}, which is not in {GROUND_TRUTH}.")
    trace, record = read_trace(folder / TRACE), read_record(folder)
    if record is None:
        return StoredTask(folder, answer, submissions, in_our_form(trace), None, read_info(folder))
    task = StoredTask(folder, answer, submissions, trace, record)
    _check_agreement(task, record)
    return task


def _check_agreement(task: StoredTask, record: TaskRecord) -> None:
    """Files that are each well formed may still have lost a line or an entry."""
    trace, rows = task.folder / TRACE, [row for row in task.trace if "tool" in row or "late_tool" in row]
    if len(rows) != record.calls:
        raise ScoutError(f"{trace} has {len(rows)} calls, and {RECORD} counts {record.calls}.")
    if task.finished != (record.ending == "finished"):
        raise ScoutError(f"{trace} does not end as {RECORD} says it did ({record.ending}).")
    submitted = {id: tuple(xyz_m) for row in rows for id, xyz_m in accepted_in(row).items()}
    if wrong := sorted(id for id, _ in submitted.items() ^ task.submissions.items()):
        raise ScoutError(f"{task.folder / PREDICTIONS} does not have {wrong[0]!r} as {TRACE} submitted it.")


def write_results(folder: Path, episode: Episode) -> None:
    """Only after the episode, so that an agent that can read files finds no truth while it plays."""
    scene = episode.scene
    write_json(folder / GROUND_TRUTH, ground_truth_of(folder.name, episode))
    # The original's evaluator refuses any `scene` but null, or its own name for the scene's source file.
    write_json(folder / PREDICTIONS, {"scene": None, "predictions": predictions_of(episode)})
    if scene.layout is not None:
        write_json(folder / LAYOUT, scene.layout)


def discard_results(folder: Path) -> None:
    """For a scored task that goes on after all."""
    for name in (RECORD, GROUND_TRUTH, PREDICTIONS, LAYOUT):
        (folder / name).unlink(missing_ok=True)


def write_record(folder: Path, record: TaskRecord) -> None:
    write_json(folder / RECORD, record.model_dump() | {"log_hashes": log_hashes(folder)})


def log_hashes(folder: Path) -> dict[str, str]:
    """Line ends and byte order marks do not count, since version control and editors change them."""
    paths = filter(Path.is_file, (folder / TRACE, folder / JOURNAL))
    return {path.name: hashlib.sha256(read_text(path).strip().encode()).hexdigest() for path in paths}


def predictions_of(episode: Episode) -> list[Json]:
    categories = {target.id: target.category for target in episode.scene.targets}
    category_of = open_category if episode.conditions.open_list else categories.__getitem__
    return [{"id": id, "category": category_of(id), "xyz_m": xyz} for id, xyz in episode.submissions.items()]


def ground_truth_of(name: str, episode: Episode) -> Json:
    scene, start = episode.scene, episode.scene.camera_start
    objects = [
        {
            "id": target.id,
            "category": target.category,
            "group": target.group,
            "xyz_m": start.to_camera(target.centre).tolist(),
            "center_world_m": target.centre.tolist(),
            "bbox_world_min_m": target.box_min.tolist(),
            "bbox_world_max_m": target.box_max.tolist(),
        }
        for target in scene.targets
    ]
    return {
        "scene": name,
        "target_radius_m": scene.target_radius_m,
        "target_count": len(objects),
        "origin_world_m": start[:3],
        "initial_camera_yaw_pitch_deg": start[3:],
        "camera_to_world_rotation": start.camera_to_world.tolist(),
        "objects": objects,
        **({"open_list": True} if episode.conditions.open_list else {}),
    }
