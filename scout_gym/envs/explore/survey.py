"""One exploration, played through the tools. The env and `scout run` both use it, so they cannot differ."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from scout_gym.envs.explore.actions import View
from scout_gym.envs.observations import Observation, pose_vector
from scout_gym.mapping.coverage import records
from scout_gym.mapping.coverage.map import VIEWS_SHAPE, CoverageMapper
from scout_gym.mapping.coverage.update import LENGTH_SCALE_M
from scout_gym.mapping.detection import EXACT_NOISE_PX
from scout_gym.mapping.factories import DetectorFactory, make_detector
from scout_gym.mapping.pilot import Capture, Pilot
from scout_gym.mapping.submission import Submitter, finish, submit
from scout_gym.task.access import Tools, Truth
from scout_gym.world.camera import Intrinsics

DEFAULT_CAPTURES = 32
STATUS_COLUMNS = 6 + records.SUMMARY_COLUMNS
CAPTURES_SOON, MISSING = 1, 6  # Columns of `status`.
SOON = 8  # CAPTURES_SOON counts down this many last captures. Chosen by hand, and fixed within v0.


def observation_space(intrinsics: Intrinsics, max_targets: int, forecasts: bool) -> spaces.Dict:
    """Tables are flattened row by row, since stable-baselines3 takes only vectors and images."""
    reach = np.array([1e4] * 3 + [1] * 4, np.float32)
    parts: dict[str, spaces.Space[Any]] = {
        "rgb": spaces.Box(0, 255, (intrinsics.height, intrinsics.width, 3), np.uint8),
        "pose": spaces.Box(-reach, reach),
        "status": spaces.Box(0.0, 1.0, (STATUS_COLUMNS,)),
        "entities": spaces.Box(-1.0, 1.0, (max_targets * records.ENTITY_COLUMNS,)),
        "map": spaces.Box(0.0, 1.0, (records.MAP_LAYERS * records.MAP_CELLS**2,)),
    }
    if forecasts:
        parts["moves"] = spaces.Box(0.0, 1.0, (len(records.MOVES) * records.MOVE_COLUMNS,))
        parts["views"] = spaces.Box(0.0, 1.0, (math.prod(VIEWS_SHAPE),))
    return spaces.Dict(parts)


class Survey:
    """Flies to the views that it is given, maps what they show, and submits as it goes.

    `truth` goes to the detector's factory if that is privileged, and nowhere else.
    """

    def __init__(
        self,
        tools: Tools,
        factory: DetectorFactory,
        seed: int,
        truth: Truth | None,
        captures: int = DEFAULT_CAPTURES,
        rows: int = 0,
        forecasts: bool = True,
    ) -> None:
        self.pilot = pilot = Pilot(tools, rows)
        self.detector = make_detector(factory, pilot.listing, seed, truth)
        noise_px = getattr(self.detector, "noise_px", EXACT_NOISE_PX)
        self.mapper = CoverageMapper(pilot.listing, pilot.intrinsics, pilot.up, noise_px)
        self.captures, self.captures_left, self.collided = captures, captures, False
        self._tools, self._submitter = tools, Submitter(self.mapper)
        self._rows, self._forecasts = max(rows, len(self.mapper.ids)), forecasts
        self._take_in(pilot.start(), None)

    def look(self, view: View) -> list[str]:
        """Spend a capture, and return the ids that were submitted. The last capture ends the episode."""
        pose = self.pilot.pose
        dx, dy = view.flight_m(pose.yaw_deg)
        self.captures_left -= 1
        goal_m = pose.x + dx, pose.y + dy, view.height_m
        if capture := self.pilot.step(goal_m, view.turn_deg, view.pitch_deg):
            self.collided = capture.blocked
            self._take_in(capture, math.degrees(math.atan2(dy, dx)) if self.collided and (dx or dy) else None)
        if not self.captures_left:
            return finish(self._tools, self.mapper, self._submitter)
        return submit(self._tools, self._submitter.call(self.mapper.estimates()))

    def _take_in(self, capture: Capture, bump_deg: float | None) -> None:
        mapper, pose = self.mapper, capture.pose
        mapper.add(capture.data, self.detector(capture.data["frame"], capture.image))
        known = mapper.cover(pose, bump_deg, self._rows, self._forecasts)
        status = (
            self.captures_left / self.captures,
            min(self.captures_left / SOON, 1.0),
            self.collided,
            0.5 + pose.pitch_deg / 180,
            min(mapper.radius_m / LENGTH_SCALE_M, 1.0),
            min(math.hypot(pose.x, pose.y) / LENGTH_SCALE_M, 1.0),
            *known.summary.tolist(),
        )
        self.observation: Observation = {
            "entities": known.entities.ravel(),
            "map": known.map.ravel(),
            "pose": pose_vector(capture.data["pose"]),
            "rgb": capture.image,
            "status": np.array(status, np.float32),
        }
        if self._forecasts:
            self.observation |= {"moves": known.moves.ravel(), "views": known.views.ravel()}
