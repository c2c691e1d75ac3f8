"""The spaces and constants of `SpatialScoutExplore-v1`. Trained policies depend on all of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from scout_gym.errors import ScoutError, check_choice, checked_count
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics
from scout_gym.world.limits import MAX_CAPTURES

MAX_CAMERAS = 24
PITCH_DEG = -20.0
"""Of every photo. From eye height, a frame then runs from the floor 1.3 m away to above the horizon."""
BEARINGS = 24
LENGTHS_M = 0.8, 1.6, 2.5
"""A step to the side, a walk across a room's free floor, and a flight through a doorway."""
LONGEST_M = LENGTHS_M[-1]
MOVES = np.array(
    [((turn * 360 / BEARINGS + 180) % 360 - 180, length) for turn in range(BEARINGS) for length in LENGTHS_M]
)
"""The bearing and length of each discrete action."""

PHOTOS_LEFT, COLLIDED, FLOWN, RADIUS, TARGETS, FORWARD, LEFT, COS_HEADING, SIN_HEADING = range(9)
"""The elements of `status`."""
LENGTH_SCALE_M, TARGET_SCALE = 10.0, 40.0  # So that a generated home's figures are about 1 or less.
_LIMIT = 1e4  # Spaces need finite bounds.


@dataclass(frozen=True)
class Ring:
    """The keywords that decide the spaces and the length of an episode."""

    cameras: int = 6
    max_captures: int = 54
    action_mode: str = "discrete"

    def __post_init__(self) -> None:
        check_choice("action_mode", self.action_mode, ("discrete", "continuous"))
        cameras = checked_count("cameras", self.cameras, 1, MAX_CAMERAS)
        # The first ring is taken at the start, so an episode with fewer than two would have no step.
        budget = checked_count(
            f"With cameras={cameras}, max_captures", self.max_captures, 2 * cameras, MAX_CAPTURES
        )
        self.__dict__.update(cameras=cameras, max_captures=budget)  # A narrow NumPy integer would overflow.

    @property
    def steps(self) -> int:
        """Photos that would not make a whole ring are left unused."""
        return self.max_captures // self.cameras - 1

    @property
    def spacing_deg(self) -> float:
        return 360 / self.cameras

    def observation_space(self, intrinsics: Intrinsics) -> spaces.Dict:
        reach = np.array([_LIMIT] * 3 + [1] * 4, np.float32)
        low = np.array([0, 0, 0, 0, 0, -_LIMIT, -_LIMIT, -1, -1], np.float32)
        high = np.array([1, 1, 1, _LIMIT, _LIMIT, _LIMIT, _LIMIT, 1, 1], np.float32)
        strip = intrinsics.height, self.cameras * intrinsics.width, 3
        rgb = spaces.Box(0, 255, strip, np.uint8)
        return spaces.Dict({"rgb": rgb, "pose": spaces.Box(-reach, reach), "status": spaces.Box(low, high)})

    def action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(len(MOVES)) if self.action_mode == "discrete" else spaces.Box(-1.0, 1.0, (2,))

    def moves(self, actions: Array, envs: tuple[int, ...] = ()) -> Array:
        """The bearing in degrees and the length in metres of one action, or of one for each of `envs`."""
        discrete = self.action_mode == "discrete"
        if actions.shape != (envs if discrete else (*envs, 2)):
            given = f"an array of shape {actions.shape}" + (f" for {envs[0]} envs" if envs else "")
        elif actions.dtype.kind not in ("iu" if discrete else "iuf"):
            given = f"of type {actions.dtype}"
        elif (wrong := (actions < 0) | (actions >= len(MOVES)) if discrete else ~np.isfinite(actions)).any():
            given = str(actions[wrong][0])
        elif discrete:
            return MOVES[actions]
        else:
            return actions.astype(float).clip(-1, 1) * (180, LONGEST_M / 2) + (0, LONGEST_M / 2)
        wanted = f"a whole number from 0 to {len(MOVES) - 1}" if discrete else "2 finite numbers from -1 to 1"
        raise ScoutError(f"An action is {wanted}, not {given}.")
