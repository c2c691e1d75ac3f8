"""What the library lacks for a home: things that open, burn, pour or are hollow."""

import math
from functools import cache

import numpy as np

from scout_gym.scenes.homes.builder.window_views import window_view
from scout_gym.tracks.guard.props.effects import tongue
from scout_gym.tracks.guard.props.marks import mark
from scout_gym.tracks.guard.props.shapes import (
    BLACK,
    DARK_STEEL,
    RED,
    STEEL,
    WHITE,
    Solid,
    ball,
    box,
    cord,
    glowing,
    lathe,
    mirrored,
    panel,
    pose,
    rod,
    weld,
)
from scout_gym.tracks.guard.props.state import ActorState
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Material

_GLASS = Material((0.7, 0.85, 0.95), opacity=0.35, alpha_mode="blend", double_sided=True)


def chef_knife() -> list[Solid]:
    """Its edge lies along X through the origin, and its handle is towards +X."""
    half = [(0, -0.13), (0.02, -0.1), (0.038, -0.05), (0.047, 0.02), (0.048, 0.11), (0.048, 0.11), (0, 0.11)]
    flat = pose((0, 0, 0.036), roll=90, size=(0.75, 0.03, 1))
    edge = pose((0, 0, 0.03), roll=90, size=(0.75, 0.015, 1))
    return [
        lathe(half, glowing("#aeb7c2")).under(flat),
        lathe(half, glowing("#ffffff")).under(edge),
        *cord([(0.115, 0, 0.055), (0.22, 0, 0.058)], 0.015, BLACK),
    ]


def cucumber() -> list[Solid]:
    parts = cord([(-0.19, 0, 0.024), (0.04, 0, 0.024)], 0.024, "#2d7a2c")
    for x, y in ((0.12, 0.01), (0.16, -0.03), (0.19, 0.025), (0.125, -0.055)):
        parts += [
            rod((x, y, 0), (x, y, 0.007), 0.024, "#2d7a2c"),
            rod((x, y, 0), (x, y, 0.008), 0.02, "#d6ecb0"),
        ]
    return parts


def washer() -> list[Solid]:
    """A front loader with its door open and laundry in its drum, whose mouth is at (0, -0.33, 0.46)."""
    facing = pose((0, -0.33, 0.46), pitch=90)
    drum = [(0.235, 0), (0.27, -0.05), (0.27, -0.5), (0.27, -0.5), (0, -0.5)]
    ring = [(0.265, 0), (0.265, 0.02), (0.235, 0.025), (0.225, 0)]
    door = weld(lathe([*ring, (0.18, 0.02), (0.18, 0)], STEEL), lathe([(0.18, 0.01), (0, -0.05)], _GLASS))
    heap = [
        (-0.13, -0.2, "#3d78c9"),
        (0.12, -0.21, "#f1f1f1"),
        (0.0, -0.24, "#43a67a"),
        (0.0, -0.04, "#8d5bbd"),
    ]
    return [
        *_front_plate(facing),
        *mirrored([box((0.33, 0.34), (-0.33, 0.33), (0, 0.8), WHITE)]),
        box((-0.34, 0.34), (-0.33, 0.33), (0, 0.125), WHITE),
        box((-0.34, 0.34), (-0.335, 0.33), (0.795, 0.93), WHITE),
        lathe(drum, "#4b515a").under(facing),
        lathe(ring, STEEL).under(facing),
        door.under(pose((-0.27, -0.35, 0.46), yaw=-125) @ pose((0.27, 0, 0), pitch=90)),
        box((-0.3, -0.12), (-0.34, -0.33), (0.82, 0.9), "#d9dce0"),
        rod((0, -0.33, 0.86), (0, -0.36, 0.86), 0.04, STEEL),
        box((0.08, 0.2), (-0.34, -0.33), (0.835, 0.885), BLACK),
        rod((0.26, -0.33, 0.86), (0.26, -0.345, 0.86), 0.022, glowing("#35d461")),
        *(
            box((-0.1, 0.1), (-0.07, 0.07), (0, 0.022), colour).under(
                pose(
                    (x, y, 0.25 + 0.024 * fold),
                    40 * fold + 300 * x,
                    14 - 11 * fold,
                    9 * (-1) ** fold - 150 * x,
                )
            )
            for x, y, colour in heap
            for fold in range(4)
        ),
    ]


def _front_plate(facing: Array) -> list[Solid]:
    """A square with a round hole: a ring, with its corners filled in."""
    corners = [box((0.19, 0.34), (-0.329, -0.32), z, WHITE) for z in ((0.12, 0.27), (0.65, 0.8))]
    sides = [box((0.26, 0.34), (-0.329, -0.32), (0.12, 0.8), WHITE)]
    caps = [box((-0.34, 0.34), (-0.329, -0.32), z, WHITE) for z in ((0.12, 0.2), (0.72, 0.8))]
    return [lathe([(0.335, 0), (0.24, 0)], WHITE).under(facing), *mirrored(corners + sides), *caps]


def gas_hob(state: ActorState) -> list[Solid]:
    """Its front left burner, at (-0.16, -0.1), is lit. Pans stand 0.06 m up."""
    flames = []
    for number in range(18):
        height = 0.05 + 0.008 * math.sin(19 * state.time_s + 2.4 * number)
        around = pose((-0.16, -0.1, 0.022), yaw=20 * number)
        flames.append(tongue(np.array([0.06, 0, 0]), 0.011, height, 48, "#2b7bff").under(around))
        flames.append(tongue(np.array([0.06, 0, 0.008]), 0.006, 0.6 * height, 42, "#b8e6ff").under(around))
    return [_hob(), *flames]


@cache
def _hob() -> Solid:
    parts = [box((-0.33, 0.33), (-0.28, 0.26), (0, 0.012), "#2a2c30")]
    for x, y in ((-0.16, -0.1), (0.16, -0.1), (-0.16, 0.14), (0.16, 0.14)):
        parts += [rod((x, y, 0), (x, y, 0.026), 0.06, STEEL), rod((x, y, 0), (x, y, 0.034), 0.045, BLACK)]
        prong = cord([(0.11, 0, 0.01), (0.11, 0, 0.055), (0.05, 0, 0.055)], 0.005, DARK_STEEL)
        parts += [part.under(pose((x, y, 0), yaw)) for yaw in (45, 135, 225, 315) for part in prong]
    return weld(
        *parts, *(rod((x, -0.25, 0), (x, -0.25, 0.035), 0.018, STEEL) for x in (-0.09, -0.03, 0.03, 0.09))
    )


def spray_can() -> list[Solid]:
    return [
        rod((0, 0, 0), (0, 0, 0.18), 0.043, "#2a62c9"),
        lathe([(0.044, 0.18), (0.036, 0.2), (0.016, 0.213), (0, 0.213)], STEEL),
        rod((0, 0, 0.21), (0, 0, 0.238), 0.012, WHITE),
        rod((0, 0, 0.229), (-0.03, 0, 0.229), 0.004, RED),
        panel((-0.048, 0.048), -0.044, (0.045, 0.141), mark("flame")),
    ]


def bottle(colour: str, label: str) -> list[Solid]:
    """It hangs from its mouth, which is the origin."""
    outline = [(0, -0.27), (0.065, -0.27), (0.068, -0.25), (0.068, -0.11), (0.024, -0.05), (0.02, -0.02)]
    return [
        lathe(outline, colour).under(pose(size=(1, 0.65, 1))),
        rod((0, 0, -0.025), (0, 0, 0), 0.021, WHITE),
        panel((-0.06, 0.06), -0.046, (-0.24, -0.12), mark(label)),
    ]


def beaker(state: ActorState) -> list[Solid]:
    colour = state.pick("colour", ("#f0527c", "#f5b800", "#ee5a2a"))
    handle = cord([(0.045, 0, 0.08), (0.08, 0, 0.075), (0.078, 0, 0.035), (0.04, 0, 0.025)], 0.007, colour)
    return [lathe([(0, 0), (0.038, 0), (0.052, 0.1), (0.048, 0.1), (0.035, 0.01)], colour), *mirrored(handle)]


def power_strip() -> list[Solid]:
    """It lies along X, switched on, with a lead to a socket in a wall at x = 0.5."""
    parts = [
        box((-0.24, 0.24), (-0.06, 0.06), (0, 0.05), WHITE),
        box((0.485, 0.5), (-0.07, 0.07), (0.28, 0.42), WHITE),
    ]
    parts.append(box((-0.22, -0.17), (-0.035, 0.035), (0.05, 0.062), glowing("#ff2a1a")))
    for x in (-0.1, 0, 0.1):
        parts.append(rod((x, 0, 0.04), (x, 0, 0.052), 0.04, "#a9adb3"))
        parts += [ball((x + dx, 0, 0.052), 0.009, BLACK) for dx in (-0.017, 0.017)]
    lead = [(0.19, 0, 0.1), (0.24, 0.02, 0.16), (0.33, 0.05, 0.02), (0.44, 0.02, 0.04), (0.45, 0, 0.35)]
    plugs = [
        rod((0.19, 0, 0.05), (0.19, 0, 0.1), 0.035, BLACK),
        rod((0.44, 0, 0.35), (0.49, 0, 0.35), 0.035, BLACK),
    ]
    return [*parts, *plugs, *cord(lead, 0.009, BLACK)]


def open_window() -> list[Solid]:
    """High over a town. The origin is where its sill meets the wall."""
    bars = [box((0, 0.5), (-0.02, 0.02), z, WHITE) for z in ((0, 0.05), (0.6, 0.63), (1.2, 1.25))]
    bars += [box(x, (-0.02, 0.02), (0, 1.25), WHITE) for x in ((0, 0.045), (0.455, 0.5))]
    sash = weld(*bars, panel((0, 0.5), 0, (0, 1.25), _GLASS)).under(pose((0.57, -0.04, 0.02), yaw=-55))
    return [
        panel((-0.55, 0.55), -0.01, (0, 1.3), Material(texture=window_view("town"), unlit=True)),
        box((-0.66, 0.66), (-0.2, 0), (-0.05, 0), WHITE),
        box((-0.62, 0.62), (-0.05, 0), (1.28, 1.35), WHITE),
        *mirrored([box((0.55, 0.62), (-0.05, 0), (0, 1.3), WHITE), sash]),
    ]


def door() -> list[Solid]:
    panels = [box((0.05, 0.34), (-0.05, 0), z, "#a57a4c") for z in ((0.2, 0.85), (1.05, 1.85))]
    return [
        box((-0.5, 0.5), (-0.03, 0), (0, 2.1), WHITE),
        box((-0.43, 0.43), (-0.04, 0), (0, 2.03), "#b98c5a"),
        ball((0.37, -0.08, 0.97), 0.03, STEEL),
        *mirrored(panels),
    ]
