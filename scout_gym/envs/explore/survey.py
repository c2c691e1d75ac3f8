"""One exploration, played through the tools. The env and `scout run` both use it, so they cannot differ."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from scout_gym.envs.explore.actions import View
from scout_gym.envs.observations import Observation, pose_vector
from scout_gym.mapping import Estimates, Submitter, triangulation_calls
from scout_gym.mapping.coverage import records
from scout_gym.mapping.coverage.map import VIEWS_SHAPE, CoverageMapper
from scout_gym.mapping.coverage.update import LENGTH_SCALE_M
from scout_gym.mapping.factories import DetectorFactory, make_detector
from scout_gym.task.access import Tools, Truth
from scout_gym.task.calls import Json, ToolCall, frame_name
from scout_gym.world.arrays import Image
from scout_gym.world.camera import Intrinsics
from scout_gym.world.limits import MAX_CALLS_PER_TURN

DEFAULT_CAPTURES = 32
STATUS_COLUMNS = 6 + records.SUMMARY_COLUMNS
CAPTURES_SOON, MISSING = 1, 6
_AGREEMENT = 0.05
"""How far a triangulated point may be from the fitted centre, as a share of the box's size."""
_CAPTURE = ToolCall("capture_image")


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
        quarter_turns = [
            ToolCall("rotate_camera", {"yaw_deg": yaw, "pitch_deg": 0.0}) for yaw in (90.0, -90.0)
        ]
        listing, lens, turned, _ = tools.turn(
            [ToolCall("list_entities"), ToolCall("get_camera_intrinsics"), *quarter_turns]
        )
        # The camera never rolls, so its left is level. Unlike a move up, that is exact under pose noise.
        (_, left_x, _), _, (_, left_z, _) = turned.data["camera_to_task_rotation"]
        self.detector = make_detector(factory, listing.data, seed, truth)
        noise_px = getattr(self.detector, "noise_px", 0.5)
        self.mapper = CoverageMapper(listing.data, lens.data, (left_z, 0.0, -left_x), noise_px)
        self.captures, self.captures_left, self.collided = captures, captures, False
        self._tools, self._submitter = tools, Submitter(self.mapper)
        self._rows, self._forecasts = max(rows, len(self.mapper.ids)), forecasts
        self._take_in({"frame": frame_name(0), "pose": tools.start_pose}, tools.start_image, None)

    def look(self, view: View) -> list[str]:
        """Spend a capture, and return the ids that were submitted. The last capture ends the episode."""
        pose = self.pose
        dx, dy = view.flight_m(pose.yaw_deg)
        goal = self.mapper.task_position(pose.x + dx, pose.y + dy, view.height_m)
        turn = {"yaw_deg": view.turn_deg, "pitch_deg": view.pitch_deg - pose.pitch_deg}
        calls = [ToolCall("set_camera_position", goal), ToolCall("rotate_camera", turn), _CAPTURE]
        flight, _, capture = self._tools.turn(calls)
        self.collided = flight.refused or flight.data.get("collided", False)
        self.captures_left -= 1
        if capture.image is not None:
            course_deg = math.degrees(math.atan2(dy, dx)) if self.collided and (dx or dy) else None
            self._take_in(capture.data, capture.image, course_deg)
        return self._submit(self.mapper.estimates()) if self.captures_left else self._finish()

    def _take_in(self, capture: Json, image: Image, bump_deg: float | None) -> None:
        mapper = self.mapper
        mapper.add(capture, self.detector(capture["frame"], image))
        self.pose = pose = mapper.level_pose(capture["pose"])
        known = mapper.cover(pose, bump_deg, self._rows, self._forecasts)
        status = (
            self.captures_left / self.captures,
            min(self.captures_left / 8, 1.0),
            self.collided,
            0.5 + pose.pitch_deg / 180,
            min(mapper.radius_m / LENGTH_SCALE_M, 1.0),
            min(math.hypot(pose.x, pose.y) / LENGTH_SCALE_M, 1.0),
            *known.summary.tolist(),
        )
        self.observation: Observation = {
            "entities": known.entities.ravel(),
            "map": known.map.ravel(),
            "pose": pose_vector(capture["pose"]),
            "rgb": image,
            "status": np.array(status, np.float32),
        }
        if self._forecasts:
            self.observation |= {"moves": known.moves.ravel(), "views": known.views.ravel()}

    def _submit(self, estimates: Estimates, *then: ToolCall) -> list[str]:
        call = self._submitter.call(estimates)
        if call or then:
            self._tools.turn([call, *then] if call else then)
        return [entry["id"] for entry in call.arguments["predictions"]] if call else []

    def _finish(self) -> list[str]:
        """Submit the triangulated points. The fitted centre stands in where the tool refuses or strays."""
        estimates = self.mapper.estimates(refine=True)
        calls = triangulation_calls(self.mapper, estimates)
        for first in range(0, len(calls), MAX_CALLS_PER_TURN):
            for result in self._tools.turn(calls[first : first + MAX_CALLS_PER_TURN]):
                if not result.refused:
                    entity = self.mapper.ids.index(result.data["id"])
                    shift_m = (result.data["xyz_m"] - estimates.centres_m[entity]) @ estimates.axes
                    if (np.abs(shift_m) < _AGREEMENT * estimates.sizes_m[entity]).all():
                        estimates.centres_m[entity] = result.data["xyz_m"]
        return self._submit(estimates, ToolCall("finish_mapping"))
