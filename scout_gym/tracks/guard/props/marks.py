"""Drawn textures: pictograms, warning stripes, a dial and soft spots. None of them holds a word."""

from collections.abc import Callable
from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from scout_gym.tracks.guard.props.shapes import BLACK, GREEN, RED, YELLOW, Solid, patch, rgb
from scout_gym.world.mesh import Material, Texture

_SIDE_PX = 200
DIAL_SWEEP_DEG, DIAL_RED_FROM = 240.0, 0.7

Pen = ImageDraw.ImageDraw


def _diamond(pen: Pen) -> None:
    pen.polygon([(100, 0), (200, 100), (100, 200), (0, 100)], RED)
    pen.polygon([(100, 17), (183, 100), (100, 183), (17, 100)], "white")


def _flame(pen: Pen) -> None:
    _diamond(pen)
    tongues = [(100, 38), (116, 72), (124, 60), (138, 104), (132, 126), (114, 138), (86, 138), (68, 126)]
    pen.polygon([*tongues, (62, 102), (72, 72), (82, 88)], BLACK)
    pen.polygon([(100, 96), (114, 124), (106, 138), (94, 138), (86, 124)], "white")
    pen.rectangle((72, 143, 128, 151), BLACK)


def _skull(pen: Pen) -> None:
    pen.rounded_rectangle((0, 0, 199, 199), 20, YELLOW)
    for left, right in ((126, 180), (180, 126)):
        pen.line((34, left, 166, right), BLACK, 16)
        for x, y in ((32, left), (168, right)):
            pen.ellipse((x - 13, y - 13, x + 13, y + 13), BLACK)
    pen.ellipse((46, 10, 154, 110), BLACK)
    pen.rectangle((72, 96, 128, 132), BLACK)
    for x in (64, 106):
        pen.ellipse((x, 48, x + 30, 80), YELLOW)
    pen.polygon([(100, 80), (109, 99), (91, 99)], YELLOW)
    for x in (86, 100, 114):
        pen.line((x, 112, x, 132), YELLOW, 4)


def _laundry(pen: Pen) -> None:
    pen.rounded_rectangle((0, 0, 199, 199), 30, "white")
    sleeve = [(78, 44), (50, 52), (18, 92), (44, 110), (58, 94), (58, 176)]
    pen.polygon([*sleeve, *((200 - x, y) for x, y in reversed(sleeve)), (100, 62)], "#e23d84")
    for x, y, radius in ((34, 152, 24), (164, 148, 27), (166, 32, 20), (32, 28, 15), (128, 172, 17)):
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), "#d9f1ff", "#1b7fd6", 6)


def _fruit(pen: Pen) -> None:
    pen.rounded_rectangle((0, 0, 199, 199), 30, "white")
    pen.ellipse((28, 44, 172, 184), "#fb8c12")
    pen.polygon([(98, 52), (112, 18), (160, 12), (142, 46)], GREEN)


def _dial(pen: Pen) -> None:
    pen.ellipse((0, 0, 199, 199), "white")
    start = 270 - DIAL_SWEEP_DEG / 2
    for low, high, colour in ((0, 0.55, GREEN), (0.55, DIAL_RED_FROM, YELLOW), (DIAL_RED_FROM, 1, RED)):
        pen.arc((8, 8, 191, 191), start + low * DIAL_SWEEP_DEG, start + high * DIAL_SWEEP_DEG, colour, 36)
    for angle in start + np.linspace(0, DIAL_SWEEP_DEG, 11):
        pen.arc((8, 8, 191, 191), angle - 1, angle + 1, BLACK, 16)


def _stripes(pen: Pen) -> None:
    pen.rectangle((0, 0, 200, 200), YELLOW)
    for x in range(-32, 232, 32):
        pen.polygon([(x, 200), (x + 16, 200), (x + 32, 0), (x + 16, 0)], BLACK)


def _tread(pen: Pen) -> None:
    pen.rectangle((0, 0, 200, 200), "#aab0b8", YELLOW, 10)
    for row, column in np.ndindex(10, 10):
        x, y, slant = 19 + 18 * column, 19 + 18 * row, 5 if (row + column) % 2 else -5
        pen.line((x - 5, y - slant, x + 5, y + slant), "#7b828c", 3)


_DRAWINGS: dict[str, Callable[[Pen], None]] = {
    draw.__name__[1:]: draw for draw in (_flame, _skull, _laundry, _fruit, _dial, _stripes, _tread)
}


@cache
def mark(name: str) -> Material:
    image = Image.new("RGBA", (_SIDE_PX, _SIDE_PX), (255, 255, 255, 0))
    _DRAWINGS[name](ImageDraw.Draw(image))
    texture = Texture(np.asarray(image), ("clamp", "clamp"))
    return Material((1.12, 1.12, 1.12), texture, alpha_mode="mask", double_sided=True)


@cache
def _spot() -> Texture:
    y, x = np.mgrid[-1:1:32j, -1:1:32j]
    alpha = 255 * np.clip(1 - x * x - y * y, 0, 1) ** 1.5
    return Texture(np.dstack([np.full((32, 32, 3), 255), alpha]), ("clamp", "clamp"))


@cache
def haze(colour: str, opacity: float) -> Material:
    """A round spot that fades towards its edge."""
    return Material(rgb(colour), _spot(), opacity, "blend", double_sided=True, unlit=True)


_SHADE = Material((0, 0, 0), _spot(), 0.45, "overlay", double_sided=True, unlit=True)


def shadow(half_width: float, half_depth: float) -> Solid:
    return patch((-half_width, half_width), (-half_depth, half_depth), 0.008, _SHADE)
