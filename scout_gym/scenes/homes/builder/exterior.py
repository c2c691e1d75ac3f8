"""One plain shell round all the rooms: from outside, a home shows its outline and nothing more."""

import numpy as np

from scout_gym.scenes.homes.builder.quads import Quads
from scout_gym.scenes.homes.layout import Layout
from scout_gym.world.mesh import Material
from scout_gym.world.scene import Instance

_MARGIN_M = 0.18  # From a room to the shell: clear of the window frames, and over half of any wall.
_SLAB_M = 0.05
_PLASTER = Material((0.7, 0.68, 0.65))


def exterior(layout: Layout) -> list[Instance]:
    """The roof, and the outer walls with the ground slab. They are cut from one grid, so no seam shows."""
    boxes = np.array([room["box"] for room in layout["rooms"]]) + _MARGIN_M * np.array([-1, -1, 1, 1])
    xs, ys = np.unique(boxes[:, ::2]), np.unique(boxes[:, 1::2])
    inside = np.zeros((len(xs) + 1, len(ys) + 1), bool)  # Cell [i, j] ends at xs[i] and ys[j].
    for x0, y0, x1, y1 in boxes:
        inside[1:, 1:] |= np.outer((x0 <= xs) & (xs < x1), (y0 <= ys) & (ys < y1))
    for axis in (0, 1):  # Yards and slots between rooms are built over.
        after = np.flip(np.logical_or.accumulate(np.flip(inside, axis), axis), axis)
        inside = np.logical_or.accumulate(inside, axis) & after
    roof, walls, low, high = Quads(), Quads(), -_SLAB_M, layout["ceiling_m"] + _SLAB_M
    for i, j in np.argwhere(inside).tolist():
        corners = [(xs[i - 1], ys[j - 1]), (xs[i], ys[j - 1]), (xs[i], ys[j]), (xs[i - 1], ys[j])]
        roof.add([(x, y, high) for x, y in corners], (0, 0, 1))
        walls.add([(x, y, low) for x, y in corners[::-1]], (0, 0, -1))
        for side, (di, dj) in enumerate(((0, -1), (1, 0), (0, 1), (-1, 0))):
            if not inside[i + di, j + dj]:
                a, b = corners[side], corners[(side + 1) % 4]
                walls.add([(*a, low), (*b, low), (*b, high), (*a, high)], (di, dj, 0))
    return [
        Instance("roof", roof.mesh([_PLASTER]), role="structure", category="ceiling"),
        Instance("outer_wall", walls.mesh([_PLASTER]), role="structure", category="wall"),
    ]
