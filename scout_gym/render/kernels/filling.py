"""Drawing triangles into the blocks: which one is nearest at each sample, and what veils it."""

from typing import Any

import numpy as np

from scout_gym._jit import flattened, inline, kernel
from scout_gym._jit.lanes import (
    LANES,
    Floats,
    Mask,
    bits,
    lane_numbers,
    lowest_bit,
    minimum,
    opaque,
    to_ints,
    where,
)
from scout_gym._jit.memory import Record, address_of, load, prefetch, store
from scout_gym._jit.vectors import Triple, block_samples, clamp, pick, plane_at
from scout_gym.render.kernels.culling import groups_that_may_show, may_show
from scout_gym.render.kernels.records import (
    ALWAYS,
    BLOCK_WIDTH,
    CACHE_LINE,
    CLUSTER,
    CLUSTER_SHIFT,
    CORNER_BYTES,
    GLASS,
    LANE_SHIFT,
    NEVER,
    OVERLAY,
    QUEUE_LENGTH,
    batch_at,
    block_at,
    bounds_at,
    cluster_at,
    group_at,
    instance_at,
    material_at,
    patch_at,
    scene_at,
    surfaces_at,
    view_at,
    visit_at,
)
from scout_gym.render.kernels.setup import covers, set_up
from scout_gym.render.kernels.shading import shade_now, surface_of
from scout_gym.render.kernels.spans import find_spans, queue_small, queue_spans
from scout_gym.render.kernels.texels import mix
from scout_gym.world.camera import NEAR_M

_LONG_BLOCKS = 6
_SMALL_BLOCKS = 32  # Up to this area, testing each block is cheaper than finding each row's ends.
_CLUSTER_BYTES = CLUSTER.itemsize


@inline
def _owns(plane: Any, x: Floats, y: Floats) -> Mask:
    """A sample exactly on a shared edge goes to one triangle only, or a veil would be blended twice."""
    edge = pick(plane, 0)
    return plane_at(edge, x, y) > (-1e-37 if (edge[0] if edge[0] else edge[1]) > 0 else 0.0)


@inline
def _planes(triangle: Record) -> tuple[Triple, Triple, Triple, Triple, float]:
    edges = pick(triangle.edge_a, 0), pick(triangle.edge_b, 0), pick(triangle.edge_c, 0)
    return edges[0], edges[1], edges[2], pick(triangle.nearness, 0), triangle.nearest[0, 0]


@inline
def _coverage(block: Record, planes: Any, x: Floats, y: Floats) -> tuple[Floats, Mask]:
    """A triangle's nearness at a block's samples, and those at which it is in front."""
    edge_a, edge_b, edge_c, plane, nearest = planes
    # The plane of a triangle seen edge-on is inexact, so hold it to the nearest corner.
    nearness = minimum(plane_at(plane, x, y), nearest)
    inside = covers(edge_a, edge_b, edge_c, x, y) >= 0.0
    return nearness, inside & (nearness > load(block.nearness, 0)) & (nearness <= 1 / NEAR_M)


@inline
def _take(block: Record, number: int, nearness: Floats, hit: Mask) -> None:
    store(block.nearness, 0, opaque(where(hit, nearness, load(block.nearness, 0))))
    store(block.content, 0, opaque(where(hit, number, load(block.content, 0))))


@kernel
def _fill_spans(canvas: Record, triangle: Record) -> None:
    """Long rows of an opaque triangle skip the queue, and keep their planes in registers."""
    spans, blocks, planes, number = canvas.spans, canvas.blocks, _planes(triangle), triangle.number[0, 0]
    for row in range(LANES):
        x, y = block_samples(spans.first_x[0, row], spans.y[0, row])
        for index in range(spans.first[0, row], spans.first[0, row] + spans.count[0, row]):
            block = block_at(blocks, index)
            nearness, hit = _coverage(block, planes, x, y)
            _take(block, number, nearness, hit)
            x = x + BLOCK_WIDTH


@kernel
def _fill_queued(canvas: Record, length: int, material: Record, stage: int) -> None:
    queue, blocks, batches, cutoff = canvas.queue, canvas.blocks, canvas.batches, material.cutoff[stage]
    if cutoff == ALWAYS:
        for place in range(length):
            block, triangle = (
                block_at(blocks, queue.block[place]),
                batch_at(batches + queue.triangle[place], 0),
            )
            x, y = block_samples(queue.x[place], queue.y[place])
            nearness, hit = _coverage(block, _planes(triangle), x, y)
            _take(block, triangle.number[0, 0], nearness, hit)
        return
    for place in range(length):
        block, triangle = block_at(blocks, queue.block[place]), batch_at(batches + queue.triangle[place], 0)
        x, y = block_samples(queue.x[place], queue.y[place])
        nearness, hit = _coverage(block, _planes(triangle), x, y)
        hit = hit & _owns(triangle.edge_a, x, y) & _owns(triangle.edge_b, x, y) & _owns(triangle.edge_c, x, y)
        if bits(hit):
            surface = surfaces_at(surface_of(canvas, np.int64(triangle.number[0, 0])), 0)
            colour, alpha = shade_now(patch_at(canvas.patches, 0), surface, material, x, y, nearness, hit)
            hit = hit & (alpha >= cutoff)
            if stage < OVERLAY:
                _take(block, triangle.number[0, 0], nearness, hit)
            else:
                share = to_ints(clamp(alpha * (256 / 255) + 0.5, 0.0, 256.0)) & hit
                store(block.content, 0, mix(load(block.content, 0), colour, share))
                if stage == GLASS and canvas.keeps_labels:
                    label = block_at(canvas.label_blocks, queue.block[place])
                    _take(label, triangle.number[0, 0], nearness, hit & (nearness > load(label.nearness, 0)))


@flattened
def _set_up_groups(canvas: Record, view: Record, cluster: Record, groups: int, front: float) -> int:
    """Returns a bit for each of the cluster's triangles that may cover a sample."""
    waiting, live = groups, 0
    while waiting:
        for line in range(0, CORNER_BYTES, CACHE_LINE):
            prefetch(address_of(group_at(cluster.groups, lowest_bit(waiting))) + line)
        waiting &= waiting - 1
    while groups:
        number = lowest_bit(groups)
        groups &= groups - 1
        batch = batch_at(canvas.batches, number)
        store(batch.number, 0, lane_numbers() + ((canvas.visit_count << CLUSTER_SHIFT) + number * LANES))
        live |= set_up(canvas, view, group_at(cluster.groups, number), front, batch) << (number * LANES)
    return live


@flattened
def _fill_triangles(canvas: Record, live: int, material: Record, stage: int) -> None:
    length: Any = np.int64(0)  # A literal would compile the callees twice.
    while live:
        number = lowest_bit(live)
        live &= live - 1
        triangle = batch_at(canvas.batches + 4 * (number & (LANES - 1)), number >> LANE_SHIFT)
        skipped = np.int64(0)
        while skipped < triangle.rows[0, 0]:
            if length >= QUEUE_LENGTH:
                _fill_queued(canvas, length, material, stage)
                length = 0
            if triangle.area[0, 0] <= _SMALL_BLOCKS:
                length = queue_small(canvas, triangle, length)
                break
            find_spans(canvas, triangle, skipped)
            skipped += LANES
            if material.cutoff[stage] == ALWAYS and bits(load(canvas.spans.count, 0) > _LONG_BLOCKS):
                _fill_spans(canvas, triangle)
            else:
                length = queue_spans(canvas, triangle, length)
    _fill_queued(canvas, length, material, stage)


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
        bounds, cluster = bounds_at(instance.bounds, index), cluster_at(instance.clusters, index)
        material = material_at(instance.materials, bounds.material)
        if material.cutoff[stage] >= NEVER or not may_show(canvas, view, bounds.box):
            continue
        for line in range(0, _CLUSTER_BYTES, CACHE_LINE):
            prefetch(address_of(cluster) + _CLUSTER_BYTES + line)
        groups = groups_that_may_show(canvas, view, cluster, material.double_sided)
        front = np.float32(0 if material.double_sided else instance.handedness)
        live = _set_up_groups(canvas, view, cluster, groups, front)
        if live:
            visit = visit_at(canvas.visits, canvas.visit_count)
            visit.instance, visit.groups = rank.instance, cluster.groups
            visit.material, visit.textured = address_of(material), material.mip_count > 0
            _fill_triangles(canvas, live, material, stage)
            canvas.visit_count += 1
