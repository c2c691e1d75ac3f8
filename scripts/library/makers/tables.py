"""Tables and desks."""

from scripts.library.made.shapes import around, box, cylinder, lathe, mapped_from_above
from scripts.library.makers.cabinets import Fronts
from scripts.library.makers.design import Design, maker
from scripts.library.makers.parts import frames, legs, mirrored, rod, squared
from scripts.library.soup import Soup, join


def _table(d: Design, width: float, depth: float, height: float, shelf: bool = False) -> Soup:
    boards, thickness = d.board(), d.uniform(0.02, 0.045)
    base, under = d.pick(boards, boards, d.metal()), height - thickness
    top = box(width, depth, thickness, d.glass() if d.style == "glass" else boards)
    inner = width - d.uniform(0.03, 0.09), depth - d.uniform(0.03, 0.07)
    if d.style in ("pedestal", "tripod"):
        top = mapped_from_above(squared(cylinder(1, thickness, boards, 24), width, depth, d.pick(2, 2, 3)))
    if d.style == "pedestal":
        foot, stem = 0.3 * depth, d.uniform(0.04, 0.11) * depth
        parts = [lathe([(0, 0), (foot, 0), (foot, 0.02), (stem, 0.09), (stem, under)], base, 14)]
    elif d.style == "tripod":
        parts = [around(rod((0, 0.42 * depth, 0), (0, 0.15 * depth, under), 0.016, base), d.integer(3, 4))]
    elif d.style == "trestle":
        x, y = inner[0] * 0.4, inner[1] * 0.45
        cross = join(*(rod((x, side * y, 0.01), (x, -side * y, under), 0.022, base) for side in (-1, 1)))
        parts = [mirrored(cross), rod((-x, 0, under / 2), (x, 0, under / 2), 0.018, base)]
    elif d.style == "panel":
        parts = [mirrored(box(thickness, inner[1], under, boards).moved(x=inner[0] / 2 - thickness))]
    elif d.style in ("sled", "glass"):
        parts = [frames(*inner, under, d.metal(), d.uniform(0.02, 0.04))]
    else:
        apron = box(inner[0] - 0.05, inner[1] - 0.05, 0.06, base).moved(z=under - 0.06)
        parts = [legs(d, *inner, under, base), apron]
    if shelf and d.style in ("legs", "panel", "sled") and d.chance(0.7):
        parts.append(box(inner[0] - 0.03, inner[1] - 0.03, 0.018, boards).moved(z=0.13))
    return join(top.moved(z=under), *parts)


@maker("legs sled pedestal panel", "trestle", count=6)
def dining_table(d: Design) -> Soup:
    depth = d.uniform(0.78, 0.92)
    width = depth * 1.15 if d.style == "pedestal" else d.uniform(1.15, 1.6)
    return _table(d, width, width if d.style == "pedestal" else depth, d.uniform(0.72, 0.77))


@maker("legs panel glass pedestal", "trestle sled", count=6)
def coffee_table(d: Design) -> Soup:
    return _table(d, d.uniform(0.8, 1.2), d.uniform(0.5, 0.65), d.uniform(0.38, 0.48), shelf=True)


@maker("legs tripod pedestal", "sled", count=6)
def side_table(d: Design) -> Soup:
    side = d.uniform(0.38, 0.52)
    return _table(d, side, side, d.uniform(0.48, 0.62), shelf=True)


@maker("legs panel sled", "trestle", count=6)
def desk(d: Design) -> Soup:
    width, depth, height = d.uniform(1.1, 1.5), d.uniform(0.58, 0.72), d.uniform(0.73, 0.77)
    table, rows = _table(d, width, depth, height), d.integer(1, 3)
    if d.style == "trestle":
        return table
    drawers = Fronts(d, "slab").cabinet(0.36, depth - 0.14, 0.15 * rows, ["d" * rows])
    return join(table, drawers.moved(d.pick(-1, 1) * (width / 2 - 0.28), 0, height - 0.015 - 0.15 * rows))
