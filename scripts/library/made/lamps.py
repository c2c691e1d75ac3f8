"""Floor and ceiling lamps."""

import numpy as np

from scripts.library.colours import plain
from scripts.library.made.shapes import (
    BLACK,
    BRASS,
    STEEL,
    Models,
    arc,
    around,
    cylinder,
    lathe,
    numbered,
    tube,
)
from scripts.library.soup import Soup, join


def models() -> Models:
    yield from numbered("floor_lamp", [_pole_lamp(), _tripod_lamp(), _reading_lamp()], first=2)
    yield from numbered("ceiling_lamp", [_pendant()], first=2, elevation_m=1.95)


def _pendant() -> Soup:
    glow = lathe([(0.228, 0.02), (0, 0.02)], plain("#fff3d2", unlit=True), 24)
    cord = join(cylinder(0.006, 0.4, BLACK, 6).moved(z=0.12), cylinder(0.055, 0.03, BLACK, 14).moved(z=0.52))
    return join(_shade(0.23, 0.23, 0.2, "#f3ead8"), glow, cord)


def _shade(bottom_radius: float, top_radius: float, height: float, colour: str) -> Soup:
    cloth = lathe([(bottom_radius, 0), (top_radius, height)], plain(colour), 24)
    spoke = tube([(0, 0, height - 0.08), (top_radius - 0.002, 0, height - 0.008)], 0.003, STEEL, 4)
    return join(cloth, around(spoke, 3))


def _pole_lamp() -> Soup:
    pole = lathe(
        [(0, 0), (0.15, 0), (0.15, 0.018), (0.014, 0.035), (0.012, 0.1), (0.012, 1.5), (0, 1.5)], BRASS, 16
    )
    return join(pole, _shade(0.21, 0.14, 0.28, "#f6e9cb").moved(z=1.3))


def _tripod_lamp() -> Soup:
    legs = around(tube([(0, 0.27, 0), (0, 0.02, 1.14)], (0.011, 0.016), plain("#60412c")), 3)
    neck = join(cylinder(0.04, 0.05, BLACK, 12), cylinder(0.01, 0.3, BLACK, 8)).moved(z=1.11)
    return join(legs, neck, _shade(0.22, 0.22, 0.28, "#efe6d6").moved(z=1.2))


def _reading_lamp() -> Soup:
    path = np.vstack([(0, 0, 0.02), arc(0.17, 180, 0, 9) + np.array([0.17, 0, 1.45])])
    dome = lathe([(0.13, 0), (0.12, 0.05), (0.09, 0.1), (0.04, 0.135), (0, 0.14)], BLACK)
    glow = lathe([(0, 0.01), (0.126, 0.01)], plain("#fff3d2", unlit=True))
    return join(
        cylinder(0.15, 0.025, BLACK), tube(path, 0.011, BRASS), join(dome, glow).moved(0.34, 0, 1.32)
    ).turned(-90)
