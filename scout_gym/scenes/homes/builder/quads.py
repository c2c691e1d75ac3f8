"""Small helpers for meshes that are made of flat faces."""

from collections.abc import Sequence

import numpy as np

from scout_gym.scenes.homes.rects import cos_sin
from scout_gym.world.arrays import Array, Vec3
from scout_gym.world.mesh import Material, Mesh

_CORNER_UVS = ((0.0, 1.0), (1.0, 1.0), (1.0, 0.0), (0.0, 0.0))


def colour_of(values: Sequence[float]) -> Vec3:
    return values[0], values[1], values[2]


def placement(x: float, y: float, z: float, yaw_deg: float) -> Array:
    """The 4x4 map that turns a model about the vertical, then moves it."""
    cos, sin = cos_sin(yaw_deg)
    return np.array([[cos, -sin, 0.0, x], [sin, cos, 0.0, y], [0.0, 0.0, 1.0, z], [0.0, 0.0, 0.0, 1.0]])


class Quads:
    """Collects four-sided faces, each counter-clockwise from its lower left corner as seen from the front."""

    def __init__(self) -> None:
        self._corners: list[Vec3] = []
        self._normals: list[Vec3] = []
        self._materials: list[int] = []
        self._shades: list[float] = []

    def add(self, corners: Sequence[Vec3], normal: Vec3, material: int = 0, shade: float = 1.0) -> None:
        self._corners += corners
        self._normals.append(normal)
        self._materials.append(material)
        self._shades.append(shade)

    def add_front(
        self, x: Sequence[float], y: float, z: Sequence[float], material: int, shade: float = 1.0
    ) -> None:
        """An upright face that looks along -Y."""
        self.add(
            [(x[0], y, z[0]), (x[1], y, z[0]), (x[1], y, z[1]), (x[0], y, z[1])], (0, -1, 0), material, shade
        )

    def add_box(self, x: Sequence[float], y: Sequence[float], z: Sequence[float], material: int = 0) -> None:
        """A box from three ranges. Its edges are a little darker than its front and back, to stand out."""
        (x0, x1), (y0, y1), (z0, z1) = x, y, z
        self.add_front(x, y0, z, material)
        self.add([(x1, y1, z0), (x0, y1, z0), (x0, y1, z1), (x1, y1, z1)], (0, 1, 0), material)
        self.add([(x0, y1, z0), (x0, y0, z0), (x0, y0, z1), (x0, y1, z1)], (-1, 0, 0), material, 0.88)
        self.add([(x1, y0, z0), (x1, y1, z0), (x1, y1, z1), (x1, y0, z1)], (1, 0, 0), material, 0.88)
        self.add([(x0, y0, z1), (x1, y0, z1), (x1, y1, z1), (x0, y1, z1)], (0, 0, 1), material, 0.92)
        self.add([(x0, y1, z0), (x1, y1, z0), (x1, y0, z0), (x0, y0, z0)], (0, 0, -1), material)

    def mesh(self, materials: Sequence[Material]) -> Mesh:
        count = len(self._normals)
        colours = np.full((4 * count, 4), 255, np.uint8)
        colours[:, :3] = np.repeat(np.rint(255 * np.array(self._shades)), 4)[:, None]
        return Mesh(
            self._corners,
            (4 * np.arange(count)[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3),
            materials,
            material_of=np.repeat(self._materials, 2),
            normals=np.repeat(self._normals, 4, axis=0),
            uvs=np.tile(_CORNER_UVS, (count, 1)),
            colours=colours,
        )
