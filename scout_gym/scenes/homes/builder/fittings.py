"""Door frames, doors and windows. They come in few sizes, so homes share their meshes.

Each is modelled in its wall's frame: the room's face of the wall is y = 0, and the room lies towards -Y.
"""

from functools import lru_cache
from itertools import pairwise

from scout_gym.scenes.homes.builder.quads import Quads, colour_of, placement
from scout_gym.scenes.homes.builder.room_light import light_of, lit
from scout_gym.scenes.homes.builder.window_views import window_view
from scout_gym.scenes.homes.layout import WALL_THICKNESS_M, Layout, Opening
from scout_gym.scenes.homes.rects import point_to_world, to_frame
from scout_gym.world.mesh import Material, Mesh
from scout_gym.world.scene import Instance

CASING_M = 0.06
_PROUD_M = 0.016  # How far a casing stands out from the wall, and into its hole.
_PANE_WIDTH_M = 0.6
_TRIM, _LEAF, _METAL, _BLIND, _DAYLIGHT = range(5)


def fitting(index: int, opening: Opening, layout: Layout) -> Instance:
    """What fills or frames an opening. It has the light of its first room."""
    decor, light = layout["decor"], light_of(layout["rooms"][opening["rooms"][0]])
    kind, wall, (z0, z1) = opening["kind"], opening["wall"], opening["z_m"]
    x0, y0, x1, _ = to_frame(wall, opening["box"])
    materials = (
        Material(colour_of(decor["trim"])),
        Material(colour_of(decor["door"])),
        Material((0.72, 0.64, 0.5)),
        Material(colour_of(decor["blind"])),
        Material(texture=window_view(decor["outlook"]), unlit=True, double_sided=True),
    )
    mesh = _mesh(kind, round(x1 - x0, 3), round(z1 - z0, 3))
    matrix = placement(*point_to_world(wall, (x0 + x1) / 2, y0), z0, 90 * wall)
    category = "window" if kind == "window" else "door"
    shown = tuple(lit(material, light) for material in materials)
    return Instance(f"{kind}_{index}", mesh, matrix, "structure", category, materials=shown)


@lru_cache(maxsize=64)
def _mesh(kind: str, width: float, height: float) -> Mesh:
    quads = Quads()
    inner, outer, top = width / 2 - _PROUD_M, width / 2 + CASING_M, height - _PROUD_M
    through = (-_PROUD_M, WALL_THICKNESS_M + _PROUD_M)
    quads.add_box((-outer, -inner), through, (0, top))
    quads.add_box((inner, outer), through, (0, top))
    quads.add_box((-outer, outer), through, (top, height + CASING_M))
    if kind == "window":
        quads.add_box((-outer - 0.02, outer + 0.02), (-0.04, through[1]), (-0.03, 0.004))
        _add_sashes(quads, inner, top)
    else:
        quads.add_box((-inner, inner), through, (-0.01, 0.006), _METAL)
    if kind == "door":
        _add_leaf(quads, inner, top)
    return quads.mesh([Material()] * 5)


def _add_sashes(quads: Quads, half: float, top: float) -> None:
    """Daylight behind glazing bars, under a blind that is rolled nearly up."""
    quads.add_front((-half, half), 0.105, (0, top), _DAYLIGHT)
    panes = max(1, round(2 * half / _PANE_WIDTH_M))
    bars = [-half + 0.02 + (2 * half - 0.04) * n / panes for n in range(panes + 1)]
    for x in bars:
        quads.add_box((x - 0.025, x + 0.025), (0.065, 0.1), (0, top))
    for left, right in pairwise(bars):
        for z in ((0, 0.05), (0.62 * top, 0.62 * top + 0.025)):
            quads.add_box((left, right), (0.075, 0.098), z)
    for fold in range(3):
        z = (top - 0.12 - 0.045 * fold, top)
        quads.add_box((-half, half), (0.01 + 0.015 * fold, 0.02 + 0.015 * fold), z, _BLIND)


def _add_leaf(quads: Quads, half: float, top: float) -> None:
    """A shut door with four sunken panels and a handle."""
    quads.add_front((-half, half), 0.04, (0, top), _LEAF, shade=0.9)
    quads.add_box((-half, half), (0.05, 0.07), (0, top), _LEAF)
    stiles = ((-half, -half + 0.11), (-0.045, 0.045), (half - 0.11, half))
    for x in stiles:
        quads.add_box(x, (0.024, 0.045), (0, top), _LEAF)
    for left, right in pairwise(stiles):
        for z in ((0, 0.22), (0.88, 1.04), (top - 0.13, top)):
            quads.add_box((left[1], right[0]), (0.024, 0.045), z, _LEAF)
    quads.add_box((half - 0.08, half - 0.035), (0.016, 0.03), (0.92, 1.1), _METAL)
    quads.add_box((half - 0.18, half - 0.045), (-0.014, 0.02), (1.03, 1.05), _METAL)
