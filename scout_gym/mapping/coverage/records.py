"""What the coverage kernels share: the grid's layers, the tables' columns, and the choice of views."""

import math
from typing import Any

import numpy as np

from scout_gym._jit import inline, kernel
from scout_gym._jit.lanes import LANES
from scout_gym.world.arrays import Array

# The views were chosen by hand, and are fixed within v0.
SHORT_M, LONG_M = 1.2, 2.5
MOVES = (
    (0.0, 0.0),
    *((SHORT_M, float(bearing)) for bearing in (0, 45, 90, 135, 180, -135, -90, -45)),
    *((LONG_M, float(bearing)) for bearing in (0, 10, 20, 45, 90, 135, 180, -135, -90, -45, -20, -10)),
)
"""Length, and degrees left of the heading. Those in view are closer together, to aim at a doorway."""
TURNS_DEG = tuple(float(turn) for turn in (*range(0, 181, 30), *range(-150, 0, 30)))
PITCHES_DEG = (-30.0, -8.0)

TURN_TABLE, PITCH_TABLE = (
    np.array([(math.cos(math.radians(angle)), math.sin(math.radians(angle))) for angle in angles])
    for angles in (TURNS_DEG, PITCHES_DEG)
)
TURN_COUNT, PITCH_COUNT = len(TURNS_DEG), len(PITCHES_DEG)

GRID_LAYERS = 6
CLEAR, BLAME, OPACITY, KNOWN, LOW, HIGH = range(GRID_LAYERS)
"""The grid is float32 (layer, x, y), and its side is a multiple of `LANES`. The first two layers are evidence
that a cell is open, and that it is not. A line survives a metre of it with probability exp(-OPACITY).
KNOWN is from 0 to 1, and LOW and HIGH are the shares not yet searched."""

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

OBJECT = np.dtype(
    [("views", int), ("centre", float, 3), ("size", float), ("doubt", float), ("seen_last", bool)], align=True
)
"""An entity's estimate. `size` is the cube root of its box's volume."""

UNSEEN, SHOWN, MISSED = range(3)
"""A frame and an entity: out of the frame, detected, or in the frame and not detected."""

MAP_CELLS, MAP_CELL_M, MAP_LAYERS = 16, 0.5, 3
ENTITY_COLUMNS, MOVE_COLUMNS, VIEW_COLUMNS, SUMMARY_COLUMNS = 10, 12, 12, 6
# The columns of `moves`, and then those of `views`. `docs/explorer.md` defines them.
STRIDE, TRAVEL, ARRIVAL, NOVELTY, BEYOND, OPEN, AHEAD, FROM_START = range(8)
TOWARDS_DOUBT, TOWARDS_NEW, CORRIDOR, TOWARDS_UNSEARCHED = range(8, MOVE_COLUMNS)
SECOND_SIGHT, FIXING, NEW_ANGLE, CLOSE_UP, KNOWN_OBJECTS, DOUBTFUL, SEEN_ONCE, CUT_OFF = range(8)
SEARCH_OPEN, SEARCH_UNKNOWN, REPEAT, DEPTH = range(8, VIEW_COLUMNS)
VIEW_ROWS = TURN_COUNT * PITCH_COUNT * VIEW_COLUMNS
RAY_STEPS, LEAST_CHANCE = 11, 0.04  # Samples on a ray, and the chance of sight that ends it. By hand.

WORK = np.dtype(
    [
        ("views", np.float32, (VIEW_ROWS, LANES)),
        ("moves", np.float32, (MOVE_COLUMNS, LANES)),
        ("ends", np.float32, (2, LANES)),
        ("worth", np.float32, (CUT_OFF, LANES)),
        ("shown", np.float32, (PITCH_COUNT, RAY_STEPS, 2)),
    ]
)
"""The forecasts' working memory, for one group of moves."""


@kernel
def view_row(turn: int, pitch: int) -> int:
    """Where a view's columns start in `WORK`."""
    return (turn * PITCH_COUNT + pitch) * VIEW_COLUMNS


@kernel
def cell_at(grid: Array, per_m: float, x: float, y: float) -> tuple[Any, Any]:
    """Its row and column. Points off the grid fall in its rim."""
    side = grid.shape[1]
    i, j = int(x * per_m + side / 2), int(y * per_m + side / 2)
    return np.uint64(min(max(i, 0), side - 1)), np.uint64(min(max(j, 0), side - 1))


@inline
def fade(amount: float) -> float:
    """Near exp(-amount), for a number or lanes. It is quicker, and the same on every platform."""
    return 1 / (1 + amount * (1 + amount * (0.5 + amount / 4)))


@kernel
def clip_unit(value: float) -> float:
    return min(max(value, 0.0), 1.0)
