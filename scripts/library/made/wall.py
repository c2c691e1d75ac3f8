"""Things that hang on a wall. Their backs are towards +Y."""

import numpy as np

from scout_gym.world.mesh import Material
from scripts.library.colours import plain, rgb, textured
from scripts.library.made import art
from scripts.library.made.canvas import Canvas, grid, mix, wood
from scripts.library.made.shapes import (
    BLACK,
    BRASS,
    STEEL,
    WHITE,
    Models,
    box,
    lathe,
    mapped_from_above,
    numbered,
    panel,
)
from scripts.library.recipes import Recipe
from scripts.library.soup import Soup, join

_OAK, _WALNUT = plain("#b98f5e"), plain("#5a3c29")
_EYE_LEVEL_M = 1.55
# Style, colours, width and height in metres, frame, and whether it has a white mount.
_PAINTINGS = (
    (art.mountains, art.DUSK, 0.9, 0.6, _WALNUT, False),
    (art.seascape, art.COAST, 0.7, 0.5, _OAK, True),
    (art.colour_fields, art.DESERT, 0.6, 0.8, BLACK, False),
    (art.quarter_circles, art.POSTER, 0.5, 0.66, BLACK, True),
    (art.branches, art.FOREST, 0.42, 0.56, _OAK, True),
    (art.skyline, art.DUSK, 1.0, 0.55, BLACK, False),
    (art.marbling, art.COAST, 0.7, 0.7, BRASS, False),
    (art.mountains, art.FOREST, 0.5, 0.7, _OAK, True),
    (art.branches, art.DESERT, 0.5, 0.66, _WALNUT, False),
    (art.seascape, art.DUSK, 0.6, 0.45, BRASS, False),
    (art.quarter_circles, art.COAST, 0.6, 0.6, _OAK, False),
    (art.marbling, art.DESERT, 1.1, 0.7, BLACK, True),
)


def models() -> Models:
    for number, (style, colours, width, height, frame, mounted) in enumerate(_PAINTINGS, start=1):
        rows, columns = (round(256 * side / max(width, height)) for side in (height, width))
        picture = style(np.random.default_rng(number), rows, columns, colours)
        if mounted:
            picture = np.pad(picture, ((26, 26), (26, 26), (0, 0)), constant_values=0.95)[..., :3]
        recipe = Recipe(f"painting_{number}", elevation_m=round(_EYE_LEVEL_M - height / 2, 2))
        yield recipe, framed(width, height, textured(picture), frame)
    glass = mirror_glass()
    mirrors = [
        framed(0.55, 0.75, glass, _OAK),
        round_framed(0.32, glass, BLACK),
        framed(0.8, 0.6, glass, STEEL),
    ]
    yield from numbered("mirror", [*mirrors, round_framed(0.28, glass, BRASS)], elevation_m=1.2)
    clocks = [
        round_framed(0.16, _dial("#f4f2ea", "#222222"), BLACK),
        round_framed(0.18, _dial("#27343f", "#f0e9d8"), _OAK),
    ]
    yield from numbered("wall_clock", clocks, elevation_m=1.8)
    shelves = [_shelf(0.8, textured(wood("#c49a66")), BLACK), _shelf(0.6, textured(wood("#6b4831")), BRASS)]
    yield from numbered("wall_shelf", [*shelves, _shelf(1.0, WHITE, STEEL)], elevation_m=1.2)


def framed(width: float, height: float, face: Material, frame: Material) -> Soup:
    bar, depth = 0.03, 0.04
    rail, stile = box(width, depth, bar, frame), box(bar, depth, height - 2 * bar, frame)
    inside = (width - 2 * bar, height - 2 * bar)
    return join(
        rail,
        rail.moved(z=height - bar),
        *(stile.moved(x=side * (width - bar) / 2, z=bar) for side in (-1, 1)),
        panel(*inside, face).moved(y=-0.008, z=bar),
        panel(*inside, _WALNUT).turned(180).moved(y=depth / 2, z=bar),
    )


def round_framed(radius: float, face: Material, frame: Material) -> Soup:
    inner = radius - 0.018
    rim = lathe([(0, 0), (radius, 0), (radius, 0.04), (inner, 0.04), (inner, 0.028)], frame, 32)
    return join(rim, mapped_from_above(lathe([(inner, 0.028), (0, 0.028)], face, 32))).turned(90, "x")


def mirror_glass() -> Material:
    """The renderer draws no reflections, so streaks of light stand for them."""
    u, v = grid(64, 64)
    streaks = np.exp(-(((u + 0.6 * v - 0.55) / 0.09) ** 2)) + np.exp(-(((u + 0.6 * v - 0.78) / 0.03) ** 2))
    return textured(mix(mix(rgb("#d3e2e8"), rgb("#9fb4bf"), v), rgb("#ffffff"), 0.55 * streaks))


def _dial(paper: str, ink: str) -> Material:
    canvas = Canvas(192, 192, paper)

    def at(hour: float, radius: float) -> tuple[float, float]:
        return 0.5 + radius * np.sin(hour * np.pi / 6), 0.5 - radius * np.cos(hour * np.pi / 6)

    for numeral in range(1, 13):
        canvas.text(*at(numeral, 0.36), str(numeral), 0.12, ink)
        canvas.line((*at(numeral, 0.45), *at(numeral, 0.49)), 0.012, ink)
    for hour, length, width, colour in (
        (10.15, 0.22, 0.03, ink),
        (1.8, 0.33, 0.02, ink),
        (7, 0.36, 0.008, "#c8382b"),
    ):
        canvas.line((*at(hour, -0.05), *at(hour, length)), width, colour)
    return textured(canvas.picture())


def _shelf(width: float, board: Material, metal: Material) -> Soup:
    bracket = join(
        box(0.02, 0.008, 0.12, metal).moved(y=0.106),
        box(0.02, 0.17, 0.008, metal).moved(y=0.017, z=0.112),
        box(0.012, 0.145, 0.008, metal).turned(-42, "x").moved(y=0.048, z=0.062),
    )
    brackets = (bracket.moved(x=side * (width / 2 - 0.1)) for side in (-1, 1))
    return join(box(width, 0.22, 0.028, board).moved(z=0.12), *brackets)
