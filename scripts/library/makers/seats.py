"""Chairs, stools, sofas and beds."""

import numpy as np

from scout_gym.world.mesh import Material
from scripts.library.colours import BODY
from scripts.library.made.shapes import arc, around, ball, box, cylinder, lathe, tube
from scripts.library.makers.design import MUTED, PALE, Design, maker
from scripts.library.makers.parts import DARK, disc, frames, legs, mirrored, rod, spaced, squared
from scripts.library.soup import Soup, join


def _upholstery(d: Design) -> Material:
    return d.pick(BODY, BODY, d.paint(MUTED))


def _back(d: Design, width: float, height: float, frame: Material, cloth: Material) -> Soup:
    """A chair's back or a bed's head, upright on the origin."""
    x = width / 2 - 0.016
    parts = [mirrored(box(0.032, 0.03, height, frame).moved(x=x))]
    rail = box(2 * x, 0.022, d.uniform(0.04, 0.07), frame)
    top = height - rail.size_m[2] - 0.005
    if d.style == "ladder":
        parts += [rail.moved(z=z) for z in np.linspace(top, 0.12, d.integer(2, 4))]
    elif d.style == "spindle":
        count = round(width / d.uniform(0.07, 0.11))
        parts += [
            rail.moved(z=top),
            *(rod((u, 0, 0), (u, 0, top), 0.008, frame) for u in spaced(count, 2 * x)),
        ]
    elif d.style == "cross":
        parts += [rail.moved(z=top), mirrored(rod((-x, 0, 0.04), (x, 0, top), 0.012, frame))]
    elif d.style == "hoop":
        hoop = arc(1, 0, 180, 9) * (x, 1, height * 0.55) + (0, 0, height * 0.45)
        parts = [tube(np.vstack([(x, 0, 0), hoop, (-x, 0, 0)]), 0.014, frame, 6)]
        for u in spaced(round(width / 0.11), 2 * x):
            parts.append(
                rod((u, 0, 0), (u, 0, height * (0.45 + 0.54 * np.sqrt(1 - (u / x) ** 2))), 0.007, frame)
            )
    else:
        share = d.uniform(0.5, 0.9)
        pad = box(width + 0.01, 0.06, height * share, cloth if d.style == "padded" else frame, 0.012)
        parts.append(pad.moved(z=height * (1 - share) + 0.01))
    return join(*parts)


@maker("ladder spindle padded panel", "cross hoop", count=8)
def chair(d: Design) -> Soup:
    width, depth, seat = d.uniform(0.4, 0.47), d.uniform(0.4, 0.45), d.uniform(0.42, 0.46)
    frame, cloth = d.board(), d.paint(MUTED)
    back = _back(d, width - 0.01, d.uniform(0.36, 0.52), frame, cloth).turned(-d.uniform(3, 10), "x")
    parts = [legs(d, width - 0.02, depth - 0.02, seat, frame), box(width, depth, 0.03, frame).moved(z=seat)]
    if d.style == "padded" or d.chance(0.4):
        parts.append(box(width - 0.03, depth - 0.06, 0.035, cloth, 0.012).moved(y=-0.02, z=seat + 0.025))
    return join(*parts, back.moved(y=depth / 2 - 0.02, z=seat + 0.02))


def _stool(d: Design, height: float) -> Soup:
    radius, frame = d.uniform(0.15, 0.19), d.pick(d.wood(), d.metal())
    seat = squared(cylinder(1, 0.045, d.pick(d.wood(), BODY), 16), 2 * radius, 2 * radius, d.pick(2, 5))
    if d.style == "sled":
        base = frames(1.7 * radius, 1.7 * radius, height, frame)
    else:
        leg, low = rod((0, 1.1 * radius, 0), (0, 0.6 * radius, height), 0.015, frame), 0.35 * height
        ring = tube(arc(0.93 * radius, 0, 360, 13), 0.008, frame, 5).turned(90, "x").moved(z=low)
        base = join(around(leg, d.integer(3, 4)), ring)
    return join(base, seat.moved(z=height))


@maker("splayed", "sled")
def stool(d: Design) -> Soup:
    return _stool(d, d.uniform(0.38, 0.45))


@maker("splayed", "sled", count=2)
def bar_stool(d: Design) -> Soup:
    return _stool(d, d.uniform(0.62, 0.74))


@maker("task", "executive")
def office_chair(d: Design) -> Soup:
    width, seat, cloth, metal = d.uniform(0.44, 0.52), d.uniform(0.42, 0.48), _upholstery(d), d.metal()
    spoke = join(rod((0, 0, 0.11), (0, 0.28, 0.07), 0.016, metal), ball(0.03, DARK, 6).moved(y=0.28))
    tall = d.uniform(0.55, 0.66) if d.style == "executive" else d.uniform(0.28, 0.42)
    parts = [around(spoke, 5), cylinder(0.025, seat - 0.08, metal, 8).moved(z=0.08)]
    parts.append(box(width, 0.46, 0.08, cloth, 0.025).moved(z=seat))
    back = join(
        box(0.06, 0.02, 0.3, DARK).moved(y=0.04), box(width - 0.04, 0.07, tall, cloth, 0.025).moved(z=0.16)
    )
    if d.style == "executive" or d.chance():
        arm = join(box(0.02, 0.04, 0.22, DARK), box(0.055, 0.27, 0.025, DARK).moved(z=0.22))
        parts.append(mirrored(arm.moved(x=width / 2 + 0.01, z=seat + 0.03)))
    return join(*parts, back.turned(-7, "x").moved(y=0.2, z=seat))


def _couch(d: Design, seats: int, seat_width: float) -> Soup:
    cloth, feet, depth = _upholstery(d), d.pick(d.wood(), d.metal()), d.uniform(0.78, 0.9)
    inner, lift, arm, soft = (
        seats * seat_width,
        d.uniform(0.06, 0.18),
        d.uniform(0.1, 0.2),
        d.uniform(0.02, 0.045),
    )
    top, arm_top = d.uniform(0.76, 0.9), d.uniform(0.54, 0.64)
    if d.style == "wing":
        top += 0.16
    parts = [box(inner, depth - 0.02, 0.31 - lift, cloth, 0.01).moved(z=lift)]
    parts.append(box(inner, 0.14, top - 0.36, cloth, soft).moved(y=depth / 2 - 0.07, z=0.29))
    for x in spaced(seats, inner):
        parts.append(box(seat_width, depth - 0.16, 0.14, cloth, soft).moved(x, -0.085, 0.3))
        parts.append(
            box(seat_width, 0.15, top - 0.42, cloth, 0.045).turned(-10, "x").moved(x, depth / 2 - 0.23, 0.43)
        )
    if d.style == "frame":
        arm, side = 0.05, frames(inner + 0.1, depth, arm_top, feet, 0.05)
    else:
        side = box(arm, depth, arm_top - lift, cloth, soft).moved(z=lift)
        if d.style == "rolled":
            side = join(side, disc(0.62 * arm, depth + 0.01, cloth).moved(0.015, depth / 2, arm_top - 0.02))
        if d.style == "wing":
            side = join(
                side,
                box(0.7 * arm, 0.32, top - arm_top, cloth, 0.03).moved(0, depth / 2 - 0.16, arm_top - 0.04),
            )
        side = mirrored(side.moved(x=(inner + arm) / 2 - 0.005))
        parts.append(legs(d, inner + arm, depth - 0.08, lift + 0.01, feet))
    return join(*parts, side)


@maker("block frame", "rolled", count=6)
def sofa(d: Design) -> Soup:
    seats = d.integer(2, 3)
    return _couch(d, seats, d.uniform(1.3, 1.55) / 2 if seats == 2 else d.uniform(0.52, 0.6))


@maker("block frame", "rolled wing", count=6)
def armchair(d: Design) -> Soup:
    return _couch(d, 1, d.uniform(0.5, 0.58))


@maker("block", "drum")
def ottoman(d: Design) -> Soup:
    width, height, cloth = d.uniform(0.42, 0.6), d.uniform(0.34, 0.42), d.pick(BODY, d.pattern())
    if d.style == "drum":
        profile = [(0, 0), (0.85, 0), (1, 0.2), (1, 0.8), (0.85, 1), (0, 1)]
        return lathe(np.array(profile) * (width / 2, height), cloth, 16)
    pad = box(width, 0.42, height - 0.14, cloth, 0.03).moved(z=0.13)
    return join(legs(d, width - 0.06, 0.36, 0.14, d.wood()), pad)


def _bed(d: Design, width: float, pillows: int) -> Soup:
    length, deck, frame, sheet = d.uniform(1.92, 2.04), d.uniform(0.24, 0.34), d.wood(), d.paint(PALE)
    top, duvet = deck + d.uniform(0.16, 0.22), d.pick(BODY, d.pattern(), d.paint(MUTED))
    head = _back(d, width + 0.06, d.uniform(0.95, 1.15), frame, d.paint(MUTED))
    cover = length - d.uniform(0.5, 0.62)
    parts = [
        legs(d, width, length, 0.13, frame),
        box(width + 0.04, length, deck - 0.12, frame).moved(z=0.12),
        box(width - 0.02, length - 0.04, top - deck, sheet, 0.03).moved(z=deck),
        box(width + 0.03, cover, top - deck + 0.01, duvet, 0.035).moved(
            y=(cover - length) / 2, z=deck + 0.02
        ),
        head.moved(y=length / 2 + 0.01),
    ]
    if d.chance():
        parts.append(_back(d, width + 0.06, top + 0.12, frame, sheet).moved(y=-length / 2 - 0.03))
    pillow = box(0.56, 0.36, 0.12, sheet, 0.045).turned(d.uniform(8, 22), "x")
    parts += [pillow.moved(x, length / 2 - 0.24, top + 0.02) for x in spaced(pillows, width)]
    return join(*parts)


@maker("panel padded ladder", "spindle hoop", count=6, contains="pillow")
def bed(d: Design) -> Soup:
    return _bed(d, d.uniform(1.35, 1.6), 2)


@maker("panel ladder", "spindle", contains="pillow")
def single_bed(d: Design) -> Soup:
    return _bed(d, d.uniform(0.85, 0.98), 1)
