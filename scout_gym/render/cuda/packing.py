"""Laying scenes out in a device's tables. Lights, materials and mip levels are the rasterizer's own."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from scout_gym._jit.devices import Device, DeviceTable
from scout_gym.render.clusters import packed_normals
from scout_gym.render.cuda.bvh import build_tree
from scout_gym.render.cuda.records import CORNER, INSTANCE, LAYOUTS, MIP, SCENE, TEXEL, TRIANGLE, World
from scout_gym.render.packing import once, pack_scene, pack_texture
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Mesh, Texture, join
from scout_gym.world.scene import Scene

_LEAF_TRIANGLES = 4  # The usual size for GPU ray casters. It has not been tuned on a GPU.
_BOX_MARGIN = 1e-6  # Of the largest coordinate, so that float32 rounding never takes a ray past a box.


class _MeshTree(NamedTuple):
    nodes: Array
    triangles: Array
    corners: Array


class _SceneTree(NamedTuple):
    nodes: Array
    instances: Array
    meshes: list[_MeshTree]


def _padded(boxes: Array) -> Array:
    return boxes + np.abs(boxes).max(axis=(1, 2), keepdims=True) * [[-_BOX_MARGIN], [_BOX_MARGIN]]


@once
def _mesh_tree(mesh: Mesh) -> _MeshTree:
    positions = mesh.positions[mesh.triangles]
    boxes = np.stack([positions.min(axis=1), positions.max(axis=1)], axis=1)
    nodes, order = build_tree(_padded(boxes), _LEAF_TRIANGLES)
    (a, b, c), vertices = positions[order].transpose(1, 0, 2), mesh.triangles[order].ravel()
    triangles, corners = np.zeros(len(order), TRIANGLE), np.zeros(len(vertices), CORNER)
    triangles["a"], triangles["to_b"], triangles["to_c"] = a, b - a, c - a
    triangles["slot"] = mesh.material_of[order]
    corners["normal"], corners["colour"] = packed_normals(mesh.normals)[vertices], mesh.colours[vertices]
    corners["u"], corners["v"] = mesh.uvs[vertices].T
    return _MeshTree(nodes, triangles, corners)


@once
def scene_tree(scene: Scene) -> _SceneTree:
    """The slow part of adding a scene, which any thread may do beforehand."""
    posed = pack_scene(scene).instances
    instances, meshes = np.zeros(len(posed), INSTANCE), [instance.mesh for instance in scene.instances]
    instances["world_to_model"], instances["normal_to_world"] = (
        posed["world_to_model"],
        posed["normal_to_world"],
    )
    instances["volume_scale"] = np.abs(np.linalg.det(posed["model_to_world"][:, :, :3]))
    instances["number"] = np.arange(len(posed))
    counts = [len(instance.materials) for instance in scene.instances]
    instances["first_material"] = np.cumsum(counts) - counts
    # A ray cannot be taken into the frame of a flattened instance, so that one is traced in the world's.
    for number in np.flatnonzero(np.isnan(posed["world_to_model"]).any(axis=(1, 2))):
        mesh, record = meshes[number], instances[number]
        flat = join([(mesh, scene.instances[number].model_to_world)])
        looks = {"normals": flat.normals, "uvs": mesh.uvs, "colours": mesh.colours}
        meshes[number] = Mesh(
            flat.positions, flat.triangles, mesh.materials, material_of=mesh.material_of, **looks
        )
        record["world_to_model"], record["normal_to_world"], record["volume_scale"] = (
            np.eye(3, 4),
            np.eye(3),
            1,
        )
    nodes, order = build_tree(_padded(np.reshape([one.box for one in scene.instances], (-1, 2, 3))), 1)
    return _SceneTree(nodes, instances[order], [_mesh_tree(meshes[number]) for number in order])


class WorldTables:
    """A `World` that grows. Nothing is ever taken out: make a new one with the scenes that remain."""

    def __init__(self, device: Device) -> None:
        self._tables: Any = World(*(DeviceTable(device, layout) for layout in LAYOUTS))  # type: ignore[arg-type]
        self._meshes: dict[int, tuple[_MeshTree, int, int]] = {}
        self._textures: dict[Texture, int] = {}
        self.add([])

    def add(self, scenes: Sequence[Scene]) -> None:
        for scene in scenes:
            self._add(scene)
        self.world = World(*(table.view() for table in self._tables))

    def _add(self, scene: Scene) -> None:
        tables, packed, tree = self._tables, pack_scene(scene), scene_tree(scene)
        materials, instances = packed.materials.copy(), tree.instances.copy()
        textures = (look.texture for instance in scene.instances for look in instance.materials)
        materials["mips"] = [self._first_mip(texture) if texture else 0 for texture in textures]
        places = np.reshape([self._place_of(mesh) for mesh in tree.meshes], (-1, 2))
        instances["root"], instances["first_triangle"] = places.T
        instances["first_material"] += tables.materials.extend(materials)
        record = np.zeros(1, SCENE)
        for name in packed.record.dtype.names or ():
            record[name] = packed.record[name]
        record["instances"], record["root"] = (
            tables.instances.extend(instances),
            tables.nodes.extend(tree.nodes),
        )
        tables.scenes.extend(record)

    def _place_of(self, mesh: _MeshTree) -> tuple[int, int]:
        if id(mesh) not in self._meshes:
            tables = self._tables
            tables.corners.extend(mesh.corners)
            self._meshes[id(mesh)] = (
                mesh,
                tables.nodes.extend(mesh.nodes),
                tables.triangles.extend(mesh.triangles),
            )
        return self._meshes[id(mesh)][1:]

    def _first_mip(self, texture: Texture) -> int:
        if texture not in self._textures:
            packed = pack_texture(texture)
            levels = [level.view(TEXEL).ravel() for level in packed.levels]
            mips, sizes = np.array(packed.mips, MIP), [len(level) for level in levels]
            mips["texels"] = self._tables.texels.extend(np.concatenate(levels)) + np.cumsum(sizes) - sizes
            self._textures[texture] = self._tables.mips.extend(mips)
        return self._textures[texture]
