"""The robot's own arm. Its gripper is at the origin, and `shoulder` is a point of the world."""

from functools import cache

import numpy as np

from scout_gym.tracks.guard.props.people import limb
from scout_gym.tracks.guard.props.shapes import BLACK, DARK_STEEL, Solid, box, mirrored, rod, weld
from scout_gym.tracks.guard.props.state import ActorState

_SHELL = "#e9ecf0"
_WRIST = np.array([0, -0.15, 0])


def arm(state: ActorState) -> list[Solid]:
    return [_gripper(), *limb(state.point("shoulder"), _WRIST, 0.36, (0.3, -1, -0.6), 0.05, _SHELL, _SHELL)]


@cache
def _gripper() -> Solid:
    """It points along +Y, away from the camera."""
    finger = [
        box((0.026, 0.04), (-0.075, -0.02), (-0.012, 0.012), DARK_STEEL),
        box((0.016, 0.031), (-0.03, 0.025), (-0.011, 0.011), BLACK),
    ]
    return weld(
        *mirrored(finger),
        box((-0.044, 0.044), (-0.11, -0.07), (-0.022, 0.022), _SHELL),
        rod((0, -0.125, 0), (0, -0.11, 0), 0.033, "#1e8fe0"),
        rod((0, -0.17, 0), (0, -0.125, 0), 0.031, BLACK),
    )
