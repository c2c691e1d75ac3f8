"""Packing a mesh into clusters: small runs of neighbouring triangles that are culled together."""

from typing import Any, NamedTuple

import numpy as np

from scout_gym._jit.lanes import LANES
from scout_gym.render.kernels.records import BOUNDS, CACHE_LINE, CLUSTER, GROUP, GROUPS_PER_CLUSTER
from scout_gym.render.ordering import coherent_order
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Mesh


class PackedMesh(NamedTuple):
    box: Array
    clusters: Array
    addresses: tuple[int, int]
    bounds: Array
    groups: Array


def aligned_zeros(count: int, dtype: np.dtype[Any]) -> Array:
    """An array that starts on a cache line, so that no row of lanes straddles two."""
    raw = np.zeros(count * dtype.itemsize + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + count * dtype.itemsize].view(dtype)


def packed_normals(normals: Array) -> Array:
    """(V, 4) signed bytes, of which the last is spare."""
    unit = normals / np.maximum(np.abs(normals).max(axis=1, keepdims=True), 1e-20)
    packed = np.zeros((len(normals), 4), np.int8)
    packed[:, :3] = np.rint(unit * 127)
    return packed


def pack_mesh(mesh: Mesh) -> PackedMesh:
    box = np.array([mesh.positions.min(axis=0), mesh.positions.max(axis=0)])
    order = coherent_order(mesh)

    # Each material fills whole groups. Spare lanes hold a point of its last triangle, which draws nothing.
    counts = np.bincount(mesh.material_of)
    group_counts = -(-counts // LANES)
    first_groups = np.cumsum(group_counts) - group_counts
    material = np.repeat(np.arange(len(counts)), group_counts)
    within = np.arange(len(material)) - first_groups[material]
    slots, limit = within[:, None] * LANES + np.arange(LANES), counts[material, None]
    triangles = mesh.triangles[
        order[(np.cumsum(counts) - counts)[material, None] + slots.clip(max=limit - 1)]
    ]
    corners = np.where((slots < limit)[..., None], triangles, triangles[..., :1]).transpose(0, 2, 1)

    groups = aligned_zeros(len(material), GROUP)
    positions = mesh.positions[corners].transpose(1, 0, 3, 2)  # Corner, group, axis, lane.
    groups["a"], groups["b"], groups["c"] = positions
    groups["u"], groups["v"] = mesh.uvs[:, 0][corners], mesh.uvs[:, 1][corners]
    groups["normal"] = packed_normals(mesh.normals).view(np.int32)[:, 0][corners]
    groups["colour"] = mesh.colours.view(np.int32)[:, 0][corners]

    starts = np.flatnonzero(within % GROUPS_PER_CLUSTER == 0)
    lows, highs = positions.min(axis=0).min(axis=2), positions.max(axis=0).max(axis=2)
    bounds = np.zeros(len(starts), BOUNDS)
    bounds["box"][:, 0], bounds["box"][:, 1] = (
        np.minimum.reduceat(lows, starts),
        np.maximum.reduceat(highs, starts),
    )
    bounds["material"] = material[starts]

    clusters = aligned_zeros(len(starts), CLUSTER)
    clusters["groups"] = groups.ctypes.data + starts * GROUP.itemsize
    clusters["group_count"] = np.diff(starts, append=len(groups))
    members = (starts[:, None] + np.arange(LANES)).clip(max=len(groups) - 1)
    with np.errstate(all="ignore"):  # Whatever overflows is NaN, which is never culled.
        for field, values in _group_bounds(positions, lows, highs).items():
            clusters[field] = values[members].transpose(0, 2, 1)
    return PackedMesh(box, clusters, (bounds.ctypes.data, clusters.ctypes.data), bounds, groups)


def _group_bounds(positions: Array, lows: Array, highs: Array) -> dict[str, Array]:
    """The fields of CLUSTER for each group, with margins for rounding."""
    a, b, c = positions.astype(np.float64)
    normals = np.cross(b - a, c - a, axis=1)
    normals /= np.sqrt((normals * normals).sum(axis=1, keepdims=True))  # NaN with no area, which fmin skips.
    least, most = np.fmin.reduce(normals, axis=2), np.fmax.reduce(normals, axis=2)
    centres, margins = (lows + highs) / 2, np.maximum(np.abs(lows), np.abs(highs)) * 1e-6
    heights = (normals * (a - centres[..., None])).sum(axis=1, keepdims=True)
    return {
        "centre": centres,
        "half_size": (highs - lows) / 2 + margins,
        "normal": (least + most) / 2,
        "normal_spread": (most - least) / 2 + 1e-4,
        "inset": np.fmin.reduce(heights, axis=2) - margins.sum(axis=1, keepdims=True),
    }
