"""One exploration with a ring of cameras, played through the tools."""

import math

import numpy as np

from scout_gym.envs.observations import Observation, pose_vector
from scout_gym.envs.ring.rules import LENGTH_SCALE_M, LONGEST_M, PITCH_DEG, TARGET_SCALE, Ring
from scout_gym.mapping.detection import EXACT_NOISE_PX
from scout_gym.mapping.factories import DetectorFactory, make_detector
from scout_gym.mapping.mapper import Mapper
from scout_gym.mapping.pilot import Pilot
from scout_gym.mapping.submission import Submitter, finish, submit
from scout_gym.task.access import Tools, Truth
from scout_gym.task.calls import ToolCall


def ready_pilot(tools: Tools) -> Pilot:
    """A pilot whose camera is tilted for the ring."""
    pilot = Pilot(tools)
    tools.call("rotate_camera", {"yaw_deg": 0.0, "pitch_deg": PITCH_DEG - pilot.pose.pitch_deg})
    return pilot


class RingSurvey:
    """Flies as it is told, maps what each ring shows, and submits as it goes. It starts with a ring.

    `truth` goes to the detector's factory if that is privileged, and nowhere else.
    """

    def __init__(
        self, tools: Tools, factory: DetectorFactory, seed: int, truth: Truth | None, ring: Ring
    ) -> None:
        self._tools, self._ring, self._pilot = tools, ring, ready_pilot(tools)
        pilot = self._pilot
        self._detector = make_detector(factory, pilot.listing, seed, truth)
        noise_px = getattr(self._detector, "noise_px", EXACT_NOISE_PX)
        self._mapper = Mapper(pilot.listing, pilot.intrinsics, pilot.up, noise_px)
        self._submitter = Submitter(self._mapper, least_move_m=0.0)
        self.steps_left, self._heading_deg, self._place_m = ring.steps, 0.0, (0.0, 0.0)
        self._look([], 0.0)

    def step(self, bearing_deg: float, length_m: float) -> None:
        """Turn, fly straight ahead at the start's height, and take a ring. The last step also finishes."""
        self.steps_left -= 1
        self._heading_deg = math.remainder(self._heading_deg + bearing_deg, 360)
        (x, y), heading = self._place_m, math.radians(self._heading_deg)
        flight = self._pilot.move_to(
            (x + length_m * math.cos(heading), y + length_m * math.sin(heading), 0.0)
        )
        # The camera was left at the ring's last photo, which is one spacing to the left of its first.
        self._look([flight], math.remainder(bearing_deg - self._ring.spacing_deg, 360))

    def _look(self, flight: list[ToolCall], first_turn_deg: float) -> None:
        """Photos go clockwise, so that the strip reads as a panorama."""
        calls, mapper = list(flight), self._mapper
        for turn_deg in [first_turn_deg] + [-self._ring.spacing_deg] * (self._ring.cameras - 1):
            calls += [
                ToolCall("rotate_camera", {"yaw_deg": turn_deg, "pitch_deg": 0.0}),
                ToolCall("capture_image"),
            ]
        results = self._tools.turn(calls)
        self.collided = bool(flight) and (results[0].refused or results[0].data.get("collided", False))
        photos = [(photo.data, photo.image) for photo in results if photo.image is not None]
        for data, image in photos:
            mapper.add(data, self._detector(data["frame"], image))
        self.frames: list[str] = [data["frame"] for data, _ in photos]
        if self.steps_left:
            self.submitted = submit(self._tools, self._submitter.call(mapper.estimates()))
        else:
            self.submitted = finish(self._tools, mapper, self._submitter)

        pose, before_m = photos[0][0]["pose"], self._place_m
        self._place_m = x, y = self._pilot.level_pose(pose)[:2]
        heading = math.radians(self._heading_deg)
        status = (
            self.steps_left / self._ring.steps,
            self.collided,
            min(math.dist(before_m, (x, y)) / LONGEST_M, 1.0),
            mapper.radius_m / LENGTH_SCALE_M,
            len(mapper.ids) / TARGET_SCALE,
            x / LENGTH_SCALE_M,
            y / LENGTH_SCALE_M,
            math.cos(heading),
            math.sin(heading),
        )
        self.observation: Observation = {
            "pose": pose_vector(pose),
            "rgb": np.hstack([image for _, image in photos]),
            "status": np.array(status, np.float32),
        }
