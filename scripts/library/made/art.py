"""Pictures for frames. Each style takes a generator, a size in pixels and five colours, light to dark."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from scout_gym.world.arrays import Array
from scripts.library.colours import rgb
from scripts.library.made.canvas import Canvas, clouds, grid, mix, noise

Style = Callable[[np.random.Generator, int, int, Sequence[str]], Array]

DUSK = ("#f7dcb4", "#ee9f6e", "#b5636b", "#5d4668", "#262c49")
COAST = ("#f0ece0", "#a9cdd6", "#5b9bb3", "#2c6485", "#173751")
FOREST = ("#eeeadb", "#c3cdab", "#86a17f", "#4c7260", "#24423c")
DESERT = ("#f3e7d3", "#e3b873", "#cb7a48", "#94452f", "#3d2c29")
POSTER = ("#efe8d8", "#e8b437", "#cf4b32", "#2b6290", "#23252b")


def mountains(rng: np.random.Generator, height: int, width: int, colours: Sequence[str]) -> Array:
    u, v = grid(height, width)
    picture = mix(rgb(colours[1]), rgb(colours[0]), v * 2.2 + 0.1 * noise(rng, u.shape, (4, 25)))
    sun = np.hypot((u - rng.uniform(0.25, 0.75)) * width, (v - 0.24) * height)
    picture = mix(picture, rgb("#fff6df"), 0.07 * width - sun)
    for layer, colour in enumerate(colours[1:]):
        ridge = 0.4 + 0.15 * layer + 0.05 * clouds(rng, (width,), 20)
        misty = mix(rgb(colour), rgb(colours[0]), (v - ridge) * 1.2 * (layer < 3))
        picture = mix(picture, misty, (v - ridge) * height)
    return picture


def seascape(rng: np.random.Generator, height: int, width: int, colours: Sequence[str]) -> Array:
    u, v = grid(height, width)
    sky = mix(rgb(colours[1]), rgb(colours[0]), v * 1.2 + 0.3 * noise(rng, u.shape, (5, 16)))
    sea = mix(rgb(colours[3]), rgb(colours[2]), (v - 0.6) * 2 + 0.3 * noise(rng, u.shape, (0.7, 6)))
    picture = mix(sky, sea, (v - 0.6) * height)
    boats = Canvas(height, width, "#000000")
    for x, y, size in ((0.32, 0.74, 0.42), (0.72, 0.65, 0.2)):
        boats.polygon(size * np.array([(0, -1), (0.3, -0.1), (0, -0.1)]) + (x, y), "#ff0000")
        boats.polygon(size * np.array([(-0.03, -0.8), (-0.03, -0.1), (-0.22, -0.1)]) + (x, y), "#ff0000")
        boats.polygon(
            size * np.array([(-0.25, -0.06), (0.32, -0.06), (0.24, 0.05), (-0.17, 0.05)]) + (x, y), "#00ff00"
        )
    sails, hulls, _ = boats.picture().transpose(2, 0, 1)
    return mix(mix(picture, rgb("#fbf8ef"), sails), rgb(colours[4]), hulls)


def colour_fields(rng: np.random.Generator, height: int, width: int, colours: Sequence[str]) -> Array:
    u, v = grid(height, width)
    picture = rgb(colours[2]) * (1 + 0.03 * clouds(rng, u.shape, 10)[..., None])
    for top, bottom, colour in ((0.06, 0.48, colours[1]), (0.53, 0.62, colours[0]), (0.67, 0.94, colours[3])):
        inside = np.minimum(np.minimum(v - top, bottom - v), 0.42 - np.abs(u - 0.5))
        picture = mix(picture, rgb(colour), (inside * 45 + 0.25 * clouds(rng, u.shape, 5)).clip(0, 0.9))
    return picture


def quarter_circles(rng: np.random.Generator, height: int, width: int, colours: Sequence[str]) -> Array:
    canvas = Canvas(height, width, colours[0])
    rows, columns = round(height / 64), round(width / 64)
    for row, column in np.ndindex(rows, columns):
        under, over = rng.choice(colours, 2, replace=False)
        u, v, du, dv = column / columns, row / rows, 1 / columns, 1 / rows
        canvas.rectangle((u, v, u + du, v + dv), under)
        quarter = int(rng.integers(4))
        u, v = u + du * (quarter in (1, 2)), v + dv * (quarter > 1)
        canvas.sector((u - du, v - dv, u + du, v + dv), 90 * quarter, 90 * quarter + 90, over)
    return canvas.picture()


def branches(rng: np.random.Generator, height: int, width: int, colours: Sequence[str]) -> Array:
    canvas = Canvas(height, width, colours[0])
    canvas.disc(0.6, 0.36, 0.28, colours[1])
    t = np.linspace(0, 1, 12)
    outline = np.r_[t + 0.2j * np.sin(np.pi * t), (t - 0.2j * np.sin(np.pi * t))[::-1]]
    for lean, rise, colour in ((0.26, 0.55, colours[2]), (-0.14, 0.74, colours[3])):
        stem = np.column_stack([0.48 + lean * t**1.6, 0.95 - rise * t])
        canvas.line(stem, 0.01, colours[4])
        for step in range(3, 12):
            angle = -np.pi / 2 + lean + (-1) ** step * (step < 11) * rng.uniform(0.7, 1.1)
            leaf = outline * np.exp(1j * angle) * (0.3 - 0.012 * step)
            canvas.polygon(stem[step] + np.column_stack([leaf.real, leaf.imag * width / height]), colour)
    return canvas.picture()


def skyline(rng: np.random.Generator, height: int, width: int, colours: Sequence[str]) -> Array:
    canvas = Canvas(height, width, colours[0])
    canvas.disc(0.7, 0.33, 0.13, colours[1])
    for layer, colour in enumerate(colours[2:]):
        edges = np.r_[0, np.cumsum(rng.uniform(0.05, 0.12, 20))]
        for left, right in pairwise(edges):
            top = rng.uniform(0.3, 0.6) + 0.16 * layer
            canvas.rectangle((left, top, right, 1), colour)
            for u, v in rng.uniform((left, top + 0.02), (right - 0.015, 1), (3 * layer, 2)):
                canvas.rectangle((u, v, u + 0.008, v + 0.018), colours[1])
    return canvas.picture()


def marbling(rng: np.random.Generator, height: int, width: int, colours: Sequence[str]) -> Array:
    u, v = grid(height, width)
    flow = 1.5 * u + 2.5 * v + 0.35 * noise(rng, u.shape, 22) + 0.05 * noise(rng, u.shape, 6)
    shades = np.array([rgb(colour) for colour in rng.choice(colours, 24)])
    stops = np.linspace(flow.min(), flow.max(), len(shades))
    return np.dstack([np.interp(flow, stops, channel) for channel in shades.T])
