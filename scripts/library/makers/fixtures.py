"""Appliances, and the fittings of bathrooms."""

import numpy as np

from scout_gym.world.mesh import Material
from scripts.library.colours import BODY, plain
from scripts.library.made.shapes import BLACK, STEEL, arc, at_corners, ball, box, cylinder, lathe, panel, tube
from scripts.library.makers.design import MUTED, PALE, Design, maker
from scripts.library.makers.parts import CHINA, DARK, disc, hollow, mirrored, rod, spaced, squared, tap
from scripts.library.soup import Soup, join

_WINDOW = plain("#39444f")


def _enamel(d: Design) -> Material:
    return d.paint(("#e9e9e6", "#b9bdc2", "#e6dcc2", "#666b72", "#a9c6c0"))


def _knobs(count: int, width: float, material: Material) -> Soup:
    return join(*(disc(0.017, 0.02, material, 8).moved(x=x) for x in spaced(count, width)))


@maker("top_freezer bottom_freezer", "rounded")
def fridge(d: Design) -> Soup:
    width, depth, height = d.uniform(0.56, 0.7), d.uniform(0.56, 0.62), d.uniform(1.45, 1.88)
    shell, soft = (d.paint(MUTED), 0.028) if d.style == "rounded" else (_enamel(d), 0.006)
    split = height * (0.36 if d.style == "bottom_freezer" else d.uniform(0.66, 0.74))
    grip = box(0.022, 0.03, d.uniform(0.2, 0.3), d.pick(STEEL, DARK)).moved(
        width / 2 - 0.07, -depth / 2 - 0.075
    )
    parts = [
        box(width, depth, height, shell, soft),
        panel(width - 0.06, height - 0.06, DARK).moved(0, -depth / 2 - 0.002, 0.02),
    ]
    for low, high in ((0.05, split - 0.006), (split + 0.006, height)):
        parts.append(box(width, 0.06, high - low, shell, soft).moved(y=-depth / 2 - 0.034, z=low))
    return join(*parts, grip.moved(z=split + 0.05), grip.moved(z=split - 0.05 - grip.size_m[2]))


@maker("gas", "electric")
def stove(d: Design) -> Soup:
    width, height, shell = d.uniform(0.52, 0.64), d.uniform(0.85, 0.88), _enamel(d)
    radius, gas = d.uniform(0.07, 0.09), d.style == "gas"
    burner = cylinder(radius, 0.006, plain("#77797d"), 12)
    if gas:
        bar = box(2.4 * radius, 0.012, 0.018, BLACK)
        burner = join(cylinder(0.04, 0.012, STEEL, 8), bar, bar.turned(90))
    face = join(
        panel(width - 0.06, 0.5, DARK).moved(y=-0.002, z=0.18),
        panel(width - 0.2, 0.26, plain("#6a7480")).moved(y=-0.004, z=0.28),
        box(width - 0.12, 0.035, 0.02, STEEL).moved(y=-0.02, z=0.63),
        _knobs(d.integer(4, 6), width - 0.08, DARK).moved(z=height - 0.08),
    )
    hob = join(box(width - 0.02, 0.54, 0.006, DARK), at_corners(burner.moved(z=0.006), width / 4, 0.13))
    return join(box(width, 0.58, height, shell), face.moved(y=-0.29), hob.moved(z=height))


@maker("pyramid", "slab", count=2, elevation_m=1.6)
def range_hood(d: Design) -> Soup:
    width, metal, rise = d.uniform(0.46, 0.51), d.metal(), 0.17 * (d.style == "pyramid") + 0.06
    canopy = lathe([(0, 0), (1, 0), (1, 0.05), (0.4, rise), (0, rise)], metal, 4).turned(45)
    flue = box(0.22, 0.3, d.uniform(0.35, 0.5), metal).moved(y=0.07, z=0.04)
    return join(
        canopy.scaled((width / 2**0.5, 0.44 / 2**0.5, 1)), flue, box(0.34, 0.3, 0.004, DARK).moved(z=-0.003)
    )


@maker()
def microwave(d: Design) -> Soup:
    width, depth, height = d.uniform(0.42, 0.48), d.uniform(0.3, 0.35), d.uniform(0.24, 0.29)
    face = join(
        panel(width * 0.66, height - 0.06, _WINDOW).moved(-width * 0.12, -0.002, 0.03),
        panel(0.06, 0.03, plain("#5fae7c")).moved(width * 0.37, -0.002, height - 0.06),
        _knobs(2, 0.13, STEEL).turned(90, "y").moved(width * 0.37, 0, 0.1),
        box(0.014, 0.025, height * 0.7, STEEL).moved(width * 0.245, -0.012, height * 0.15),
    )
    return join(box(width, depth, height, _enamel(d), 0.008), face.moved(y=-depth / 2))


@maker()
def toaster(d: Design) -> Soup:
    width, depth, height = d.uniform(0.23, 0.3), d.uniform(0.14, 0.18), d.uniform(0.16, 0.19)
    slots = [box(width * 0.66, 0.026, 0.002, BLACK).moved(y=y, z=height) for y in spaced(2, depth * 0.7)]
    lever = box(0.03, 0.04, 0.015, BLACK).moved(x=width / 2 + 0.01, z=height * 0.65)
    body = box(width, depth, height - 0.01, d.pick(d.paint(), STEEL), d.uniform(0.012, 0.028)).moved(z=0.01)
    return join(
        body,
        box(width - 0.02, depth - 0.02, 0.02, BLACK),
        *slots,
        lever,
        disc(0.016, 0.01, BLACK).moved(0, -depth / 2, 0.06),
    )


@maker(count=2)
def washing_machine(d: Design) -> Soup:
    width, depth, height, radius = d.uniform(0.57, 0.61), d.uniform(0.5, 0.58), 0.85, d.uniform(0.18, 0.22)
    door = join(disc(radius, 0.025, d.pick(STEEL, DARK), 18), disc(radius * 0.74, 0.03, plain("#5d7385"), 18))
    controls = join(disc(0.035, 0.02, STEEL), panel(0.13, 0.045, _WINDOW).moved(0.17, -0.002, -0.02))
    drawer = box(0.16, 0.008, 0.07, STEEL).moved(x=-0.18, z=0.73)
    face = join(door.moved(z=0.42), controls.moved(z=0.765), drawer)
    return join(box(width, depth, height, d.paint(PALE), 0.012), face.moved(y=-depth / 2))


@maker("round", "square")
def toilet(d: Design) -> Soup:
    width, length, power = d.uniform(0.35, 0.39), d.uniform(0.46, 0.52), 2.2 if d.style == "round" else 4.5
    waist, china = d.uniform(0.55, 0.8), d.paint(PALE[:2])
    bowl = squared(
        hollow([(waist, 0), (waist, 0.16), (0.95, 0.3), (1, 0.39)], china, china, 16), width, length, power
    )
    seat = lathe(
        [(0.65, 0), (1.02, 0), (1, 0.025), (0.65, 0.025), (0.65, 0)], d.pick(china, d.wood(), DARK), 16
    )
    tall = d.uniform(0.33, 0.42)
    tank = join(box(width + 0.02, 0.17, tall, china, 0.02), cylinder(0.025, 0.008, STEEL, 8).moved(z=tall))
    behind = join(box(0.22, 0.24, 0.39, china, 0.02).moved(y=-0.04), tank.moved(z=0.38))
    return join(bowl, squared(seat, width, length, power).moved(z=0.39), behind.moved(y=length / 2 + 0.07))


@maker("panelled", "freestanding")
def bathtub(d: Design) -> Soup:
    length, width, height = d.uniform(1.5, 1.7), d.uniform(0.7, 0.78), d.uniform(0.52, 0.6)
    free = d.style == "freestanding"
    outer = [(0, 0.1), (0.7, 0.1), (0.9, 0.25), (1, height)] if free else [(0, 0), (1, 0), (1, height)]
    shell = squared(lathe(outer, d.paint(MUTED + PALE), 24), length, width, 3 if free else 30)
    inner = lathe([(1, height), (0.86, height), (0.8, 0.28), (0.6, 0.15), (0, 0.15)], CHINA, 24)
    lining = squared(inner, length, width, 3 if free else 5)
    rim = np.isclose(np.linalg.norm(inner.corners[..., :2], axis=-1), 1)
    lining.corners[rim] = squared(inner, length, width, 3 if free else 30).corners[rim]
    parts = [shell, lining, tap(d.metal()).turned(90).moved(x=0.05 - length / 2, z=height)]
    if free:
        parts.append(
            at_corners(lathe([(0, 0), (0.025, 0), (0.045, 0.14)], d.metal(), 6), length * 0.26, width * 0.22)
        )
    return join(*parts)


@maker("pedestal", "console")
def washbasin(d: Design) -> Soup:
    width, depth, height = d.uniform(0.5, 0.62), d.uniform(0.38, 0.44), d.uniform(0.68, 0.72)
    bowl = squared(
        hollow([(0.45, 0), (0.88, 0.06), (1, 0.15)], CHINA, CHINA, 18), width, depth, d.uniform(2.5, 6)
    )
    ledge = box(width * 0.8, 0.1, 0.07, CHINA, 0.01).moved(y=depth / 2, z=0.083)
    top = join(bowl, ledge, tap(d.metal()).moved(y=depth / 2, z=0.153), cylinder(0.02, 0.012, DARK, 8))
    base = lathe([(0.12, 0), (0.08, 0.1), (0.08, height - 0.1), (0.11, height + 0.005)], CHINA, 12)
    if d.style == "console":
        posts = at_corners(cylinder(0.012, height + 0.06, d.metal(), 6), width * 0.33, depth * 0.33)
        base = join(posts, box(width * 0.7, depth * 0.7, 0.015, d.wood()).moved(z=0.2))
    return join(base, top.moved(z=height))


@maker(count=2)
def shower(d: Design) -> Soup:
    """For a left-hand corner: its glass is at the front and on the right."""
    side, height, metal, glass = d.uniform(0.8, 0.9), d.uniform(1.85, 2.0), d.metal(), plain("#9cc6d266")
    half = side / 2 - 0.015
    wall = join(panel(2 * half, height, glass), box(2 * half, 0.02, 0.025, metal).moved(z=height)).moved(
        y=-half
    )
    posts = [
        box(0.026, 0.026, height + 0.03, metal).moved(x * half, y * half)
        for x, y in ((-1, -1), (1, -1), (1, 1))
    ]
    pipe = tube(
        [(0, half, 0.9), (0, half, height - 0.1), (0, half - 0.06, height - 0.04), (0, 0.1, height - 0.04)],
        0.011,
        metal,
        6,
    )
    head = cylinder(d.uniform(0.07, 0.11), 0.02, metal, 12).moved(y=0.1, z=height - 0.07)
    mixer = box(0.2, 0.04, 0.05, metal).moved(y=half - 0.01, z=0.9)
    cabin = join(
        wall,
        wall.turned(90),
        *posts,
        pipe,
        head,
        mixer,
        rod((0.25, -half - 0.012, 0.8), (0.25, -half - 0.012, 1.1), 0.01, metal),
    )
    return join(box(side, side, 0.08, CHINA, 0.01), cabin.moved(z=0.08))


@maker("column", "panel", count=2, elevation_m=0.11)
def radiator(d: Design) -> Soup:
    width, height, paint = d.uniform(0.6, 1.0), d.uniform(0.48, 0.6), d.paint(PALE)
    ribs = [box(0.035, 0.08, height, paint).moved(x=x) for x in spaced(round(width / 0.06), width)]
    core = [box(width, 0.04, 0.04, paint).moved(z=z) for z in (0.03, height - 0.07)]
    if d.style == "panel":
        core = [box(width, 0.06, height - 0.02, paint).moved(z=0.01)]
    return join(*ribs, *core, ball(0.025, DARK, 8).moved(x=width / 2 + 0.02, z=height - 0.075))


@maker("bar", "ring", elevation_m=1.0, contains="towel_rack")
def towel(d: Design) -> Soup:
    width, drop, metal, cloth = (
        d.uniform(0.28, 0.42),
        d.uniform(0.4, 0.6),
        d.metal(),
        d.pick(BODY, d.pattern()),
    )
    holder = join(
        rod((-width * 0.65, 0, 0), (width * 0.65, 0, 0), 0.008, metal),
        mirrored(box(0.02, 0.07, 0.02, metal).moved(width * 0.62, 0.025, -0.01)),
    )
    if d.style == "ring":
        width = 0.2
        holder = join(
            tube(arc(0.1, 0, 360, 13), 0.006, metal, 5).moved(z=0.07),
            box(0.03, 0.07, 0.03, metal).moved(0, 0.025, 0.16),
        )
    return join(
        holder,
        box(width, 0.04, drop, cloth, 0.012).moved(z=0.02 - drop),
        box(width - 0.01, 0.02, drop * 0.7, cloth, 0.006).moved(y=-0.022, z=0.01 - drop * 0.7),
    )


@maker(count=2, elevation_m=0.65)
def toilet_paper(d: Design) -> Soup:
    radius, metal = d.uniform(0.05, 0.06), d.metal()
    roll = (
        lathe([(0.02, 0), (radius, 0), (radius, 0.1), (0.02, 0.1), (0.02, 0)], CHINA, 12)
        .turned(90, "y")
        .moved(x=-0.05)
    )
    arms = mirrored(box(0.008, radius + 0.02, 0.02, metal).moved(0.06, radius / 2, -0.01))
    return join(
        roll,
        arms,
        rod((-0.06, 0, 0), (0.06, 0, 0), 0.008, metal),
        panel(0.1, 0.1, CHINA).moved(y=-radius, z=-0.1),
    )
