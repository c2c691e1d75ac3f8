"""Floors, walls, ceilings and skirting: one mesh of each for the whole home."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from scout_gym.scenes import library
from scout_gym.scenes.homes.builder.fittings import CASING_M
from scout_gym.scenes.homes.builder.lit_grids import CORNER_SHADE_M, Hole, LitGrids, RoomLight
from scout_gym.scenes.homes.builder.quads import Quads, colour_of
from scout_gym.scenes.homes.layout import Covering, Layout, Opening, Room
from scout_gym.scenes.homes.rects import gaps, point_to_world, to_frame
from scout_gym.world.arrays import Vec3
from scout_gym.world.mesh import Material
from scout_gym.world.scene import Instance

SKIRTING_HEIGHT_M = 0.09
SKIRTING_DEPTH_M = 0.012
_CELL_M = 1.1  # Light is evaluated at vertices about this far apart.
_SKIN_M = 0.002
_SKIN = Material((0.7, 0.68, 0.65))
# Only the dim light from below reaches a ceiling. Real ones are lit by lamps and look white all the same.
_CEILING = Material((1.2, 1.22, 1.25), double_sided=True)


def shell(layout: Layout) -> list[Instance]:
    """The rooms' surfaces. They are opaque from outside too, so flying over the roof reveals nothing."""
    floors, walls, ceilings, skirting = LitGrids(), LitGrids(), LitGrids(), Quads()
    ceiling_m = layout["ceiling_m"]
    for index, room in enumerate(layout["rooms"]):
        openings = [opening for opening in layout["openings"] if index in opening["rooms"]]
        light = _room_light(room, openings, ceiling_m)
        x0, y0, x1, y1 = room["box"]
        xs, ys = _lines(x0, x1), _lines(y0, y1)
        floors.add(light, (0, 0, 0), (1, 0, 0), (0, 1, 0), xs, ys, *_look(room["floor"]))
        ceilings.add(light, (0, 0, ceiling_m), (0, 1, 0), (1, 0, 0), ys, xs, _CEILING, 1.0)
        # A skin just outside, or the faces of objects that touch the floor or ceiling would show through.
        floors.add(light, (0, 0, -_SKIN_M), (0, 1, 0), (1, 0, 0), [y0, y1], [x0, x1], _SKIN, 1.0)
        ceilings.add(light, (0, 0, ceiling_m + _SKIN_M), (1, 0, 0), (0, 1, 0), [x0, x1], [y0, y1], _SKIN, 1.0)
        for wall in range(4):
            holes = [_hole(opening, wall) for opening in openings if _wall_in(index, opening) == wall]
            _add_wall(walls, light, room, wall, holes)
            _add_skirting(skirting, room, wall, holes)
    meshes = {
        "floor": floors.mesh(),
        "wall": walls.mesh(),
        "ceiling": ceilings.mesh(),
        "skirting": skirting.mesh([Material(colour_of(layout["decor"]["trim"]))]),
    }
    return [Instance(name, mesh, role="structure", category=name) for name, mesh in meshes.items()]


def _wall_in(room: int, opening: Opening) -> int:
    return opening["wall"] if opening["rooms"][0] == room else (opening["wall"] + 2) % 4


def _hole(opening: Opening, wall: int) -> Hole:
    x0, _, x1, _ = to_frame(wall, opening["box"])
    return x0, opening["z_m"][0], x1, opening["z_m"][1]


def _room_light(room: Room, openings: list[Opening], ceiling_m: float) -> RoomLight:
    """Daylight pools a step inside the room's first window, or in its middle if it has none."""
    x0, y0, x1, y1 = room["box"]
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    window = next((opening for opening in openings if opening["kind"] == "window"), None)
    if window:
        left, inside, right, _ = to_frame(window["wall"], window["box"])
        x, y = point_to_world(window["wall"], (left + right) / 2, inside - 1.1)
    return RoomLight(x0, y0, 0.0, x1, y1, ceiling_m, x, y, 1.0)


def _look(covering: Covering) -> tuple[Material, float]:
    """A covering's material, and the metres in which its texture repeats."""
    finish = covering["finish"]
    tile_m = library.finishes()[finish].tile_m if finish else 1.0
    return _material(colour_of(covering["colour"]), finish), tile_m


@lru_cache(maxsize=512)
def _material(colour: Vec3, finish: str | None) -> Material:
    return Material(colour, library.load_finish(finish) if finish else None, double_sided=True)


def _lines(low: float, high: float, cuts: Iterable[float] = ()) -> list[float]:
    """Grid lines from `low` to `high`: at each cut, where corner shade ends, and a cell apart between."""
    fixed = [low, high, *cuts]
    start, length = low + CORNER_SHADE_M, high - low - 2 * CORNER_SHADE_M
    cells = max(1, round(length / _CELL_M))
    even = [start + length * n / cells for n in range(cells + 1)] if length > 0 else []
    if len(fixed) > 2:
        even = [line for line in even if all(abs(line - cut) > 0.2 for cut in fixed)]
    return sorted({*fixed, *even})


def _add_wall(walls: LitGrids, light: RoomLight, room: Room, wall: int, holes: Sequence[Hole]) -> None:
    x0, _, x1, y = to_frame(wall, room["box"])
    dado = room["dado"]
    split_m = room["dado_m"] if dado else 0.0
    xs = _lines(x0, x1, [x for hole in holes for x in hole[::2]])
    zs = _lines(0.0, light.z1, [split_m, *(z for hole in holes for z in hole[1::2])])
    plane = (*point_to_world(wall, 0, y), 0.0), (*point_to_world(wall, 1, 0), 0.0), (0.0, 0.0, 1.0)
    walls.add(light, *plane, xs, [z for z in zs if z >= split_m], *_look(room["walls"][wall]), holes)
    if dado:
        walls.add(light, *plane, xs, [z for z in zs if z <= split_m], *_look(dado), holes)


def _add_skirting(skirting: Quads, room: Room, wall: int, holes: Sequence[Hole]) -> None:
    x0, _, x1, back = to_frame(wall, room["box"])
    front, top = back - SKIRTING_DEPTH_M, SKIRTING_HEIGHT_M
    doors = [(hole[0] - CASING_M, hole[2] + CASING_M) for hole in holes if hole[1] < top]
    # Each board stops at the next wall's, so that their tops do not overlap in the corner.
    for left, right in gaps((x0, x1 - SKIRTING_DEPTH_M), doors, 0.001):
        a, b = point_to_world(wall, left, front), point_to_world(wall, right, front)
        c, d = point_to_world(wall, right, back), point_to_world(wall, left, back)
        inwards = (*point_to_world(wall, 0, -1), 0.0)
        skirting.add([(*a, 0.0), (*b, 0.0), (*b, top), (*a, top)], inwards, shade=0.88)
        skirting.add([(*a, top), (*b, top), (*c, top), (*d, top)], (0, 0, 1), shade=0.9)
