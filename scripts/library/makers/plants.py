"""Plants, flowers, fruit and bread."""

import numpy as np

from scout_gym.world.mesh import Material
from scripts.library.colours import plain, rgb, textured
from scripts.library.made.canvas import mix, noise
from scripts.library.made.shapes import ball, lathe, sheet, tube
from scripts.library.makers.design import BRIGHT, MUTED, PALE, Design, maker
from scripts.library.makers.parts import DARK, hollow, rod, spaced, squared
from scripts.library.soup import Soup, join

_GREENS = ("#3f7a3c", "#2f6339", "#5b9147", "#4a7d58")
_STALK = plain("#5d4a2e")
_GOLDEN_ANGLE_DEG = 137.5


def _leaf(length: float, width: float, rise_deg: float, droop_deg: float, green: Material) -> Soup:
    """From the origin towards +X, folded along its rib."""
    angles = np.radians(rise_deg - droop_deg * np.linspace(0, 1, 4))
    rib = np.cumsum(
        [(0, 0, 0), *(length / 4 * np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)]))], axis=0
    )
    half = np.array([0.1, 0.8, 1, 0.7, 0.02])[:, None] * width / 2
    points = np.stack([rib + half * (0, -1, 0.3), rib, rib + half * (0, 1, 0.3)], axis=1)
    return sheet(points, np.zeros((5, 3, 2)), green)


def _pot(d: Design, radius: float, height: float) -> Soup:
    wall = [(0, 0), (radius * d.uniform(0.65, 0.95), 0), (radius, height), (radius * 0.88, height)]
    soil = lathe(
        [(radius * 0.88, height), (radius * 0.86, height * 0.9), (0, height * 0.9)], plain("#43332a"), 12
    )
    return join(lathe(wall, d.pick(plain("#b9673f"), d.paint(MUTED + PALE), d.pattern()), 12), soil)


@maker("rosette blades tree", "palm", count=10)
def potted_plant(d: Design) -> Soup:
    height = (
        d.uniform(0.9, 1.4)
        if d.style in ("tree", "palm")
        else d.pick(d.uniform(0.22, 0.3), d.uniform(0.28, 0.4))
    )
    radius, greens = 0.04 + 0.09 * height, (d.paint(_GREENS), d.paint(_GREENS))
    soil, count = 1.6 * radius, d.integer(12, 17) + 12 * (d.style == "tree")
    parts, grown = [_pot(d, radius, soil / 0.9)], height - soil
    if d.style in ("tree", "palm"):
        parts.append(rod((0, 0, soil), (0, 0, height * 0.84), 0.014, _STALK))
    for number in range(count):
        share, green = number / count, greens[number % 2]
        if d.style == "rosette":
            leaf = _leaf(grown * d.uniform(0.7, 0.95), grown * 0.3, 50 + 38 * share, 70, green).moved(z=soil)
        elif d.style == "blades":
            leaf = _leaf(grown * d.uniform(0.7, 1.1), grown * 0.15, 72 + 16 * share, 10, green).moved(
                0.2 * radius, 0, soil
            )
        elif d.style == "palm":
            leaf = _leaf(d.uniform(0.3, 0.4), 0.07, 25 + 60 * share, 80, green).moved(
                z=height * (0.7 + 0.14 * share)
            )
        else:
            leaf = _leaf(d.uniform(0.2, 0.27), 0.13, 30 + 35 * share, 50, green).moved(
                z=height * (0.4 + 0.45 * share)
            )
        parts.append(leaf.turned(_GOLDEN_ANGLE_DEG * number))
    return join(*parts)


@maker("column", "barrel", contains="potted_plant")
def cactus(d: Design) -> Soup:
    radius, green, tall = d.uniform(0.042, 0.055), d.paint(_GREENS), d.uniform(0.11, 0.17)
    if d.style == "barrel":
        body = ball(radius * 0.95, green, 16)
        ribs = np.cos(8 * np.arctan2(body.corners[..., 1], body.corners[..., 0]))
        body.corners[..., :2] *= 1 + 0.1 * ribs[..., None]
        body = join(body, ball(0.012, d.paint(), 6).moved(z=radius * 1.8))
    else:
        arm = tube(
            [(0, 0, 0), (0.035, 0, 0.005), (0.045, 0, 0.025), (0.045, 0, 0.055)],
            (0.011, 0.012, 0.012, 0.007),
            green,
            6,
        )
        trunk = lathe([(0.02, 0), (0.023, tall * 0.85), (0.012, tall), (0, tall)], green, 8)
        body = join(trunk, arm.moved(z=tall * 0.3), arm.turned(180).moved(z=tall * 0.5))
    return join(_pot(d, radius, 0.075), body.moved(z=0.055))


@maker("tulips", "daisies", contains="vase")
def flowers(d: Design) -> Soup:
    radius, height, green, petals = (
        d.uniform(0.04, 0.055),
        d.uniform(0.13, 0.18),
        d.paint(_GREENS),
        d.paint(BRIGHT[:3] + BRIGHT[7:]),
    )
    parts = [hollow([(radius * 0.8, 0), (radius, height * 0.4), (radius * 0.6, height)], d.glaze(), DARK, 10)]
    bloom = lathe([(0, 0), (0.02, 0.012), (0.021, 0.032), (0.012, 0.05), (0, 0.035)], petals, 6)
    if d.style == "daisies":
        bloom = join(
            lathe([(0, 0), (0.036, 0.012)], petals, 8),
            lathe([(0.012, 0.006), (0, 0.016)], plain("#5d4020"), 6),
        )
    for number in range(d.integer(5, 8)):
        length = height + d.uniform(0.08, 0.16)
        stem = join(tube([(0, 0, 0.02), (0, 0, length)], 0.003, green, 4), bloom.moved(z=length))
        leaf = _leaf(0.1, 0.025, 70, 50, green).moved(z=height - 0.01)
        parts.append(join(stem.turned(d.uniform(4, 11), "y"), leaf).turned(_GOLDEN_ANGLE_DEG * number))
    return join(*parts)


def _fruit(d: Design, outline: list[tuple[float, float]], radius: float, colours: tuple[str, str]) -> Soup:
    """A mottled skin, turned from an outline in units of the radius."""
    skin = mix(rgb(d.colour(colours[:1])), rgb(colours[1]), 0.3 + 0.25 * noise(d.rng, (16, 32), (5, 1.5)))
    return lathe(np.array(outline) * (radius, radius * d.uniform(0.92, 1.08)), textured(skin), 10)


def _with_stalk(fruit: Soup, green: Material) -> Soup:
    top = fruit.size_m[2]
    stalk = rod((0, 0, top - 0.012), (0.004, 0, top + 0.014), 0.002, _STALK)
    return join(fruit, stalk, _leaf(0.03, 0.014, 30, 30, green).moved(z=top + 0.004))


@maker()
def apple(d: Design) -> Soup:
    outline = [(0, 0.08), (0.45, 0), (0.85, 0.45), (1, 1.1), (0.85, 1.6), (0.45, 1.82), (0, 1.62)]
    colours = d.pick(("#b52a2a", "#d9a23a"), ("#86b13e", "#c5cc55"))
    return _with_stalk(_fruit(d, outline, d.uniform(0.037, 0.044), colours), d.paint(_GREENS))


@maker(count=2)
def pear(d: Design) -> Soup:
    outline = [(0, 0), (0.6, 0.08), (1, 0.7), (0.88, 1.35), (0.5, 2), (0.36, 2.6), (0, 2.85)]
    return _with_stalk(_fruit(d, outline, d.uniform(0.033, 0.038), ("#b3b944", "#b98f3e")), d.paint(_GREENS))


@maker(count=2)
def orange(d: Design) -> Soup:
    outline = [(0, 0), (0.55, 0.15), (0.92, 0.6), (1, 1), (0.92, 1.4), (0.55, 1.85), (0, 1.98)]
    fruit = _fruit(d, outline, d.uniform(0.038, 0.045), ("#ee8a1e", "#f5a12c"))
    return join(fruit, ball(0.004, plain("#56622c"), 6).moved(z=fruit.size_m[2] - 0.005))


@maker(count=2)
def lemon(d: Design) -> Soup:
    outline = [(0, 0), (0.2, 0.2), (0.78, 0.65), (1, 1.4), (0.78, 2.15), (0.22, 2.6), (0, 2.85)]
    return _fruit(d, outline, d.uniform(0.029, 0.034), ("#efd433", "#e2d24a")).turned(90, "y")


@maker(count=2)
def tomato(d: Design) -> Soup:
    outline = [(0, 0), (0.6, 0.08), (0.96, 0.5), (0.98, 1), (0.65, 1.45), (0, 1.42)]
    fruit = _fruit(d, outline, d.uniform(0.036, 0.043), ("#d6321f", "#e0482a"))
    sepal = _leaf(0.024, 0.008, 12, 25, d.paint(_GREENS)).moved(z=fruit.size_m[2])
    return join(fruit, *(sepal.turned(72 * n) for n in range(5)))


@maker("loaf", "round")
def bread(d: Design) -> Soup:
    length, width = (d.uniform(0.22, 0.3), 0.12) if d.style == "loaf" else (d.uniform(0.16, 0.19),) * 2
    outline = [(0, 0), (0.92, 0), (1, 0.3), (0.85, 0.72), (0.5, 0.95), (0, 1)]
    loaf = _fruit(d, outline, 1, ("#b57a3c", "#8f5628"))
    loaf = squared(loaf, length, width, 3 if d.style == "loaf" else 2).scaled((1, 1, 0.085 / loaf.size_m[2]))
    cut = ball(1, plain("#ead3a2"), 6).scaled((0.008, width * 0.28, 0.008)).turned(20).moved(z=0.072)
    return join(loaf, *(cut.moved(x=x) for x in spaced(3, length * 0.6)))
