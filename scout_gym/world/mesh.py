"""Textures, materials and triangle meshes. All are immutable, so scenes share them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from scout_gym.errors import SceneError
from scout_gym.world.arrays import Array, Image, Vec3, frozen
from scout_gym.world.hashing import spelled

Wrap = Literal["repeat", "clamp", "mirror"]
AlphaMode = Literal["opaque", "mask", "blend", "overlay"]


class Texture:
    """An RGBA image of any size. UV (0, 0) is its top-left corner, as in glTF."""

    def __init__(self, pixels: ArrayLike, wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")) -> None:
        image = np.asarray(pixels, np.uint8)
        if image.ndim != 3 or image.shape[2] not in (3, 4) or not image.size:
            raise SceneError(f"A texture must be height x width x 3 or 4, not {image.shape}.")
        if image.shape[2] == 3:
            image = np.dstack([image, np.full(image.shape[:2], 255, np.uint8)])
        self.pixels: Image = frozen(image, np.uint8)
        self.wrap = wrap

    @cached_property
    def digest(self) -> str:
        """A hash of the content."""
        header = spelled((self.pixels.shape, self.wrap)).encode()
        return hashlib.sha256(header + self.pixels.tobytes()).hexdigest()


@dataclass(frozen=True)
class Material:
    """How a surface looks: texture x colour x vertex colour x light, all in display (sRGB) values.

    Alpha is the texture's x `opacity` x the vertex's, and `alpha_mode` says what it does:
    `opaque` ignores it; `mask` cuts out what is under `alpha_cutoff`; `blend` is glass, seen through
    in colour but solid in depth and ids; `overlay` (a shadow, a decal) changes colour alone.
    """

    colour: Vec3 = (1.0, 1.0, 1.0)
    texture: Texture | None = None
    opacity: float = 1.0
    alpha_mode: AlphaMode = "opaque"
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    unlit: bool = False
    name: str = ""

    @cached_property
    def digest(self) -> str:
        """A hash of everything that changes the look."""
        numbers = [round(float(n), 6) for n in (*self.colour, self.opacity, self.alpha_cutoff)]
        texture = self.texture.digest if self.texture else None
        look = (numbers, texture, self.alpha_mode, self.double_sided, self.unlit)
        return hashlib.sha256(spelled(look).encode()).hexdigest()


class Mesh:
    """Triangles in a model's own frame. A front face is counter-clockwise.

    Args:
        positions: (V, 3) metres. Boxes cover every vertex, so leave out those that no triangle uses.
        triangles: (T, 3) vertex numbers.
        materials: at least one.
        material_of: (T,) each triangle's material; the first by default.
        normals: (V, 3); by default the area-weighted mean of the faces at each vertex.
        uvs: (V, 2) texture coordinates.
        colours: (V, 4) uint8 RGBA, which also carries baked occlusion; white by default.
    """

    def __init__(
        self,
        positions: ArrayLike,
        triangles: ArrayLike,
        materials: Sequence[Material] = (Material(),),
        *,
        material_of: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colours: ArrayLike | None = None,
    ) -> None:
        self.materials = tuple(materials)
        self.positions = _column("positions", positions, np.float32, (-1, 3))
        self.triangles = _column("triangles", triangles, np.int32, (-1, 3), below=len(self.positions))
        vertices, faces = len(self.positions), len(self.triangles)
        if normals is None:
            normals = smooth_normals(self.positions, self.triangles)
        if material_of is None:
            material_of = np.zeros(faces, np.int32)
        if uvs is None:
            uvs = np.zeros((vertices, 2), np.float32)
        if colours is None:
            colours = np.full((vertices, 4), 255, np.uint8)
        self.material_of = _column("material_of", material_of, np.int32, (faces,), below=len(self.materials))
        self.normals = _column("normals", normals, np.float32, (vertices, 3))
        self.uvs = _column("uvs", uvs, np.float32, (vertices, 2))
        self.colours = _column("colours", colours, np.uint8, (vertices, 4))

    def replaced(self, **changes: Any) -> "Mesh":
        """A copy with some of the constructor's arguments changed."""
        names = ("positions", "triangles", "materials", "material_of", "normals", "uvs", "colours")
        return Mesh(**{name: getattr(self, name) for name in names} | changes)

    @cached_property
    def digest(self) -> str:
        """A hash of the geometry. Materials have their own, since an instance may replace them."""
        content = hashlib.sha256(spelled((len(self.positions), len(self.triangles))).encode())
        for array in (self.positions, self.triangles, self.material_of, self.normals, self.uvs, self.colours):
            content.update(array.tobytes())
        return content.hexdigest()


def smooth_normals(positions: Array, triangles: Array) -> Array:
    """(V, 3) unit normals, each the area-weighted mean of the faces that share the vertex."""
    a, b, c = positions.astype(np.float64)[triangles.T]
    faces = np.repeat(np.cross(b - a, c - a), 3, axis=0)
    sums = np.stack([np.bincount(triangles.ravel(), axis, len(positions)) for axis in faces.T], axis=1)
    return unit(sums)


def _column(name: str, values: ArrayLike, dtype: type, shape: tuple[int, ...], below: int = -1) -> Array:
    # The rasterizer reads these arrays without bounds checks, so nothing malformed may get past here.
    array = frozen(values, dtype)
    if not array.size or array.shape[1:] != shape[1:] or shape[0] not in (-1, len(array)):
        wanted = " x ".join("N" if n < 0 else str(n) for n in shape)
        raise SceneError(f"A mesh's {name} must be {wanted} and not empty, but its shape is {array.shape}.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise SceneError(f"A mesh's {name} hold a number that is not finite.")
    if below >= 0 and not 0 <= array.min() <= array.max() < below:
        raise SceneError(f"A mesh's {name} hold an index outside 0 to {below - 1}.")
    return array


def unit(vectors: Array) -> Array:
    """Vectors of length one along the last axis; zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def join(parts: Sequence[tuple[Mesh, Array]]) -> Mesh:
    """One mesh from several, each moved by its matrix. A mirrored part still faces outwards."""
    if len(parts) == 1 and np.array_equal(parts[0][1], np.eye(4)):
        return parts[0][0]
    slots: dict[Material, int] = {}
    positions, normals, triangles, material_of = [], [], [], []
    first_vertex = 0
    for mesh, matrix in parts:
        linear = matrix[:3, :3]
        # Cofactors carry normals as the inverse transpose does, and exist for a flattened part too.
        cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
        facing = -1 if linear[0] @ cofactors[0] < 0 else 1
        positions.append(mesh.positions @ linear.T + matrix[:3, 3])
        normals.append(unit(mesh.normals @ cofactors.T * facing))
        triangles.append(mesh.triangles[:, ::facing] + first_vertex)
        slot_of = np.array([slots.setdefault(material, len(slots)) for material in mesh.materials])
        material_of.append(slot_of[mesh.material_of])
        first_vertex += len(mesh.positions)
    return Mesh(
        np.concatenate(positions),
        np.concatenate(triangles),
        list(slots),
        material_of=np.concatenate(material_of),
        normals=np.concatenate(normals),
        uvs=np.concatenate([mesh.uvs for mesh, _ in parts]),
        colours=np.concatenate([mesh.colours for mesh, _ in parts]),
    )
