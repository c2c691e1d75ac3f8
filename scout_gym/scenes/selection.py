"""`load_scene`'s keywords, and what they do to a scene's objects."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from scout_gym.errors import SceneError
from scout_gym.scenes.folder import LATEST_READING
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Pose
from scout_gym.world.limits import MAX_TARGETS
from scout_gym.world.scene import Instance, Scene

Up = Literal["x", "y", "z", "-x", "-y", "-z"]
MAX_SCALE = 1e6
_RESTING_GAP_M = 0.05  # People place things by eye, and data sets leave them hovering.


class Options(NamedTuple):
    camera_start: Pose | None = None
    target_count: int | None = None
    distractors: bool = False
    scale: float | None = None
    up: Up | None = None
    reading: int = LATEST_READING

    @classmethod
    def parse(
        cls, camera_start: Any, target_count: Any, distractors: Any, scale: Any = None, up: Any = None
    ) -> "Options":
        if target_count is not None:
            whole = isinstance(target_count, numbers.Integral) and not isinstance(target_count, bool)
            if not whole or not 1 <= target_count <= MAX_TARGETS:
                raise SceneError(
                    f"target_count must be a whole number from 1 to {MAX_TARGETS}, not {target_count!r}."
                )
            target_count = int(target_count)
        if not isinstance(distractors, int | np.bool_):
            raise SceneError(f"distractors must be True or False, not {distractors!r}.")
        is_number = isinstance(scale, numbers.Real) and not isinstance(scale, bool)
        if scale is not None and not (is_number and 1 / MAX_SCALE <= scale <= MAX_SCALE):
            raise SceneError(
                "scale must be the metres in one of the file's units, such as 0.01 for centimetres, "
                f"from {1 / MAX_SCALE:g} to {MAX_SCALE:g}; not {scale!r}."
            )
        axis: Any = up.lower().removeprefix("+") if isinstance(up, str) else up
        if up is not None and not (isinstance(up, str) and axis in get_args(Up)):
            raise SceneError(f"up must be one of {', '.join(get_args(Up))}, not {up!r}.")
        start = None if camera_start is None else Pose.parse(camera_start)
        return cls(start, target_count, bool(distractors), scale and float(scale), axis)


def distance_m(instance: Instance, start: Pose) -> float:
    return float(np.linalg.norm(instance.centre - start.position))


def nearest_first(instances: Iterable[Instance], start: Pose) -> list[Instance]:
    return sorted(instances, key=lambda instance: (distance_m(instance, start), instance.id))


def nearest_with_supports(
    targets: Sequence[Instance], others: Sequence[Instance], start: Pose, count: int | None
) -> tuple[set[Instance], set[Instance]]:
    """At most `count` of the targets, nearest first, and what else of either list holds them up.

    No support may look like a target and not be one. So one of a kept category is kept too, and a target
    is passed over if that would take more than `count`.
    """
    solids = [*targets, *others]
    boxes, candidates = np.array([solid.box for solid in solids]), set(targets)
    kept: set[Instance] = set()
    supports: set[Instance] = set()
    if count is None or count >= len(targets):
        under = _supports(targets, boxes[len(targets) :])
        return candidates, {others[index] for index in under}
    for target in nearest_first(targets, start):
        below = supports | {solids[index] for index in _supports([target], boxes)}
        listed = {one.category for one in (*kept, target)}
        wanted = kept | {target} | {one for one in below & candidates if one.category in listed}
        if len(wanted) <= count:
            kept, supports = wanted, below
        if len(kept) == count:
            break
    return kept, supports - kept


def _supports(resting: Iterable[Instance], boxes: Array) -> list[int]:
    """Which of the (N, 2, 3) boxes hold up one of `resting`, directly or through each other."""
    low, high = boxes.transpose(1, 0, 2)
    found, stack = np.zeros(len(boxes), bool), [one.box for one in resting]
    while stack and len(boxes):
        (*near, bottom), (*far, _) = stack.pop()
        overlaps = ((low[:, :2] < far) & (near < high[:, :2])).all(axis=1)
        # On its top or inside it, as on a shelf. What stands on the same floor holds nothing up.
        under = overlaps & (low[:, 2] < bottom - 0.005) & (bottom <= high[:, 2] + _RESTING_GAP_M) & ~found
        found |= under
        stack += list(boxes[under])
    return np.flatnonzero(found).tolist()


def narrowed_layout(home: Scene, start: Pose, target_count: int | None) -> dict[str, Any]:
    """A generated home's layout, with another start and only the targets nearest to it.

    The home stays a fair one. Nothing floats: an object counts as no nearer than what it rests on.
    Nothing unlisted looks like a target: a dropped twin is removed, and never becomes a distractor.
    """
    assert home.layout is not None
    placed: Sequence[Mapping[str, Any]] = [*home.layout["targets"], *home.layout["distractors"]]
    rests_on = {item["id"]: item["on"] for item in placed}

    def stack(name: str) -> list[str]:
        """An object, and each one under it."""
        return [name, *stack(rests_on[name])] if name in rests_on else []

    away_m = {target.id: distance_m(target, start) for target in home.targets}
    order = sorted(away_m, key=lambda n: (max(away_m.get(k, 0) for k in stack(n)), len(stack(n)), n))
    kept = set(order[:target_count])
    listed = {item["category"] for item in placed if item["id"] in kept}
    removed = {item["id"] for item in placed if item["id"] not in kept and item["category"] in listed}
    return {
        **home.layout,
        "camera_start": list(start),
        "targets": [item for item in placed if item["id"] in kept],
        "distractors": [i for i in placed if i["id"] not in kept and removed.isdisjoint(stack(i["id"]))],
    }
