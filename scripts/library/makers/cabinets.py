"""Cabinets, kitchen units and shelves."""

from collections.abc import Sequence

import numpy as np

from scout_gym.world.mesh import Material
from scripts.library.colours import BODY, plain
from scripts.library.made.shapes import STEEL, at_corners, box, lathe, panel
from scripts.library.makers.design import MUTED, Design, maker
from scripts.library.makers.parts import CHINA, DARK, disc, hollow, legs, mirrored, rod, spaced, squared, tap
from scripts.library.soup import Soup, join

_BOARD_M = 0.018
_FRONTS = "slab framed", "slatted"
_WORKTOPS = ("#3a3c40", "#d9d6cf", "#9a9790", "#b98f5e", "#6b4831")


class Fronts:
    """The doors, drawers and handles of one piece of furniture, or of one kitchen."""

    def __init__(self, d: Design, style: str, face: Material | None = None) -> None:
        self.style, self.face = style, face or d.board()
        self.carcass, metal = d.pick(self.face, self.face, d.wood()), d.metal()
        bar = box(d.uniform(0.09, 0.16), 0.022, 0.012, metal).moved(y=-0.011)
        self.handle = d.pick(bar, bar, disc(d.uniform(0.012, 0.018), 0.024, metal, 6))

    def cabinet(self, width: float, depth: float, height: float, bays: Sequence[str]) -> Soup:
        """Each bay lists its cells from the bottom up: `D` a door, `d` a drawer and `o` an open shelf."""
        pitch, inside = (width - _BOARD_M) / len(bays), height - 2 * _BOARD_M
        parts = [box(width, depth, _BOARD_M, self.carcass).moved(z=z) for z in (0, height - _BOARD_M)]
        for x in np.linspace(-1, 1, len(bays) + 1) * (width - _BOARD_M) / 2:
            parts.append(box(_BOARD_M, depth, inside, self.carcass).moved(x=x, z=_BOARD_M))
        parts.append(box(width - 0.01, 0.008, inside, self.carcass).moved(y=depth / 2 - 0.006, z=_BOARD_M))
        for number, (x, cells) in enumerate(zip(spaced(len(bays), width - _BOARD_M), bays, strict=True)):
            shares = np.array([3.0 if cell == "D" else 1.0 for cell in cells])
            heights, z = shares / shares.sum() * inside, _BOARD_M
            for cell, tall in zip(cells, heights, strict=True):
                if cell != "o":
                    parts.append(panel(pitch - _BOARD_M, tall, DARK).moved(x, 0.004 - depth / 2, z))
                    front = self._front(pitch - _BOARD_M - 0.008, tall - 0.008, cell, (-1) ** number)
                    parts.append(front.moved(x, -depth / 2 - 0.004, z + 0.004))
                elif z > _BOARD_M:
                    parts.append(box(pitch - _BOARD_M, depth - 0.02, _BOARD_M, self.carcass).moved(x=x, z=z))
                z += tall
        return join(*parts)

    def _front(self, width: float, height: float, cell: str, side: int) -> Soup:
        parts = [box(width, 0.012, height, self.face)]
        if self.style == "framed" and height > 0.2:
            rail = box(width - 0.1, 0.01, 0.05, self.face).moved(y=-0.011)
            stile = box(0.05, 0.01, height, self.face).moved(width / 2 - 0.025, -0.011)
            parts += [mirrored(stile), rail, rail.moved(z=height - 0.05)]
        if self.style == "slatted":
            groove = panel(0.005, height, plain("#00000060")).moved(y=-0.0075)
            parts += [groove.moved(x=x) for x in spaced(round(width / 0.07), width)]
        handle = self.handle.moved(y=-0.006, z=height * 0.6)
        if cell == "D":
            handle = self.handle.turned(90, "y").moved(side * (width / 2 - 0.035), -0.012, height * 0.55)
        return join(*parts, handle)


def _standing(d: Design, width: float, depth: float, height: float, bays: Sequence[str]) -> Soup:
    """A cabinet on legs or on a plinth."""
    fronts, lift = Fronts(d, d.style), d.pick(0.06, d.uniform(0.1, 0.17))
    base = box(width - 0.04, depth - 0.05, lift, fronts.carcass)
    if lift > 0.06:
        base = legs(d, width - 0.05, depth - 0.05, lift, d.pick(d.wood(), d.metal()))
    return join(base, fronts.cabinet(width, depth, height - lift, bays).moved(z=lift))


@maker(*_FRONTS, count=6)
def nightstand(d: Design) -> Soup:
    bays = [d.pick("dd", "od", "ddd", "D")]
    return _standing(d, d.uniform(0.38, 0.5), d.uniform(0.34, 0.4), d.uniform(0.48, 0.6), bays)


@maker(*_FRONTS, count=6)
def dresser(d: Design) -> Soup:
    columns, rows = d.integer(1, 2), d.integer(3, 4)
    width = d.uniform(0.7, 0.9) + 0.35 * (columns - 1)
    return _standing(
        d, width, d.uniform(0.4, 0.48), 0.15 + rows * d.uniform(0.19, 0.22), ["d" * rows] * columns
    )


@maker(*_FRONTS, count=6)
def wardrobe(d: Design) -> Soup:
    doors = d.integer(2, 3)
    width = doors * d.uniform(0.4, 0.48)
    return _standing(d, width, d.uniform(0.52, 0.6), d.uniform(1.8, 2.1), [d.pick("D", "D", "dD")] * doors)


@maker(*_FRONTS, count=6)
def sideboard(d: Design) -> Soup:
    bays = d.pick(["D", "D"], ["D", "ddd", "D"], ["Dd", "Dd", "Dd"], ["D", "oo", "D"])
    return _standing(d, len(bays) * d.uniform(0.42, 0.5), d.uniform(0.38, 0.44), d.uniform(0.74, 0.9), bays)


@maker(*_FRONTS)
def tv_stand(d: Design) -> Soup:
    bays = d.pick(["D", "o", "D"], ["o", "dd"], ["d", "o", "o"])
    return _standing(d, d.uniform(1.3, 1.6), d.uniform(0.36, 0.42), d.uniform(0.42, 0.54), bays)


@maker("slab", count=2)
def filing_cabinet(d: Design) -> Soup:
    rows, fronts = d.integer(2, 4), Fronts(d, "slab", d.paint(MUTED))
    return fronts.cabinet(d.uniform(0.38, 0.44), d.uniform(0.48, 0.56), rows * 0.31, ["d" * rows])


@maker("open cupboard", "cubes", count=6)
def bookcase(d: Design) -> Soup:
    rows, width = d.integer(4, 5), d.uniform(0.6, 0.95)
    bays = {"open": ["o" * rows], "cupboard": ["d" + "o" * (rows - 1)], "cubes": ["o" * rows] * 2}[d.style]
    return Fronts(d, "slab").cabinet(width, d.uniform(0.29, 0.34), rows * d.uniform(0.35, 0.39), bays)


@maker("posts", "ladder", count=6)
def shelves(d: Design) -> Soup:
    width, depth, rows, pitch = (
        d.uniform(0.55, 0.9),
        d.uniform(0.3, 0.38),
        d.integer(3, 4),
        d.uniform(0.36, 0.42),
    )
    boards, frame, height = d.board(), d.pick(d.metal(), d.wood()), 0.16 + (rows - 1) * pitch + 0.06
    x, lean = width / 2 + 0.01, 0.1 * (d.style == "ladder")
    parts = [at_corners(box(0.025, 0.025, height, frame), x, depth / 2 - 0.013)]
    if lean:
        front = rod((x, -depth / 2, 0), (x, lean - depth / 2, height), 0.014, frame)
        parts = [mirrored(join(front, rod((x, depth / 2, 0), (x, depth / 2, height), 0.014, frame)))]
    for z in 0.14 + pitch * np.arange(rows):
        cut = lean * z / height
        parts.append(box(width, depth - cut, 0.022, boards).moved(y=cut / 2, z=z))
    return join(*parts)


@maker("bracket floating", "ends", elevation_m=1.2)
def wall_shelf(d: Design) -> Soup:
    width, depth, boards = d.uniform(0.6, 1.0), d.uniform(0.2, 0.25), d.wood()
    board = box(width, depth, d.uniform(0.038, 0.05) if d.style == "floating" else 0.024, boards)
    if d.style == "bracket":
        strut = rod((0, depth / 2 - 0.01, -0.13), (0, -depth / 4, 0), 0.008, d.metal())
        return join(board, mirrored(strut.moved(x=width * 0.36)))
    if d.style == "ends":
        return join(board, mirrored(box(0.02, depth, 0.15, boards).moved(x=width / 2 + 0.01, z=-0.02)))
    return board


def _unit(d: Design, bays: Sequence[str], sink: bool = False) -> Soup:
    """A kitchen's floor unit. Every draw comes before the first difference, so that a family matches."""
    fronts, worktop, width = Fronts(d, d.style, BODY), d.paint(_WORKTOPS), d.uniform(0.52, 0.6)
    height, metal = d.uniform(0.83, 0.87), d.metal()
    body = fronts.cabinet(width, 0.55, height - 0.1, bays).moved(z=0.1)
    parts = [box(width, 0.48, 0.1, DARK).moved(y=0.03)]
    if not sink:
        return join(*parts, body, box(width, 0.6, 0.035, worktop).moved(y=-0.025, z=height))
    body = body.select(body.corners[..., 2].min(axis=1) < height - _BOARD_M - 1e-4)
    rims = [box(width, deep, 0.053, worktop).moved(y=y) for deep, y in ((0.08, -0.285), (0.14, 0.205))]
    rims.append(mirrored(box(0.06, 0.38, 0.053, worktop).moved(width / 2 - 0.03, -0.055)))
    basin = box(width - 0.125, 0.375, 0.17, STEEL).moved(y=-0.055, z=height - 0.134)
    parts += [join(*rims).moved(z=height - _BOARD_M), basin.select(basin.area_vectors[:, 2] <= 1e-9)]
    return join(*parts, body, tap(metal, 0.26).moved(y=0.2, z=height + 0.035))


@maker(*_FRONTS, family="kitchen")
def base_cabinet(d: Design) -> Soup:
    return _unit(d, ["D"])


@maker(*_FRONTS, family="kitchen")
def drawer_cabinet(d: Design) -> Soup:
    return _unit(d, ["ddd"])


@maker(*_FRONTS, family="kitchen")
def sink_cabinet(d: Design) -> Soup:
    return _unit(d, ["D", "D"], sink=True)


@maker(*_FRONTS, family="kitchen", elevation_m=1.45)
def wall_cabinet(d: Design) -> Soup:
    return Fronts(d, d.style, BODY).cabinet(0.51, d.uniform(0.3, 0.34), d.uniform(0.58, 0.72), ["D"])


@maker(*_FRONTS)
def vanity(d: Design) -> Soup:
    width, height = d.uniform(0.75, 0.95), d.uniform(0.8, 0.84)
    bowl = hollow([(0.6, 0), (0.92, 0.05), (1, 0.11)], CHINA, CHINA, 16)
    drain = lathe([(0.02, 0.01), (0, 0.01)], DARK, 8)
    basin = join(squared(bowl, 0.38, 0.3, d.pick(2, 5)), drain).moved(y=-0.05)
    top = join(basin, tap(d.metal(), 0.24).moved(y=0.16)).moved(
        x=d.pick(-1, 0, 1) * (width / 2 - 0.24), z=height
    )
    return join(_standing(d, width, 0.46, height, d.pick(["D", "D"], ["dd"])), top)
