"""A report's pictures of a whole room: its plan, and the room as it is and as submitted."""

import math
from dataclasses import replace

import numpy as np

from scout_gym.runs.diagnosis.causes import TargetDiagnosis
from scout_gym.runs.report.pictures import Quality
from scout_gym.scenes.pictures.plan import PAPER, floor_plan
from scout_gym.task.calls import Json
from scout_gym.world.camera import START_HEIGHT_M, VERTICAL_FOV_RAD, Pose
from scout_gym.world.mesh import Mesh
from scout_gym.world.scene import Instance, Scene

_STUB_M = 0.3
_OVERVIEW_PITCH_DEG, _OVERVIEW_TURN_DEG = -52.0, 20.0


def scene_pictures(scene: Scene, quality: Quality) -> Json:
    """What every run of a scene shares. `plan_m` is the plan's left, bottom, width and height."""
    plan = floor_plan(scene, *quality.room_size)
    size_m = np.array(quality.room_size) / plan.px_per_m
    return {
        "plan": quality.url(plan.image),
        "plan_m": [*(plan.centre_m - size_m / 2).tolist(), *size_m.tolist()],
        "room": _overview(scene, scene.instances, quality),
    }


def submitted_room(scene: Scene, verdicts: list[TargetDiagnosis], quality: Quality) -> str:
    """Each submitted object at its submitted centre, and the other targets left out."""
    centres_m = {v.match.id: v.match.box.mean(axis=0) for v in verdicts if v.match}
    instances = [instance for instance in scene.instances if instance.role != "target"]
    for target in scene.targets:
        if target.id in centres_m:
            matrix = target.model_to_world.copy()
            matrix[:3, 3] += centres_m[target.id] - target.centre
            instances.append(replace(target, model_to_world=matrix))
    return _overview(scene, tuple(instances), quality)


def _overview(scene: Scene, instances: tuple[Instance, ...], quality: Quality) -> str:
    """`instances` with the walls cut low, from a place that depends only on `scene`."""
    cut_m = _STUB_M + min(scene.camera_start.z - START_HEIGHT_M, *(t.box_min[2] for t in scene.targets))
    opened = tuple(filter(None, (_cut_down(instance, cut_m) for instance in instances)))
    width, height = quality.room_size
    if not opened:
        return quality.url(np.full((height, width, 3), PAPER, np.uint8))
    lighting = replace(scene.lighting, background=(PAPER[0] / 255, PAPER[1] / 255, PAPER[2] / 255))
    renderer = quality.renderer(replace(scene, instances=opened, lighting=lighting), width, height)
    return quality.url(renderer.rgb(_overlooking(scene, width / height)))


def _cut_down(instance: Instance, cut_m: float) -> Instance | None:
    if instance.role != "structure" or instance.box_max[2] <= cut_m:
        return instance
    mesh, world_m = instance.mesh, instance.world_positions()
    kept = world_m[mesh.triangles, 2].min(axis=1) < cut_m
    if not kept.any():
        return None
    world_m[:, 2] = world_m[:, 2].clip(max=cut_m)
    looks = {"uvs": mesh.uvs, "colours": mesh.colours}
    stub = Mesh(world_m, mesh.triangles[kept], mesh.materials, material_of=mesh.material_of[kept], **looks)
    return replace(instance, mesh=stub, model_to_world=np.eye(4))


def _overlooking(scene: Scene, aspect: float) -> Pose:
    """The nearest pose, across the scene's longer side, that has every target's box in view.

    It looks from the side that puts bulky things at the back, where they hide least.
    """
    boxes = np.array([target.box for target in scene.targets])
    corners_m = boxes[:, np.indices((2, 2, 2)).reshape(3, -1).T, (0, 1, 2)].reshape(-1, 3)
    low, high = corners_m.min(axis=0), corners_m.max(axis=0)
    axis = 1 if high[0] - low[0] >= high[1] - low[1] else 0
    sizes_m = np.ptp(boxes, axis=1)
    bulk = (sizes_m[:, 2] * sizes_m[:, 1 - axis]) @ (boxes.mean(axis=1) - (low + high) / 2)[:, axis]
    yaw_deg = 90 * axis + (0 if bulk >= 0 else 180) + _OVERVIEW_TURN_DEG
    x, y, z = ((low + high) / 2).tolist()
    middle = Pose(x, y, z, yaw_deg, _OVERVIEW_PITCH_DEG)
    seen_m = middle.to_camera(corners_m)
    slopes = 0.9 * math.tan(VERTICAL_FOV_RAD / 2) * np.array([aspect, 1])
    # Each side of the view touches a corner; where opposite sides meet is the camera.
    most, least = (
        (seen_m[:, 1:] - seen_m[:, :1] * slopes).max(0),
        (seen_m[:, 1:] + seen_m[:, :1] * slopes).min(0),
    )
    back_m = max(((most - least) / (2 * slopes)).max(), 0.5)
    x, y, z = middle.to_world([-back_m, *(most + least) / 2]).tolist()
    return middle._replace(x=x, y=y, z=z)
