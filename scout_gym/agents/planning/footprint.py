"""Where indoors is. From above, a home is a shape on a black background."""

import numpy as np

from scout_gym.agents.planning.pilot import Pilot
from scout_gym.world.arrays import Array
from scout_gym.world.camera import MAX_PITCH_DEG, Intrinsics, Pose

CELL_M = 0.2
_ROOF_M = 1.1  # Above the start, like every height here.
_ALTITUDES_M = (13.0, 6.0)
_BEYOND_RADIUS_M = 1.5
_MOST_CELLS_EACH_WAY = 100
_BLACK = 4
_LEAST_AREA_M2 = 3.5


class Footprint:
    """A square grid on the level frame, centred on the start."""

    def __init__(self, radius_m: float) -> None:
        reach_m = radius_m + _BEYOND_RADIUS_M
        self.cell_m = max(CELL_M, reach_m / _MOST_CELLS_EACH_WAY)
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

    def survey(self, pilot: Pilot, most_photos: int) -> int:
        """Rule out the cells that are black from above, and return the number of photos that it took."""
        lens = Intrinsics(pilot.intrinsics["width"], pilot.intrinsics["height"])
        roof_m = np.dstack([self.points_m, np.full(self.indoors.shape, _ROOF_M)])
        unseen, possible = self.indoors.copy(), self.indoors.copy()
        over_m, altitude_m, photos = np.zeros(2), _ALTITUDES_M[0], 0
        while photos < most_photos:
            photos += 1
            wanted = Pose(over_m[0], over_m[1], altitude_m, 0.0, -MAX_PITCH_DEG)
            (capture,) = pilot.photograph([wanted])
            pose = pilot.level_pose(capture.data["pose"])
            if capture.image is None or np.linalg.norm(pose.position - wanted.position) > 0.1:
                altitude_m = _ALTITUDES_M[1]
                continue
            ahead_m = pose.to_camera(roof_m)
            u, v = np.moveaxis(lens.project(np.maximum(ahead_m, (0.01, -np.inf, -np.inf))), -1, 0)
            shown = (u >= 0) & (u < lens.width) & (v >= 0) & (v < lens.height)
            possible[shown] &= capture.image[v[shown].astype(int), u[shown].astype(int)].max(axis=1) > _BLACK
            unseen &= ~shown
            found = np.pad(possible & ~unseen, 1)
            rim = unseen & (found[:-2, 1:-1] | found[2:, 1:-1] | found[1:-1, :-2] | found[1:-1, 2:])
            if not rim.any():
                possible &= ~unseen
                break
            rim_m = self.points_m[rim]
            over_m = 0.7 * rim_m[np.linalg.norm(rim_m - rim_m.mean(axis=0), axis=1).argmin()]
        # Objects with no floor under them leave only specks, and then anywhere will do.
        if possible.sum() * self.cell_m**2 >= _LEAST_AREA_M2:
            self.indoors = possible
        return photos
