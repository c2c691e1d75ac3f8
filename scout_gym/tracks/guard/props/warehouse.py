"""A factory's furniture, and its fork lift."""

import math
from functools import cache

from scout_gym.scenes.library import load_mesh
from scout_gym.tracks.guard.props.marks import mark, shadow
from scout_gym.tracks.guard.props.shapes import (
    BLACK,
    DARK_STEEL,
    RED,
    STEEL,
    WHITE,
    YELLOW,
    Solid,
    ball,
    box,
    cord,
    glowing,
    lathe,
    mirrored,
    panel,
    patch,
    pose,
    rod,
    weld,
)
from scout_gym.tracks.guard.props.state import ActorState

_WOOD, _ORANGE = "#c79f63", "#f06a16"


def fork_lift(state: ActorState) -> list[Solid]:
    """Its forks reach 2.1 m ahead of the origin. The driver's seat is 1 m up."""
    spin = math.degrees(state.number("travelled") / 0.3)
    wheels = [_wheel().under(pose((x, y, 0.3), pitch=spin)) for x in (-0.52, 0.52) for y in (-0.55, 0.65)]
    beacon = ball((0, 0.5, 2.2), 0.08, glowing("#ffb300" if state.time_s % 0.4 < 0.2 else "#b35400"))
    return [_truck(state.pick("paint", (YELLOW, "#f08a16", "#d8402a"))), *wheels, beacon, shadow(1.0, 1.7)]


@cache
def _truck(paint: str) -> Solid:
    side = [
        *cord([(0.46, -0.68, 0.75), (0.46, -0.48, 2.1), (0.46, 0.6, 2.1), (0.46, 0.66, 1.0)], 0.035, BLACK),
        box((0.26, 0.36), (-0.98, -0.86), (0.12, 2.35), BLACK),
        box((0.22, 0.34), (-2.1, -1.0), (0.35, 0.42), RED),
        box((0.22, 0.34), (-1.04, -0.98), (0.35, 1.1), RED),
        ball((0.46, -0.62, 1.7), 0.06, glowing("#fffbd8")),
    ]
    return weld(
        *mirrored(side),
        box((-0.5, 0.5), (-0.82, 0.9), (0.22, 0.7), paint),
        box((-0.5, 0.5), (0.0, 0.9), (0.7, 0.95), paint),
        ball((0, 0.88, 0.68), (0.54, 0.3, 0.44), DARK_STEEL),
        box((-0.4, 0.4), (-0.8, -0.58), (0.7, 1.1), paint),
        box((-0.25, 0.25), (0.38, 0.47), (0.95, 1.45), BLACK),
        box((-0.48, 0.48), (-0.5, 0.62), (2.1, 2.14), BLACK),
        *(box((-0.36, 0.36), (-0.98, -0.88), (z, z + 0.08), BLACK) for z in (0.4, 1.3, 2.27)),
        rod((0, -0.65, 1.05), (0, -0.38, 1.3), 0.025, BLACK),
        rod((0, -0.39, 1.29), (0, -0.37, 1.31), 0.16, BLACK),
        Solid(load_mesh("wooden_crate_1"), pose((0, -1.42, 0.42), size=1.6)),
    )


@cache
def _wheel() -> Solid:
    bolts = [ball((0.11, 0, 0.1), 0.03, BLACK).under(pose(pitch=angle)) for angle in (0, 120, 240)]
    tyre, hub = rod((-0.1, 0, 0), (0.1, 0, 0), 0.3, BLACK), rod((-0.11, 0, 0), (0.11, 0, 0), 0.17, STEEL)
    return weld(tyre, hub, *mirrored(bolts))


def pallet() -> list[Solid]:
    boards = [
        box((x - 0.07, x + 0.07), (-0.5, 0.5), (0.11, 0.135), _WOOD) for x in (-0.45, -0.22, 0, 0.22, 0.45)
    ]
    return [
        *boards,
        *(box((-0.52, 0.52), (y - 0.05, y + 0.05), (0, 0.11), "#a8814b") for y in (-0.45, 0, 0.45)),
    ]


def loaded_pallet() -> list[Solid]:
    places = [(x, y, z) for x in (-0.25, 0.25) for y in (-0.24, 0.24) for z in (0.135, 0.555)]
    carton = load_mesh("cardboard_box_1")
    return [*pallet(), *(Solid(carton, pose(at, size=(0.88, 1.3, 1.38))) for at in places)]


def rack() -> list[Solid]:
    """One bay, 2.6 m wide and 1 m deep, with decks 2.1 and 3.6 m up."""
    side = [box((1.26, 1.34), (y - 0.04, y + 0.04), (0, 3.7), "#2456a8") for y in (-0.5, 0.5)]
    side += [rod((1.3, -0.5, z), (1.3, 0.5, z + 0.6), 0.018, STEEL) for z in (0.2, 1.2)]
    decks = [box((-1.3, 1.3), (-0.5, 0.5), (z - 0.04, z), DARK_STEEL) for z in (2.1, 3.6)]
    beams = [
        box((-1.3, 1.3), (y - 0.03, y + 0.03), (z - 0.13, z), _ORANGE)
        for z in (2.1, 3.6)
        for y in (-0.5, 0.5)
    ]
    return [*mirrored(side), *decks, *beams]


def stocked_rack() -> list[Solid]:
    places = [(-0.62, 0, 0), (0.62, 0, 0), (-0.62, 0, 2.1), (0.62, 0, 2.1)]
    return [*rack(), *(part.under(pose(at)) for at in places for part in loaded_pallet())]


def drum(colour: str) -> list[Solid]:
    hoops = [rod((0, 0, z), (0, 0, z + 0.025), 0.3, colour) for z in (0, 0.28, 0.58, 0.86)]
    return [rod((0, 0, 0), (0, 0, 0.87), 0.285, colour), *hoops, shadow(0.45, 0.45)]


def fuel_store() -> list[Solid]:
    """A drum and two cans, marked as flammable."""
    can = [
        box((-0.18, 0.18), (-0.09, 0.09), (0, 0.42), RED),
        *cord([(-0.02, 0, 0.42), (0, 0, 0.49), (0.14, 0, 0.49), (0.16, 0, 0.42)], 0.016, RED),
        rod((-0.11, 0, 0.41), (-0.21, 0, 0.56), 0.028, BLACK, 0.6),
        panel((-0.16, 0.16), -0.095, (0.05, 0.37), mark("flame")),
    ]
    cans = [part.under(pose(at)) for at in ((-0.5, -0.2, 0), (0.15, -0.55, 0)) for part in can]
    return [*drum(RED), panel((-0.22, 0.22), -0.305, (0.4, 0.84), mark("flame")), *cans]


def bench() -> list[Solid]:
    """A steel table, 0.85 m high, with a bar clamped on it."""
    legs = [box((0.42, 0.48), (y - 0.03, y + 0.03), (0, 0.8), DARK_STEEL) for y in (-0.25, 0.25)]
    top, bar = (
        box((-0.5, 0.5), (-0.3, 0.3), (0.8, 0.85), "#7d8590"),
        box((-0.3, 0.3), (-0.24, -0.16), (0.85, 0.93), STEEL),
    )
    return [*mirrored(legs), top, bar, shadow(0.75, 0.55)]


def grinder() -> list[Solid]:
    body = cord([(0, 0.1, 0.06), (0, 0.34, 0.12)], 0.045, "#138f8a")
    return [*body, rod((-0.03, 0.04, 0.05), (0.03, 0.04, 0.05), 0.1, DARK_STEEL)]


def cone() -> list[Solid]:
    collar = lathe([(0.092, 0.3), (0.066, 0.43)], WHITE)
    return [
        box((-0.18, 0.18), (-0.18, 0.18), (0, 0.03), BLACK),
        rod((0, 0, 0), (0, 0, 0.65), 0.145, _ORANGE, 0.15),
        collar,
    ]


def railing() -> list[Solid]:
    """It is 1.5 m long."""
    hoop = cord([(-0.75, 0, 0), (-0.75, 0, 1), (0.75, 0, 1), (0.75, 0, 0)], 0.028, YELLOW)
    return [*hoop, rod((-0.75, 0, 0.55), (0.75, 0, 0.55), 0.024, YELLOW)]


def floor_paint(colour: str, height_m: float) -> list[Solid]:
    """A square metre, to be stretched."""
    return [patch((-0.5, 0.5), (-0.5, 0.5), height_m, colour)]
