"""What the survey's views show together: the walls' direction, the floor, one point cloud and free space."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from scout_gym.agents.zero_shot.stereo import StereoPilot, StereoView
from scout_gym.world.arrays import Array
from scout_gym.world.camera import START_HEIGHT_M, Pose

# All were chosen by hand on `val` and `hard-val` homes.
FLOOR_M = 0.02  # A point so near the floor is on it.
_RANGE_M, _FUSED_RANGE_M, _SURE_RANGE_M = 6.0, 4.0, 2.0  # Beyond the last, a point needs a second view.
VOXEL_M, _PLANE_M = 0.015, 0.05
_CELL_M, _RAYS_PER_VIEW, _RAY_STEPS, _LINE_STEPS = 0.1, 400, 48, 32  # Of the grid of free space.
_UNSEEN_PER_M, _SOLID_PER_M = 5.0, 9.0  # A line of sight survives a metre with probability exp(-this).
_EYE_M = 0.25  # The eye's own cell counts as so much more of the line.


class Reconstruction:
    """Turns the pilot's frame, and the views with it, to the walls. Scored boxes run along them too.

    Attributes:
        floor_m: the floor's height.
        points_m: (N, 3) points on all but the floor, one for each small voxel, in the order of x.
        contrasts: those of the edges that they lie on.
    """

    def __init__(self, pilot: StereoPilot, views: Sequence[StereoView], rng: np.random.Generator) -> None:
        sample_m = np.vstack([np.empty((0, 3)), *(v.points_m[v.depths_m < _RANGE_M][::16] for v in views)])
        self.floor_m = floor_height_m(sample_m)
        if len(raised_m := sample_m[sample_m[:, 2] > self.floor_m + FLOOR_M]):
            pilot.turn_frame(wall_yaw_deg(raised_m))
        for view in views:
            view.capture = view.capture._replace(pose=pilot.level_pose(view.capture.data["pose"]))
        self._fuse(views)
        self._carve(views, rng)

    def points_in(self, box_m: Array) -> Array:
        """Those in a (2, 3) box."""
        slab_m = self.points_m[slice(*np.searchsorted(self.points_m[:, 0], box_m[:, 0]))]
        return slab_m[is_inside(slab_m, box_m)]

    def is_free(self, points_m: Array) -> Array:
        """Whether each of (..., 3) points is in space that was seen to be empty."""
        return self._opacity.ravel()[self._cells(points_m)] == 0

    def clear_chances(self, eyes_m: Array, box_m: Array) -> Array:
        """(E,) rough probabilities that nothing stands between each eye and a (2, 3) box."""
        spans_m = box_m.mean(axis=0) - eyes_m
        steps_m = eyes_m[:, None] + np.arange(_LINE_STEPS)[:, None] / _LINE_STEPS * spans_m[:, None]
        outside = ~is_inside(steps_m, box_m + np.array([[-_CELL_M], [_CELL_M]]))
        opacities = self._opacity.ravel()[self._cells(steps_m)]
        depths = (opacities * outside).mean(axis=1) * np.linalg.norm(spans_m, axis=1)
        return np.exp(-depths - _EYE_M * opacities[:, 0])

    def _fuse(self, views: Sequence[StereoView]) -> None:
        """Each voxel keeps the point that was seen from nearest."""
        rows = [np.empty((0, 5))]
        for view in views:
            seen = np.column_stack([view.points_m, view.depths_m, view.contrasts])
            seen = seen[(seen[:, 3] < _FUSED_RANGE_M) & (seen[:, 2] > self.floor_m + FLOOR_M)]
            rows.append(seen[np.unique(voxels(seen[:, :3], VOXEL_M), return_index=True)[1]])
        seen = np.vstack(rows)
        seen = seen[seen[:, 3].argsort()]
        _, first, counts = np.unique(voxels(seen[:, :3], VOXEL_M), return_index=True, return_counts=True)
        seen = seen[first[(counts > 1) | (seen[first, 3] < _SURE_RANGE_M)]]
        seen = seen[seen[:, 0].argsort()]
        self.points_m, self.contrasts = np.asfortranarray(seen[:, :3]), seen[:, 4]

    def _carve(self, views: Sequence[StereoView], rng: np.random.Generator) -> None:
        """A cell is free if lines of sight have crossed it. Walls, and what is behind things, stay unseen."""
        known_m = np.vstack([np.zeros(3), self.points_m, *(view.pose.position for view in views)])
        self._corner_m = np.append(known_m.min(axis=0)[:2], self.floor_m) - 2 * _CELL_M
        self._shape = tuple(((known_m.max(axis=0) - self._corner_m) / _CELL_M).astype(int) + 3)
        crossings = np.zeros(np.prod(self._shape), np.uint16)
        for view in views:
            if len(ends_m := view.points_m[view.depths_m < _RANGE_M]):
                spans_m = rng.choice(ends_m, _RAYS_PER_VIEW) - view.pose.position
                spans_m *= 1 - 1.5 * _CELL_M / np.linalg.norm(spans_m, axis=1, keepdims=True)
                shares = np.linspace(0, 1, _RAY_STEPS)[:, None, None]
                crossings[self._cells(view.pose.position + shares * spans_m)] += 1
        # Rays end only on edges, so they leave gaps.
        free = ndimage.uniform_filter((crossings > 0).reshape(self._shape).astype(float), 3) > 0.4
        solid = np.bincount(self._cells(self.points_m), minlength=free.size).reshape(self._shape) > 2
        self._opacity = np.where(solid, _SOLID_PER_M, np.where(free, 0, _UNSEEN_PER_M))

    def _cells(self, points_m: Array) -> Array:
        indices = ((points_m - self._corner_m) / _CELL_M).astype(np.int32)
        return np.ravel_multi_index(tuple(np.moveaxis(indices, -1, 0)), self._shape, mode="clip")


def is_inside(points: Array, box: Array) -> Array:
    """Whether each of (..., D) points is in a (2, D) box."""
    return ((points >= box[0]) & (points <= box[1])).all(axis=-1)


def voxels(points_m: Array, side_m: float | Array) -> Array:
    """A number for each point's cube."""
    return np.floor(points_m / side_m).astype(np.int64) @ (1 << 40, 1 << 20, 1)


def wall_yaw_deg(points_m: Array) -> float:
    """The direction, up to a quarter turn, along which the points fall into the fewest planes."""
    level_m = points_m[:: len(points_m) // 40_000 + 1, :2]

    def sharpness(yaw_deg: float, plane_m: float) -> float:
        bins = np.floor(level_m @ Pose(0, 0, 0, yaw_deg, 0).camera_to_world[:2, :2] / plane_m).astype(int)
        return sum(float((np.bincount(axis - axis.min()) ** 2).sum()) for axis in bins.T)

    coarse_deg = max(range(-45, 45), key=lambda yaw_deg: sharpness(yaw_deg, _PLANE_M))
    fine_deg = coarse_deg + np.linspace(-1, 1, 41)
    return float(max(fine_deg, key=lambda yaw_deg: sharpness(yaw_deg, _PLANE_M / 5)))


def floor_height_m(points_m: Array) -> float:
    """The lowest level that holds many points. With none below the camera, it is taken to be as usual."""
    heights_m = points_m[points_m[:, 2] < 0, 2]
    if not len(heights_m):
        return -START_HEIGHT_M
    levels, counts = np.unique(heights_m // _PLANE_M, return_counts=True)
    level_m = (levels[(counts > counts.max() / 4).argmax()] + 0.5) * _PLANE_M
    return float(np.median(heights_m[np.abs(heights_m - level_m) < _PLANE_M]))
