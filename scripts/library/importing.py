"""From a package's OBJ file to a soup in the library's frame, edited as its recipe says."""

import io
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import PIL.Image

from scout_gym.errors import ScoutError
from scout_gym.scenes.wavefront import Obj, parse_mtl, parse_obj
from scout_gym.world.arrays import Image
from scout_gym.world.mesh import Material, Texture
from scripts.library.colours import BODY, plain
from scripts.library.package import Source
from scripts.library.recipes import Recipe
from scripts.library.soup import Soup

TEXTURE_PX = 256
_SMALL_TEXTURE_PX = 128
_SMALL_M = 0.2
_BLACK = 0.1  # The renderer has no highlights, so pure black would show no shape.
_WHITE = 0.97
_GAMMA = 0.7  # Most colours were picked for brighter light than ours: white is often stored as 0.64.
_MIN_OPACITY = 0.3  # Clearer glass cannot be found in a photo.
_Y_UP_TO_Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def read_obj(source: Source) -> Obj:
    """A source's triangles at the catalogue's size, Z up and facing -Y."""
    obj = parse_obj(source.pack.read(source.path).decode("latin-1").replace("\r\n", "\n"))
    corners = obj.corners @ source.rotation.T
    corners *= source.size_m / np.maximum(np.ptp(corners, axis=(0, 1)), 1e-9)
    return obj._replace(corners=corners @ _Y_UP_TO_Z_UP.T)


def import_model(recipe: Recipe, source: Source) -> Soup:
    """The full-detail model."""
    obj = read_obj(source)
    for pattern in (*recipe.keep, *recipe.drop, *recipe.paint, *recipe.tint):
        if not any(_matches(part, [pattern]) for part in obj.parts):
            raise ScoutError(f"{recipe.name}: no group or material of {source.path} matches {pattern!r}.")
    library = source.read(obj.material_file) or source.read(f"{Path(source.path).stem}.mtl") or b""
    statements = parse_mtl(library.decode("latin-1"))
    for name, file in recipe.textures.items():
        statements[name]["map_Kd"] = file
    side_px = TEXTURE_PX if max(source.size_m) > _SMALL_M else _SMALL_TEXTURE_PX
    looks = {name: _material(statements.get(name, {}), source, side_px) for name in {m for _, m in obj.parts}}
    materials = [_edited(looks[part[1]], part, recipe) for part in obj.parts]
    wanted = np.array([_matches(p, recipe.keep) and not _matches(p, recipe.drop) for p in obj.parts])
    wanted &= [material.opacity > 0 for material in materials]
    soup = Soup(obj.corners, obj.uvs, obj.part_of, ()).select(wanted[obj.part_of]).with_materials(materials)
    for axis, degrees in zip("xyz", recipe.turn_deg, strict=True):
        soup = soup.turned(degrees, axis)
    return soup.scaled(recipe.size_m / soup.size_m if recipe.size_m else recipe.scale).grounded()


def _matches(part: tuple[str, str], patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for name in part for pattern in patterns)


def _edited(material: Material, part: tuple[str, str], recipe: Recipe) -> Material:
    for pattern, colour in recipe.paint.items():
        if _matches(part, [pattern]):
            material = plain(colour)
    return BODY if _matches(part, recipe.tint) else material


def _material(statements: dict[str, str], source: Source, side_px: int) -> Material:
    opacity = float(statements.get("d", "1").split()[-1])
    material = Material()
    if opacity < 0.9:
        material = Material(alpha_mode="blend", opacity=max(opacity, _MIN_OPACITY) if opacity else 0.0)
    data = source.read(statements["map_Kd"]) if "map_Kd" in statements else None
    if data is None:
        diffuse = np.array(statements.get("Kd", "0.8 0.8 0.8").split(), float).clip(0, 1)
        red, green, blue = (_BLACK + (_WHITE - _BLACK) * diffuse**_GAMMA).round(2).tolist()
        return replace(material, colour=(red, green, blue))
    pixels = _texture_pixels(data, side_px)
    alpha = pixels[..., 3]
    if material.alpha_mode == "opaque" and (alpha < 128).mean() > 0.002:
        material = replace(material, alpha_mode="blend" if (alpha > 230).mean() < 0.02 else "mask")
    return replace(material, texture=Texture(pixels[..., :3] if material.alpha_mode == "opaque" else pixels))


def _texture_pixels(data: bytes, side_px: int) -> Image:
    image = PIL.Image.open(io.BytesIO(data)).convert("RGBA")
    # Powers of two, so that mip levels halve exactly.
    width, height = (min(side_px, 2 ** round(np.log2(side))) for side in image.size)
    pixels = np.array(image.resize((width, height), PIL.Image.Resampling.LANCZOS))
    solid = pixels[..., 3] >= 64
    if solid.any():
        pixels[~solid, :3] = pixels[solid, :3].mean(axis=0)  # Or filtering draws dark fringes.
    pixels[..., :3] = np.rint(255 * _BLACK + (_WHITE - _BLACK) * pixels[..., :3])
    return pixels
