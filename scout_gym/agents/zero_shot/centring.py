"""From the points on an object's visible sides to the whole of its box."""

import numpy as np

from scout_gym.agents.zero_shot.candidates import StereoCandidate
from scout_gym.agents.zero_shot.choosing import Typical
from scout_gym.world.arrays import Array

# Tuned on `val` and `hard-val` homes, and on ReplicaCAD's first task.
_SCALES = (0.6, 1.25)  # How far an object's length may scale its typical width.
_UNKNOWN_WIDTH = 0.5  # By its length, for a name with no typical size.
_WIDTH_TRUST = 0.95
_LEG_SHARE = 0.6  # Furniture whose points end within this share of its height from the floor stands on it.


def whole_box_m(candidate: StereoCandidate, typical: Typical | None, floor_m: float) -> Array:
    """A (2, 3) box. It is widened away from the cameras if it is thinner than such things are."""
    box_m = candidate.box_m.copy()
    size_m, eyes_m = (
        box_m[1] - box_m[0],
        np.array([s.view.pose.position for s in candidate.outlined or candidate.sightings[:1]]),
    )
    length_m = size_m[:2].max()
    if typical is None:
        width_m = _UNKNOWN_WIDTH * min(length_m, size_m[2])
    else:
        width_m = _WIDTH_TRUST * typical.width_m * np.clip(length_m / typical.length_m, *_SCALES)
    for axis in range(2):
        # A face that some camera is beyond has been seen, and stays where it is.
        hidden = np.array([eyes_m[:, axis].min() > box_m[0, axis], eyes_m[:, axis].max() < box_m[1, axis]])
        box_m[:, axis] += np.array([-1, 1]) * hidden * max(width_m - size_m[axis], 0) / max(hidden.sum(), 1)
    if typical and typical.rests == "floor" and box_m[0, 2] - floor_m < _LEG_SHARE * size_m[2]:
        box_m[0, 2] = floor_m
    return box_m
