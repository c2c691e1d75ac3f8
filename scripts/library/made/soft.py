"""Rugs, cushions and pillows."""

import numpy as np

from scout_gym.world.mesh import Material
from scripts.library.colours import BODY, textured
from scripts.library.made.rugs import weave
from scripts.library.made.shapes import (
    Models,
    box,
    cylinder,
    mapped_from_above,
    numbered,
    sheet,
)
from scripts.library.soup import Soup, join

_PILE_M = 0.02
_RUGS = (
    ("medallion", 2.3, 1.6, ("#8e3230", "#e2d0ac", "#c58b4a", "#27364f")),
    ("trellis", 2.0, 1.4, ("#e4ddcd", "#55524f", "#b9824f", "#cfc5b0")),
    ("stripes", 1.8, 1.2, ("#e0dacb", "#3e5f80", "#c9a04e", "#2b3a4d")),
    ("kilim", 1.7, 1.1, ("#b95f3c", "#e8dac0", "#3b6b6c", "#46352f")),
    ("bordered", 2.4, 1.7, ("#c9b48d", "#b49d74", "#6e5b41", "#4c5b50")),
    ("medallion", 2.0, 1.4, ("#7892a3", "#e9e3d4", "#c8b591", "#3d5468")),
    ("kilim", 2.0, 0.7, ("#586b7c", "#e3ddcf", "#c59a4c", "#303844")),
)


def models() -> Models:
    rugs = [box(w, d, _PILE_M, textured(weave(pattern, w, d, colours))) for pattern, w, d, colours in _RUGS]
    braided = textured(weave("rings", 1.4, 1.4, ("#d9c9a6", "#a8875a", "#62808a", "#7a5c3e")))
    yield from numbered(
        "rug", [mapped_from_above(rug) for rug in (*rugs, cylinder(0.7, _PILE_M, braided, 40))], 3
    )
    covers = [("trellis", _RUGS[1][3]), ("kilim", _RUGS[3][3]), ("stripes", _RUGS[2][3])]
    cloths = [textured(weave(pattern, 1.0, 1.0, colours)) for pattern, colours in covers]
    yield from numbered("cushion", [stuffed(0.42, 0.42, 0.14, cloth).turned(72, "x") for cloth in cloths], 2)
    yield from numbered("pillow", [stuffed(0.62, 0.4, 0.15, BODY)], first=3)


def stuffed(width: float, depth: float, height: float, cloth: Material, lines: int = 11) -> Soup:
    """Two sheets sewn together, with their edges drawn in by the filling."""
    steps = np.sin(np.linspace(-np.pi / 2, np.pi / 2, lines))
    x, y = np.meshgrid(steps, steps)
    z = ((1 - x**2) * (1 - y**2)) ** 0.42
    points = np.dstack([x * (0.93 + 0.07 * y**2), y * (0.93 + 0.07 * x**2), z]) * (width, depth, height) / 2
    half = sheet(points, np.dstack([x, y]) * 0.45 + 0.5, cloth)
    return join(half, half.turned(180, "x"))
