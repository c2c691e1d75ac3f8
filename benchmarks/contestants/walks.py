"""Actions that take a camera round a home, as a policy might."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from benchmarks.views import FreeSpace
from scout_gym import ToolCall
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Pose

_PITCH_RANGE_DEG = -30, 5


def walk(reference: str, steps: int, size_px: int) -> list[Array]:
    """Elements of the default action space: moves forward and turns, none refused and none into a wall."""
    env: Any = gym.make("SpatialScout-v0", scene=reference, resolution=size_px).unwrapped
    env.reset(seed=0)
    calls, actions = _calls(env.episode, np.random.default_rng(0)), []
    for _ in range(steps):
        (action,) = env.encode(next(calls))
        *_, info = env.step(action)
        if info["refused"]:
            raise RuntimeError(f"A step of the walk in {reference} was refused: {info['tool_result']}")
        actions.append(action)
    return actions


def _calls(episode: Any, rng: np.random.Generator) -> Iterator[ToolCall]:
    space, way = FreeSpace(episode.scene), 1
    while True:
        pose: Pose = episode.world_pose
        forward_m = int(rng.integers(2, 11)) * 0.05
        level = pose._replace(pitch_deg=0.0)
        # Looking a metre further keeps the camera from spending its steps with its nose to a wall.
        clear = all(level.to_world((forward_m + more_m, 0, 0)) in space for more_m in (0, 1))
        if clear:
            way = int(rng.choice((-1, 1)))
        if clear and rng.random() < 0.75:
            yield ToolCall(name="move_camera", arguments={"forward": forward_m, "right": 0, "up": 0})
        else:
            turn = {
                "yaw_deg": way * rng.uniform(15, 60),
                "pitch_deg": rng.uniform(*_PITCH_RANGE_DEG) - pose.pitch_deg,
            }
            yield ToolCall(name="rotate_camera", arguments=turn)
