"""From estimated centres to the tool calls that triangulate and submit them."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from scout_gym.mapping.mapper import Estimates, Mapper
from scout_gym.task.access import Tools
from scout_gym.task.calls import ToolCall
from scout_gym.world.camera import Intrinsics
from scout_gym.world.limits import MAX_CALLS_PER_TURN

# Both were chosen by hand.
_MOST_OBSERVATIONS = 4  # Rays in one triangulation.
_AGREEMENT = 0.05  # How far a triangulated point may be from the fitted centre, as a share of the box's size.


def triangulation_call(
    id: str, lens: Intrinsics, projections: Iterable[tuple[float, str, float, float]]
) -> ToolCall | None:
    """From the depth, frame, u and v of a centre in several frames, best first. None unless two hold it.

    A box's centre is inside the object, where no detector can point. So each pixel is where an estimate of
    the centre falls, which leaves the evidence in the trace.
    """
    observations = [
        {"frame": frame, "pixel_xy": [u, v]}
        for depth_m, frame, u, v in projections
        if depth_m > 0 and 0 <= u < lens.width and 0 <= v < lens.height
    ]
    arguments = {"id": id, "observations": observations[:_MOST_OBSERVATIONS]}
    return ToolCall("triangulate_observations", arguments) if len(observations) >= 2 else None


def triangulation_calls(mapper: Mapper, estimates: Estimates) -> list[ToolCall]:
    """A `triangulate_observations` call for each entity whose centre lies in two frames that showed it.

    It points in the nearest frames, where a rounded pixel costs least.
    """
    if not mapper.captures:
        return []
    lens, calls = Intrinsics(*(mapper.intrinsics[key] for key in ("width", "height", "fx"))), []
    poses = [capture["pose"] for capture in mapper.captures]
    offsets_m = estimates.centres_m - np.array([pose["xyz_m"] for pose in poses])[:, None]
    points_m = offsets_m @ np.array([pose["camera_to_task_rotation"] for pose in poses])
    with np.errstate(divide="ignore", invalid="ignore"):
        projected = np.concatenate([points_m[..., :1], lens.project(points_m)], axis=2)
    for entity, id in enumerate(mapper.ids):
        numbers = mapper.frames_of(entity)
        nearest_first = sorted(
            (depth_m, mapper.captures[number]["frame"], u, v)
            for number, (depth_m, u, v) in zip(numbers, projected[numbers, entity].tolist(), strict=True)
        )
        if call := triangulation_call(id, lens, nearest_first):
            calls.append(call)
    return calls


def triangulate(tools: Tools, calls: Sequence[ToolCall]) -> dict[str, list[float]]:
    """Make the calls, and return the points by id. Those that the tool refuses are left out."""
    turns = (tools.turn(calls[n : n + MAX_CALLS_PER_TURN]) for n in range(0, len(calls), MAX_CALLS_PER_TURN))
    return {r.data["id"]: r.data["xyz_m"] for results in turns for r in results if not r.refused}


def submission_call(centres_m: Mapping[str, Sequence[float]]) -> ToolCall | None:
    predictions = [{"id": id, "xyz_m": centre_m} for id, centre_m in centres_m.items()]
    return ToolCall("submit_positions", {"predictions": predictions}) if predictions else None


def submit(tools: Tools, submission: ToolCall | None, *, last: bool = False) -> list[str]:
    """Make the call, if there is one, and return its ids. The `last` also finishes, in the same turn."""
    if calls := ([submission] if submission else []) + ([ToolCall("finish_mapping")] if last else []):
        tools.turn(calls)
    return [entry["id"] for entry in submission.arguments["predictions"]] if submission else []


class Submitter:
    """Makes `submit_positions` calls that hold only the centres that have moved by over `least_move_m`."""

    def __init__(self, mapper: Mapper, least_move_m: float = 0.002) -> None:
        self._ids, self._radius_m, self._least_move_m = mapper.ids, mapper.radius_m, least_move_m
        self._sent_m: list[list[float] | None] = [None] * len(mapper.ids)

    def call(self, estimates: Estimates) -> ToolCall | None:
        """The next call, or None if nothing has moved. A point past the target radius is drawn back to it."""
        moved_m = {}
        rows = zip(estimates.views.tolist(), estimates.centres_m.tolist(), self._sent_m, strict=True)
        for entity, (views, centre_m, sent_m) in enumerate(rows):
            if views and (sent_m is None or math.dist(centre_m, sent_m) > self._least_move_m):
                self._sent_m[entity] = centre_m
                if (distance_m := math.hypot(*centre_m)) > self._radius_m:
                    centre_m = [n * self._radius_m / distance_m for n in centre_m]
                moved_m[self._ids[entity]] = centre_m
        return submission_call(moved_m)


def finish(tools: Tools, mapper: Mapper, submitter: Submitter) -> list[str]:
    """Submit the triangulated points and finish. A fitted centre stands in if the tool refuses or strays."""
    estimates = mapper.estimates(refine=True)
    for id, point_m in triangulate(tools, triangulation_calls(mapper, estimates)).items():
        entity = mapper.ids.index(id)
        shift_m = (point_m - estimates.centres_m[entity]) @ estimates.axes
        if (np.abs(shift_m) < _AGREEMENT * estimates.sizes_m[entity]).all():
            estimates.centres_m[entity] = point_m
    return submit(tools, submitter.call(estimates), last=True)
