"""Habitat's rules for where an asset's vertices end up, in its Y-up frame."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from scout_gym.scenes.habitat.schema import Attributes, HabitatEntry
from scout_gym.scenes.transforms import IDENTITY, compose
from scout_gym.scenes.urdf.robot import Urdf
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import unit

_ORIGINS = ("asset_local", "com")


def stage_to_scene(placed: HabitatEntry, config: Attributes) -> Array:
    """A stage is never moved or turned, whatever its entry says."""
    return _scale(placed, config) @ _upright(config)


def object_to_scene(
    placed: HabitatEntry, config: Attributes, scene_origin: str, loose_box: Callable[[], Array]
) -> Array:
    """The pose places the centre of mass, unless the translation's origin is `asset_local`."""
    scale = _scale(placed, config)
    shaped = scale @ _upright(config)
    stated = (origin.lower() for origin in (placed.translation_origin, scene_origin))
    if next((origin for origin in stated if origin in _ORIGINS), "com") == "asset_local":
        return placed.pose() @ shaped
    centre = shaped[:3, :3] @ loose_box().mean(axis=0) if config.COM is None else scale[:3, :3] @ config.COM
    return placed.pose() @ compose(-centre) @ shaped


def articulated_to_scene(placed: HabitatEntry, config: Attributes, urdf: Urdf) -> Array:
    """The pose places the root link's inertial frame."""
    scale = compose(scale=placed.uniform_scale * config.uniform_scale)
    return placed.pose() @ scale @ np.linalg.inv(urdf.root_inertial_frame())


def joint_positions(placed: HabitatEntry, config: Attributes, urdf: Urdf) -> dict[str, list[float]]:
    """`initial_joint_pose` for `Urdf.link_poses`. Joint limits are not applied, since no physics runs."""
    pose, joints = placed.initial_joint_pose, urdf.joints
    if pose.keys() <= {joint.name for joint in joints}:
        positions = {j.child: [pose[j.name]] for j in joints if j.name in pose and urdf.position_count(j)}
    else:
        if (placed.link_order or config.link_order).lower() == "urdf_order":
            places = {name: place for place, name in enumerate(urdf.links)}
            joints = sorted(joints, key=lambda joint: places[joint.child])
        values = (pose[key] for key in sorted(pose))
        positions = {joint.child: list(islice(values, urdf.position_count(joint))) for joint in joints}
    scale = placed.uniform_scale * config.uniform_scale
    for joint in joints:
        if joint.type == "prismatic" and abs(scale) > 1e-12:  # It slides in the scene's metres.
            positions[joint.child] = [metres / scale for metres in positions.get(joint.child, ())]
    return positions


def _scale(placed: HabitatEntry, config: Attributes) -> Array:
    return compose(scale=np.multiply(config.scale, placed.non_uniform_scale) * placed.uniform_scale)


def _upright(config: Attributes) -> Array:
    """Turns the asset's `up` to +Y and its `front` to -Z. A pair that is not square is ignored."""
    up, front = unit(np.array([config.up, config.front], float))
    right = np.cross(front, up)
    if abs(up @ front) > 1e-5 or np.linalg.norm(right) < 0.5:
        return IDENTITY
    matrix = np.eye(4)
    matrix[:3, :3] = right, up, -front
    return matrix
