"""Contact shadows: a soft dark patch under each object, cut to what it stands on."""

from functools import cache

import numpy as np

from scout_gym.scenes import library
from scout_gym.scenes.homes.layout import Layout, Placed, look_of
from scout_gym.scenes.homes.rects import cos_sin
from scout_gym.world.mesh import Material, Mesh
from scout_gym.world.scene import Instance

_LIFT_M = 0.0015  # Over the surface, so that the two do not fight for depth.

_Corner = tuple[float, ...]  # x, y, u, v


def contact_shadows(layout: Layout, objects: list[Placed]) -> list[Instance]:
    """One instance with the shadows of all `objects`, or none if they cast none."""
    models: dict[str, int] = {}
    vertices: list[tuple[float, ...]] = []
    triangles: list[tuple[int, int, int, int]] = []
    for placed in objects:
        if not placed["shadow_box"]:
            continue
        model = look_of(layout, placed)["model"]
        corners = _clipped(_patch(model, placed["pose"]), placed["shadow_box"])
        first, material = len(vertices), models.setdefault(model, len(models))
        vertices += [(x, y, placed["pose"][2] + _LIFT_M, u, v) for x, y, u, v in corners]
        triangles += [(first, first + n - 1, first + n, material) for n in range(2, len(corners))]
    if not triangles:
        return []
    points, faces = np.array(vertices), np.array(triangles)
    mesh = Mesh(
        points[:, :3],
        faces[:, :3],
        [_material(model) for model in models],
        material_of=faces[:, 3],
        normals=np.broadcast_to((0, 0, 1), (len(points), 3)),
        uvs=points[:, 3:],
    )
    return [Instance("shadows", mesh, role="structure", category="shadow")]


@cache
def _material(model: str) -> Material:
    return Material(texture=library.shadow_texture(model), alpha_mode="overlay", unlit=True)


def _patch(name: str, pose: list[float]) -> list[_Corner]:
    model = library.catalogue()[name]
    width, depth = (side + 2 * model.shadow_margin_m for side in model.size_m[:2])
    cos, sin = cos_sin(pose[3])
    corners: list[_Corner] = []
    for u, v in ((0, 0), (1, 0), (1, 1), (0, 1)):
        x, y = (u - 0.5) * width, (v - 0.5) * depth
        corners.append((pose[0] + cos * x - sin * y, pose[1] + sin * x + cos * y, u, v))
    return corners


def _clipped(corners: list[_Corner], box: list[float]) -> list[_Corner]:
    """The part of a convex polygon that is inside a box."""
    for axis, sign, limit in ((0, 1, box[0]), (1, 1, box[1]), (0, -1, box[2]), (1, -1, box[3])):
        inside = [sign * (corner[axis] - limit) for corner in corners]
        if min(inside, default=0) >= 0:
            continue
        kept = []
        for n, corner in enumerate(corners):
            if inside[n - 1] * inside[n] < 0:
                share = inside[n] / (inside[n] - inside[n - 1])
                kept.append(tuple(a + share * (b - a) for a, b in zip(corner, corners[n - 1], strict=True)))
            if inside[n] >= 0:
                kept.append(corner)
        corners = kept
    return corners
