"""Listing the blocks that a triangle touches, eight rows at a time.

Most rows hold a block or two, and a loop for each would mispredict its end. So rows are written
into one list without branches, and the filler runs down that.
"""

import numpy as np

from scout_gym.render.kernels.culling import SLACK
from scout_gym.render.kernels.jit import inline
from scout_gym.render.kernels.lanes import (
    LANES,
    Floats,
    floats,
    lane_numbers,
    maximum,
    minimum,
    to_floats,
    to_ints,
    where,
)
from scout_gym.render.kernels.memory import Record, store, store_from
from scout_gym.render.kernels.records import BLOCK_HEIGHT, BLOCK_WIDTH
from scout_gym.render.kernels.vectors import Triple, pick


@inline
def _narrowed(low: Floats, high: Floats, edge: Triple, y: Floats) -> tuple[Floats, Floats]:
    """The part from `low` to `high` where sample row `y`, or the next, is inside an edge."""
    gain = floats(edge[0])
    x = (maximum(y * edge[1], (y + 1.0) * edge[1]) + edge[2]) * (np.float32(-1) / edge[0])
    return where(gain > 0.0, maximum(x, low), low), where(gain < 0.0, minimum(x, high), high)


@inline
def list_blocks(canvas: Record, which: int, first_row: int, last_row: int) -> int:
    """Fill `canvas.spans` for one triangle of the batch, from `first_row` on. Returns their number."""
    batch, spans, left = canvas.batch, canvas.spans, canvas.left
    rows = lane_numbers() + first_row
    y = to_floats(rows * BLOCK_HEIGHT) + canvas.top
    start, end = floats(batch.bounds[0, which]) + left, floats(batch.bounds[1, which]) + left
    low, high = _narrowed(start, end, pick(batch.edge_a, which), y)
    low, high = _narrowed(low, high, pick(batch.edge_b, which), y)
    low, high = _narrowed(low, high, pick(batch.edge_c, which), y)
    first = to_ints(minimum(low, end + 1.0) - left + (1 - SLACK))
    last = to_ints(maximum(high, start - 1.0) - left + (1 + SLACK)) - 1
    store(spans.count, 0, ((last >> 2) - (first >> 2) + 1) & (first <= last) & (rows <= last_row))
    store(spans.first, 0, rows * canvas.columns + (first >> 2))
    store(spans.first_x, 0, to_floats(first & -BLOCK_WIDTH) + left)
    store(spans.row_y, 0, y)

    total = 0
    for row in range(LANES):
        blocks = lane_numbers() + spans.first[0, row]
        x, row_y = (
            to_floats(lane_numbers() * BLOCK_WIDTH) + spans.first_x[0, row],
            floats(spans.row_y[0, row]),
        )
        place, total = total, total + spans.count[0, row]
        while True:  # Always write eight: the next row overwrites what is spare.
            store_from(spans.block, place, blocks)
            store_from(spans.x, place, x)
            store_from(spans.y, place, row_y)
            place += LANES
            if place >= total:
                break
            blocks, x = blocks + LANES, x + LANES * BLOCK_WIDTH
    return total
