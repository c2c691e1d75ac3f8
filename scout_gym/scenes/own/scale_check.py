"""Noticing a scene that is not in metres, or that lies on its side."""

from collections.abc import Sequence

import numpy as np

from scout_gym.scenes.own.objects import SceneObject
from scout_gym.scenes.own.words import head, says_structure
from scout_gym.world.arrays import Array

# The longest side of things whose size varies little, in round figures.
_USUAL_M = {
    **dict.fromkeys(("bed", "sofa", "couch", "wardrobe", "closet", "door", "doorway"), 2.05),
    **dict.fromkeys(("bathtub", "bookcase", "bookshelf", "fridge", "refrigerator"), 1.75),
    **dict.fromkeys(("chair", "armchair", "stove", "toilet"), 0.9),
    "desk": 1.4,
    "table": 1.2,
    "tv": 1.1,
    "stool": 0.6,
    "nightstand": 0.55,
    "monitor": 0.55,
    "keyboard": 0.43,
    "laptop": 0.35,
    "plate": 0.24,
    "mug": 0.12,
    "mouse": 0.11,
}
_WALL_HEIGHT_M = 2.6
_UNITS_M = np.array([1e-3, 1e-2, 0.0254, 0.1, 0.3048, 10, 100, 1000])  # Inches and feet among them.
# How many times too large or small is plainly wrong: by several things, by the walls, and by one thing.
# Set by eye, so that a kit at half scale is noticed, and a hall with 7 m walls is not.
_PLAIN_BY_SEVERAL, _PLAIN_BY_WALLS, _PLAIN_BY_ONE = 1.6, 3.0, 8.0
_TALLEST_ROOM_M = 50.0


def likely_up(objects: Sequence[SceneObject]) -> Array:
    """The direction in the world frame that seems to be up: +Z, unless the scene plainly says otherwise."""
    boxes = np.array([one.instance.box for one in objects])
    is_floor = np.array([head(o.words) == "floor" and says_structure(o.words) == "yes" for o in objects])
    sizes = np.sort(np.ptp(boxes, axis=1), axis=1)
    floors = boxes[is_floor & (sizes[:, 0] < 0.2 * sizes[:, 1])]
    if len(floors):  # Things are on one side of a floor, which is thin in that direction.
        axis = np.bincount(np.ptp(floors, axis=1).argmin(axis=1)).argmax()
        centres = boxes[~is_floor, :, axis].mean(axis=1)
        under = len(centres) > 2 and np.mean(centres < floors[:, 0, axis].min()) > 0.8
        return np.eye(3)[axis] * (-1 if under else 1)
    # Things stand on a common plane. A Z-up file that is read as Y-up has its up along -Y.
    tolerance = 0.003 * np.ptp(boxes.reshape(-1, 3), axis=0).max()
    upright, lying = (_most_level(bottoms, tolerance) for bottoms in (boxes[:, 0, 2], -boxes[:, 1, 1]))
    return np.array([0, -1, 0]) if lying >= max(4, 3 * upright, len(boxes) / 3) else np.eye(3)[2]


def likely_scale(objects: Sequence[SceneObject], up: Array) -> float:
    """What the scene would have to be multiplied by to be in metres: 1, unless it plainly is not."""
    sizes = [(head(one.words), np.ptp(one.instance.box, axis=0)) for one in objects]
    by_kind: dict[str, list[float]] = {}
    for kind, size in sizes:
        if kind in _USUAL_M and size.max() > 0:
            by_kind.setdefault(kind, []).append(_USUAL_M[kind] / size.max())
    votes = [np.median(factors) for factors in by_kind.values()]
    wall_m = max((size @ abs(up) for kind, size in sizes if kind == "wall"), default=0)
    whole_m = np.ptp([one.instance.box @ up for one in objects])
    by_walls = _WALL_HEIGHT_M / wall_m if wall_m else 1.0
    if votes:
        factor = float(np.median(votes))
        # With no walls to measure, a scene can still be too tall for a room.
        by_height = by_walls if wall_m else _WALL_HEIGHT_M / max(whole_m, _WALL_HEIGHT_M)
        room_agrees = _is_off(by_height, _PLAIN_BY_SEVERAL) and (by_height > 1) == (factor > 1)
        plain = _PLAIN_BY_SEVERAL if len(votes) > 2 or room_agrees else _PLAIN_BY_ONE
    elif wall_m or whole_m <= _TALLEST_ROOM_M:
        factor, plain = by_walls, _PLAIN_BY_WALLS
    else:
        factor, plain = _WALL_HEIGHT_M / whole_m, _PLAIN_BY_ONE
    if not _is_off(factor, plain):
        return 1.0
    unit = _UNITS_M[np.abs(np.log(_UNITS_M / factor)).argmin()]
    # Units are far apart, so one is likely even at some distance. Other scales are someone's whim.
    is_unit = not _is_off(unit / factor, 1.6 if unit < 0.1 else 1.15)
    return float(unit if is_unit else f"{factor:.2g}")


def _is_off(factor: float, times: float) -> bool:
    return not 1 / times <= factor <= times


def _most_level(heights: Array, tolerance: float) -> int:
    """The most of the heights that are the same, among the lower ones."""
    heights = np.sort(heights)
    counts = np.searchsorted(heights, heights + tolerance, "right") - np.arange(len(heights))
    return int(counts[heights <= heights[0] + 0.25 * np.ptp(heights)].max())
