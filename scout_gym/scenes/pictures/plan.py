"""A floor plan of any scene: the view from above, with the structure cut open."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scout_gym.render import Rasterizer
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.scene import Instance, Scene

PAPER = (250, 250, 248)
_WALL = (40, 44, 52)
_MARGIN_M = 0.4
_STRUCTURE_REACH_M = 4.0  # How far past the targets to follow the structure: a ground plane may be endless.
_EYE_M, _RELIEF_M = 10.0, 0.1  # The scene is flattened to this relief, so that perspective is negligible.


@dataclass(frozen=True)
class FloorPlan:
    """World +X is right and +Y is up."""

    image: Image
    centre_m: Array
    px_per_m: float

    def pixels(self, world_m: ArrayLike) -> Array:
        """(..., 2) places in the image of (..., 2 or 3) world points."""
        offsets = (np.asarray(world_m, float)[..., :2] - self.centre_m) * (self.px_per_m, -self.px_per_m)
        return offsets + np.array(self.image.shape[1::-1]) / 2


def floor_plan(scene: Scene, width: int, height: int) -> FloorPlan:
    cut_m = scene.camera_start.z
    points = np.vstack([*(target.box for target in scene.targets), scene.camera_start.position])
    low = np.maximum(scene.box[0], points.min(axis=0) - _STRUCTURE_REACH_M).clip(max=points.min(axis=0))
    high = np.minimum(scene.box[1], points.max(axis=0) + _STRUCTURE_REACH_M).clip(min=points.max(axis=0))
    px_per_m = float(((width, height) / (high - low + 2 * _MARGIN_M)[:2]).min())

    intrinsics = Intrinsics(width, height)
    flatten = np.diag(
        [*[px_per_m * _EYE_M / intrinsics.focal_px] * 2, _RELIEF_M / max(high[2] - low[2], 1), 1]
    )
    flatten[:3, 3] = -flatten[:3, :3] @ (low + high) / 2
    opened = filter(None, (_without_roof(instance, cut_m) for instance in scene.instances))
    flat = [replace(instance, model_to_world=flatten @ instance.model_to_world) for instance in opened]
    lighting = replace(scene.lighting, background=(PAPER[0] / 255, PAPER[1] / 255, PAPER[2] / 255))
    renderer = Rasterizer(replace(scene, instances=tuple(flat), lighting=lighting), intrinsics)
    plan = FloorPlan(renderer.rgb(Pose(0, 0, _EYE_M, 90, -90)), (low + high)[:2] / 2, px_per_m)

    for instance in scene.instances:
        if instance.role == "structure":
            lines = np.rint(plan.pixels(_section(instance, cut_m)).clip(-1e5, 1e5) * 16).astype(np.int32)
            cv2.polylines(plan.image, list(lines), False, _WALL, 2, cv2.LINE_AA, 4)
    return plan


def _without_roof(instance: Instance, cut_m: float) -> Instance | None:
    """Structure loses the triangles that lie wholly above the cut."""
    if instance.role != "structure" or instance.box_max[2] <= cut_m:
        return instance
    mesh = instance.mesh
    kept = instance.world_positions()[mesh.triangles, 2].min(axis=1) <= cut_m
    if not kept.any():
        return None
    lower = mesh.replaced(triangles=mesh.triangles[kept], material_of=mesh.material_of[kept])
    return replace(instance, mesh=lower)


def _section(instance: Instance, z_m: float) -> Array:
    """(N, 2, 3) segments where an instance crosses a level plane."""
    starts = instance.world_positions()[instance.mesh.triangles]
    ends = np.roll(starts, 1, axis=1)
    crossing = (starts[..., 2] > z_m) != (ends[..., 2] > z_m)  # Two edges of a triangle, or none.
    a, b = starts[crossing], ends[crossing]
    return (a + (b - a) * ((z_m - a[:, 2:]) / (b[:, 2:] - a[:, 2:]))).reshape(-1, 2, 3)
