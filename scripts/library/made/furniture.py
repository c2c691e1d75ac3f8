"""Side tables, nightstands, ottomans and low cabinets."""

import numpy as np

from scout_gym.world.mesh import Material
from scripts.library.colours import BODY, plain, textured
from scripts.library.made.canvas import wood
from scripts.library.made.shapes import (
    BLACK,
    BRASS,
    Models,
    around,
    at_corners,
    box,
    cylinder,
    lathe,
    mapped_from_above,
    numbered,
    tube,
)
from scripts.library.soup import Soup, join

_OAK, _WALNUT = plain("#bd9462"), plain("#60412c")


def models() -> Models:
    oak, walnut = textured(wood("#c49a66")), textured(wood("#6b4831"))
    yield from numbered("side_table", [_tripod_table(oak), _square_table(walnut), _pedestal_table()])
    yield from numbered("nightstand", [_nightstand(BODY, _OAK), _nightstand(walnut, _WALNUT)], first=3)
    yield from numbered("ottoman", [_round_ottoman(), _square_ottoman()])
    yield from numbered("coffee_table", [_coffee_table(oak)], first=3)
    stands = [
        _cabinet(1.5, 0.34, "door open door", oak, BODY),
        _cabinet(1.3, 0.32, "open door", walnut, walnut),
    ]
    yield from numbered("tv_stand", stands, first=2)
    boards = [
        _cabinet(1.4, 0.62, "door door door", walnut, walnut),
        _cabinet(0.95, 0.66, "door door", oak, BODY),
    ]
    yield from numbered("sideboard", boards)


def _cabinet(width: float, height: float, bays: str, carcass: Material, doors: Material) -> Soup:
    """On legs, with a door or two open shelves in each bay."""
    depth, board, kinds = 0.4, 0.02, bays.split()
    pitch, inside = (width - board) / len(kinds), height - 2 * board
    edges = (np.arange(len(kinds) + 1) - len(kinds) / 2) * pitch
    parts = [box(width, depth, board, carcass).moved(z=z) for z in (0, height - board)]
    parts += [box(board, depth, inside, carcass).moved(x=x, z=board) for x in edges]
    for kind, x in zip(kinds, edges[:-1] + pitch / 2, strict=True):
        parts.append(box(pitch - board, 0.01, inside, carcass).moved(x, depth / 2 - 0.005, board))
        if kind == "open":
            parts.append(box(pitch - board, depth - 0.03, 0.015, carcass).moved(x=x, z=height / 2 - 0.008))
        else:
            door = box(pitch - board - 0.008, 0.018, inside - 0.008, doors)
            handle = box(0.11, 0.02, 0.012, BRASS).moved(y=-0.018, z=inside - 0.07)
            parts.append(join(door, handle).moved(x, 0.012 - depth / 2, board + 0.004))
    legs = at_corners(lathe([(0, 0), (0.013, 0), (0.023, 0.16)], _WALNUT, 10), width / 2 - 0.09, 0.14)
    return join(legs, join(*parts).moved(z=0.16))


def _coffee_table(boards: Material) -> Soup:
    legs = at_corners(lathe([(0, 0), (0.014, 0), (0.025, 0.39)], _OAK, 10), 0.47, 0.22)
    top, shelf = box(1.1, 0.58, 0.03, boards, 0.005), box(0.96, 0.45, 0.018, boards)
    return join(legs, top.moved(z=0.39), shelf.moved(z=0.14))


def _tripod_table(top: Material) -> Soup:
    leg = tube([(0, 0.21, 0), (0, 0.13, 0.5)], (0.011, 0.019), _OAK)
    return join(mapped_from_above(cylinder(0.24, 0.025, top, 28)).moved(z=0.495), around(leg, 3))


def _square_table(top: Material) -> Soup:
    legs = at_corners(box(0.035, 0.035, 0.52, _WALNUT), 0.195, 0.195)
    return join(legs, box(0.46, 0.46, 0.03, top).moved(z=0.52), box(0.4, 0.4, 0.02, top).moved(z=0.15))


def _pedestal_table() -> Soup:
    stem = lathe([(0, 0), (0.15, 0), (0.15, 0.012), (0.02, 0.03), (0.014, 0.08), (0.014, 0.53)], BLACK)
    return join(stem, cylinder(0.22, 0.022, BODY, 28).moved(z=0.53))


def _nightstand(body: Material, legs: Material) -> Soup:
    knob = cylinder(0.013, 0.02, BRASS, 10).turned(90, "x").moved(y=-0.008, z=0.08)
    drawer = join(box(0.41, 0.016, 0.16, body), knob)
    return join(
        at_corners(lathe([(0, 0), (0.012, 0), (0.02, 0.16)], legs, 10), 0.18, 0.14),
        box(0.45, 0.37, 0.38, body).moved(z=0.16),
        box(0.42, 0.004, 0.345, BLACK).moved(y=-0.187, z=0.178),
        *(drawer.moved(y=-0.196, z=z) for z in (0.185, 0.355)),
    )


def _round_ottoman() -> Soup:
    profile = [(0.22, 0.04), (0.245, 0.07), (0.25, 0.2), (0.245, 0.34), (0.23, 0.38), (0.19, 0.4), (0, 0.405)]
    return join(cylinder(0.225, 0.04, _WALNUT, 24), lathe(profile, BODY, 24))


def _square_ottoman() -> Soup:
    legs = at_corners(lathe([(0, 0), (0.014, 0), (0.024, 0.14)], _OAK, 10), 0.26, 0.18)
    return join(
        legs,
        box(0.62, 0.46, 0.16, BODY, 0.015).moved(z=0.14),
        box(0.63, 0.47, 0.12, BODY, 0.035).moved(z=0.29),
    )
