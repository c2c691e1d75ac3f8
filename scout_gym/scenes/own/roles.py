"""Whether an object is a target, structure or a distractor: by its name, and failing that by its shape."""

from collections.abc import Sequence

import numpy as np

from scout_gym.scenes.names import is_structure
from scout_gym.scenes.own.objects import SceneObject
from scout_gym.scenes.own.words import ends_in_surface, is_thing, says_structure
from scout_gym.world.arrays import Array
from scout_gym.world.scene import Instance, Role

BUILDING = "it is named as part of the building"
NAMELESS = "its name says nothing"
ONLY_NAMELESS = "no object has a telling name"
ONLY_OBJECT = "it is all that the file holds"

# Set by eye, from the sizes of rooms and of the largest furniture.
_ROOM_SIDE_M = 2.2  # Wider than a bed, and taller than a door.
_THICKEST_SHEET_M = 0.32
_LEAST_SHEET_M = 1.2  # For a thin thing whose name already hints at structure.
_ENCLOSED_SHARE = 0.3  # Of the other objects, which a room's shell has inside it.
_SAMPLE = 256


def assign_roles(objects: Sequence[SceneObject], up: Array, metres: float) -> None:
    """Decide each role that is still open. Shapes are judged as if `up` were up, at `metres` to a unit."""
    axes = np.roll(np.arange(3), 2 - int(np.abs(up).argmax()))  # The vertical comes last.
    centres = np.array([one.instance.centre for one in objects[:: len(objects) // _SAMPLE + 1]])

    def role_of(one: SceneObject) -> tuple[Role, str]:
        instance, says = one.instance, says_structure(one.words)
        if len(objects) == 1 and not is_structure(instance.category) and not is_thing(one.words):
            return "target", ONLY_OBJECT
        if says == "yes":
            return "structure", BUILDING
        size_m = np.ptp(instance.box, axis=0) * metres
        if ends_in_surface(one.words) and np.median(size_m) >= _LEAST_SHEET_M:
            return "structure", BUILDING  # A `toilet wall`, where a `Light_Floor` is a lamp.
        if says == "maybe" or not is_thing(one.words):
            least_m = _LEAST_SHEET_M if says == "maybe" else _ROOM_SIDE_M
            if shape := _building_shape(instance, axes, metres, least_m, centres):
                return "structure", shape
        return ("target", "it is a named object") if one.words else ("structure", NAMELESS)

    for one in objects:
        if not one.why:
            one.decide(*role_of(one))
    if not any(one.instance.role == "target" for one in objects):
        for one in objects:
            if one.why == NAMELESS:
                one.decide("target", ONLY_NAMELESS)


def _building_shape(instance: Instance, axes: Array, metres: float, least_m: float, centres: Array) -> str:
    """What part of a building it is shaped like, if any. `centres` are those of the scene's objects."""
    *sides_m, height_m = np.ptp(instance.box, axis=0)[axes] * metres
    if min(sides_m) >= least_m and height_m <= min(_THICKEST_SHEET_M, min(sides_m) / 8):
        return "it is shaped like a floor or a ceiling"
    if height_m >= least_m and max(sides_m) >= least_m / 2:
        ground_m = instance.world_positions()[:, axes[:2]] * metres
        across = np.linalg.eigh(np.cov(ground_m.T))[1][:, 0]  # A wall may stand at any angle.
        if min(np.ptp(ground_m @ across), *sides_m) <= min(_THICKEST_SHEET_M, max(sides_m) / 6):
            return "it is shaped like a wall"
    inside = ((instance.box_min < centres) & (centres < instance.box_max)).all(axis=1).sum() - 1
    if min(sides_m) >= _ROOM_SIDE_M and inside >= max(2, _ENCLOSED_SHARE * len(centres)):
        return "it encloses many other objects"
    return ""
