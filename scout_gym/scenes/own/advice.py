"""Warnings about a scene that loads but makes a poor task. Each says what to do."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from scout_gym.scenes.own import joined, roles
from scout_gym.scenes.own.objects import SceneObject
from scout_gym.scenes.own.side_file import side_file_of
from scout_gym.scenes.own.words import is_thing
from scout_gym.scenes.transforms import UP_TO_WORLD, Y_UP_TO_WORLD
from scout_gym.world.arrays import Array
from scout_gym.world.limits import MAX_TARGETS

_THINNEST_M = 0.001
_FILLED_SHARE = 0.6  # Of a room's box, by the boxes of a scan's chunks. Furniture fills far less.
_MOST_LOOSE_PARTS = 10
_SEPARATE = "Separate each thing (in Blender: Edit Mode, select it with L, then P > Selection) and name it"


def edit_the_side_file(path: Path) -> str:
    return f"run `scout scenes inspect {shlex.quote(path.name)} --write` and edit {side_file_of(path).name}"


def on_frame(path: Path, objects: Sequence[SceneObject], up: Array, metres: float) -> Iterator[str]:
    """`up` and `metres` are the guesses of `scale_check`."""
    if up[2] != 1:
        axis = next(name for name, turn in UP_TO_WORLD.items() if (turn @ Y_UP_TO_WORLD.T)[2, :3] @ up > 0)
        yield f'{path.name} does not seem to stand upright. Try up="{axis}" (--up={axis}).'
    if metres != 1:
        sizes = " x ".join(f"{side:,.1f}" for side in _extent(objects))
        yield (
            f"{path.name} does not seem to be in metres: it measures {sizes}. "
            f"Try scale={metres:g} (--scale {metres:g}), or scale=1 if it is right."
        )


def on_division(path: Path, objects: Sequence[SceneObject], up: Array, metres: float) -> Iterator[str]:
    """Where a file's meshes are not one for each thing."""
    reasons, targets = Counter(one.why for one in objects), _targets(objects)
    way_out = f"Join and name them before you export, or {edit_the_side_file(path)}."
    if reasons[roles.ONLY_OBJECT] or (len(targets) == len(objects) and _are_chunks(objects)):
        yield (
            f"{path.name} has no separate objects: it is one mesh, or chunks of one, as a scan or a joined "
            "export is. Split it (in Blender: Edit Mode > Mesh > Separate), name each object and export it "
            "again."
        )
    elif reasons[roles.ONLY_NAMELESS] or reasons[roles.NAMELESS] > len(targets):
        count = reasons[roles.ONLY_NAMELESS] or reasons[roles.NAMELESS]
        fate = "targets all the same" if reasons[roles.ONLY_NAMELESS] else "drawn, but are no targets"
        yield (
            f"{path.name} has {count} meshes whose names say nothing, and they are {fate}. They may be "
            f"parts of objects, or of a scan. {way_out}"
        )
    elif _are_mostly_parts(targets[:MAX_TARGETS]):
        yield (
            f"{path.name} seems to hold the parts of its furniture as separate objects: most targets have "
            f"unknown names, and touch several others. {way_out}"
        )
    elif several := [one for one in targets if joined.is_several_things(one, metres)]:
        yield (
            f"{path.name} has targets that seem to be several things joined, so that their centres may lie "
            f"in empty space: {_some_of(several)}. {_SEPARATE}, or make them structure: "
            f"{edit_the_side_file(path)}."
        )
    if furniture := joined.furniture_as_floor(objects, up, metres):
        yield (
            f"{path.name} has no floor, and furniture seems to be joined into its structure: "
            f"{_some_of(furniture)}. It is no target, and the start may stand on it. Add a floor. "
            f"{_SEPARATE}."
        )


def on_flat_targets(path: Path, objects: Sequence[SceneObject], metres: float) -> Iterator[str]:
    if flat := [one for one in _targets(objects) if _extent([one]).min() * metres < _THINNEST_M]:
        yield (
            f"{path.name} has targets with no thickness, whose boxes can hardly overlap a submitted one: "
            f"{_some_of(flat)}. Thicken them (in Blender: the Solidify "
            f"modifier), or make them structure: {edit_the_side_file(path)}."
        )


def _are_chunks(objects: Sequence[SceneObject]) -> bool:
    """Whether they are several pieces of one name, whose boxes fill that of the whole."""
    if len(objects) == 1 or len({one.instance.category for one in objects}) > 1:
        return False
    return bool(sum(_extent([one]).prod() for one in objects) > _FILLED_SHARE * _extent(objects).prod())


def _are_mostly_parts(targets: Sequence[SceneObject]) -> bool:
    low, high = np.array([one.instance.box for one in targets]).reshape(-1, 2, 3).transpose(1, 0, 2)
    touched = ((low <= high[:, None]) & (low[:, None] <= high)).all(axis=2).sum(axis=1) - 1
    parts = sum(count >= 2 and not is_thing(one.words) for one, count in zip(targets, touched, strict=True))
    return parts > max(_MOST_LOOSE_PARTS, len(targets) / 2)


def _some_of(objects: Sequence[SceneObject]) -> str:
    return ", ".join(one.key for one in objects[:5]) + " and others" * (len(objects) > 5)


def _targets(objects: Sequence[SceneObject]) -> list[SceneObject]:
    return [one for one in objects if one.instance.role == "target"]


def _extent(objects: Sequence[SceneObject]) -> Array:
    return np.ptp(np.vstack([one.instance.box for one in objects]), axis=0)
