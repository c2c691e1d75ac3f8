"""The walls, floor and light of a set."""

import numpy as np

from scout_gym.scenes import library
from scout_gym.scenes.homes.builder.sheets import RoomLight, Sheets
from scout_gym.scenes.homes.draws import Draws
from scout_gym.tracks.guard.families import Table
from scout_gym.tracks.guard.props.shapes import Part, rgb
from scout_gym.world.lighting import Lighting, Sun
from scout_gym.world.mesh import Material


def shell(room: Table, draws: Draws) -> Part:
    x0, y0, x1, y1, height = room["box"]
    holes = room.get("holes", [])
    xs = _lines(x0, x1, [x for hole in holes for x in hole[::2]])
    ys = _lines(y0, y1, [y for hole in holes for y in hole[1::2]])
    zs = _lines(0, height, [])
    light, sheets = RoomLight(x0, y0, 0, x1, y1, height, 0, 1, 1), Sheets()
    floor, wall = _finish(draws.choice(room["floors"]), draws), _finish(draws.choice(room["walls"]), draws)
    sheets.add(light, (0, 0, 0), (1, 0, 0), (0, 1, 0), xs, ys, *floor, holes)
    sheets.add(light, (0, 0, height), (0, 1, 0), (1, 0, 0), ys, xs, Material((1.2, 1.2, 1.2)), 1.0)
    sheets.add(light, (0, y1, 0), (1, 0, 0), (0, 0, 1), xs, zs, *wall)
    sheets.add(light, (x0, 0, 0), (0, 1, 0), (0, 0, 1), ys, zs, *wall)
    sheets.add(light, (x1, 0, 0), (0, -1, 0), (0, 0, 1), [-y for y in reversed(ys)], zs, *wall)
    return Part(sheets.mesh(), np.eye(4))


def lighting(draws: Draws) -> Lighting:
    """The main light comes from behind the robot, so that nothing that matters is in shade."""
    level, warmth = draws.uniform(0.7, 0.78), draws.uniform(-0.02, 0.03)
    key = Sun((draws.uniform(-0.7, 0.7), -0.7, 0.7), (0.36 + warmth, 0.35, 0.34 - warmth))
    return Lighting((level, level, level), (0.5, 0.49, 0.48), (key,))


def _finish(name: str, draws: Draws) -> tuple[Material, float]:
    tint = rgb(draws.choice(("#ffffff", "#f5efe2", "#e6eef2", "#e9f0e4")))
    return Material(tint, library.load_finish(name)), library.finishes()[name].tile_m


def _lines(low: float, high: float, cuts: list[float]) -> list[float]:
    return sorted({*np.linspace(low, high, 8).tolist(), low + 0.3, high - 0.3, *cuts})
