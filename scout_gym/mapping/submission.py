"""From the mapper's estimates to tool calls."""

import math

import numpy as np

from scout_gym.mapping.mapper import Estimates, Mapper
from scout_gym.task.calls import ToolCall
from scout_gym.world.camera import Intrinsics

_MOST_OBSERVATIONS = 4


def triangulation_calls(mapper: Mapper, estimates: Estimates) -> list[ToolCall]:
    """A `triangulate_observations` call for each entity whose centre lies in two frames that showed it.

    A box's centre is inside the object, where no detector can point. So each pixel is where the fitted
    centre falls, in the nearest frames, where a rounded pixel costs least.
    """
    if not mapper.captures:
        return []
    lens, calls = Intrinsics(mapper.intrinsics["width"], mapper.intrinsics["height"]), []
    poses = [capture["pose"] for capture in mapper.captures]
    offsets_m = estimates.centres_m - np.array([pose["xyz_m"] for pose in poses])[:, None]
    points_m = offsets_m @ np.array([pose["camera_to_task_rotation"] for pose in poses])
    with np.errstate(divide="ignore", invalid="ignore"):
        projected = np.concatenate([points_m[..., :1], lens.project(points_m)], axis=2)
    for entity, id in enumerate(mapper.ids):
        numbers = mapper.frames_of(entity)
        seen = [
            (depth_m, mapper.captures[number]["frame"], [u, v])
            for number, (depth_m, u, v) in zip(numbers, projected[numbers, entity].tolist(), strict=True)
            if depth_m > 0 and 0 <= u < lens.width and 0 <= v < lens.height
        ]
        if len(seen) >= 2:
            nearest = sorted(seen)[:_MOST_OBSERVATIONS]
            observations = [{"frame": frame, "pixel_xy": pixel} for _, frame, pixel in nearest]
            calls.append(ToolCall("triangulate_observations", {"id": id, "observations": observations}))
    return calls


class Submitter:
    """Makes `submit_positions` calls that hold only what has moved since the last."""

    def __init__(self, mapper: Mapper, least_move_m: float = 0.002) -> None:
        self._ids, self._radius_m, self._least_move_m = mapper.ids, mapper.radius_m, least_move_m
        self._sent_m: list[list[float] | None] = [None] * len(mapper.ids)

    def call(self, estimates: Estimates) -> ToolCall | None:
        """None if there is no news. Points beyond the target radius are drawn back to it."""
        predictions = []
        rows = zip(estimates.views.tolist(), estimates.centres_m.tolist(), self._sent_m, strict=True)
        for entity, (views, centre_m, sent_m) in enumerate(rows):
            if views and (sent_m is None or math.dist(centre_m, sent_m) > self._least_move_m):
                self._sent_m[entity] = centre_m
                if (distance_m := math.hypot(*centre_m)) > self._radius_m:
                    centre_m = [n * self._radius_m / distance_m for n in centre_m]
                predictions.append({"id": self._ids[entity], "xyz_m": centre_m})
        return ToolCall("submit_positions", {"predictions": predictions}) if predictions else None
