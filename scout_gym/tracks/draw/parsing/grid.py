"""Cheapest ways through a grid of cells."""

import math

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from scout_gym.world.arrays import Array

_MOVES = ((0, 1), (1, 0), (1, 1), (1, -1))
_KNIGHT_MOVES = ((1, 2), (2, 1), (1, -2), (2, -1))


class ShortestPaths:
    """From the open cell nearest to `start` (row, column). A cell is open if its cost is above 0.

    `fine` adds the moves of a knight, so that slanting ways are straight; walls must then be two cells thick.
    """

    def __init__(self, costs: Array, start: Array, fine: bool = False) -> None:
        self.cells = cells = np.argwhere(costs > 0)
        numbers = np.full(np.add(costs.shape, 4), -1)
        numbers[2:-2, 2:-2][costs > 0] = np.arange(len(cells))
        own, tails, heads, weights = costs[costs > 0], [], [], []
        for down, across in _MOVES + _KNIGHT_MOVES * fine:
            others = numbers[cells[:, 0] + 2 + down, cells[:, 1] + 2 + across]
            tails.append(np.flatnonzero(others >= 0))
            heads.append(others[others >= 0])
            weights.append(math.hypot(down, across) * (own[tails[-1]] + own[heads[-1]]) / 2)
        ends = np.concatenate(tails).astype(np.int32), np.concatenate(heads).astype(np.int32)
        graph = coo_array((np.concatenate(weights), ends), shape=(len(cells), len(cells))).tocsr()
        self.costs, self._before = dijkstra(graph, False, self.nearest(start), return_predecessors=True)

    def nearest(self, place: Array) -> int:
        return int(np.linalg.norm(self.cells - place, axis=1).argmin())

    def to(self, cell: int) -> Array:
        """The (N, 2) cells from the start to the one at this position in `cells`."""
        way = [cell]
        while self._before[way[-1]] >= 0:
            way.append(self._before[way[-1]])
        return self.cells[way[::-1]]
