"""Queueing the blocks that a triangle touches.

Most triangles touch a block or two, and a loop for each would mispredict its end. So the blocks
of a whole cluster go into one queue, eight at a time without branches, and the filler runs down it.
A `triangle` here is a BATCH record, shifted so that the triangle is lane 0.
"""

import numpy as np

from scout_gym._jit import inline
from scout_gym._jit.lanes import (
    LANES,
    Floats,
    Ints,
    bit_count,
    bits,
    floats,
    floor,
    ints,
    lane_numbers,
    maximum,
    minimum,
    to_floats,
    to_ints,
    where,
)
from scout_gym._jit.memory import Record, address_of, load, store, store_from
from scout_gym._jit.vectors import Triple, pick, plane_at
from scout_gym.render.kernels.culling import SLACK
from scout_gym.render.kernels.records import BLOCK_HEIGHT, BLOCK_WIDTH

_SET_LANES = np.array([sorted(range(LANES), key=lambda n: ~mask >> n & 1) for mask in range(256)], np.float32)
"""For each mask, the lanes that are set, and then the others."""


@inline
def _enqueue(canvas: Record, place: int, triangle: Record, blocks: Ints, x: Floats, y: Floats) -> None:
    """Always writes eight: whatever comes next overwrites those that are spare."""
    store_from(canvas.queue.block, place, blocks)
    store_from(canvas.queue.triangle, place, ints(address_of(triangle) - canvas.batches))
    store_from(canvas.queue.x, place, x)
    store_from(canvas.queue.y, place, y)


@inline
def _blocks_in_bounds(canvas: Record, triangle: Record, numbers: Floats) -> Triple:
    """The index, x and y of blocks that are counted row by row through a triangle's bounds."""
    down = floor((numbers + 0.5) * triangle.inverse_columns[0, 0])
    column, row = (
        numbers - down * triangle.columns[0, 0] + triangle.first_column[0, 0],
        down + triangle.first_row[0, 0],
    )
    return (
        to_ints(row * canvas.columns + column),
        column * BLOCK_WIDTH + canvas.left,
        row * BLOCK_HEIGHT + canvas.top,
    )


@inline
def queue_small(canvas: Record, triangle: Record, length: int) -> int:
    """Test every block in the bounds. Returns the queue's new length."""
    a, b, c, reach = triangle.edge_a, triangle.edge_b, triangle.edge_c, triangle.reach
    first = 0
    while True:
        _, x, y = _blocks_in_bounds(canvas, triangle, to_floats(lane_numbers() + first))
        inside = minimum(
            plane_at((a[0, 0], a[1, 0], reach[0, 0]), x, y), plane_at((b[0, 0], b[1, 0], reach[1, 0]), x, y)
        )
        inside = minimum(inside, plane_at((c[0, 0], c[1, 0], reach[2, 0]), x, y))
        touched = bits((inside >= 0.0) & (lane_numbers() + first < triangle.area[0, 0]))
        blocks, x, y = _blocks_in_bounds(canvas, triangle, load(_SET_LANES, touched) + first)
        _enqueue(canvas, length, triangle, blocks, x, y)
        length, first = length + bit_count(touched), first + LANES
        if first >= triangle.area[0, 0]:
            return length


@inline
def _narrowed(low: Floats, high: Floats, edge: Triple, y: Floats) -> tuple[Floats, Floats]:
    """The part from `low` to `high` where sample row `y`, or the next, is inside an edge."""
    gain = floats(edge[0])
    x = (maximum(y * edge[1], (y + 1.0) * edge[1]) + edge[2]) * (np.float32(-1) / edge[0])
    return where(gain > 0.0, maximum(x, low), low), where(gain < 0.0, minimum(x, high), high)


@inline
def find_spans(canvas: Record, triangle: Record, skipped: int) -> None:
    """Fill `canvas.spans` with where eight rows, after those `skipped`, cross the edges."""
    spans, left, down = canvas.spans, canvas.left, to_floats(lane_numbers() + skipped)
    rows = down + triangle.first_row[0, 0]
    y = rows * BLOCK_HEIGHT + canvas.top
    start = floats(triangle.first_column[0, 0]) * BLOCK_WIDTH + left
    end = start + floats(triangle.columns[0, 0]) * BLOCK_WIDTH - 1.0
    low, high = _narrowed(start, end, pick(triangle.edge_a, 0), y)
    low, high = _narrowed(low, high, pick(triangle.edge_b, 0), y)
    low, high = _narrowed(low, high, pick(triangle.edge_c, 0), y)
    first = to_ints(minimum(low, end + 1.0) - left + (1 - SLACK))
    last = to_ints(maximum(high, start - 1.0) - left + (1 + SLACK)) - 1
    store(spans.count, 0, ((last >> 2) - (first >> 2) + 1) & (first <= last) & (down < triangle.rows[0, 0]))
    store(spans.first, 0, to_ints(rows * canvas.columns) + (first >> 2))
    store(spans.first_x, 0, to_floats(first & -BLOCK_WIDTH) + left)
    store(spans.y, 0, y)


@inline
def queue_spans(canvas: Record, triangle: Record, length: int) -> int:
    """Returns the queue's new length."""
    spans = canvas.spans
    for row in range(LANES):
        blocks = lane_numbers() + spans.first[0, row]
        x = to_floats(lane_numbers() * BLOCK_WIDTH) + spans.first_x[0, row]
        place, length = length, length + spans.count[0, row]
        while True:
            _enqueue(canvas, place, triangle, blocks, x, floats(spans.y[0, row]))
            place += LANES
            if place >= length:
                break
            blocks, x = blocks + LANES, x + LANES * BLOCK_WIDTH
    return length
