"""Parts that several makers use."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from scout_gym.world.mesh import Material
from scripts.library.colours import plain
from scripts.library.made.shapes import arc, at_corners, box, cylinder, lathe, tube
from scripts.library.makers.design import Design
from scripts.library.soup import Soup, join

DARK = plain("#33353a")
CHINA = plain("#f3f3f0")


def rod(start: ArrayLike, end: ArrayLike, radius: float, material: Material) -> Soup:
    return tube(np.array([start, end]), radius, material, 6)


def mirrored(part: Soup) -> Soup:
    """With its mirror image across x = 0."""
    return join(part, part.scaled((-1, 1, 1)))


def spaced(count: int, length: float) -> list[float]:
    """The middles of `count` equal parts of a length that is centred on 0."""
    return [length * ((n + 0.5) / count - 0.5) for n in range(count)]


def disc(radius: float, depth: float, material: Material, sides: int = 12) -> Soup:
    """A cylinder that points from the origin to the front."""
    return cylinder(radius, depth, material, sides).turned(90, "x")


def squared(round_part: Soup, width: float, depth: float, power: float = 4) -> Soup:
    """A turned part of radius 1, pushed out to a rounded rectangle. A `power` of 2 leaves an ellipse."""
    flat = round_part.corners[..., :2]
    stretch = np.linalg.norm(flat, axis=-1) / (np.linalg.norm(flat, power, axis=-1) + 1e-12)
    corners = np.dstack([flat * stretch[..., None] * (width / 2, depth / 2), round_part.corners[..., 2]])
    return replace(round_part, corners=corners)


def hollow(wall: ArrayLike, outside: Material, inside: Material, sides: int = 14) -> Soup:
    """An open vessel, from the (radius, z) points of its outer wall."""
    outer = np.array(wall, float)
    inner = outer[::-1] * (0.91, 1)
    inner[-1, 1] = 0.06 * outer[-1, 1]
    lining = [outer[-1], *inner, (0, inner[-1, 1])]
    return join(lathe([(0, 0), *outer], outside, sides), lathe(lining, inside, sides))


def ear(radius: float, thickness: float, material: Material) -> Soup:
    """A half ring that stands out towards +X, such as a mug's handle."""
    return tube(arc(radius, -100, 100, 6), thickness, material, 5)


def legs(d: Design, width: float, depth: float, height: float, material: Material) -> Soup:
    """Four legs under the corners of a rectangle: square, tapered, turned or splayed."""
    radius = d.uniform(0.014, 0.02) + 0.008 * min(height * width, 1)
    x, y = width / 2 - radius, depth / 2 - radius
    kind = d.pick("square", "tapered", "turned", "splayed")
    if kind == "splayed":
        top = x - min(0.12 * height, x / 3), y - min(0.08 * height, y / 3), height
        side = tube([(x, y, 0.002), top], (0.6 * radius, radius), material, 6)
        return mirrored(join(side, side.scaled((1, -1, 1))))
    profiles = {
        "tapered": [(0, 0), (0.55, 0), (1, 1)],
        "turned": [(0, 0), (0.6, 0), (1.15, 0.6), (0.65, 0.7), (1.1, 0.78), (1.1, 1)],
    }
    if kind == "square":
        return at_corners(box(2 * radius, 2 * radius, height, material), x, y)
    return at_corners(lathe(np.array(profiles[kind]) * (radius, height), material, 6), x, y)


def frames(width: float, depth: float, height: float, material: Material, bar: float = 0.025) -> Soup:
    """A rectangular loop of bars under each end."""
    post, rail = box(bar, bar, height, material), box(bar, depth - 2 * bar, bar, material)
    ends = mirrored(join(rail, rail.moved(z=height - bar)).moved(x=(width - bar) / 2))
    return join(at_corners(post, (width - bar) / 2, (depth - bar) / 2), ends)


def tap(metal: Material, height: float = 0.16) -> Soup:
    """A swan neck that reaches to the front."""
    reach = 0.35 * height
    path = np.vstack([(0, 0, 0), arc(reach, 180, 0, 6) + np.array([reach, 0, height - reach])])
    return join(tube(path, 0.011, metal, 6).turned(-90), box(0.11, 0.035, 0.03, metal))
