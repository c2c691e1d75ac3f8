"""Small things for bathrooms."""

import numpy as np

from scripts.library.colours import BODY, plain, rgb, textured
from scripts.library.made.canvas import Canvas, noise
from scripts.library.made.shapes import (
    BLACK,
    STEEL,
    WHITE,
    Models,
    arc,
    ball,
    box,
    cylinder,
    lathe,
    numbered,
    tube,
)
from scripts.library.soup import Soup, join


def models() -> Models:
    yield from numbered("soap_bar", [_soap("#eeb7c0"), _soap("#b7d6b0")])
    yield from numbered("tissue_box", [_tissues(0.23, 0.08, "#6fa8c4"), _tissues(0.12, 0.13, "#d98c7a")])
    yield from numbered("toothbrush_cup", [_toothbrushes()])
    yield from numbered("bathroom_scale", [_scale()])
    yield from numbered("bucket", [_bucket()])
    yield from numbered("rubber_duck", [_duck()])
    yield from numbered("plunger", [_plunger()])
    yield from numbered("sponge", [_sponge()])


def _sponge() -> Soup:
    pores = 1 - 0.2 * (noise(np.random.default_rng(0), (64, 64), 0.8) - 0.8).clip(0)[..., None]
    foam, scourer = (textured(rgb(colour) * pores) for colour in ("#f2d13e", "#37804b"))
    return join(box(0.11, 0.07, 0.032, foam, 0.004), box(0.11, 0.07, 0.011, scourer, 0.003).moved(z=0.031))


def _soap(colour: str) -> Soup:
    profile = [(0, 0), (0.8, 0), (0.95, 0.15), (1, 0.5), (0.95, 0.85), (0.8, 1), (0, 1)]
    disc = lathe(profile, plain(colour), 24)
    x_and_y = disc.corners[..., :2]
    # Push the circle out towards a rounded square.
    x_and_y *= (((x_and_y**2).sum(-1) ** 2 + 1e-12) / ((x_and_y**4).sum(-1) + 1e-12))[..., None] ** 0.25
    return disc.scaled((0.046, 0.03, 0.03))


def _tissues(width: float, height: float, colour: str) -> Soup:
    paper = Canvas(64, 128 if width > 0.2 else 64, colour)
    columns = round(width / 0.03)
    for row in range(5):
        for column in range(columns + 1):
            paper.disc((column + row % 2 / 2) / columns, row / 4, 0.2 / columns, "#f5f1e8")
    slot = cylinder(1, 1, plain("#55585c"), 14).scaled((0.3 * width, 0.02, 0.001))
    tissue = lathe([(0.5, 0), (0.8, 0.4), (1, 0.8), (0.3, 1)], plain("#fbfbfb"), 7).scaled(
        (0.3 * width, 0.016, 0.06)
    )
    return join(
        box(width, 0.12, height, textured(paper.picture())), join(slot, tissue.turned(8, "y")).moved(z=height)
    )


def _toothbrushes() -> Soup:
    cup = lathe([(0, 0), (0.031, 0), (0.037, 0.1), (0.034, 0.1), (0.029, 0.008), (0, 0.008)], BODY, 16)
    brushes = []
    for colour, turn_deg in (("#2d7fd0", 10), ("#e0495c", 165)):
        handle = tube(
            [(0, 0, 0), (0, 0, 0.1), (0, 0, 0.15), (0, 0, 0.185)],
            (0.005, 0.007, 0.0035, 0.006),
            plain(colour),
        )
        brush = join(handle, box(0.014, 0.01, 0.026, WHITE).moved(x=-0.01, z=0.157))
        brushes.append(brush.turned(17, "y").moved(-0.005, 0.008, 0.01).turned(turn_deg))
    return join(cup, *brushes)


def _scale() -> Soup:
    dial = Canvas(64, 64, "#f6f6f2")
    dial.text(0.5, 0.5, "0.0 kg", 0.3, "#222222")
    pad = box(0.09, 0.19, 0.004, plain("#59616b"))
    return join(
        box(0.3, 0.31, 0.045, BODY, 0.012),
        box(0.1, 0.06, 0.003, BLACK).moved(y=0.105, z=0.045),
        box(0.085, 0.045, 0.003, textured(dial.picture())).moved(y=0.105, z=0.048),
        *(pad.moved(x, -0.035, 0.045) for x in (-0.07, 0.07)),
    )


def _bucket() -> Soup:
    profile = [
        (0, 0),
        (0.1, 0),
        (0.132, 0.24),
        (0.142, 0.24),
        (0.142, 0.26),
        (0.13, 0.26),
        (0.097, 0.01),
        (0, 0.01),
    ]
    handle = tube(arc(0.145, 0, 180, 12), 0.004, STEEL, 6).turned(35, "x").moved(z=0.245)
    return join(lathe(profile, plain("#3c7fc0"), 22), handle)


def _duck() -> Soup:
    yellow = plain("#f8cf2c")
    return join(
        ball(0.03, yellow).scaled((1.15, 1.5, 0.9)),
        ball(0.024, yellow).moved(y=-0.02, z=0.042),
        tube([(0, 0.025, 0.03), (0, 0.054, 0.054)], (0.018, 0.003), yellow),
        ball(0.012, plain("#ee6c24"), 8).scaled((1, 1.2, 0.4)).moved(y=-0.044, z=0.057),
        *(ball(0.004, BLACK, 6).moved(x, -0.037, 0.07) for x in (-0.012, 0.012)),
    )


def _plunger() -> Soup:
    cup = [(0, 0), (0.07, 0), (0.068, 0.025), (0.055, 0.055), (0.022, 0.075), (0.018, 0.1), (0, 0.1)]
    return join(lathe(cup, plain("#a5372b"), 16), cylinder(0.011, 0.38, plain("#c9a571"), 8).moved(z=0.1))
