"""Drawing triangles into the blocks: which one is nearest at each sample, and what veils it."""

import numpy as np

from scout_gym.render.kernels.culling import may_show
from scout_gym.render.kernels.jit import flattened, inline, kernel
from scout_gym.render.kernels.lanes import (
    LANES,
    Floats,
    Mask,
    bits,
    lowest_bit,
    minimum,
    opaque,
    to_ints,
    where,
)
from scout_gym.render.kernels.memory import Record, address_of, load, prefetch, store
from scout_gym.render.kernels.records import (
    ALWAYS,
    CACHE_LINE,
    CLUSTER_SHIFT,
    GROUP,
    NEVER,
    OVERLAY,
    block_at,
    cluster_at,
    group_at,
    instance_at,
    material_at,
    patch_at,
    scene_at,
    view_at,
    visit_at,
)
from scout_gym.render.kernels.setup import covers, set_up
from scout_gym.render.kernels.shading import shade_now, surface_of
from scout_gym.render.kernels.spans import list_blocks
from scout_gym.render.kernels.texels import mix
from scout_gym.render.kernels.vectors import Triple, block_samples, clamp, pick, plane_at
from scout_gym.world.camera import NEAR_M

_GROUP_BYTES = GROUP.itemsize
_CORNER_BYTES = 3 * GROUP["a"].itemsize


@inline
def _owns(edge: Triple, x: Floats, y: Floats) -> Mask:
    """A sample exactly on a shared edge goes to one triangle only, or a veil would be blended twice."""
    return plane_at(edge, x, y) > (-1e-37 if (edge[0] if edge[0] else edge[1]) > 0 else 0.0)


@inline
def _apply_alpha(block: Record, patch: Record, cutoff: float, veil: bool) -> Mask:
    """Cut out or blend. Returns the samples that the triangle takes over: none, for a veil."""
    colour, alpha = shade_now(patch)
    hit = load(patch.mask, 0) & (alpha >= cutoff)
    if veil:
        share = to_ints(clamp(alpha * (256 / 255) + 0.5, 0.0, 256.0)) & hit
        store(block.content, 0, mix(load(block.content, 0), colour, share))
    return hit & -int(not veil)


@inline
def _fill(canvas: Record, triangle: int, patch: Record | None, cutoff: float, veil: bool) -> None:
    """Draw one triangle of the batch. Without a patch, Numba compiles away all that reads alpha."""
    batch, spans, blocks, which = canvas.batch, canvas.spans, canvas.blocks, triangle & (LANES - 1)
    last_row = int(batch.bounds[3, which]) >> 1
    row = int(batch.bounds[2, which]) >> 1
    while row <= last_row:
        count = list_blocks(canvas, which, row, last_row)
        row += LANES
        edges = pick(batch.edge_a, which), pick(batch.edge_b, which), pick(batch.edge_c, which)
        plane, nearest = pick(batch.nearness, which), batch.nearest[0, which]
        for number in range(count):
            block = block_at(blocks, spans.block[number])
            x, y = block_samples(spans.x[number], spans.y[number])
            # The plane of a triangle seen edge-on is inexact, so hold it to the nearest corner.
            nearness, drawn = minimum(plane_at(plane, x, y), nearest), load(block.nearness, 0)
            inside = covers(edges[0], edges[1], edges[2], x, y) >= 0.0
            hit = inside & (nearness > drawn) & (nearness <= 1 / NEAR_M)
            if patch is not None:
                if not bits(hit):
                    continue
                hit = hit & _owns(edges[0], x, y) & _owns(edges[1], x, y) & _owns(edges[2], x, y)
                if bits(hit):
                    patch.surface, patch.x, patch.y = (
                        surface_of(canvas, triangle),
                        spans.x[number],
                        spans.y[number],
                    )
                    store(patch.mask, 0, hit)
                    store(patch.depth, 0, 1.0 / nearness)
                    hit = _apply_alpha(block, patch, cutoff, veil)
            store(block.nearness, 0, opaque(where(hit, nearness, drawn)))
            store(block.content, 0, opaque(where(hit, triangle, load(block.content, 0))))


@kernel
def _fill_with_alpha(canvas: Record, triangle: int, cutoff: float, veil: bool) -> None:
    patch = patch_at(canvas.patches, 0)
    patch.material = visit_at(canvas.visits, triangle >> CLUSTER_SHIFT).material
    _fill(canvas, triangle, patch, cutoff, veil)


@flattened
def _draw_cluster(
    canvas: Record, view: Record, cluster: Record, front: float, cutoff: float, veil: bool
) -> None:
    for number in range(cluster.group_count):
        for line in range(0, _CORNER_BYTES, CACHE_LINE):  # The next cluster's groups follow this one's.
            prefetch(cluster.groups + (number + 2) * _GROUP_BYTES + line)
        live = set_up(canvas, view, group_at(cluster.groups, number), front)
        while live:
            triangle = (canvas.visit_count << CLUSTER_SHIFT) + number * LANES + lowest_bit(live)
            live &= live - 1
            if cutoff == ALWAYS:
                _fill(canvas, triangle, None, cutoff, False)
            else:
                _fill_with_alpha(canvas, triangle, cutoff, veil)


@kernel
def draw_rank(canvas: Record, rank: Record, stage: int) -> None:
    """Draw those of a rank's clusters that belong to a pass."""
    instance = instance_at(scene_at(canvas.scene, 0).instances, rank.instance)
    view = view_at(canvas.views, rank.instance)
    if not (instance.passes >> stage) & 1:
        return
    if rank.end - rank.first > 1 and not may_show(canvas, view, instance.box):
        return
    for index in range(rank.first, rank.end):
        cluster = cluster_at(instance.clusters, index)
        material = material_at(instance.materials, cluster.material)
        if material.cutoff[stage] < NEVER and may_show(canvas, view, cluster.box):
            visit = visit_at(canvas.visits, canvas.visit_count)
            visit.instance, visit.groups = rank.instance, cluster.groups
            visit.material, visit.textured = address_of(material), material.mip_count > 0
            front = np.float32(0 if material.double_sided else instance.handedness)
            _draw_cluster(canvas, view, cluster, front, material.cutoff[stage], stage >= OVERLAY)
            canvas.visit_count += 1
