"""Floors, walls, ceilings and skirting: one mesh of each for the whole home."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from scout_gym.scenes import library
from scout_gym.scenes.homes.builder.exterior import exterior
from scout_gym.scenes.homes.builder.fittings import CASING_M
from scout_gym.scenes.homes.builder.lit_grids import CORNER_SHADE_M, Hole, LitGrids, RoomLight
from scout_gym.scenes.homes.builder.quads import Quads, colour_of
from scout_gym.scenes.homes.builder.room_light import light_of, lit
from scout_gym.scenes.homes.layout import Covering, Layout, Opening, Room
from scout_gym.scenes.homes.rects import Span, gaps, outline, point_to_world, to_frame, to_world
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
    ceiling_m, rooms, has_exterior = layout["ceiling_m"], layout["rooms"], layout["format_version"] > 1
    for index, room in enumerate(rooms):
        openings = [opening for opening in layout["openings"] if index in opening["rooms"]]
        light, ceiling = _room_light(layout, room.get("part_of", index)), lit(_CEILING, light_of(room))
        joined = _joined(rooms, index)
        if "part_of" in room:
            room = _overlapping(room, joined)
        x0, y0, x1, y1 = room["box"]
        xs, ys = _lines(x0, x1), _lines(y0, y1)
        floors.add(light, (0, 0, 0), (1, 0, 0), (0, 1, 0), xs, ys, *_look(room, room["floor"]))
        ceilings.add(light, (0, 0, ceiling_m), (0, 1, 0), (1, 0, 0), ys, xs, ceiling, 1.0)
        if not has_exterior:
            # A skin just outside, or the faces of objects that touch the floor or ceiling would show through.
            floors.add(light, (0, 0, -_SKIN_M), (0, 1, 0), (1, 0, 0), [y0, y1], [x0, x1], _SKIN, 1.0)
            top = 0, 0, ceiling_m + _SKIN_M
            ceilings.add(light, top, (1, 0, 0), (0, 1, 0), [x0, x1], [y0, y1], _SKIN, 1.0)
        for wall in (wall for wall in range(4) if "part_of" not in room or wall not in joined):
            holes = [_hole(opening, wall) for opening in openings if _wall_in(index, opening) == wall]
            bare = [(hole[0] - CASING_M, hole[2] + CASING_M) for hole in holes if hole[1] < SKIRTING_HEIGHT_M]
            if wall in joined:
                holes.append((joined[wall][0], 0.0, joined[wall][1], ceiling_m))
                bare.append(joined[wall])
            _add_wall(walls, light, room, wall, holes)
            _add_skirting(skirting, room, wall, bare, index if has_exterior else 0)
    trim = Material(colour_of(layout["decor"]["trim"]))
    meshes = {
        "floor": floors.mesh(),
        "wall": walls.mesh(),
        "ceiling": ceilings.mesh(),
        "skirting": skirting.mesh([lit(trim, light_of(room)) for room in rooms] if has_exterior else [trim]),
    }
    inside = [Instance(name, mesh, role="structure", category=name) for name, mesh in meshes.items()]
    return inside + exterior(layout) if has_exterior else inside


def _joined(rooms: Sequence[Room], index: int) -> dict[int, Span]:
    """For each wall at which a room and its alcove meet, the stretch that is open."""
    found = {}
    for number, other in enumerate(rooms):
        if other.get("part_of") == index or rooms[index].get("part_of") == number:
            for wall in range(4):
                own, beyond = to_frame(wall, rooms[index]["box"]), to_frame(wall, other["box"])
                if own[3] == beyond[1]:
                    found[wall] = max(own[0], beyond[0]), min(own[2], beyond[2])
    return found


def _overlapping(alcove: Room, open_walls: Iterable[int]) -> Room:
    """The alcove, grown a little into its room, so that no crack shows between their grids."""
    box = alcove["box"]
    for wall in open_walls:
        x0, y0, x1, y1 = to_frame(wall, box)
        box = list(to_world(wall, (x0, y0, x1, y1 + _SKIN_M)))
    return {**alcove, "box": box}


def _wall_in(room: int, opening: Opening) -> int:
    return opening["wall"] if opening["rooms"][0] == room else (opening["wall"] + 2) % 4


def _hole(opening: Opening, wall: int) -> Hole:
    x0, _, x1, _ = to_frame(wall, opening["box"])
    return x0, opening["z_m"][0], x1, opening["z_m"][1]


def _room_light(layout: Layout, index: int) -> RoomLight:
    """Daylight pools a step inside the room's first window, or in its middle. Its alcove shares it."""
    parts = [room["box"] for n, room in enumerate(layout["rooms"]) if room.get("part_of", n) == index]
    x0, y0, x1, y1 = outline(parts or [layout["rooms"][index]["box"]])
    openings = (opening for opening in layout["openings"] if index in opening["rooms"])
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    window = next((opening for opening in openings if opening["kind"] == "window"), None)
    if window:
        left, inside, right, _ = to_frame(window["wall"], window["box"])
        x, y = point_to_world(window["wall"], (left + right) / 2, inside - 1.1)
    return RoomLight(x0, y0, 0.0, x1, y1, layout["ceiling_m"], x, y, 1.0)


def _look(room: Room, covering: Covering) -> tuple[Material, float]:
    """A covering's material, and the metres in which its texture repeats."""
    finish = covering["finish"]
    tile_m = library.finishes()[finish].tile_m if finish else 1.0
    return lit(_material(colour_of(covering["colour"]), finish), light_of(room)), tile_m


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
    walls.add(light, *plane, xs, [z for z in zs if z >= split_m], *_look(room, room["walls"][wall]), holes)
    if dado:
        walls.add(light, *plane, xs, [z for z in zs if z <= split_m], *_look(room, dado), holes)


def _add_skirting(skirting: Quads, room: Room, wall: int, bare: Sequence[Span], material: int) -> None:
    x0, _, x1, back = to_frame(wall, room["box"])
    front, top = back - SKIRTING_DEPTH_M, SKIRTING_HEIGHT_M
    # Each board stops at the next wall's, so that their tops do not overlap in the corner.
    for left, right in gaps((x0, x1 - SKIRTING_DEPTH_M), bare, 0.001):
        a, b = point_to_world(wall, left, front), point_to_world(wall, right, front)
        c, d = point_to_world(wall, right, back), point_to_world(wall, left, back)
        inwards = (*point_to_world(wall, 0, -1), 0.0)
        skirting.add([(*a, 0.0), (*b, 0.0), (*b, top), (*a, top)], inwards, material, 0.88)
        skirting.add([(*a, top), (*b, top), (*c, top), (*d, top)], (0, 0, 1), material, 0.9)
