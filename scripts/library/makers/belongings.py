"""Cloth, shoes, toys and ornaments."""

import numpy as np

from scripts.library.colours import BODY, plain, rgb, textured
from scripts.library.made.canvas import clouds, mix
from scripts.library.made.rugs import weave
from scripts.library.made.shapes import (
    BLACK,
    STEEL,
    WHITE,
    arc,
    around,
    at_corners,
    ball,
    box,
    cylinder,
    lathe,
    mapped_from_above,
    panel,
    tube,
)
from scripts.library.made.soft import stuffed
from scripts.library.makers.design import BRIGHT, MUTED, PALE, Design, maker
from scripts.library.makers.parts import DARK, disc, mirrored, rod, spaced, squared
from scripts.library.soup import Soup, join


@maker("medallion trellis stripes", "kilim bordered", count=6)
def rug(d: Design) -> Soup:
    width, depth = d.uniform(1.3, 2.1), d.uniform(0.8, 1.4)
    colours = d.colour(MUTED), d.colour(PALE), d.colour(MUTED), d.colour(MUTED)
    return mapped_from_above(box(width, depth, 0.012, textured(weave(d.style, width, depth, colours))))


@maker(count=2)
def bath_mat(d: Design) -> Soup:
    return box(d.uniform(0.6, 0.75), d.uniform(0.4, 0.48), 0.014, d.pattern())


@maker(count=6)
def cushion(d: Design) -> Soup:
    side = d.uniform(0.32, 0.42)
    return stuffed(
        side, side * d.uniform(0.8, 1), 0.13, d.pick(d.pattern(), d.pattern(BRIGHT), d.paint(MUTED)), 7
    ).turned(72, "x")


@maker("folded", "rolled")
def folded_towel(d: Design) -> Soup:
    width, cloth = d.uniform(0.22, 0.3), d.pick(BODY, d.pattern())
    if d.style == "rolled":
        roll = join(
            disc(0.04, width * 0.8, cloth, 10), disc(0.015, width * 0.8 + 0.004, WHITE, 6).moved(y=0.002)
        )
        return join(mirrored(roll.moved(x=0.04)), roll.moved(z=0.068))
    layer = box(width, width * 0.72, 0.032, cloth, 0.012)
    return join(*(layer.moved(z=0.029 * n) for n in range(d.integer(2, 4))))


@maker()
def folded_clothes(d: Design) -> Soup:
    width, depth, count = d.uniform(0.22, 0.27), d.uniform(0.23, 0.28), d.integer(2, 4)
    layers = [
        box(width, depth, 0.03, d.paint(MUTED + BRIGHT), 0.01).turned(d.uniform(-6, 6)).moved(z=0.028 * n)
        for n in range(count)
    ]
    collar = tube(arc(0.04, 0, 360, 8), 0.008, WHITE, 4).turned(90, "x").moved(y=depth * 0.28)
    buttons = [cylinder(0.005, 0.004, WHITE, 5).moved(y=y - 0.04) for y in spaced(3, 0.13)]
    return join(*layers, join(collar, *buttons).moved(z=0.028 * count + 0.002))


def _pair(d: Design, ankle: float) -> Soup:
    length, leather = d.uniform(0.24, 0.28), d.paint(MUTED + BRIGHT[:1] + ("#5a3c29",))
    sole = squared(cylinder(1, 0.018, d.pick(WHITE, DARK), 12), 0.095, length, 2.8)
    toe = squared(lathe([(1, 0), (0.85, 0.03), (0, 0.05)], leather, 12), 0.09, length - 0.006, 2.8).moved(
        z=0.018
    )
    shaft = join(
        lathe([(1, 0), (0.85, ankle), (0.7, ankle)], leather, 10),
        lathe([(0.7, ankle), (0, ankle - 0.01)], BLACK, 10),
    )
    shoe = join(sole, toe, squared(shaft, 0.086, length * 0.5, 2).moved(y=length * 0.23, z=0.018))
    return join(shoe.moved(x=-0.055), shoe.turned(d.uniform(0, 10)).moved(0.062, d.uniform(-0.03, 0.03)))


@maker()
def shoes(d: Design) -> Soup:
    return _pair(d, d.uniform(0.06, 0.075))


@maker(count=2)
def boots(d: Design) -> Soup:
    return _pair(d, d.uniform(0.2, 0.3))


@maker()
def teddy_bear(d: Design) -> Soup:
    fur, muzzle = d.paint(("#a9764a", "#d3b58a", "#7a5639", "#b9b2a8")), plain("#ecdcc0")
    limbs = join(
        ball(0.025, fur, 6).moved(0.05, 0, 0.235),
        ball(0.007, BLACK, 5).moved(0.024, -0.056, 0.212),
        tube([(0.05, 0, 0.13), (0.095, -0.04, 0.08)], (0.026, 0.022), fur, 6),
        tube([(0.035, -0.02, 0.03), (0.075, -0.11, 0.03)], 0.03, fur, 6),
    )
    face = join(ball(0.026, muzzle, 6).moved(0, -0.052, 0.165), ball(0.009, BLACK, 5).moved(0, -0.076, 0.19))
    bear = join(
        ball(0.07, fur, 10).scaled((1, 0.9, 1.15)), ball(0.062, fur, 10).moved(z=0.14), mirrored(limbs), face
    )
    return bear.scaled(d.uniform(0.8, 1.1) * np.array([d.uniform(0.9, 1.1), 1, 1]))


@maker("car", "lorry")
def toy_car(d: Design) -> Soup:
    length, paint, glass = d.uniform(0.15, 0.22), d.paint(), plain("#a9cfe0")
    width, tall = length * 0.45, length * 0.2
    cabin = join(
        box(length * 0.45, width * 0.86, tall, glass),
        box(length * 0.48, width * 0.9, 0.005, paint).moved(z=tall),
    )
    if d.style == "lorry":
        cabin = join(
            cabin.scaled((0.55, 1, 1)).moved(x=length * 0.34),
            box(length * 0.62, width, tall * 1.6, d.paint()).moved(x=-length * 0.18),
        )
    wheels = at_corners(disc(tall * 0.55, 0.014, BLACK, 8).moved(y=0.007), length * 0.3, width / 2)
    return join(box(length, width, tall, paint, 0.005), cabin.moved(z=tall), wheels)


@maker()
def toy_ball(d: Design) -> Soup:
    whole = ball(d.uniform(0.07, 0.11), d.paint(), 12)
    gores = (whole.uvs[..., 0].mean(axis=1) * 6).astype(int) % 2
    return Soup(whole.corners, whole.uvs, gores, (*whole.materials, d.paint(PALE))).turned(
        d.uniform(20, 70), "x"
    )


@maker(count=2)
def dollhouse(d: Design) -> Soup:
    width, height, walls = d.uniform(0.42, 0.55), d.uniform(0.38, 0.48), d.paint(PALE)
    side = width / 2**0.5
    gable = box(side, 0.258, side, walls).moved(z=-side / 2).turned(45, "y").scaled((1, 1, 0.7))
    roof = mirrored(box(width * 0.68, 0.3, 0.015, d.paint()).moved(x=width * 0.34).turned(35, "y")).moved(
        z=width * 0.35
    )
    windows = [
        panel(0.07, 0.08, plain("#5d87a8")).moved(x, -0.131, height * z)
        for x in spaced(3, width)
        for z in (0.2, 0.65)
        if x or z > 0.5
    ]
    door = panel(0.08, 0.16, d.paint()).moved(y=-0.132)
    return join(box(width, 0.26, height, walls), join(gable, roof).moved(z=height), *windows, door)


@maker("", "finned")
def toy_rocket(d: Design) -> Soup:
    radius, height, paint = d.uniform(0.03, 0.04), d.uniform(0.19, 0.26), d.paint()
    hull = lathe(
        [(0, 0.03), (radius * 0.7, 0.03), (radius, height * 0.4), (radius * 0.85, height * 0.72)], WHITE, 10
    )
    nose = lathe([(radius * 0.85, height * 0.72), (radius * 0.5, height * 0.9), (0, height)], paint, 10)
    fin = box(0.025, 0.006, 0.09, paint).turned(-20, "y").moved(x=radius + 0.018)
    return join(
        hull,
        nose,
        around(fin, d.integer(3, 4)),
        disc(0.014, radius + 0.002, plain("#3d78b8"), 8).moved(z=height * 0.55),
    )


@maker("", "boxy")
def toy_robot(d: Design) -> Soup:
    shell, trim, width = d.pick(STEEL, d.paint()), d.paint(), d.uniform(0.07, 0.095)
    half = join(
        box(0.028, 0.045, 0.06, trim).moved(x=width / 4),
        box(0.018, 0.022, 0.07, trim).moved(x=width / 2 + 0.011, z=0.065),
        disc(0.008, 0.004, plain("#ffe27a"), 6).moved(0.014, -0.024, 0.172),
    )
    head = join(box(0.058, 0.048, 0.048, shell), cylinder(0.003, 0.075, DARK, 5)).moved(z=0.143)
    chest = panel(width * 0.6, 0.035, DARK).moved(y=-0.029, z=0.09)
    return join(mirrored(half), box(width, 0.056, 0.082, shell).moved(z=0.06), head, chest).scaled(
        d.uniform(0.85, 1.15)
    )


@maker("", "tilted")
def globe(d: Design) -> Soup:
    radius, metal = d.uniform(0.075, 0.105), d.metal()
    land = mix(
        rgb(d.colour(("#4f8fc7", "#6fb0c0"))),
        rgb(d.colour(("#8fb060", "#d1bd7a"))),
        6 * clouds(d.rng, (48, 96), 6) - 1.5,
    )
    world = join(
        ball(radius, textured(land), 14).moved(z=-radius),
        tube(arc(radius + 0.01, -90, 90, 9), 0.005, metal, 4),
    )
    foot = lathe([(0, 0), (radius * 0.65, 0), (0.01, 0.02), (0.008, 0.05)], metal, 12)
    return join(foot, world.turned(23, "y").moved(z=radius + 0.055))


@maker("", "hexagonal round")
def dumbbell(d: Design) -> Soup:
    weight = cylinder(
        d.uniform(0.04, 0.055), d.uniform(0.05, 0.07), d.paint(), 6 if d.style == "hexagonal" else 12
    )
    return join(
        mirrored(weight.turned(90, "y").moved(x=0.06)), rod((-0.06, 0, 0), (0.06, 0, 0), 0.015, STEEL)
    )
