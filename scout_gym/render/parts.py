"""A scene as other engines get it: in the world frame, with the light baked in, cut into parts to cull."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scout_gym.world.arrays import Array
from scout_gym.world.lighting import Lighting
from scout_gym.world.mesh import Material, join, unit
from scout_gym.world.scene import Instance, Scene


class Part(NamedTuple):
    """The triangles of one instance that have one material."""

    material: Material
    positions: Array
    normals: Array
    uvs: Array
    colours: Array  # (V, 4) from 0 up: material x vertex colour x light, and alpha.
    triangles: Array

    @property
    def box(self) -> Array:
        return np.array([self.positions.min(axis=0), self.positions.max(axis=0)])

    def subset(self, triangles: Array) -> "Part":
        used, numbers = np.unique(triangles, return_inverse=True)
        columns = self.positions[used], self.normals[used], self.uvs[used], self.colours[used]
        return Part(self.material, *columns, numbers.reshape(-1, 3))

    def with_back_faces(self) -> "Part":
        """For engines that cull all back faces or none."""
        if not self.material.double_sided:
            return self
        return self._replace(triangles=np.vstack([self.triangles, self.triangles[:, ::-1]]))


def parts_of(scene: Scene) -> Iterator[Part]:
    for instance in scene.instances:
        yield from instance_parts(instance, scene.lighting)


def instance_parts(instance: Instance, lighting: Lighting, backs: bool = False) -> Iterator[Part]:
    """With `backs`, a double-sided part is followed by its other side, which has its own light."""
    mesh = join([(instance.mesh, instance.model_to_world)])
    for slot, material in enumerate(instance.materials):
        triangles = mesh.triangles[instance.mesh.material_of == slot]
        if not len(triangles):
            continue
        part = Part(material, mesh.positions, mesh.normals, mesh.uvs, mesh.colours, triangles).subset(
            triangles
        )
        for side in (1, -1) if backs and material.double_sided else (1,):
            normals = unit(part.normals) * side
            colours = part.colours / 255 * (*material.colour, material.opacity)
            colours[:, :3] *= 1 if material.unlit else _light(lighting, normals)
            yield part._replace(normals=normals, colours=colours, triangles=part.triangles[:, ::side])


def merged(parts: list[Part]) -> Part:
    """One part, with the first one's material."""
    firsts = np.cumsum([0, *(len(part.positions) for part in parts[:-1])])
    moved = (
        part._replace(triangles=part.triangles + first)[1:] for part, first in zip(parts, firsts, strict=True)
    )
    return Part(parts[0].material, *map(np.vstack, zip(*moved, strict=True)))


def _light(lighting: Lighting, normals: Array) -> Array:
    sky, ground = np.array(lighting.sky), np.array(lighting.ground)
    light = (sky + ground) / 2 + normals[:, 2:] * (sky - ground) / 2
    for sun in lighting.suns:
        light += np.maximum(normals @ unit(np.array(sun.towards)), 0)[:, None] * sun.colour
    return light
