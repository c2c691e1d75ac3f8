"""The `sweep` baseline: look round with a planner, detect, map, triangulate and submit."""

import numpy as np

from scout_gym.agents.planning.footprint import Footprint
from scout_gym.agents.planning.pilot import Pilot
from scout_gym.agents.planning.planner import Planner
from scout_gym.mapping import Detector, Mapper, MaskDetector, Submitter, triangulation_calls
from scout_gym.task.access import Tools, Truth
from scout_gym.task.calls import ToolCall, frame_name
from scout_gym.world.limits import MAX_CALLS_PER_TURN

_CAPTURES_PER_TURN = 3
_MOST_AERIAL_PHOTOS = 4
_AGREEMENT = 0.05
"""How far a triangulated point may be from the fitted centre, as a share of the box's size."""


class SweepAgent:
    """Privileged only in its detector, which reads categories and outlines from instance masks."""

    privileged = True
    captures = 100

    def run(self, tools: Tools, seed: int, truth: Truth) -> None:
        sweep(tools, MaskDetector(truth), seed, self.captures)


def sweep(tools: Tools, detector: Detector, seed: int, captures: int = 100, noise_px: float = 0.5) -> Mapper:
    """Play a whole episode with any detector, whose usual error at an edge is `noise_px`."""
    pilot = Pilot(tools)
    mapper = Mapper(pilot.listing, pilot.intrinsics, pilot.up, noise_px)
    mapper.add({"frame": frame_name(0), "pose": tools.start_pose}, detector(frame_name(0), tools.start_image))
    footprint = Footprint(mapper.radius_m)
    captures -= footprint.survey(pilot, min(captures // 4, _MOST_AERIAL_PHOTOS))
    planner = Planner(pilot, footprint, mapper, np.random.default_rng(seed))
    while captures > 0 and (views := planner.next_views(min(captures, _CAPTURES_PER_TURN))):
        for capture in pilot.photograph(views):
            captures -= 1
            if capture.image is not None:
                mapper.add(capture.data, detector(capture.data["frame"], capture.image))
    _submit(tools, mapper)
    return mapper


def _submit(tools: Tools, mapper: Mapper) -> None:
    """Submit the triangulated points. The fitted centre stands in where the tool refuses or strays."""
    estimates = mapper.estimates(refine=True)
    calls = triangulation_calls(mapper, estimates)
    for first in range(0, len(calls), MAX_CALLS_PER_TURN):
        for result in tools.turn(calls[first : first + MAX_CALLS_PER_TURN]):
            if not result.refused:
                entity = mapper.ids.index(result.data["id"])
                shift_m = (result.data["xyz_m"] - estimates.centres_m[entity]) @ estimates.axes
                if (np.abs(shift_m) < _AGREEMENT * estimates.sizes_m[entity]).all():
                    estimates.centres_m[entity] = result.data["xyz_m"]
    submission = Submitter(mapper).call(estimates)
    tools.turn([*([submission] if submission else []), ToolCall("finish_mapping")])
