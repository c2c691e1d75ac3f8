"""Harder conditions: a real robot is given less than the published task gives."""

import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from scout_gym.errors import ScoutError
from scout_gym.world.camera import Pose, clamp_pitch

MAX_NOISE_M, MAX_NOISE_DEG = 1.0, 10.0
LOOSE_RADIUS_M = 15.0


def checked_amount(keyword: str, value: Any, most: float) -> float:
    if not isinstance(value, numbers.Real) or isinstance(value, bool) or not 0 <= float(value) <= most:
        raise ScoutError(f"{keyword} must be a number from 0 to {most:g}, not {value!r}.")
    return float(value)


@dataclass(frozen=True)
class Conditions:
    """Ways to make an episode harder. The defaults are the published task.

    Attributes:
        collisions: a move goes in a straight line, and stops short of the first surface.
        pose_noise_m, pose_noise_deg: standard deviations of each reported coordinate, and of yaw and pitch.
        withhold_radius: the tools give a loose bound in place of the target radius.
    """

    collisions: bool = False
    pose_noise_m: float = 0.0
    pose_noise_deg: float = 0.0
    withhold_radius: bool = False

    def __post_init__(self) -> None:
        for keyword in ("collisions", "withhold_radius"):
            if not isinstance(value := getattr(self, keyword), bool | np.bool_):
                raise ScoutError(f"{keyword} must be True or False, not {value!r}.")
        checked_amount("pose_noise_m", self.pose_noise_m, MAX_NOISE_M)
        checked_amount("pose_noise_deg", self.pose_noise_deg, MAX_NOISE_DEG)

    @property
    def noisy(self) -> bool:
        return bool(self.pose_noise_m or self.pose_noise_deg)

    def notices(self) -> list[str]:
        """What a model must be told, since the prompt describes the published task."""
        notices = []
        if self.collisions:
            notices.append(
                "In this run the camera does not pass through things: every move and jump goes in a straight "
                "line, stops short of what is in the way, and says so with `collided`."
            )
        if self.noisy:
            notices.append(
                f"In this run each reported pose has random errors of about {self.pose_noise_m:g} m "
                f"and {self.pose_noise_deg:g} degrees."
            )
        if self.withhold_radius:
            notices.append("In this run target_radius_m is only a loose bound.")
        return notices

    def told_radius_m(self, radius_m: float) -> float:
        """A withheld radius is still a true bound, so that prompts and agents need no second case."""
        if not self.withhold_radius:
            return radius_m
        return LOOSE_RADIUS_M * max(math.ceil(radius_m / LOOSE_RADIUS_M), 1)

    def disturbed(self, pose: Pose, rng: np.random.Generator) -> Pose:
        spreads = [self.pose_noise_m] * 3 + [self.pose_noise_deg] * 2
        x, y, z, yaw_deg, pitch_deg = (rng.standard_normal(5) * spreads + pose).tolist()
        return Pose(x, y, z, yaw_deg, clamp_pitch(pitch_deg))


PUBLISHED = Conditions()
