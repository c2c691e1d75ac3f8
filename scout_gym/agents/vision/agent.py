"""The `vision` baseline: maps a home from tool results and RGB images alone."""

import logging
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from scout_gym.agents.vision.pilot import WallPilot
from scout_gym.agents.vision.planner import Planner
from scout_gym.mapping.vision.atlas import Atlas, Found
from scout_gym.mapping.vision.detector import VisionDetector
from scout_gym.task.access import Tools
from scout_gym.task.calls import Json, ToolCall, frame_name
from scout_gym.world.camera import Intrinsics
from scout_gym.world.limits import MAX_CALLS_PER_TURN

_CAPTURES_PER_TURN = 10
_LEAST_CAPTURES = 36
"""A home gets these and one for each square metre, if the budget allows."""
_MOST_AERIAL_PHOTOS = 4
_MOST_OBSERVATIONS = 4
_MOST_NAMES = 6


class VisionAgent:
    """Subclass it to change the number of `captures`, or to use `weights` from `scout train-vision`."""

    captures = 100
    weights: str | Path | None = None

    def run(self, tools: Tools, seed: int) -> None:
        pilot = WallPilot(tools)
        # The matrices are too small to gain much from threads, which spin when workers share the cores.
        with threadpool_limits(1, "blas"):
            atlas, frames = explore(tools, pilot, seed, self.captures, self.weights)
            submit(tools, pilot, atlas, frames, atlas.settle())


def explore(
    tools: Tools, pilot: WallPilot, seed: int, captures: int, weights: str | Path | None
) -> tuple[Atlas, list[str]]:
    """Spend the captures. Returns the map, and the name of each of its photos."""
    categories = [_library_name(entity) for entity in pilot.listing["entities"]]
    lens = Intrinsics(pilot.intrinsics["width"], pilot.intrinsics["height"])
    atlas = Atlas(VisionDetector(categories, weights), categories, lens)
    if unknown := sorted(set(categories) - set(atlas.counts)):
        logging.getLogger(__name__).warning(
            "vision has no model of %s, and leaves them out. The owlvit agent takes any name.",
            ", ".join(unknown[:_MOST_NAMES]) + " and more" * (len(unknown) > _MOST_NAMES),
        )
    footprint = pilot.survey(min(captures // 4, _MOST_AERIAL_PHOTOS))
    atlas.add(pilot.level_pose(tools.start_pose), tools.start_image)
    frames = [frame_name(0)]
    captures = min(captures, _LEAST_CAPTURES + round(footprint.indoors.sum() * footprint.cell_m**2))
    planner = Planner(atlas, footprint, lens, np.random.default_rng(seed))
    while atlas.counts and (left := captures - len(pilot.captures)) > 0:
        for capture in pilot.photograph(
            planner.next_views(min(left, _CAPTURES_PER_TURN), 1 - left / captures)
        ):
            if capture.image is not None:
                atlas.add(pilot.level_pose(capture.data["pose"]), capture.image)
                frames.append(capture.data["frame"])
    return atlas, frames


def submit(tools: Tools, pilot: WallPilot, atlas: Atlas, frames: list[str], placed: list[Found]) -> None:
    """Nothing tells which twin has which id, so they are handed out in order."""
    free_ids = defaultdict(list)
    for entity in reversed(pilot.listing["entities"]):
        free_ids[_library_name(entity)].append(entity["id"])
    found = {free_ids[one.candidate.category].pop(): one for one in placed}
    centres_m = {id: (pilot.level_to_task @ one.placement.centre_m).tolist() for id, one in found.items()}
    calls = [call for id, one in found.items() if (call := _triangulation(id, one, atlas, frames))]
    for first in range(0, len(calls), MAX_CALLS_PER_TURN):
        for result in tools.turn(calls[first : first + MAX_CALLS_PER_TURN]):
            if not result.refused:
                centres_m[result.data["id"]] = result.data["xyz_m"]
    predictions = [{"id": id, "xyz_m": centre_m} for id, centre_m in centres_m.items()]
    submission = [ToolCall("submit_positions", {"predictions": predictions})] if predictions else []
    tools.turn([*submission, ToolCall("finish_mapping")])


def _library_name(entity: Json) -> str:
    """Other data sets number their models, as in `bowl_07`, and the library's bowls are the best guess."""
    return re.sub(r"_\d+$", "", entity["category"])


def _triangulation(id: str, found: Found, atlas: Atlas, frames: list[str]) -> ToolCall | None:
    """Points at the placed model's centre in the clearest frames, which leaves the evidence in the trace."""
    observations = []
    for frame in found.candidate.frames[np.argsort(-found.candidate.fits, kind="stable")].tolist():
        photo = atlas.photos[frame]
        ahead_m = photo.pose.to_camera(found.placement.centre_m)
        u, v = photo.lens.project(ahead_m).tolist() if ahead_m[0] > 0 else (-1.0, -1.0)
        if 0 <= u < photo.lens.width and 0 <= v < photo.lens.height:
            observations.append({"frame": frames[frame], "pixel_xy": [u, v]})
    if len(observations) < 2:
        return None
    return ToolCall("triangulate_observations", {"id": id, "observations": observations[:_MOST_OBSERVATIONS]})
