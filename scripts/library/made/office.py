"""Things for desks and cupboards."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from scout_gym.world.mesh import Material
from scripts.library.colours import plain, textured
from scripts.library.made import art
from scripts.library.made.canvas import Canvas
from scripts.library.made.shapes import BLACK, STEEL, WHITE, Models, ball, box, cylinder, numbered, panel
from scripts.library.soup import Soup, join


def models() -> Models:
    yield from numbered("monitor", [_monitor(0.54, BLACK, art.COAST), _monitor(0.61, STEEL, art.DUSK)])
    yield from numbered("keyboard", [_keyboard("#1f2023", "#55585f"), _keyboard("#9da2a8", "#f3f3f1")])
    yield from numbered("computer_mouse", [_mouse()])
    yield from numbered("binder", [_binder("#2c5aa0"), _binder("#b73a32")])
    yield from numbered("shoe_box", [_shoe_box("#d8702f", "#d8702f"), _shoe_box("#c9a87c", "#33475e")])


def _monitor(width: float, stand: Material, colours: tuple[str, ...]) -> Soup:
    height = width * 0.58
    desktop = art.mountains(np.random.default_rng(20), 72, 128, colours)
    desktop[-4:] = 0.16
    for row in (5, 15, 25):
        desktop[row : row + 5, 4:9] = 0.95
    screen = Material(texture=textured(desktop).texture, unlit=True)
    return join(
        box(0.24, 0.18, 0.012, stand, 0.004),
        box(0.06, 0.02, 0.28, stand).moved(y=0.04, z=0.012),
        box(width, 0.028, height, BLACK).moved(y=0.016, z=0.11),
        panel(width - 0.02, height - 0.028, screen).moved(z=0.128),
    )


def _keyboard(case: str, keys: str) -> Soup:
    top = Canvas(80, 256, case)
    rows: list[Sequence[float]] = [
        [1] * 15,
        [1] * 13 + [2],
        [1.5] + [1] * 12 + [1.5],
        [2] + [1] * 11 + [2],
        [2.5] + [1] * 10 + [2.5],
    ]
    for row, widths in enumerate([*rows, [1.5, 1, 1.5, 7, 1.5, 1, 1.5]]):
        edges = np.cumsum([0.4, *widths])
        spans = [*pairwise(edges), *((left, left + 1) for left in (16, 17, 18, 19))]
        for left, right in spans:
            top.rectangle((left / 20.3, (row + 0.35) / 6.5, (right - 0.2) / 20.3, (row + 1.15) / 6.5), keys)
    body = box(0.42, 0.135, 0.024, plain(case))
    face = panel(0.42, 0.135, textured(top.picture())).turned(-90, "x").moved(y=-0.0675, z=0.024)
    return join(body.select(body.area_vectors[:, 2] <= 1e-9), face)


def _mouse() -> Soup:
    shell = ball(1, plain("#45484f")).scaled((0.032, 0.056, 0.028)).moved(z=-0.018)
    shell.corners[..., 2].clip(0, out=shell.corners[..., 2])
    return join(shell, cylinder(0.009, 0.006, STEEL, 10).turned(90, "y").moved(-0.003, 0.022, 0.031))


def _binder(colour: str) -> Soup:
    spine, card = Canvas(128, 32, colour), plain(colour)
    spine.rectangle((0.18, 0.08, 0.82, 0.56), "#f4f2ea")
    for v in (0.18, 0.28, 0.38):
        spine.line((0.28, v, 0.72, v), 0.04, "#666666")
    spine.disc(0.5, 0.8, 0.22, "#c5c8cc")
    spine.disc(0.5, 0.8, 0.15, "#222222")
    return join(
        panel(0.075, 0.315, textured(spine.picture())).moved(y=-0.14),
        *(box(0.003, 0.279, 0.315, card).moved(x=x) for x in (-0.036, 0.036)),
        box(0.069, 0.26, 0.297, WHITE).moved(y=-0.007, z=0.006),
    )


def _shoe_box(base: str, lid: str) -> Soup:
    label = Canvas(32, 64, "#f4f2ea")
    label.text(0.5, 0.5, "SHOES 40", 0.36, "#222222")
    return join(
        box(0.32, 0.19, 0.1, plain(base)),
        box(0.33, 0.2, 0.032, plain(lid)).moved(z=0.085),
        panel(0.1, 0.05, textured(label.picture())).moved(y=-0.0965, z=0.018),
    )
