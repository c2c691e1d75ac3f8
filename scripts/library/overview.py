"""Contact sheets of the shipped library, drawn by the product's renderer."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from scout_gym.render import Rasterizer
from scout_gym.scenes import library
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.lighting import Lighting
from scout_gym.world.mesh import Material, Mesh
from scout_gym.world.scene import Instance, Scene

_CELL_PX = 190
_COLUMNS, _ROWS = 8, 6
_BACKGROUND = (0.66, 0.72, 0.78)
_TINT = (0.95, 0.75, 0.45)
_TOWARDS_CAMERA = np.array([0.4, -0.82, 0.41])
_OPEN = Material(colour=(0.0, 0.9, 0.1), opacity=0.6, alpha_mode="blend", unlit=True)
_COVERED = Material(colour=(1.0, 0.0, 0.8), opacity=0.6, alpha_mode="blend", unlit=True)


def draw_sheets(folder: Path) -> None:
    """Writes sheets of the models (tintable parts in ochre), of their surfaces, and of the finishes."""
    models = library.catalogue().values()
    save_pages(folder / "models", [portrait(model) for model in models])
    save_pages(folder / "surfaces", [portrait(model, True) for model in models if model.surfaces])
    save_pages(folder / "finishes", [_swatch(finish) for finish in library.finishes().values()])


def portrait(model: library.Model, with_surfaces: bool = False) -> Image.Image:
    """A model from its front right. Open surfaces are green and covered ones magenta."""
    width, depth, height = model.size_m
    materials = library.tinted_materials(model.name, _TINT)
    instances = [Instance(model.name, library.load_mesh(model.name), materials=materials)]
    if with_surfaces:
        for surface in model.surfaces:
            look = _OPEN if surface.clearance_m == library.OPEN_CLEARANCE_M else _COVERED
            corners = np.array([(surface.x_min, surface.y_min), (surface.x_max, surface.y_max)])
            instances.append(_level_rectangle(corners, surface.z_m + 0.01, look))
    elif not model.elevation_m:
        shadow = Material(texture=library.shadow_texture(model.name), alpha_mode="overlay")
        half = np.array([width, depth]) / 2 + model.shadow_margin_m
        instances.append(_level_rectangle(np.array([-half, half]), 0.0, shadow))
    centre = np.array([0, 0, height / 2])
    pose = Pose.looking_at(centre + _TOWARDS_CAMERA * 1.08 * np.linalg.norm(model.size_m), centre)
    scene = Scene(model.name, tuple(instances), pose, Lighting(background=_BACKGROUND))
    pixels = Rasterizer(scene, Intrinsics(_CELL_PX, _CELL_PX)).rgb(pose)
    facts = f"{width * 100:.0f} x {depth * 100:.0f} x {height * 100:.0f} cm, {model.triangle_count} tri"
    return _captioned(Image.fromarray(pixels), model.name, facts)


def save_pages(stem: Path, cells: Sequence[Image.Image]) -> None:
    """Writes STEM_01.png, STEM_02.png and so on."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    for number, first in enumerate(range(0, len(cells), _COLUMNS * _ROWS), start=1):
        own = cells[first : first + _COLUMNS * _ROWS]
        page = Image.new("RGB", (_COLUMNS * _CELL_PX, -(-len(own) // _COLUMNS) * _CELL_PX), "white")
        for index, cell in enumerate(own):
            page.paste(cell, (index % _COLUMNS * _CELL_PX, index // _COLUMNS * _CELL_PX))
        page.save(f"{stem}_{number:02}.png")


def _level_rectangle(corners: Array, z_m: float, material: Material) -> Instance:
    uvs = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    positions = np.column_stack([corners[0] + uvs * (corners[1] - corners[0]), np.full(4, z_m)])
    return Instance("marker", Mesh(positions, [(0, 1, 2), (0, 2, 3)], [material], uvs=uvs), role="structure")


def _swatch(finish: library.Finish) -> Image.Image:
    """Four repeats, so that a seam would show."""
    pixels = np.tile(library.load_finish(finish.name).pixels[..., :3], (2, 2, 1))
    image = Image.fromarray(pixels).resize((_CELL_PX, _CELL_PX), Image.Resampling.LANCZOS)
    return _captioned(image, finish.name, f"{finish.kind}, {finish.tile_m} m a repeat")


def _captioned(image: Image.Image, top: str, bottom: str) -> Image.Image:
    draw = ImageDraw.Draw(image)
    draw.text((3, 1), top, "black", font_size=13)
    draw.text((3, _CELL_PX - 15), bottom, "black", font_size=12)
    return image
