"""The `sweep` baseline: look round with a planner, detect, map, triangulate and submit."""

import numpy as np

from scout_gym.agents.planning.footprint import Footprint
from scout_gym.agents.planning.planner import Planner
from scout_gym.mapping import Detector, Mapper, MaskDetector, Submitter
from scout_gym.mapping.pilot import Pilot
from scout_gym.mapping.submission import finish
from scout_gym.task.access import Tools, Truth

_CAPTURES_PER_TURN = 3  # Between two plans. Chosen by hand on `train` homes.


class SweepAgent:
    """Privileged only in its detector, which reads categories and outlines from instance masks."""

    privileged = True
    captures = 100

    def run(self, tools: Tools, seed: int, truth: Truth) -> None:
        sweep(tools, MaskDetector(truth), seed, self.captures)


def sweep(tools: Tools, detector: Detector, seed: int, captures: int = 100, noise_px: float = 0.5) -> Mapper:
    """Play a whole episode through `tools`, looking round with any `detector`, and return the map.

    `seed` seeds the choice of views, `captures` is the budget of photos, and `noise_px` is the detector's
    usual error at an edge.
    """
    pilot = Pilot(tools)
    mapper = Mapper(pilot.listing, pilot.intrinsics, pilot.up, noise_px)
    start = pilot.start()
    mapper.add(start.data, detector(start.data["frame"], start.image))
    footprint = Footprint(mapper.radius_m)
    captures -= len(footprint.survey(pilot, captures))
    planner = Planner(pilot, footprint, mapper, np.random.default_rng(seed))
    while captures > 0 and (views := planner.next_views(min(captures, _CAPTURES_PER_TURN))):
        captures -= len(views)
        for capture in pilot.photograph(views):
            mapper.add(capture.data, detector(capture.data["frame"], capture.image))
    finish(tools, mapper, Submitter(mapper))
    return mapper
