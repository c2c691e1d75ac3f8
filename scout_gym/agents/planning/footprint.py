"""What the planners know of a floor plan: where indoors is, and where the inner walls probably are."""

import numpy as np

from scout_gym.mapping.pilot import Capture, Pilot
from scout_gym.world.arrays import Array
from scout_gym.world.camera import MAX_PITCH_DEG, NEAR_M, Pose

# Chosen by hand on `train` homes. Heights are above the start.
_CELL_M, _MOST_CELLS_EACH_WAY = 0.2, 100  # A large scene gets larger cells.
_BEYOND_RADIUS_M = 1.5  # How far the grid reaches past the target radius.
_ROOF_M = 1.1  # Where the outline that is seen from above is taken to be.
_ALTITUDE_M, _LOW_ALTITUDE_M = 13.0, 6.0  # The second is tried when the first cannot be reached.
_MOST_PHOTOS, _MOST_SHARE = 4, 0.25  # Photos from above, and their share of all captures.
_TOWARDS_RIM = 0.7  # The next photo is taken this share of the way to where the roof left the frame.
_LEAST_AREA_M2 = 3.5  # Less than any home.
BLACK = 4  # The brightest level, of 255, that counts as outdoors.
# A line of sight survives a metre of ground with probability exp(-opacity).
_UNKNOWN_PER_M, _CLEAR_PER_M, _OUTDOORS_PER_M = 0.4, 0.04, 4.0
_CLEARING = 2  # Each clear line across a cell divides its prior opacity by exp(this).
_BLAME = 1.2  # The total opacity, times length, that a blocked line adds to its cells.
_LEARNING_STEPS, _QUERY_STEPS = 32, 12  # Samples along a line.


class Footprint:
    """A square grid on the level frame, round the start. From above, a home is a shape on black."""

    def __init__(self, radius_m: float) -> None:
        reach_m = radius_m + _BEYOND_RADIUS_M
        self.cell_m = max(_CELL_M, reach_m / _MOST_CELLS_EACH_WAY)
        self._each_way = int(reach_m / self.cell_m) + 1
        line_m = np.arange(-self._each_way, self._each_way + 1) * self.cell_m
        self.points_m = np.stack(np.meshgrid(line_m, line_m, indexing="ij"), axis=-1)
        self.indoors = np.linalg.norm(self.points_m, axis=-1) <= reach_m

    def cells(self, points_m: Array) -> Array:
        """Positions in the flattened grid of (..., 2 or 3) points."""
        index = (
            (points_m[..., :2] / self.cell_m + (self._each_way + 0.5))
            .astype(np.int32)
            .clip(0, 2 * self._each_way)
        )
        return index[..., 0] * len(self.indoors) + index[..., 1]

    def inner(self, margin_m: float) -> Array:
        """The indoor cells that are at least so far from the outside; all of them if there are none."""
        inner = self.indoors.copy()
        for _ in range(round(margin_m / self.cell_m)):
            padded = np.pad(inner, 1)
            inner &= padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
        return inner if inner.any() else self.indoors

    def survey(self, pilot: Pilot, budget: int) -> list[Capture]:
        """Rule out the cells that are black from above. Returns the few captures of the `budget` it spent."""
        roof_m = np.dstack([self.points_m, np.full(self.indoors.shape, _ROOF_M)])
        unseen, possible = self.indoors.copy(), self.indoors.copy()
        x_m, y_m, altitude_m, captures = 0.0, 0.0, _ALTITUDE_M, list[Capture]()
        for _ in range(min(int(budget * _MOST_SHARE), _MOST_PHOTOS)):
            captures += (taken := pilot.photograph([Pose(x_m, y_m, altitude_m, 0.0, -MAX_PITCH_DEG)]))
            if not taken or taken[0].blocked:
                altitude_m = _LOW_ALTITUDE_M
                continue
            image, pose, lens = taken[0].image, taken[0].pose, pilot.lens
            ahead_m = pose.to_camera(roof_m)
            u, v = np.moveaxis(lens.project(np.maximum(ahead_m, (NEAR_M, -np.inf, -np.inf))), -1, 0)
            shown = (u >= 0) & (u < lens.width) & (v >= 0) & (v < lens.height)
            possible[shown] &= image[v[shown].astype(int), u[shown].astype(int)].max(axis=1) > BLACK
            unseen &= ~shown
            found = np.pad(possible & ~unseen, 1)
            rim = unseen & (found[:-2, 1:-1] | found[2:, 1:-1] | found[1:-1, :-2] | found[1:-1, 2:])
            if not rim.any():
                possible &= ~unseen
                break
            rim_m = self.points_m[rim]
            x_m, y_m = _TOWARDS_RIM * rim_m[np.linalg.norm(rim_m - rim_m.mean(axis=0), axis=1).argmin()]
        # Objects with no floor under them leave only specks, and then anywhere will do.
        if possible.sum() * self.cell_m**2 >= _LEAST_AREA_M2:
            self.indoors = possible
        return captures


class WallGrid:
    """Learns opacities from which known objects a photo shows, and which it does not."""

    def __init__(self, footprint: Footprint) -> None:
        self._footprint = footprint
        self._prior = np.where(footprint.indoors, _UNKNOWN_PER_M, _OUTDOORS_PER_M).ravel()
        self._opacity = self._prior

    def learn(self, eyes_m: Array, objects_m: Array, seen: Array) -> None:
        """Start afresh from (N, 3) ends of lines, and whether each was clear."""
        cells, lengths_m = self._walk(eyes_m, objects_m, _LEARNING_STEPS)
        size = len(self._prior)
        clear_m = np.bincount(cells[seen].ravel(), np.repeat(lengths_m[seen], _LEARNING_STEPS), size)
        opacity = _CLEAR_PER_M + self._prior * np.exp(-_CLEARING * (clear_m / self._footprint.cell_m))
        # Each blocked line blames its cells, as far as they are not known to be clear.
        blocked = cells[~seen]
        suspicion = opacity[blocked] - _CLEAR_PER_M + 1e-6
        shares = suspicion / (suspicion.sum(axis=1, keepdims=True) + _UNKNOWN_PER_M)
        blame = np.bincount(blocked.ravel(), shares.ravel(), size)
        self._opacity = opacity + _BLAME * blame / self._footprint.cell_m

    def chances(self, eyes_m: Array, points_m: Array) -> Array:
        """(E, P) probabilities that nothing stands between each eye and each point."""
        cells, lengths_m = self._walk(eyes_m[:, None], points_m[None], _QUERY_STEPS)
        return np.exp(-self._opacity[cells].sum(axis=-1) * lengths_m)

    def _walk(self, starts_m: Array, ends_m: Array, steps: int) -> tuple[Array, Array]:
        starts_m, spans_m = starts_m[..., :2], ends_m[..., :2] - starts_m[..., :2]
        shares = ((np.arange(steps) + 0.5) / steps)[:, None]
        cells = self._footprint.cells(starts_m[..., None, :] + shares * spans_m[..., None, :])
        return cells, np.linalg.norm(spans_m, axis=-1) / steps
