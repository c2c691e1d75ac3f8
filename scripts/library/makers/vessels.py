"""Crockery, glasses, pans, bottles and bins: whatever is turned on a lathe."""

import numpy as np

from scout_gym.world.mesh import Material
from scripts.library.colours import BODY, plain
from scripts.library.made.shapes import BLACK, STEEL, WHITE, arc, around, ball, box, cylinder, lathe, tube
from scripts.library.makers.design import BRIGHT, MUTED, PALE, Design, maker
from scripts.library.makers.parts import CHINA, DARK, ear, hollow, rod, squared
from scripts.library.soup import Soup, join

# A wall's radius, from its foot to its rim at even heights, as shares of the widest.
_WALLS = {
    "straight": (0.97, 1, 1),
    "tapered": (0.7, 0.86, 1),
    "bellied": (0.7, 1, 0.98, 0.8),
    "waisted": (1, 0.82, 0.84, 1),
    "round": (0.45, 0.8, 0.95, 1),
    "necked": (0.6, 1, 0.9, 0.42, 0.36, 0.5),
    "conical": (1, 0.8, 0.58, 0.4),
    "gourd": (0.6, 1, 0.55, 0.75, 0.35, 0.4),
}


def _wall(d: Design, radius: float, height: float) -> list[tuple[float, float]]:
    shares = _WALLS[d.style]
    heights = np.linspace(0, height, len(shares))
    return [(radius * share * d.uniform(0.97, 1.03), z) for share, z in zip(shares, heights, strict=True)]


def _radius_at(wall: list[tuple[float, float]], z: float) -> float:
    radii, heights = zip(*wall, strict=True)
    return float(np.interp(z, heights, radii))


def _rim(radius: float, z: float, material: Material) -> Soup:
    """A pale edge, by which the eye finds glass."""
    return lathe(
        [(radius * 1.02, z - 0.004), (radius * 1.02, z + 0.001), (radius * 0.9, z + 0.001)], material, 12
    )


def _lid(radius: float, material: Material) -> Soup:
    return join(
        lathe([(radius, 0), (0.6 * radius, 0.15 * radius), (0, 0.2 * radius)], material, 14),
        ball(0.013, DARK, 6).moved(z=0.18 * radius),
    )


@maker("straight tapered", "bellied waisted", count=6)
def mug(d: Design) -> Soup:
    height, glaze = d.uniform(0.085, 0.11), d.glaze()
    wall = _wall(d, d.uniform(0.039, 0.048), height)
    handle = ear(height * 0.3, 0.006, glaze).moved(x=_radius_at(wall, height / 2), z=height * 0.52)
    return join(hollow(wall, glaze, CHINA, 12), handle)


@maker("straight tapered", "bellied")
def drinking_glass(d: Design) -> Soup:
    glass, wall = d.glass(), _wall(d, d.uniform(0.034, 0.042), d.uniform(0.095, 0.135))
    return join(lathe([(0, 0.008), *wall], glass, 12), _rim(*wall[-1], CHINA), _rim(wall[0][0], 0.004, CHINA))


@maker("bellied", "tapered")
def wine_glass(d: Design) -> Soup:
    glass, stem, wall = (
        d.glass(),
        d.uniform(0.07, 0.095),
        _wall(d, d.uniform(0.035, 0.044), d.uniform(0.075, 0.1)),
    )
    foot = lathe([(0, 0), (0.034, 0), (0.005, 0.008), (0.005, stem - 0.015)], plain("#c9dde2"), 10)
    return join(foot, join(lathe([(0.005, -0.015), *wall], glass, 12), _rim(*wall[-1], CHINA)).moved(z=stem))


@maker("round", "tapered", count=6)
def bowl(d: Design) -> Soup:
    return hollow(_wall(d, d.uniform(0.07, 0.1), d.uniform(0.06, 0.085)), d.glaze(), d.paint(PALE))


@maker(count=2)
def plate(d: Design) -> Soup:
    radius = d.uniform(0.1, 0.125)
    edge = lathe([(0, 0), (0.6 * radius, 0), (radius, 0.02), (0.75 * radius, 0.012)], d.glaze(), 16)
    return join(edge, lathe([(0.75 * radius, 0.012), (0.6 * radius, 0.005), (0, 0.005)], CHINA, 16))


@maker("necked bellied waisted", "gourd conical", count=8)
def vase(d: Design) -> Soup:
    return hollow(_wall(d, d.uniform(0.055, 0.08), d.uniform(0.18, 0.27)), d.glaze(), DARK, 12)


@maker("bellied", "waisted")
def pitcher(d: Design) -> Soup:
    height, glaze = d.uniform(0.17, 0.23), d.glaze()
    wall = _wall(d, d.uniform(0.055, 0.07), height)
    jug = hollow(wall, glaze, CHINA, 12)
    lip = (jug.corners[..., 2] > 0.98 * height) & (jug.corners[..., 0] < -0.88 * wall[-1][0])
    jug.corners[lip] += (-0.025, 0, 0.008)
    return join(
        jug, ear(height * 0.28, 0.008, glaze).moved(x=_radius_at(wall, height * 0.6), z=height * 0.58)
    )


def _spouted(d: Design, radius: float, height: float, body: Material) -> tuple[Soup, float]:
    """A lidded pot with a spout towards -X, and its radius half way up."""
    wall = _wall(d, radius, height)
    middle = _radius_at(wall, height / 2)
    path = [
        (0.01 - middle, 0, height * 0.35),
        (-middle - 0.03, 0, height * 0.55),
        (-middle - 0.055, 0, height * 0.95),
    ]
    spout = tube(path, (0.018, 0.013, 0.008), body, 6)
    return join(lathe([(0, 0), *wall], body, 14), _lid(wall[-1][0], body).moved(z=height), spout), middle


@maker("bellied", "straight")
def teapot(d: Design) -> Soup:
    height, glaze = d.uniform(0.1, 0.13), d.glaze()
    pot, middle = _spouted(d, d.uniform(0.065, 0.08), height, glaze)
    return join(pot, ear(height * 0.36, 0.007, glaze).moved(x=middle, z=height * 0.52))


@maker("conical", "bellied")
def kettle(d: Design) -> Soup:
    height, radius = d.uniform(0.12, 0.15), d.uniform(0.085, 0.1)
    pot, _ = _spouted(d, radius, height, d.pick(STEEL, d.paint()))
    return join(pot, tube(arc(0.075, -25, 205, 9), 0.009, BLACK, 5).moved(z=height))


@maker("straight", "bellied")
def cooking_pot(d: Design) -> Soup:
    body, wall = d.pick(d.metal(), d.paint()), _wall(d, d.uniform(0.1, 0.125), d.uniform(0.11, 0.17))
    radius, height = wall[-1]
    handles = around(
        ear(0.035, 0.007, BLACK).turned(90, "x").moved(x=_radius_at(wall, height * 0.8), z=height * 0.8), 2
    )
    return join(lathe([(0, 0), *wall], body, 14), _lid(radius, body).moved(z=height), handles)


def _pan(d: Design, radius: float, height: float, inside: Material) -> Soup:
    wall = _wall(d, radius, height)
    grip = rod(
        (radius - 0.004, 0, height - 0.012),
        (radius + d.uniform(0.13, 0.17), 0, height + 0.015),
        0.011,
        d.pick(BLACK, d.wood()),
    )
    return join(hollow(wall, d.pick(d.metal(), d.paint()), inside), grip)


@maker("straight", count=2)
def saucepan(d: Design) -> Soup:
    return _pan(d, d.uniform(0.075, 0.095), d.uniform(0.08, 0.1), STEEL)


@maker("tapered", count=2)
def frying_pan(d: Design) -> Soup:
    return _pan(d, d.uniform(0.11, 0.135), d.uniform(0.04, 0.05), DARK)


def _bottle(d: Design, radius: float, shoulder: float, neck: float, body: Material, words: str) -> Soup:
    """Up to the top of its neck, with a label round it."""
    slope = radius * d.uniform(0.5, 1.4)
    shape = lathe(
        [
            (0, 0),
            (radius, 0),
            (radius, shoulder),
            (0.014, shoulder + slope),
            (0.013, shoulder + slope + neck),
        ],
        body,
        10,
    )
    label = lathe(
        [(radius + 0.001, shoulder * 0.2), (radius + 0.001, shoulder * 0.8)],
        d.label(words, d.colour(MUTED), 2),
        10,
    )
    return join(shape, label)


def _capped(bottle: Soup, *top: Soup) -> Soup:
    return join(bottle, join(*top).moved(z=bottle.size_m[2] - 0.002))


@maker()
def wine_bottle(d: Design) -> Soup:
    body = d.paint(("#27452c", "#43202a", "#56622c"))
    bottle = _bottle(d, d.uniform(0.035, 0.041), d.uniform(0.15, 0.18), 0.04, body, "WINE")
    return _capped(bottle, cylinder(0.015, 0.04, d.paint(("#8a2432", "#c4a05a")), 8))


@maker()
def water_bottle(d: Design) -> Soup:
    bottle = _bottle(d, d.uniform(0.032, 0.042), d.uniform(0.14, 0.2), 0.005, plain("#8fc4e0c0"), "WATER")
    return _capped(bottle, cylinder(0.017, 0.018, d.paint(("#3d78b8", "#f1efe8")), 8))


@maker(count=6)
def toiletry_bottle(d: Design) -> Soup:
    words = d.pick("SHAMPOO", "LOTION", "BATH")
    bottle = _bottle(d, d.uniform(0.03, 0.038), d.uniform(0.11, 0.15), 0.002, d.pick(BODY, d.paint()), words)
    return _capped(bottle, cylinder(0.02, 0.028, d.paint(PALE), 8)).scaled((1, d.uniform(0.65, 1), 1))


@maker()
def soap_dispenser(d: Design) -> Soup:
    bottle, metal = (
        _bottle(d, d.uniform(0.032, 0.04), d.uniform(0.08, 0.1), 0.004, d.paint(), "SOAP"),
        d.metal(),
    )
    return _capped(
        bottle, cylinder(0.006, 0.035, metal, 6), box(0.016, 0.055, 0.012, metal).moved(y=-0.016, z=0.033)
    )


@maker()
def spray_bottle(d: Design) -> Soup:
    bottle, head = (
        _bottle(d, d.uniform(0.038, 0.046), d.uniform(0.12, 0.15), 0.03, d.paint(), "CLEAN"),
        d.paint(PALE),
    )
    trigger = rod((-0.03, 0, 0.005), (-0.045, 0, -0.04), 0.005, head)
    return _capped(bottle, box(0.09, 0.028, 0.032, head, 0.006).moved(x=-0.015), trigger)


@maker(count=6)
def jar(d: Design) -> Soup:
    radius, height = d.uniform(0.038, 0.052), d.uniform(0.08, 0.14)
    words, colour = d.pick(
        ("JAM", "#8d2335"), ("HONEY", "#d1952c"), ("OLIVES", "#68752f"), ("RICE", "#dfd6bd")
    )
    body = lathe([(0, 0), (radius, 0), (radius, height * 0.88), (radius * 0.8, height)], plain(colour), 12)
    label = lathe(
        [(radius + 0.001, height * 0.2), (radius + 0.001, height * 0.7)], d.label(words, colour, 2), 12
    )
    return join(
        body, label, cylinder(radius * 0.86, 0.016, d.pick(d.metal(), d.pattern(BRIGHT)), 12).moved(z=height)
    )


@maker()
def tin_can(d: Design) -> Soup:
    radius, height = d.uniform(0.035, 0.046), d.uniform(0.085, 0.12)
    label = d.label(d.pick("BEANS", "CORN", "PLUMS", "TUNA"), d.colour(BRIGHT), 2)
    return join(
        cylinder(radius, height, STEEL, 12),
        lathe([(radius + 0.001, 0.005), (radius + 0.001, height - 0.005)], label, 12),
    )


@maker("", "flask")
def thermos(d: Design) -> Soup:
    radius, height = d.uniform(0.038, 0.048), d.uniform(0.17, 0.22)
    cup = lathe([(radius * 1.04, 0), (radius * 0.85, 0.06), (0, 0.06)], STEEL, 12)
    return join(
        cylinder(radius, height, d.paint(), 12),
        cup.moved(z=height),
        ear(0.045, 0.007, BLACK).moved(x=radius, z=height * 0.6),
    )


@maker("pillar", "taper")
def candle(d: Design) -> Soup:
    wax, radius, height = d.paint(PALE + MUTED[:3]), d.uniform(0.03, 0.042), d.uniform(0.08, 0.15)
    body = join(cylinder(radius, height, wax, 12), cylinder(radius * 1.3, 0.008, d.metal(), 12))
    if d.style == "taper":
        stick = lathe(
            [(0, 0), (0.042, 0), (0.01, 0.02), (0.016, 0.05), (0.009, 0.07), (0.022, 0.09), (0, 0.09)],
            d.metal(),
            10,
        )
        height += 0.09
        body = join(stick, cylinder(0.011, height, wax, 8))
    return join(
        body, lathe([(0, 0), (0.007, 0.01), (0, 0.03)], plain("#ffc650", unlit=True), 6).moved(z=height)
    )


@maker("straight", "tapered")
def pen_holder(d: Design) -> Soup:
    wall = _wall(d, d.uniform(0.036, 0.045), d.uniform(0.085, 0.105))
    pens = [
        rod((0, 0, 0.01), (0.036, 0, d.uniform(0.14, 0.17)), 0.004, d.paint()).turned(70 * n)
        for n in range(d.integer(3, 5))
    ]
    return join(hollow(wall, d.paint(MUTED), DARK, 10), *pens)


@maker("tapered", "straight", count=2)
def toothbrush_cup(d: Design) -> Soup:
    brushes = [
        join(box(0.011, 0.006, 0.18, d.paint()), box(0.011, 0.012, 0.028, WHITE).moved(0, -0.008, 0.15))
        for _ in range(d.integer(2, 3))
    ]
    leaning = [brush.turned(13, "y").turned(125 * n).moved(z=0.01) for n, brush in enumerate(brushes)]
    return join(hollow(_wall(d, d.uniform(0.035, 0.042), d.uniform(0.09, 0.11)), BODY, CHINA, 10), *leaning)


@maker(count=2)
def paper_towel(d: Design) -> Soup:
    stand, height = d.pick(d.wood(), d.metal()), d.uniform(0.21, 0.25)
    roll = cylinder(d.uniform(0.05, 0.06), height, CHINA, 12).moved(z=0.012)
    return join(cylinder(0.072, 0.012, stand, 12), roll, cylinder(0.012, height + 0.05, stand, 6))


@maker("tapered", "straight")
def trash_can(d: Design) -> Soup:
    radius, height, body = d.uniform(0.11, 0.15), d.uniform(0.27, 0.44), d.pick(d.metal(), d.paint(MUTED))
    if d.style == "tapered":
        return join(hollow(_wall(d, radius, height), body, DARK), _rim(radius, height, CHINA))
    lid = lathe([(radius * 1.03, 0), (radius * 1.03, 0.02), (radius * 0.7, 0.045), (0, 0.05)], body, 14)
    pedal = box(0.07, 0.05, 0.012, BLACK).moved(y=-radius - 0.015, z=0.015)
    return join(
        cylinder(radius, height, body, 14),
        cylinder(radius * 1.02, 0.03, BLACK, 14),
        lid.moved(z=height + 0.003),
        pedal,
    )


@maker("tapered", count=2)
def bucket(d: Design) -> Soup:
    radius, height, body = d.uniform(0.12, 0.15), d.uniform(0.22, 0.28), d.paint()
    bail = tube(arc(radius, 0, 180, 9), 0.005, STEEL, 5).turned(d.uniform(20, 60), "x").moved(z=height - 0.02)
    return join(hollow(_wall(d, radius, height), body, body), bail)


@maker("tapered", "bellied")
def laundry_basket(d: Design) -> Soup:
    width, height, wicker = d.uniform(0.36, 0.46), d.uniform(0.42, 0.56), d.pattern(("#b08d57", "#8b8780"))
    basket = squared(hollow(_wall(d, 1, height), wicker, wicker), width, width * 0.85, d.pick(2, 4))
    washing = [
        ball(0.1, d.paint(MUTED + PALE), 8)
        .scaled((1.1, 0.8, 0.6))
        .moved(x=0.05, z=height - 0.07)
        .turned(120 * n)
        for n in range(3)
    ]
    return join(basket, *washing)


@maker("", "straight conical")
def watering_can(d: Design) -> Soup:
    body, wall = d.paint(), _wall(d, d.uniform(0.07, 0.09), d.uniform(0.15, 0.19))
    radius, height = _radius_at(wall, 0.09), wall[-1][1]
    spout = tube(
        [(0.02 - radius, 0, 0.04), (-0.2, 0, height), (-0.225, 0, height + 0.022)],
        (0.014, 0.008, 0.028),
        body,
        8,
    )
    return join(hollow(wall, body, DARK), spout, ear(0.06, 0.008, body).moved(x=radius, z=0.09))


@maker("", "round tapered")
def trophy(d: Design) -> Soup:
    gold, wall = d.paint(("#d4af47", "#c3c6cc")), _wall(d, d.uniform(0.042, 0.055), d.uniform(0.07, 0.1))
    stem = lathe([(0.03, 0.035), (0.008, 0.05), (0.008, 0.085), (wall[0][0], 0.1)], gold, 10)
    handles = around(ear(0.025, 0.004, gold).moved(x=_radius_at(wall, 0.045), z=0.145), 2)
    return join(box(0.075, 0.075, 0.035, d.wood()), stem, hollow(wall, gold, gold, 12).moved(z=0.1), handles)


@maker("", "round")
def hourglass(d: Design) -> Soup:
    radius, height, frame = d.uniform(0.04, 0.052), d.uniform(0.13, 0.19), d.wood()
    bulbs = np.array([(0.6, 0), (0.72, 0.2), (0.1, 0.5), (0.72, 0.8), (0.6, 1)]) * (radius, height)
    sand = lathe([(0.58 * radius, 0), (0.62 * radius, 0.14 * height), (0, 0.3 * height)], d.paint(), 10)
    posts, end = (
        around(cylinder(0.004, height, frame, 5).moved(x=radius * 0.86), 3),
        cylinder(radius, 0.012, frame, 12),
    )
    return join(end.moved(z=-0.012), end.moved(z=height), posts, sand, lathe(bulbs, d.glass(), 10))
