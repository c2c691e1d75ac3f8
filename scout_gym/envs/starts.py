"""`camera_start="random"`: a place where a person could stand, in any scene."""

import math
from collections.abc import Sequence

import numpy as np

from scout_gym.errors import SceneError
from scout_gym.scenes.selection import nearest_first
from scout_gym.task.collisions import CLEARANCE_M, is_clear, stopping_place
from scout_gym.world.arrays import Array
from scout_gym.world.camera import FAR_M, START_HEIGHT_M, Pose
from scout_gym.world.scene import Scene

# All were set by hand.
_BODY_M = 0.3  # The radius that must be free. It is over CLEARANCE_M, so the camera can move any way.
_STEP_M = 0.15  # A rug or a threshold is stood on, and anything higher is in the way.
_VIEW_M = 1.0  # Free ahead, since a first photo of bare plaster would tell an agent nothing.
_MARGIN_M = 1.0  # Where rooms are not known, places are tried this far outside the targets.
_LOOKS = 8  # The nearest targets, one of which must then be in sight.
_TRIES = 2000  # A furnished home takes a few.


def random_start(scene: Scene, rng: np.random.Generator) -> Pose:
    """Uniform over the free floor and the headings, at the height and the pitch of the scene's own start."""
    own = scene.camera_start
    rooms = [room["box"] for room in (scene.layout or {}).get("rooms", ())]
    areas = np.reshape(rooms, (-1, 2, 2)) if rooms else _around_targets(scene)
    sizes = np.prod(areas[:, 1] - areas[:, 0], axis=1)
    obstacles, own_shelter = _obstacles(scene), _shelter(scene, own)
    for _ in range(_TRIES):
        x, y = rng.uniform(*areas[rng.choice(len(areas), p=sizes / sizes.sum())]).round(3).tolist()
        pose = own._replace(x=x, y=y, yaw_deg=round(rng.uniform(-180, 180), 1))
        if _covers(obstacles, pose).any() or not _has_room(scene, pose):
            continue
        if rooms or (_is_alike(_shelter(scene, pose), own_shelter) and _sees_a_target(scene, pose)):
            return pose
    raise SceneError(
        f'camera_start="random" found no place in {scene.name} with {_BODY_M:g} m free around it and '
        f"{_VIEW_M:g} m ahead, at the height of its own start. Check the scene's scale, or give five numbers."
    )


def _around_targets(scene: Scene) -> Array:
    points = np.vstack([*(target.box for target in scene.targets), scene.camera_start.position])[:, :2]
    return np.array([[points.min(axis=0) - _MARGIN_M, points.max(axis=0) + _MARGIN_M]])


def _obstacles(scene: Scene) -> Array:
    """(N, 2, 2) footprints. One that holds the scene's own start is a room under a name of its own."""
    own = scene.camera_start
    boxes = np.array([instance.box for instance in scene.instances if instance.role != "structure"])
    in_the_way = (boxes[:, 1, 2] > own.z - START_HEIGHT_M + _STEP_M) & (boxes[:, 0, 2] < own.z + _BODY_M)
    footprints = boxes[in_the_way, :, :2]
    return footprints[~_covers(footprints, own)] + [[-_BODY_M], [_BODY_M]]


def _covers(footprints: Array, pose: Pose) -> Array:
    return np.asarray(((footprints[:, 0] < pose[:2]) & (footprints[:, 1] > pose[:2])).all(axis=1))


def _has_room(scene: Scene, pose: Pose) -> bool:
    for eighth in range(8):
        angle, reach_m = math.radians(pose.yaw_deg + 45 * eighth), _BODY_M if eighth else _VIEW_M
        goal = pose.x + reach_m * math.cos(angle), pose.y + reach_m * math.sin(angle), pose.z
        if not is_clear(scene, pose[:3], goal):
            return False
    return True


def _shelter(scene: Scene, pose: Pose) -> tuple[float | None, bool]:
    """How far the camera could drop, or None if there is no floor; and whether there is a roof."""
    x, y, z = place = pose[:3]
    landing = stopping_place(scene, place, (x, y, z - FAR_M))
    return None if landing is None else z - landing[2], not is_clear(scene, place, (x, y, z + FAR_M))


def _is_alike(shelter: tuple[float | None, bool], own: tuple[float | None, bool]) -> bool:
    """A shorter drop is furniture that the file has merged with its walls."""
    (drop_m, is_roofed), (own_drop_m, own_is_roofed) = shelter, own
    has_floor = own_drop_m is None or (drop_m is not None and drop_m > own_drop_m - _STEP_M)
    return has_floor and (is_roofed or not own_is_roofed)


def _sees_a_target(scene: Scene, pose: Pose) -> bool:
    """From within a thick wall, or from outside the home, none is in sight."""
    for target in nearest_first(scene.targets, pose)[:_LOOKS]:
        stop: Sequence[float] | None = stopping_place(scene, pose[:3], target.centre.tolist())
        if stop is None or math.dist(stop, np.clip(stop, *target.box)) < CLEARANCE_M + 1e-3:
            return True
    return False
