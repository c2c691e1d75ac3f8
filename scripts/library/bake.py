"""From a soup to a model's file and its entry in the index."""

import hashlib

import numpy as np

from scout_gym.scenes.library import Model
from scout_gym.scenes.library._format import TINTABLE, Asset, encode
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Mesh
from scripts.library.colours import to_bytes
from scripts.library.recipes import Recipe
from scripts.library.shading import contact_shadow, corner_normals, corner_shade
from scripts.library.sides import cleaned, facing_out
from scripts.library.soup import Soup, number_rows
from scripts.library.surfaces import find_surfaces


def bake(recipe: Recipe, soup: Soup) -> tuple[Model, bytes]:
    """Orients, shades and measures triangles that are already few enough."""
    hangs = recipe.elevation_m > 0
    soup = cleaned(soup.select(soup.areas > 1e-12)).grounded()
    # Whole tenths of a millimetre, so that the index states the size exactly.
    soup = facing_out(soup.scaled(soup.size_m.round(4) / soup.size_m), hangs)
    soup = soup.select(_drawing_order(soup))
    normals = corner_normals(soup)
    shadow, margin_m = contact_shadow(soup)
    data = encode(Asset(_indexed(soup, normals, corner_shade(soup, normals, hangs)), shadow))
    width, depth, height = soup.size_m.round(4).tolist()
    model = Model(
        name=recipe.name,
        category=recipe.category,
        size_m=(width, depth, height),
        elevation_m=recipe.elevation_m,
        surfaces=tuple(find_surfaces(soup, recipe.category)),
        tintable=any(material.name == TINTABLE for material in soup.materials),
        shadow_margin_m=margin_m,
        triangle_count=len(soup),
        digest=hashlib.sha256(data).hexdigest(),
        contains=tuple(recipe.contains),
        style=recipe.style,
    )
    return model, data


def _drawing_order(soup: Soup) -> Array:
    """By material and then along a Z-order curve: neighbours in the file are neighbours in space."""
    cells = ((soup.corners.mean(axis=1) - soup.box[0]) / soup.size_m.max() * 1023).astype(np.int64)
    curve = [cells[:, axis] >> bit & 1 for bit in range(10) for axis in range(3)]
    return np.lexsort([*curve, soup.material_of])


def _indexed(soup: Soup, normals: Array, shade: Array) -> Mesh:
    has_texture = np.array([material.texture is not None for material in soup.materials])
    uvs = (soup.uvs * has_texture[soup.material_of, None, None]).reshape(-1, 2)
    normals, grey = normals.reshape(-1, 3), to_bytes(shade).ravel()
    keys = [soup.welded().ravel(), np.repeat(soup.material_of, 3), np.rint(uvs * 4096), np.rint(normals * 16)]
    numbers, first = number_rows(np.column_stack(keys))
    # Numbering vertices by first use keeps the stored differences small.
    order = np.argsort(first)
    first = first[order]
    return Mesh(
        soup.corners.reshape(-1, 3)[first],
        np.argsort(order)[numbers].reshape(-1, 3),
        soup.materials,
        material_of=soup.material_of,
        normals=normals[first],
        uvs=uvs[first],
        colours=np.column_stack([grey[first]] * 3 + [np.full(len(first), 255)]),
    )
