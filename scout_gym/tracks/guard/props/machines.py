"""A press, a boiler and a pit in the floor."""

from functools import cache

from scout_gym.tracks.guard.props.marks import DIAL_SWEEP_DEG, mark, shadow
from scout_gym.tracks.guard.props.shapes import (
    BLACK,
    DARK_STEEL,
    RED,
    STEEL,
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

_PAINTS = ("#3d7d63", "#39679e", "#5b7482")
_BED_M = 0.95


def press(state: ActorState) -> list[Solid]:
    """`gap` is the height of its ram over its bed. `power`, 0 or 1, turns its lamp from green to red."""
    ram, live = _BED_M + state.number("gap"), state.number("power") > 0.5
    return [
        _press_frame(state.pick("paint", _PAINTS)),
        box((-0.36, 0.36), (-0.3, 0.25), (ram, ram + 0.14), DARK_STEEL),
        panel((-0.36, 0.36), -0.302, (ram + 0.02, ram + 0.12), mark("stripes")),
        rod((0, 0, ram + 0.14), (0, 0, 1.75), 0.1, "#dfe3e8"),
        ball((-0.12, -0.33, 1.86), 0.075, glowing("#16391f" if live else "#35f06a")),
        ball((0.12, -0.33, 1.86), 0.075, glowing("#ff2616" if live else "#451512")),
    ]


@cache
def _press_frame(paint: str) -> Solid:
    return weld(
        box((-0.45, 0.45), (-0.35, 0.6), (0, _BED_M - 0.08), paint),
        box((-0.48, 0.48), (-0.38, 0.3), (_BED_M - 0.08, _BED_M), STEEL),
        panel((-0.45, 0.45), -0.352, (0.74, 0.85), mark("stripes")),
        box((-0.42, 0.42), (0.3, 0.6), (0.8, 1.8), "#2c343b"),
        box((-0.45, 0.45), (-0.32, 0.6), (1.72, 2.0), paint),
        rod((0, 0, 2.0), (0, 0, 2.4), 0.2, paint),
        *cord([(0.15, 0, 2.3), (0.5, 0.2, 2.35), (0.55, 0.45, 1.9), (0.5, 0.5, 0.4)], 0.025, BLACK),
        shadow(0.85, 0.85),
    )


def safety_block() -> list[Solid]:
    """The post that holds a ram up while someone works under it."""
    plates = [box((-0.08, 0.08), (-0.08, 0.08), (z, z + 0.03), RED) for z in (0, 0.47)]
    return [box((-0.055, 0.055), (-0.055, 0.055), (0, 0.5), "#ff6d12"), *plates]


def boiler(state: ActorState) -> list[Solid]:
    """`pressure`, 0 to 1, turns its needle. A joint is at (0.85, -0.1, 1.3) and a vent at (-0.62, 0, 2.1)."""
    needle = rod((0, 0, -0.05), (0, 0, 0.27), 0.032, BLACK, 0.3)
    turn = pose((0, -0.62, 1.35), roll=DIAL_SWEEP_DEG * (state.number("pressure") - 0.5))
    return [_vessel(state.pick("paint", _PAINTS)), needle.under(turn)]


@cache
def _vessel(paint: str) -> Solid:
    tank = [(0, 0.2), (0.35, 0.25), (0.5, 0.45), (0.5, 1.7), (0.38, 1.92), (0, 2.02)]
    wheel = lathe([(0.11, 0), (0.14, -0.015), (0.14, 0.015), (0.11, 0)], RED)
    spokes = [rod((-0.12, 0, 0), (0.12, 0, 0), 0.012, RED).under(pose(yaw=yaw)) for yaw in (0, 90)]
    return weld(
        lathe(tank, paint),
        *mirrored([rod((0.35, y, 0), (0.35, y, 0.4), 0.04, DARK_STEEL) for y in (-0.25, 0.25)]),
        *cord([(0.4, -0.1, 1.3), (0.85, -0.1, 1.3), (0.85, -0.1, 0)], 0.07, STEEL),
        *(rod((0.85, -0.1, z), (0.85, -0.1, z + 0.05), 0.12, DARK_STEEL) for z in (1.12, 0.4)),
        *cord([(-0.4, 0, 1.6), (-0.62, 0, 1.6), (-0.62, 0, 2.1)], 0.045, STEEL),
        weld(wheel, *spokes).under(pose((0.85, -0.22, 0.8), pitch=90)),
        rod((0, -0.45, 1.35), (0, -0.58, 1.35), 0.32, BLACK),
        panel((-0.3, 0.3), -0.585, (1.05, 1.65), mark("dial")),
        ball((0, -0.61, 1.35), 0.04, BLACK),
        shadow(0.85, 0.85),
    )


def pit() -> list[Solid]:
    """The shaft under a hole of 1.2 m square. It darkens with depth, and has a ladder."""
    parts = [patch((-0.6, 0.6), (-0.6, 0.6), -2, glowing("#050506"))]
    for top, bottom, grey in ((0, -0.12, "#55565a"), (-0.12, -0.35, "#26272a"), (-0.35, -2, "#0e0f10")):
        parts += [
            panel((-0.6, 0.6), 0.6, (bottom, top), glowing(grey)).under(pose(yaw=90 * n)) for n in range(4)
        ]
    rungs = [rod((-0.2, 0.55, z), (0.2, 0.55, z), 0.014, DARK_STEEL) for z in (-0.2, -0.42, -0.64)]
    return [*parts, *rungs, *mirrored([rod((0.2, 0.55, -0.06), (0.2, 0.55, -1.5), 0.016, DARK_STEEL)])]


def pit_cover() -> list[Solid]:
    top = patch((-0.6, 0.6), (-0.6, 0.6), 0.032, mark("tread"))
    return [box((-0.6, 0.6), (-0.6, 0.6), (0.005, 0.03), YELLOW), top]
