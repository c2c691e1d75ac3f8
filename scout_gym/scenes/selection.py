"""`load_scene`'s keywords, and what they do to a scene's objects."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from scout_gym.errors import SceneError
from scout_gym.world.camera import Pose
from scout_gym.world.limits import MAX_TARGETS
from scout_gym.world.scene import Instance, Scene


class Options(NamedTuple):
    camera_start: Pose | None = None
    target_count: int | None = None
    distractors: bool = False

    @classmethod
    def parse(cls, camera_start: Any, target_count: Any, distractors: Any) -> "Options":
        if target_count is not None:
            whole = isinstance(target_count, numbers.Integral) and not isinstance(target_count, bool)
            if not whole or not 1 <= target_count <= MAX_TARGETS:
                raise SceneError(
                    f"target_count must be a whole number from 1 to {MAX_TARGETS}, not {target_count!r}."
                )
            target_count = int(target_count)
        if not isinstance(distractors, int | np.bool_):
            raise SceneError(f"distractors must be True or False, not {distractors!r}.")
        return cls(
            None if camera_start is None else Pose.parse(camera_start), target_count, bool(distractors)
        )


def distance_m(instance: Instance, start: Pose) -> float:
    return float(np.linalg.norm(instance.centre - start.position))


def nearest_first(instances: Iterable[Instance], start: Pose) -> list[Instance]:
    return sorted(instances, key=lambda instance: (distance_m(instance, start), instance.id))


def keep_targets(
    instances: Iterable[Instance], kept: Iterable[Instance], distractors: bool
) -> tuple[Instance, ...]:
    """The instances in their order, with targets other than `kept` hidden or made distractors."""
    chosen = set(kept)
    return tuple(
        instance if instance.role != "target" or instance in chosen else replace(instance, role="distractor")
        for instance in instances
        if instance.role != "target" or instance in chosen or distractors
    )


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
