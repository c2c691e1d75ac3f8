"""Where the walls probably are, learned from which known objects a photo shows and which it does not."""

import numpy as np

from scout_gym.agents.planning.footprint import Footprint
from scout_gym.world.arrays import Array

_UNKNOWN_PER_M, _CLEAR_PER_M, _OUTDOORS_PER_M = 0.4, 0.04, 4.0
"""A line of sight survives a metre of such ground with probability exp(-this)."""
_BLAME = 1.2


class Sightlines:
    def __init__(self, footprint: Footprint) -> None:
        self._footprint = footprint
        self._prior = np.where(footprint.indoors, _UNKNOWN_PER_M, _OUTDOORS_PER_M).ravel()
        self._opacity = self._prior

    def learn(self, eyes_m: Array, objects_m: Array, seen: Array) -> None:
        """Start afresh from (N, 3) ends of lines, and whether each was clear."""
        cells, lengths_m = self._walk(eyes_m, objects_m, 32)
        size = len(self._prior)
        clear = (
            np.bincount(cells[seen].ravel(), np.repeat(lengths_m[seen], 32), size) / self._footprint.cell_m
        )
        opacity = _CLEAR_PER_M + self._prior * np.exp(-2 * clear)
        # Each blocked line blames its cells, as far as they are not known to be clear.
        blocked = cells[~seen]
        suspicion = opacity[blocked] - _CLEAR_PER_M + 1e-6
        shares = suspicion / (suspicion.sum(axis=1, keepdims=True) + _UNKNOWN_PER_M)
        blame = np.bincount(blocked.ravel(), shares.ravel(), size)
        self._opacity = opacity + _BLAME * blame / self._footprint.cell_m

    def chances(self, eyes_m: Array, points_m: Array) -> Array:
        """(E, P) probabilities that nothing stands between each eye and each point."""
        cells, lengths_m = self._walk(eyes_m[:, None], points_m[None], 12)
        return np.exp(-self._opacity[cells].sum(axis=-1) * lengths_m)

    def _walk(self, starts_m: Array, ends_m: Array, steps: int) -> tuple[Array, Array]:
        starts_m, spans_m = starts_m[..., :2], ends_m[..., :2] - starts_m[..., :2]
        shares = ((np.arange(steps) + 0.5) / steps)[:, None]
        cells = self._footprint.cells(starts_m[..., None, :] + shares * spans_m[..., None, :])
        return cells, np.linalg.norm(spans_m, axis=-1) / steps
