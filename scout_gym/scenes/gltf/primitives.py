"""One glTF primitive as a `Mesh`, in the pose that the file's morph weights and joints give it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from scout_gym.scenes.gltf import schema
from scout_gym.scenes.gltf.accessors import as_fractions, count_of, read_accessor
from scout_gym.scenes.gltf.colour import to_display
from scout_gym.scenes.gltf.document import Document
from scout_gym.scenes.gltf.draco import DracoMesh, draco_of, draco_triangle_count
from scout_gym.scenes.gltf.materials import ConvertedMaterial
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Material, Mesh, smooth_normals, unit

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_BLOCK = 2**14  # Triangles at a time. Fresh memory for all at once costs more than the arithmetic.
_Read = Callable[..., Array]  # From an attribute's name and its allowed types, to its values at the vertices.


def triangle_count(document: Document, primitive: schema.Primitive) -> int:
    """How many triangles it claims to have. Nothing is decoded."""
    if "POSITION" not in primitive.attributes:
        return 0
    if primitive.mode < _TRIANGLES:
        document.folder.log.warn(f"{document.path.name} has points or lines, which are left out.")
        return 0
    if draco := draco_of(document, primitive):
        return draco_triangle_count(document, draco)
    corners = _corner_count(document, primitive)
    return corners // 3 if primitive.mode == _TRIANGLES else max(0, corners - 2)


def read_primitive(
    document: Document,
    primitive: schema.Primitive,
    converted: ConvertedMaterial,
    weights: Sequence[float],
    joints: Array | None,
) -> Mesh:
    """A primitive that has triangles. `joints` are its skin's (J, 4, 4) matrices, if it has one."""
    attributes = primitive.attributes
    draco = draco_of(document, primitive)
    decoded = draco and DracoMesh(document, draco)
    corners = decoded.triangles if decoded else _corners(document, primitive)
    rows, triangles = _renumbered(corners)

    def read(name: str, *types: str) -> Array:
        if decoded and name in decoded.ids:
            return decoded.read(name, attributes[name], rows, *types)
        return read_accessor(document, attributes[name], rows, *types)

    def morphed(name: str) -> Array:
        values = read(name, "VEC3").astype(float)
        for weight, target in zip(weights, primitive.targets, strict=False):
            if weight and name in target:
                values += weight * read_accessor(document, target[name], rows, "VEC3")
        return values

    positions = morphed("POSITION")
    normals = morphed("NORMAL") if "NORMAL" in attributes else np.zeros_like(positions)
    if joints is not None and "JOINTS_0" in attributes and "WEIGHTS_0" in attributes:
        skin = _skin_matrices(document, attributes, read, len(rows), joints)
        positions = np.einsum("vij,vj->vi", skin[:, :, :3], positions) + skin[:, :, 3]
        normals = np.einsum("vij,vj->vi", skin[:, :, :3], normals)
    if not (np.abs(positions) < 1e12).all():
        raise document.error(f"accessors[{attributes['POSITION']}] has a position that is NaN or enormous")

    colours = _colours(read("COLOR_0", "VEC4", "VEC3")) if "COLOR_0" in attributes else None
    uvs = _uvs(attributes, read, len(rows), converted.use) if converted.use else None
    if "NORMAL" in attributes:
        normals = unit(normals)
        unusable = ~(np.abs(normals).sum(axis=1) > 0.5)
        if unusable.any():
            normals[unusable] = smooth_normals(positions, triangles)[unusable]
    else:
        # No normals means flat shading, for which triangles cannot share vertices.
        corners = triangles.ravel()
        uvs, colours = (None if column is None else column[corners] for column in (uvs, colours))
        normals = _face_normals(positions, triangles).repeat(3, axis=0)
        positions = positions.astype(np.float32)[corners]
        triangles = np.arange(len(corners), dtype=np.int32).reshape(-1, 3)
    material = _without_idle_blending(converted.material, colours)
    return Mesh(positions, triangles, [material], normals=normals, uvs=uvs, colours=colours)


def _renumbered(corners: Array) -> tuple[Array, Array]:
    """The rows that `corners` use, in order, and the corners as places among those."""
    if corners.max() >= corners.size:  # A small part of a shared accessor.
        rows, places = np.unique(corners.ravel(), return_inverse=True)
        return rows, places.reshape(-1, 3)
    is_used = np.zeros(int(corners.max()) + 1, bool)  # This needs no sort.
    is_used[corners] = True
    return np.flatnonzero(is_used), (np.cumsum(is_used, dtype=np.int32) - 1)[corners]


def _face_normals(positions: Array, triangles: Array) -> Array:
    normals = np.empty(triangles.shape, np.float32)
    for first in range(0, len(triangles), _BLOCK):
        a, b, c = positions[triangles[first : first + _BLOCK].T]
        normals[first : first + _BLOCK] = unit(np.cross(b - a, c - a))
    return normals


def _corner_count(document: Document, primitive: schema.Primitive) -> int:
    index = primitive.indices
    return count_of(document, primitive.attributes["POSITION"] if index is None else index)


def _corners(document: Document, primitive: schema.Primitive) -> Array:
    """(T, 3) rows of the primitive's attributes."""
    order = np.arange(_corner_count(document, primitive))
    if primitive.indices is not None:
        order = read_accessor(document, primitive.indices, order, "SCALAR")[:, 0]
        order = _whole_numbers(document, primitive.indices, order)
    if primitive.mode == _TRIANGLES:
        return order[: len(order) // 3 * 3].reshape(-1, 3)
    corners = np.stack([order[:-2], order[1:-1], order[2:]], axis=1)
    if primitive.mode == _FAN:
        corners[:, 0] = order[0]
    if primitive.mode == _STRIP:
        corners[1::2] = corners[1::2, [0, 2, 1]]
    return corners


def _whole_numbers(document: Document, index: int, values: Array) -> Array:
    if values.dtype.kind == "f" or values.min() < 0:
        raise document.error(f"accessors[{index}] holds indices, which must be unsigned integers")
    return values.astype(np.int64)


def _skin_matrices(
    document: Document, attributes: dict[str, int], read: _Read, count: int, joints: Array
) -> Array:
    """(V, 3, 4): each vertex's blend of its joints."""
    blend, total = np.zeros((count, 3, 4)), np.zeros(count)
    number = 0
    while f"JOINTS_{number}" in attributes and f"WEIGHTS_{number}" in attributes:
        which = _whole_numbers(document, attributes[f"JOINTS_{number}"], read(f"JOINTS_{number}", "VEC4"))
        shares = as_fractions(read(f"WEIGHTS_{number}", "VEC4"))
        which[shares == 0] = 0
        if which.max() >= len(joints):
            raise document.error(f"a vertex follows joint {which.max()}, and its skin has {len(joints)}")
        for joint, share in zip(which.T, shares.T, strict=True):
            blend += joints[joint, :3] * share[:, None, None]
            total += share
        number += 1
    blend[total == 0], total[total == 0] = np.eye(3, 4), 1
    return blend / total[:, None, None]


def _colours(values: Array) -> Array:
    linear = np.nan_to_num(as_fractions(values))
    alpha = linear[:, 3:].clip(0, 1) if linear.shape[1] == 4 else np.ones((len(values), 1))
    return np.rint(np.hstack([to_display(linear[:, :3]), alpha]) * 255).astype(np.uint8)


def _uvs(attributes: dict[str, int], read: _Read, count: int, use: schema.TextureUse) -> Array:
    transform = use.extensions.KHR_texture_transform or schema.TextureTransform()
    wanted = f"TEXCOORD_{use.texCoord if transform.texCoord is None else transform.texCoord}"
    # Some files number their only set 1, and still point the material at 0.
    names = [wanted] if wanted in attributes else sorted(n for n in attributes if n.startswith("TEXCOORD_"))
    uvs = read(names[0], "VEC2") if names else np.zeros((count, 2))
    cos, sin = np.cos(transform.rotation), np.sin(transform.rotation)
    uvs = (uvs * transform.scale) @ np.array([[cos, -sin], [sin, cos]]) + transform.offset
    return np.nan_to_num(uvs).clip(-1e6, 1e6).astype(np.float32)


def _without_idle_blending(material: Material, colours: Array | None) -> Material:
    """Exporters mark many solid surfaces as blended; drawn as glass, they would be slow for nothing."""
    if material.alpha_mode != "blend" or material.opacity < 1:
        return material
    if colours is not None and colours[:, 3].min() < 255:
        return material
    if material.texture and material.texture.pixels[..., 3].min() < 255:
        return material
    return replace(material, alpha_mode="opaque")
