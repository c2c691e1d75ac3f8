"""The two action spaces. Each converts between its arrays and `Action`; `codec.py` does the rest.

Trained policies depend on every element, so nothing here may change within `SpatialScout-v0`.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from scout_gym.errors import ScoutError
from scout_gym.task.tools import MAX_MOVE_M, MAX_TURN_DEG, TOOLS
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics

REACH_M = 16.0
MOVE_STEP_M = 0.05
_MOVE_BINS_EACH_WAY = round(MAX_MOVE_M / MOVE_STEP_M)
_TURN_BINS_EACH_WAY = round(MAX_TURN_DEG)
_POSITION_DIGITS = ((1.0, 16), (0.05, 10), (0.002, 12))
"""A coordinate is the sum of a coarse, a middle and a fine part: (step in metres, bins each way)."""


class Action(NamedTuple):
    """An action in plain numbers. Each tool reads only its own fields."""

    tool: int
    move: Sequence[float] = (0.0, 0.0, 0.0)
    rotate: Sequence[float] = (0.0, 0.0)
    position: Sequence[float] = (0.0, 0.0, 0.0)
    entity: int = 0
    use_triangulation: int = 0
    frames: Sequence[int] = (0, 0)
    """Ages: 0 is the latest frame."""
    pixels: Sequence[float] = (0.0, 0.0, 0.0, 0.0)
    """u and v in the first frame, then in the second."""


def _nearest_bin(steps: float, each_way: int) -> int:
    return round(min(max(steps, -each_way), each_way)) + each_way


def checked_bins(action: Any, sizes: Sequence[int]) -> list[int]:
    array = np.asarray(action)
    if array.dtype.kind == "f" and np.isfinite(array).all() and (array == array.round()).all():
        array = array.astype(np.int64)
    if array.shape != (len(sizes),) or array.dtype.kind not in "iu":
        raise ScoutError(
            f"An action is {len(sizes)} whole numbers or a ToolCall, "
            f"not {type(action).__name__} of shape {array.shape} and type {array.dtype}."
        )
    bins = array.tolist()
    if min(bins) < 0 or any(map(int.__ge__, bins, sizes)):
        place = next(i for i, size in enumerate(sizes) if not 0 <= bins[i] < size)
        raise ScoutError(f"Action element {place} is {bins[place]}, not 0 to {sizes[place] - 1}.")
    return bins


class MultiDiscreteActions:
    """Whole numbers only, which stable-baselines3 trains on unwrapped."""

    def __init__(self, intrinsics: Intrinsics, max_targets: int, max_frames: int) -> None:
        self._sizes = [
            len(TOOLS),
            *[2 * _MOVE_BINS_EACH_WAY + 1] * 3,
            *[2 * _TURN_BINS_EACH_WAY + 1] * 2,
            *[2 * each_way + 1 for _, each_way in _POSITION_DIGITS] * 3,
            max_targets,
            2,
            *[max_frames] * 2,
            *[intrinsics.width, intrinsics.height] * 2,
        ]
        self.space: spaces.Space[Any] = spaces.MultiDiscrete(self._sizes)

    def read(self, action: Any) -> Action:
        bins = checked_bins(action, self._sizes)
        (coarse_m, coarse), (middle_m, middle), (fine_m, fine) = _POSITION_DIGITS
        position = [
            (bins[i] - coarse) * coarse_m + (bins[i + 1] - middle) * middle_m + (bins[i + 2] - fine) * fine_m
            for i in (6, 9, 12)
        ]
        move = [(n - _MOVE_BINS_EACH_WAY) * MOVE_STEP_M for n in bins[1:4]]
        rotate = float(bins[4] - _TURN_BINS_EACH_WAY), float(bins[5] - _TURN_BINS_EACH_WAY)
        pixels = [n + 0.5 for n in bins[19:]]
        return Action(bins[0], move, rotate, position, bins[15], bins[16], bins[17:19], pixels)

    def write(self, action: Action) -> Array:
        bins = [action.tool]
        bins += [_nearest_bin(value / MOVE_STEP_M, _MOVE_BINS_EACH_WAY) for value in action.move]
        bins += [_nearest_bin(value, _TURN_BINS_EACH_WAY) for value in action.rotate]
        for rest_m in action.position:
            for step_m, each_way in _POSITION_DIGITS:
                bins.append(_nearest_bin(rest_m / step_m, each_way))
                rest_m -= (bins[-1] - each_way) * step_m
        bins += [action.entity, action.use_triangulation, *action.frames, *map(math.floor, action.pixels)]
        return np.array(bins, np.int64)

    def masks(self, entities: int, frames: int, any_triangulated: bool) -> Array:
        """One flag for each bin of each element, end to end, as MaskablePPO wants them."""
        flags = [np.ones(size, bool) for size in self._sizes]
        flags[0][7] = frames > 1  # triangulate_observations
        flags[15][entities:] = False
        flags[16][1] = any_triangulated
        flags[17][frames:] = flags[18][frames:] = False
        return np.concatenate(flags)


class DictActions:
    """Continuous and readable. An action may leave out the keys that its tool does not read."""

    def __init__(self, intrinsics: Intrinsics, max_targets: int, max_frames: int) -> None:
        corner = np.array([intrinsics.width, intrinsics.height] * 2, np.float32)
        self._parts: dict[str, Any] = {
            "tool": spaces.Discrete(len(TOOLS)),
            "move": spaces.Box(-MAX_MOVE_M, MAX_MOVE_M, (3,)),
            "rotate": spaces.Box(-MAX_TURN_DEG, MAX_TURN_DEG, (2,)),
            "position": spaces.Box(-REACH_M, REACH_M, (3,)),
            "entity": spaces.Discrete(max_targets),
            "use_triangulation": spaces.Discrete(2),
            "frames": spaces.MultiDiscrete([max_frames] * 2),
            "pixels": spaces.Box(np.zeros(4, np.float32), np.nextafter(corner, np.float32(0))),
        }
        self.space: spaces.Space[Any] = spaces.Dict(self._parts)

    def read(self, action: Any) -> Action:
        if not isinstance(action, Mapping) or "tool" not in action or action.keys() - self._parts.keys():
            raise ScoutError(f"An action is a ToolCall, or a dict of 'tool' and any of {Action._fields[1:]}.")
        return Action(**{key: self._checked(key, value) for key, value in action.items()})

    def write(self, action: Action) -> dict[str, Any]:
        values = {}
        for (key, part), value in zip(self._parts.items(), action, strict=True):
            if isinstance(part, spaces.Box):
                value = np.array(value, float).clip(part.low, part.high)
            values[key] = np.array(value, part.dtype)[()]
        return values

    def _checked(self, key: str, value: Any) -> Any:
        """Numbers past a `Box` go to the tool as they are, which may refuse them."""
        part, array = self._parts[key], np.asarray(value)
        if isinstance(part, spaces.Box):
            usable = array.shape == part.shape and array.dtype.kind in "iuf"
        else:
            usable = array.dtype.kind in "iu" and part.contains(array.astype(np.int64)[()])
        if not usable:
            raise ScoutError(f"action[{key!r}] must be in {part}, not {value!r}.")
        return array.tolist()


ACTION_MODES: dict[str, type[MultiDiscreteActions | DictActions]] = {
    "multidiscrete": MultiDiscreteActions,
    "dict": DictActions,
}
