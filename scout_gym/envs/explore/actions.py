"""The explorer's two action spaces. Trained policies depend on them, so nothing here may change within v0."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from scout_gym.errors import ScoutError
from scout_gym.mapping.coverage.records import LONG_M, MOVES, PITCHES_DEG, TURNS_DEG

MAX_HEIGHT_M, MAX_TURN_DEG, MAX_PITCH_DEG = 1.0, 180.0, 60.0  # A continuous action of 1. Chosen by hand.


class View(NamedTuple):
    """Fly, turn, and take a photo. The flight and the turn are relative to the heading before them."""

    forward_m: float
    left_m: float
    height_m: float
    """Above the start."""
    turn_deg: float
    """To the left."""
    pitch_deg: float
    """From level."""

    def flight_m(self, yaw_deg: float) -> tuple[float, float]:
        """The change in x and y, from a heading."""
        cos, sin = math.cos(math.radians(yaw_deg)), math.sin(math.radians(yaw_deg))
        return self.forward_m * cos - self.left_m * sin, self.forward_m * sin + self.left_m * cos


VIEWS = tuple(
    View(
        length_m * math.cos(math.radians(bearing)),
        length_m * math.sin(math.radians(bearing)),
        0.0,
        turn,
        pitch,
    )
    for (length_m, bearing), turn, pitch in itertools.product(MOVES, TURNS_DEG, PITCHES_DEG)
)
_SCALES = (LONG_M, LONG_M, MAX_HEIGHT_M, MAX_TURN_DEG, MAX_PITCH_DEG)


def action_space(mode: str) -> spaces.Space[Any]:
    return spaces.Discrete(len(VIEWS)) if mode == "discrete" else spaces.Box(-1.0, 1.0, (len(_SCALES),))


def read_action(mode: str, action: Any) -> View:
    array = np.asarray(action)
    if mode == "discrete":
        if array.shape or array.dtype.kind not in "iu" or not 0 <= (number := int(array)) < len(VIEWS):
            raise ScoutError(f"An action is a whole number from 0 to {len(VIEWS) - 1}, not {action!r}.")
        return VIEWS[number]
    if array.shape != (len(_SCALES),) or array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise ScoutError(f"An action is {len(_SCALES)} finite numbers from -1 to 1, not {action!r}.")
    return View(*(array.clip(-1, 1) * _SCALES).tolist())
