"""Ordering a mesh's triangles so that each run of 8 or 64 is compact and faces one way."""

import numpy as np

from scout_gym._jit.lanes import LANES
from scout_gym.render.kernels.records import GROUPS_PER_CLUSTER
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Mesh

_CLUSTER = LANES * GROUPS_PER_CLUSTER
_RUN = 8 * _CLUSTER  # Splitting is better than the curve but slower, so it works within runs of this length.
_FACING_WEIGHT = 1.4  # Of a unit normal, against a run's spread in space.
_SPREAD_BITS = np.sum([((np.arange(1024) >> bit) & 1) << 3 * bit for bit in range(10)], axis=0)


def coherent_order(mesh: Mesh) -> Array:
    """By material, then along a Morton curve, then by splitting runs at the median again and again."""
    a, b, c = mesh.positions[mesh.triangles.T].astype(np.float64)
    centres = (np.minimum(np.minimum(a, b), c) + np.maximum(np.maximum(a, b), c)) / 2
    centres -= centres.min(axis=0)
    centres /= max(centres.max(), 1e-300)
    cells = _SPREAD_BITS[(centres * 1023).astype(np.intp)]
    keys = mesh.material_of.astype(np.int64) << 30 | cells[:, 0] | cells[:, 1] << 1 | cells[:, 2] << 2
    order = np.argsort(keys, kind="stable")

    counts = np.bincount(mesh.material_of)
    if counts.max() <= _CLUSTER:
        return order
    normals = np.cross(b - a, c - a)
    normals /= np.maximum(np.abs(normals).max(axis=1, keepdims=True), 1e-300)
    # Whole numbers, so that sums are exact and every machine splits alike.
    features = np.rint(np.hstack([centres, (normals + 1) / 4]) * 2**20).astype(np.int64)
    within = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
    starts = np.flatnonzero(within % _RUN == 0)
    while (lengths := np.diff(starts, append=len(order))).max() > LANES:
        order = order[_sorted_within(features[order], starts, lengths)]
        units = np.where(lengths > _CLUSTER, _CLUSTER, LANES)
        middles = starts + (-(-lengths // units) + 1) // 2 * units
        starts = np.sort(np.concatenate([starts, middles[lengths > LANES]]))
    return order


def _sorted_within(features: Array, starts: Array, lengths: Array) -> Array:
    """Sort each run along whichever of position and normal varies most in it."""
    means = np.add.reduceat(features, starts) / lengths[:, None]
    variances = np.add.reduceat(features * features, starts) / lengths[:, None] - means * means
    variances[:, 3:] *= variances[:, :3].max(axis=1, keepdims=True) * (4 * _FACING_WEIGHT / 2**20) ** 2
    run = np.repeat(np.arange(len(starts)), lengths)
    return np.argsort(run << 21 | features[np.arange(len(run)), variances.argmax(axis=1)[run]], kind="stable")
