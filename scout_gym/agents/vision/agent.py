"""The `vision` baseline: maps a home from tool results and RGB images alone."""

import logging
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from scout_gym.agents.vision.model_map import AlignedObject, ModelMap
from scout_gym.agents.vision.planner import VisionPlanner
from scout_gym.agents.vision.walls import face_the_walls
from scout_gym.mapping.pilot import Pilot
from scout_gym.mapping.submission import submission_call, submit, triangulate, triangulation_call
from scout_gym.mapping.vision.detector import VisionDetector
from scout_gym.task.access import Tools
from scout_gym.task.calls import Json, ToolCall

# Chosen by hand on `train` and `val` homes.
_CAPTURES_PER_TURN = 10  # Between two plans.
_LEAST_CAPTURES = 36  # A home gets these and one for each square metre, if the budget allows.
_MOST_NAMES = 6  # In the warning about unknown categories.


class VisionAgent:
    """The `vision` baseline. A subclass may set `captures`, or `weights` from `scout train-vision`."""

    captures = 100
    weights: str | Path | None = None

    def run(self, tools: Tools, seed: int) -> None:
        pilot = Pilot(tools)
        # The matrices are too small to gain much from threads, which spin when workers share the cores.
        with threadpool_limits(1, "blas"):
            model_map = explore(pilot, seed, self.captures, self.weights)
            finish(tools, pilot, model_map, model_map.settle())


def explore(pilot: Pilot, seed: int, captures: int, weights: str | Path | None) -> ModelMap:
    """Spend the captures, and return the map."""
    categories = [_library_name(entity) for entity in pilot.listing["entities"]]
    model_map = ModelMap(VisionDetector(categories, weights), categories, pilot.lens)
    if unknown := sorted(set(categories) - set(model_map.counts)):
        logging.getLogger(__name__).warning(
            "vision has no model of %s, and leaves them out. The zero-shot agent takes any name.",
            ", ".join(unknown[:_MOST_NAMES]) + " and more" * (len(unknown) > _MOST_NAMES),
        )
    footprint, spent = face_the_walls(pilot, captures)
    model_map.add(pilot.start())
    captures = min(captures, _LEAST_CAPTURES + round(footprint.indoors.sum() * footprint.cell_m**2))
    planner = VisionPlanner(model_map, footprint, np.random.default_rng(seed))
    while model_map.counts and (left := captures - spent) > 0:
        views = planner.next_views(min(left, _CAPTURES_PER_TURN), 1 - left / captures)
        spent += len(views)
        for capture in pilot.photograph(views):
            model_map.add(capture)
    return model_map


def finish(tools: Tools, pilot: Pilot, model_map: ModelMap, placed: list[AlignedObject]) -> None:
    """Nothing tells which twin has which id, so they are handed out in order."""
    free_ids = defaultdict(list)
    for entity in reversed(pilot.listing["entities"]):
        free_ids[_library_name(entity)].append(entity["id"])
    found = {free_ids[one.candidate.category].pop(): one for one in placed}
    centres_m = {id: (pilot.level_to_task @ one.alignment.centre_m).tolist() for id, one in found.items()}
    calls = [call for id, one in found.items() if (call := _triangulation(id, one, model_map))]
    submit(tools, submission_call(centres_m | triangulate(tools, calls)), last=True)


def _library_name(entity: Json) -> str:
    """Other data sets number their models, as in `bowl_07`, and the library's bowls are the best guess."""
    return re.sub(r"_\d+$", "", entity["category"])


def _triangulation(id: str, found: AlignedObject, model_map: ModelMap) -> ToolCall | None:
    """Points at the placed model's centre in the clearest frames."""
    projections = []
    for number in found.candidate.frames[np.argsort(-found.candidate.fits, kind="stable")].tolist():
        ahead_m = model_map.photos[number].pose.to_camera(found.alignment.centre_m)
        if ahead_m[0] > 0:
            u, v = model_map.lens.project(ahead_m).tolist()
            projections.append((ahead_m[0], model_map.frames[number], u, v))
    return triangulation_call(id, model_map.lens, projections)
