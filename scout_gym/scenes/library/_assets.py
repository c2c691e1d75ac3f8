"""Meshes and textures, decoded on first use and then shared."""

import hashlib
from dataclasses import replace
from functools import cache

import numpy as np

from scout_gym.errors import SceneError
from scout_gym.scenes.library._catalogue import REINSTALL, catalogue, finishes, look_up, read_data
from scout_gym.scenes.library._format import TINTABLE, Asset, decode, decode_image
from scout_gym.world.arrays import Vec3
from scout_gym.world.mesh import Material, Mesh, Texture


def load_mesh(name: str) -> Mesh:
    """A model's mesh, with occlusion baked into its vertex colours. It is the same object each time."""
    return _asset(name).mesh


def tinted_materials(name: str, tint: Vec3) -> tuple[Material, ...]:
    """A model's materials with its plain body multiplied by `tint`, for `Instance(materials=...)`."""
    return tuple(
        _tinted(material, tint) if material.name == TINTABLE else material
        for material in load_mesh(name).materials
    )


@cache
def shadow_texture(name: str) -> Texture:
    """A model's soft shadow on what it stands on: black with alpha, u along +X and v along +Y.

    It spans the footprint grown by `Model.shadow_margin_m` on each side, and is clear at its border.
    """
    alpha = _asset(name).shadow
    return Texture(np.dstack([np.zeros((*alpha.shape, 3), np.uint8), alpha]), wrap=("clamp", "clamp"))


@cache
def load_finish(name: str) -> Texture:
    """A finish's tileable texture. Planks and courses of brick run along u."""
    digest = look_up(finishes(), name, "finish").digest
    return Texture(decode_image(_verified(f"finishes/{name}.webp", digest)))


@cache
def _asset(name: str) -> Asset:
    return decode(_verified(f"models/{name}.model", look_up(catalogue(), name, "model").digest))


def _verified(path: str, digest: str) -> bytes:
    data = read_data(path)
    if hashlib.sha256(data).hexdigest() != digest:
        raise SceneError(f"The model library's file {path} is damaged. {REINSTALL}")
    return data


def _tinted(material: Material, tint: Vec3) -> Material:
    red, green, blue = (float(own * new) for own, new in zip(material.colour, tint, strict=True))
    return replace(material, colour=(red, green, blue))
