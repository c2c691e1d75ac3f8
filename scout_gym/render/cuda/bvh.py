"""Bounding volume hierarchies, split by the surface area heuristic over bins (Wald, 2007)."""

import math

import numpy as np
from numba import float32, from_dtype, int32, int64

from scout_gym._jit import entry_point, kernel
from scout_gym._jit.devices import STACK_DEPTH
from scout_gym._jit.memory import Record
from scout_gym.render.cuda.records import LEAF_BITS, NODE
from scout_gym.world.arrays import Array

MAX_DEPTH = STACK_DEPTH // 2 - 2
"""A ray's stack holds a path through a scene's tree, and one through a mesh's."""
_BINS = 16  # The paper's choice; more gave its trees nothing.
_ALL, _BELOW = _BINS, _BINS + 1  # Two more rows of the bins' array, for a whole range and a running union.


def build_tree(boxes: Array, leaf_size: int) -> tuple[Array, Array]:
    """Nodes over (N, 2, 3) boxes, and the order of the boxes that makes each leaf a run."""
    order, nodes = np.arange(len(boxes), dtype=np.int32), np.zeros(max(len(boxes), 1), NODE)
    working = np.empty((len(nodes), 3), np.int64), np.empty((_BINS + 2, 3, 3), np.float32)
    count = _build(np.ascontiguousarray(boxes, np.float32), leaf_size, order, nodes, *working)
    return nodes[:count].copy(), order


@kernel
def _empty(bin: Array) -> None:
    """A bin's rows are its low corner, its high corner, and its count and cost."""
    for axis in range(3):
        bin[0, axis], bin[1, axis], bin[2, axis] = math.inf, -math.inf, 0


@kernel
def _grow(bin: Array, box: Array, count: float) -> None:
    for axis in range(3):
        bin[0, axis], bin[1, axis] = min(bin[0, axis], box[0, axis]), max(bin[1, axis], box[1, axis])
    bin[2, 0] += count


@kernel
def _cost(bin: Array) -> float:
    """The chance that a ray meets a box goes with its area. With nothing inside, this is NaN."""
    x, y, z = bin[1, 0] - bin[0, 0], bin[1, 1] - bin[0, 1], bin[1, 2] - bin[0, 2]
    return (x * y + y * z + z * x) * bin[2, 0]


@kernel
def _bin_of(box: Array, axis: int, whole: Array) -> int:
    share = ((box[0, axis] + box[1, axis]) / 2 - whole[0, axis]) / (whole[1, axis] - whole[0, axis])
    return min(int(share * _BINS), _BINS - 1) if 0 < share <= 1 else 0


@kernel
def _split(boxes: Array, order: Array, bins: Array) -> int:
    """Reorder `order` into two parts, and return the length of the first."""
    whole, running = bins[_ALL], bins[_BELOW]
    _empty(whole)
    for item in order:
        _grow(whole, boxes[item], 1.0)
    least, best_axis, best_bin = math.inf, 0, 0
    for axis in range(3):
        for number in range(_BINS):
            _empty(bins[number])
        for item in order:
            _grow(bins[_bin_of(boxes[item], axis, whole)], boxes[item], 1.0)
        _empty(running)
        for number in range(_BINS):
            _grow(running, bins[number], float(bins[number, 2, 0]))
            bins[number, 2, 1] = _cost(running)
        _empty(running)
        for number in range(_BINS - 1, 0, -1):
            _grow(running, bins[number], float(bins[number, 2, 0]))
            cost = bins[number - 1, 2, 1] + _cost(running)
            if cost < least:
                least, best_axis, best_bin = cost, axis, number
    if least == math.inf:  # All centres share a bin.
        return len(order) // 2
    middle = 0
    for place in range(len(order)):
        if _bin_of(boxes[order[place]], best_axis, whole) < best_bin:
            order[place], order[middle] = order[middle], order[place]
            middle += 1
    return middle


@kernel
def _bound(node: Record, side: int, boxes: Array, order: Array, bin: Array) -> None:
    _empty(bin)
    for item in order:
        _grow(bin, boxes[item], 1.0)
    for axis in range(3):
        node.low[side, axis], node.high[side, axis] = bin[0, axis], bin[1, axis]


@entry_point(float32[:, :, ::1], int64, int32[::1], from_dtype(NODE)[::1], int64[:, ::1], float32[:, :, ::1])
def _build(boxes: Array, leaf_size: int, order: Array, nodes: Array, ranges: Array, bins: Array) -> int:
    """Breadth first, so that the nodes that every ray visits are together. Returns how many there are."""
    ranges[0, 0], ranges[0, 1], ranges[0, 2] = 0, len(order), 1
    number, count = 0, 1
    while number < count:
        first, end, depth = ranges[number, 0], ranges[number, 1], ranges[number, 2]
        # Halving always reaches the leaves in time, so it takes over where a lopsided split might not.
        cramped = end - first > 1 << (MAX_DEPTH - depth)
        middle = (first + end) // 2 if cramped else first + _split(boxes, order[first:end], bins)
        for side in range(2):
            low, high = (middle, end) if side else (first, middle)
            _bound(nodes[number], side, boxes, order[low:high], bins[_ALL])
            if high - low <= leaf_size:
                nodes[number].child[side] = ~(low << LEAF_BITS | (high - low))
            else:
                nodes[number].child[side] = count
                ranges[count, 0], ranges[count, 1], ranges[count, 2] = low, high, depth + 1
                count += 1
        number += 1
    return count
