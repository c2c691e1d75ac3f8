"""What the coverage kernels share: the grid's layers, the tables' columns, and the choice of views."""

import math

import numpy as np

from scout_gym.mapping.kernels.records import Record
from scout_gym.render.kernels.jit import kernel
from scout_gym.world.arrays import Array

SHORT_M, LONG_M = 1.2, 2.5
MOVES = (
    (0.0, 0.0),
    *((SHORT_M, float(bearing)) for bearing in (0, 45, 90, 135, 180, -135, -90, -45)),
    *((LONG_M, float(bearing)) for bearing in (0, 10, 20, 45, 90, 135, 180, -135, -90, -45, -20, -10)),
)
"""Length, and degrees left of the heading. Those in view are closer together, to aim at a doorway."""
TURNS_DEG = tuple(float(turn) for turn in (*range(0, 181, 30), *range(-150, 0, 30)))
PITCHES_DEG = (-30.0, -8.0)

MOVE_TABLE = np.array([(length_m, math.radians(bearing)) for length_m, bearing in MOVES])
PITCH_TABLE = np.array([(math.cos(math.radians(p)), math.sin(math.radians(p))) for p in PITCHES_DEG])
TURN_COUNT, PITCH_COUNT = len(TURNS_DEG), len(PITCHES_DEG)

CELL = np.dtype([(name, np.float32) for name in ("clear", "blame", "opacity", "known", "low", "high")])
"""Evidence that a cell is open, and that it is not. A line survives a metre of it with probability
exp(-opacity). `known` is from 0 to 1, and `low` and `high` are the shares not yet searched."""

FRAME = np.dtype(
    [("eye", float, 3), ("yaw", float), ("axes", float, (3, 3)), ("course", float), ("bumped", bool)],
    align=True,
)
"""A capture. `axes` are forward, left and up as rows. The flight to it went along `course`, in radians."""

SCOPE = np.dtype(
    [
        ("cells_per_m", float),
        ("radius_m", float),
        ("across", float),  # The tangents of half the field of view.
        ("down", float),
        ("wall_cos", float),  # The mapper's x axis.
        ("wall_sin", float),
        ("extent", float, (2, 2)),  # Low and high corner of all that is known, along the walls.
    ]
)

THING = np.dtype(
    [("views", int), ("centre", float, 3), ("size", float), ("doubt", float), ("seen_last", bool)], align=True
)
"""An entity's estimate. `size` is the cube root of its box's volume."""

UNSEEN, SHOWN, MISSED = range(3)
"""A frame and an entity: out of the frame, detected, or in the frame and not detected."""

MAP_CELLS, MAP_CELL_M, MAP_LAYERS = 16, 0.5, 3
ENTITY_COLUMNS, MOVE_COLUMNS, VIEW_COLUMNS, SUMMARY_COLUMNS = 10, 12, 12, 6


@kernel
def cell_at(grid: Array, per_m: float, x: float, y: float) -> Record:
    """Points off the grid fall in its rim."""
    side = len(grid)
    i, j = int(x * per_m + side / 2), int(y * per_m + side / 2)
    return grid[np.uint64(min(max(i, 0), side - 1)), np.uint64(min(max(j, 0), side - 1))]


@kernel
def survival(grid: Array, per_m: float, x: float, y: float, dx: float, dy: float, length_m: float) -> float:
    """The chance that nothing stands on the line from (x, y) along (dx, dy), which is `length_m` long."""
    steps = min(int(length_m * 3) + 1, 16)
    total, dx, dy = 0.0, dx / steps, dy / steps
    for step in range(steps):
        total += cell_at(grid, per_m, x + dx * (step + 0.5), y + dy * (step + 0.5)).opacity
    return fade(total * length_m / steps)


@kernel
def fade(amount: float) -> float:
    """Near exp(-amount). It is quicker, and the same on every platform."""
    return 1 / (1 + amount * (1 + amount * (0.5 + amount / 4)))


@kernel
def unit(value: float) -> float:
    return min(max(value, 0.0), 1.0)
