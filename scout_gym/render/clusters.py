"""Packing a mesh into clusters: small runs of neighbouring triangles that are culled together."""

from typing import Any, NamedTuple

import numpy as np

from scout_gym.render.kernels.lanes import LANES
from scout_gym.render.kernels.records import CACHE_LINE, CLUSTER, GROUP, GROUPS_PER_CLUSTER
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Mesh

_SPREAD_BITS = np.sum([((np.arange(1024) >> bit) & 1) << 3 * bit for bit in range(10)], axis=0)


class PackedMesh(NamedTuple):
    box: Array
    clusters: Array
    address: int
    groups: Array


def aligned_zeros(count: int, dtype: np.dtype[Any]) -> Array:
    """An array that starts on a cache line, so that no row of lanes straddles two."""
    raw = np.zeros(count * dtype.itemsize + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + count * dtype.itemsize].view(dtype)


def _spatial_order(mesh: Mesh, box: Array) -> Array:
    """Triangles by material, then along a Morton curve."""
    a, b, c = mesh.positions[mesh.triangles.T]
    extent = max(float((box[1] - box[0]).max()), 1e-20)
    cells = _SPREAD_BITS[np.clip(((a + b + c) / 3 - box[0]) * (1023 / extent), 0, 1023).astype(np.intp)]
    keys = mesh.material_of.astype(np.int64) << 30 | cells[:, 0] | cells[:, 1] << 1 | cells[:, 2] << 2
    return np.argsort(keys, kind="stable")


def _packed_normals(normals: Array) -> Array:
    unit = normals / np.maximum(np.abs(normals).max(axis=1, keepdims=True), 1e-20)
    packed = np.zeros((len(normals), 4), np.int8)
    packed[:, :3] = np.rint(unit * 127)
    return packed.view(np.int32)[:, 0]


def pack_mesh(mesh: Mesh) -> PackedMesh:
    box = np.array([mesh.positions.min(axis=0), mesh.positions.max(axis=0)])
    order = _spatial_order(mesh, box)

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
    groups["normal"] = _packed_normals(mesh.normals)[corners]
    groups["colour"] = mesh.colours.view(np.int32)[:, 0][corners]

    starts = np.flatnonzero(within % GROUPS_PER_CLUSTER == 0)
    clusters = np.zeros(len(starts), CLUSTER)
    clusters["box"][:, 0] = np.minimum.reduceat(positions.min(axis=0), starts).min(axis=2)
    clusters["box"][:, 1] = np.maximum.reduceat(positions.max(axis=0), starts).max(axis=2)
    clusters["groups"] = groups.ctypes.data + starts * GROUP.itemsize
    clusters["group_count"] = np.diff(starts, append=len(groups))
    clusters["material"] = material[starts]
    return PackedMesh(box, clusters, clusters.ctypes.data, groups)
