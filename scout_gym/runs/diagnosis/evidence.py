"""The triangulations in a trace, and which of them each submission rests on.

A trace may be another harness's, so a row that lacks what is needed is passed over.
"""

import math
from typing import NamedTuple

from scout_gym._files import field_at
from scout_gym.runs.task_folder import StoredTask
from scout_gym.runs.trace import accepted_in, entries_in, is_refused, numbers
from scout_gym.task.calls import Json

SAME_POINT_M = 0.2
"""A submission this near to a twin's triangulation is taken to have come from it."""


class MarkedPixel(NamedTuple):
    frame: str
    u: float
    v: float


class Triangulation(NamedTuple):
    row: int
    """Its place in the trace."""
    id: str
    marks: list[MarkedPixel]
    xyz_m: list[float]
    ray_rms_m: float | None
    cautioned: bool


def is_capture(row: Json) -> bool:
    return row.get("tool") == "capture_image" and not is_refused(row)


def marks_of(row: Json) -> list[MarkedPixel]:
    """The pixels that a call points at, whether or not it was refused."""
    return [
        MarkedPixel(entry["frame"], *pixel)
        for entry in entries_in(row, "observations")
        if isinstance(entry.get("frame"), str) and (pixel := numbers(entry.get("pixel_xy"), 2))
    ]


def triangulations(trace: list[Json]) -> list[Triangulation]:
    """Those that gave a point."""
    found = []
    for number, row in enumerate(trace):
        if row.get("tool") != "triangulate_observations":
            continue
        id = field_at(row, "result", "id") or field_at(row, "arguments", "id")
        if isinstance(id, str) and (xyz_m := numbers(field_at(row, "result", "xyz_m"), 3)):
            rms = numbers([row["result"].get("ray_rms_m")], 1)
            cautioned = bool(row["result"].get("caution"))
            found.append(Triangulation(number, id, marks_of(row), xyz_m, rms[0] if rms else None, cautioned))
    return found


def backing(task: StoredTask) -> dict[str, Triangulation]:
    """For each submitted id that has one, the nearest earlier triangulation of it or of a twin there."""
    submitted_at = {id: number for number, row in enumerate(task.trace) for id in accepted_in(row)}
    fixes, backed = triangulations(task.trace), {}
    groups = {id: task.answer.group_of(id) for id in {*task.submissions, *(fix.id for fix in fixes)}}
    for id, xyz_m in task.submissions.items():
        earlier = [
            (math.dist(fix.xyz_m, xyz_m), -fix.row, fix)
            for fix in fixes
            if groups[fix.id] == groups[id] and fix.row < submitted_at.get(id, len(task.trace))
        ]
        if usable := [entry for entry in earlier if entry[2].id == id or entry[0] <= SAME_POINT_M]:
            backed[id] = min(usable)[2]
    return backed
