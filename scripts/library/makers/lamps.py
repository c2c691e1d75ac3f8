"""Lamps."""

import numpy as np

from scripts.library.colours import plain
from scripts.library.made.shapes import arc, around, ball, cylinder, lathe, tube
from scripts.library.makers.design import MUTED, PALE, Design, maker
from scripts.library.makers.parts import rod
from scripts.library.soup import Soup, join

_GLOW = plain("#fff3d2", unlit=True)


def _shade(d: Design, radius: float) -> Soup:
    if d.style == "globe":
        return ball(0.8 * radius, plain(d.colour(PALE[:2])), 14)
    cloth, height = d.pick(d.paint(PALE), d.paint(MUTED), d.pattern()), radius * d.uniform(1.1, 1.4)
    if d.style == "dome":
        return join(
            lathe(arc(radius, 0, 90, 5)[:, ::2], d.paint(), 14),
            lathe([(radius * 0.99, 0.004), (0, 0.004)], _GLOW, 14),
        )
    top = radius * (d.uniform(0.45, 0.7) if d.style == "cone" else 1)
    glow = lathe([(0.97 * min(radius, top), height * 0.5), (0, height * 0.5)], _GLOW, 14)
    return join(lathe([(radius, 0), (top, height)], cloth, 14), glow)


@maker("cone drum", "globe dome", count=6)
def table_lamp(d: Design) -> Soup:
    radius, stem = d.uniform(0.1, 0.145), d.uniform(0.16, 0.26)
    belly = radius * d.uniform(0.45, 0.65)
    urn = [(0.6 * belly, 0), (belly, stem * d.uniform(0.25, 0.5)), (0.012, stem * 0.9)]
    stick = [(belly, 0), (belly, 0.015), (0.01, 0.025)]
    base = lathe(
        [(0, 0), *d.pick(urn, stick), (0.01, stem + 0.07)], d.pick(d.paint(MUTED), d.metal(), d.wood()), 12
    )
    return join(base, _shade(d, radius).moved(z=stem))


@maker("cone drum", "globe dome", count=6)
def floor_lamp(d: Design) -> Soup:
    height, radius, frame = d.uniform(1.15, 1.4), d.uniform(0.16, 0.22), d.pick(d.metal(), d.wood())
    pole = lathe([(0, 0), (0.14, 0), (0.14, 0.02), (0.013, 0.04), (0.013, height + 0.1)], frame, 12)
    tripod = around(rod((0, 0.22, 0), (0, 0.01, height + 0.1), 0.013, frame), 3)
    return join(d.pick(pole, pole, tripod), _shade(d, radius).moved(z=height))


@maker("cone drum", "globe dome", elevation_m=1.95)
def ceiling_lamp(d: Design) -> Soup:
    drop, metal = d.uniform(0.42, 0.55), d.metal()
    cord = join(
        cylinder(0.007, drop - 0.08, metal, 6).moved(z=0.08), cylinder(0.05, 0.03, metal, 10).moved(z=drop)
    )
    return join(_shade(d, d.uniform(0.15, 0.22)), cord)


@maker("jointed", "gooseneck")
def desk_lamp(d: Design) -> Soup:
    paint, height, reach = d.pick(d.paint(), d.metal()), d.uniform(0.32, 0.42), d.uniform(0.12, 0.18)
    path = np.array([(0, 0, 0.01), (-0.06, 0, height * 0.55), (reach, 0, height)])
    if d.style == "gooseneck":
        path = np.vstack(
            [(0, 0, 0.01), arc(reach * 0.6, 180, 45, 6) + np.array([reach * 0.6, 0, height - reach * 0.4])]
        )
    head = join(
        lathe([(0.065, -0.09), (0.03, -0.01), (0, 0.01)], paint, 12),
        lathe([(0.06, -0.08), (0, -0.08)], _GLOW, 12),
    )
    lamp = join(
        cylinder(0.075, 0.02, paint, 12), tube(path, 0.009, paint, 6), head.turned(-20, "y").moved(*path[-1])
    )
    return lamp.turned(-90)
