"""Turning meshes, textures and scenes into the kernels' records.

Each is packed once and kept for as long as the object lives, so scenes share what they reuse.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from scout_gym.render.clusters import pack_mesh
from scout_gym.render.kernels.records import ALWAYS, INSTANCE, MATERIAL, MIP, NEVER, SCENE
from scout_gym.world.arrays import Array, Image
from scout_gym.world.lighting import Lighting
from scout_gym.world.mesh import Material, Texture
from scout_gym.world.scene import Scene

_Source = TypeVar("_Source")
_Packed = TypeVar("_Packed")

_MAX_TEXTURE_PX = 8192  # Keeps texel places exact in float32.
# Alphas under which glass is not there, and over which it hides what is behind.
CLEAR_ALPHA, SOLID_ALPHA = 2.0, 250.0


def once(pack: Callable[[_Source], _Packed]) -> Callable[[_Source], _Packed]:
    done: WeakKeyDictionary[_Source, _Packed] = WeakKeyDictionary()

    def cached(source: _Source) -> _Packed:
        found = done.get(source)
        # If two threads pack at once, both must get the copy that stays alive.
        return done.setdefault(source, pack(source)) if found is None else found

    return cached


class PackedTexture(NamedTuple):
    mips: Array
    address: int
    levels: list[Image]


class PackedScene(NamedTuple):
    address: int
    instance_count: int
    cluster_count: int
    record: Array
    instances: Array
    materials: Array
    owners: tuple[Any, ...]
    """The other arrays that an address points into."""


def _halved(pixels: Image) -> Image:
    size = max(pixels.shape[1] // 2, 1), max(pixels.shape[0] // 2, 1)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


@once
def pack_texture(texture: Texture) -> PackedTexture:
    pixels = texture.pixels
    while max(pixels.shape) > _MAX_TEXTURE_PX:
        pixels = _halved(pixels)
    wraps = texture.wrap[::-1]  # Rows come first in an image.
    for axis, wrap in enumerate(wraps):
        if wrap == "mirror":
            pixels = np.concatenate([pixels, np.flip(pixels, axis)], axis)
    levels = []
    while True:
        bordered = pixels
        for axis, wrap in enumerate(wraps):
            places = np.arange(-1, pixels.shape[axis] + 1)
            bordered = bordered.take(places, axis, mode="clip" if wrap == "clamp" else "wrap")
        levels.append(np.ascontiguousarray(bordered))
        if pixels.shape[:2] == (1, 1):
            break
        pixels = _halved(pixels)
    mips = np.array([(m.ctypes.data, m.shape[1], m.shape[1] - 2, m.shape[0] - 2) for m in levels], MIP)
    return PackedTexture(mips, mips.ctypes.data, levels)


def _cutoffs(material: Material) -> tuple[float, float, float, float]:
    """For the passes LABEL, SOLID, OVERLAY and GLASS."""
    match material.alpha_mode:
        case "mask":
            cutoff = max(255 * material.alpha_cutoff, 0.0)
            return cutoff, cutoff, NEVER, NEVER
        case "blend":
            # The solid parts of a blended material go through the depth buffer, so they need no sorting.
            return (
                CLEAR_ALPHA,
                SOLID_ALPHA if 255 * material.opacity >= SOLID_ALPHA else NEVER,
                NEVER,
                CLEAR_ALPHA,
            )
        case "overlay":
            return NEVER, NEVER, 0.0, NEVER
    return ALWAYS, ALWAYS, NEVER, NEVER


class _PackedMaterial(NamedTuple):
    record: bytes
    passes: int
    texture: PackedTexture | None


@once
def _pack_material(material: Material) -> _PackedMaterial:
    texture = pack_texture(material.texture) if material.texture else None
    wraps = material.texture.wrap if material.texture else ("clamp", "clamp")
    cutoffs = _cutoffs(material)
    fields = (
        np.array([*material.colour, material.opacity]) / (255 if texture else 1),  # Texels run to 255.
        cutoffs,
        texture.address if texture else 0,
        len(texture.mips) if texture else 0,
        [0.5 if wrap == "mirror" else 1.0 for wrap in wraps],
        [wrap != "clamp" for wrap in wraps],
        material.double_sided,
        material.unlit,
    )
    passes = sum(1 << stage for stage, cutoff in enumerate(cutoffs) if cutoff < NEVER)
    return _PackedMaterial(np.array(fields, MATERIAL).tobytes(), passes, texture)


_pack_mesh = once(pack_mesh)


def _set_lighting(record: Array, lighting: Lighting) -> None:
    sky, ground = np.array(lighting.sky), np.array(lighting.ground)
    record["ambient"] = (sky + ground) / 2, (sky - ground) / 2
    for number, sun in enumerate(lighting.suns):
        record["sun_direction"][number] = np.array(sun.towards) / max(math.hypot(*sun.towards), 1e-30)
        record["sun_colour"][number] = sun.colour
    record["sun_count"] = len(lighting.suns)
    record["background"] = sum(
        min(max(round(255 * value), 0), 255) << 8 * number for number, value in enumerate(lighting.background)
    )


@once
def pack_scene(scene: Scene) -> PackedScene:
    meshes = [_pack_mesh(instance.mesh) for instance in scene.instances]
    looks = [_pack_material(material) for instance in scene.instances for material in instance.materials]
    materials = np.frombuffer(b"".join(look.record for look in looks), MATERIAL).copy()
    firsts = np.cumsum([0, *(len(instance.materials) for instance in scene.instances)])[:-1]

    instances = np.zeros(len(meshes), INSTANCE)
    if meshes:
        instances["model_to_world"] = [instance.model_to_world[:3] for instance in scene.instances]
        # Normals go through the inverse transpose, which is the cofactors over the determinant.
        linear = instances["model_to_world"][:, :, :3]
        cofactors = np.cross(linear[:, [1, 2, 0]], linear[:, [2, 0, 1]])
        determinants = (linear[:, 0] * cofactors[:, 0]).sum(axis=1)
        inverses = cofactors.transpose(0, 2, 1) / np.where(determinants, determinants, np.nan)[:, None, None]
        shifts = -(inverses * instances["model_to_world"][:, None, :, 3]).sum(axis=2, keepdims=True)
        instances["world_to_model"] = np.concatenate([inverses, shifts], axis=2)
        instances["handedness"] = np.where(determinants < 0, -1, 1)
        sizes = np.maximum(np.abs(cofactors).max(axis=(1, 2)), 1e-300) * instances["handedness"]
        instances["normal_to_world"] = cofactors / sizes[:, None, None]
        instances["box"] = [mesh.box for mesh in meshes]
        instances["bounds"], instances["clusters"] = zip(*(mesh.addresses for mesh in meshes), strict=True)
        instances["cluster_count"] = [len(mesh.clusters) for mesh in meshes]
        instances["materials"] = materials.ctypes.data + firsts * MATERIAL.itemsize
        instances["passes"] = np.bitwise_or.reduceat([look.passes for look in looks], firsts)

    record = np.zeros((), SCENE)
    record["instances"], record["instance_count"] = instances.ctypes.data, len(instances)
    _set_lighting(record, scene.lighting)
    counts = len(instances), int(instances["cluster_count"].sum())
    return PackedScene(record.ctypes.data, *counts, record, instances, materials, (meshes, looks))
