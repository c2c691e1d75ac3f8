"""Drawing triangles into the blocks: which one is nearest at each sample, and what veils it."""

import numpy as np

from scout_gym.render.kernels.culling import may_show
from scout_gym.render.kernels.jit import inline, kernel
from scout_gym.render.kernels.lanes import (
    LANES,
    Floats,
    Mask,
    bits,
    lane_numbers,
    lowest_bit,
    minimum,
    to_floats,
    to_ints,
    where,
)
from scout_gym.render.kernels.memory import Record, load, store
from scout_gym.render.kernels.records import (
    ALWAYS,
    BLOCK_HEIGHT,
    BLOCK_WIDTH,
    CLUSTER_SHIFT,
    MATERIAL,
    NEVER,
    OVERLAY,
    block_at,
    cluster_at,
    group_at,
    instance_at,
    material_at,
    scene_at,
    view_at,
    visit_at,
)
from scout_gym.render.kernels.setup import covers, set_up
from scout_gym.render.kernels.shading import shade, surfaces_of
from scout_gym.render.kernels.texels import mix
from scout_gym.render.kernels.vectors import Triple, clamp, pick, plane_at
from scout_gym.world.camera import NEAR_M

_MATERIAL_BYTES = MATERIAL.itemsize
_NARROW_BLOCKS = 4  # Up to this width, testing every block is cheaper than finding each row's ends.


@inline
def sample_xs(canvas: Record, column: int) -> Floats:
    return to_floats((lane_numbers() & 3) + column * BLOCK_WIDTH) + canvas.left


@inline
def sample_ys(canvas: Record, row: int) -> Floats:
    return to_floats((lane_numbers() >> 2) + row * BLOCK_HEIGHT) + canvas.top


@inline
def _narrowed(low: float, high: float, edge: Triple, y: float) -> tuple[float, float]:
    """The part from `low` to `high` where sample row `y`, or the next, is inside an edge."""
    x = -(max(y * edge[1], (y + np.float32(1)) * edge[1]) + edge[2]) / edge[0]
    return (x if edge[0] > 0 and x > low else low), (x if edge[0] < 0 and x < high else high)


@inline
def _row_ends(canvas: Record, edges: Triple, row: int, first: int, last: int) -> tuple[int, int]:
    y = np.float32(row * BLOCK_HEIGHT) + canvas.top
    low = np.float32(first * BLOCK_WIDTH) + canvas.left
    high = np.float32((last + 1) * BLOCK_WIDTH) + canvas.left
    for edge in edges:
        low, high = _narrowed(low, high, edge, y)
    if low > high + 0.25:
        return 0, -1
    return max(int(low - canvas.left + 0.75) >> 2, first), min(int(high - canvas.left + 0.25) >> 2, last)


@inline
def _owns(edge: Triple, x: Floats, y: Floats) -> Mask:
    """A sample exactly on a shared edge goes to one triangle only, or a veil would be blended twice."""
    return plane_at(edge, x, y) > (-1e-37 if (edge[0] if edge[0] else edge[1]) > 0 else 0.0)


@inline
def _apply_alpha(
    block: Record, surfaces: Record, which: int, x: Floats, y: Floats, hit: Mask, cutoff: float, veil: bool
) -> Mask:
    """Cut out or blend. Returns the samples that the triangle takes over: none, for a veil."""
    colour, alpha = shade(surfaces, which, x, y, lowest_bit(bits(hit)))
    hit = hit & (alpha >= cutoff)
    if veil:
        share = to_ints(clamp(alpha * (256 / 255) + 0.5, 0.0, 256.0)) & hit
        store(block.colour, 0, mix(load(block.colour, 0), colour, share))
    return hit & -int(not veil)


@inline
def _fill(canvas: Record, triangle: int, surfaces: Record | None, cutoff: float, veil: bool) -> None:
    """Draw one triangle of the batch. Without `surfaces`, Numba compiles away all that reads alpha."""
    batch, which = canvas.batch, triangle % LANES
    edges = pick(batch.edge_a, which), pick(batch.edge_b, which), pick(batch.edge_c, which)
    plane, nearest = pick(batch.nearness, which), batch.nearest[0, which]
    leftmost, rightmost = np.int64(batch.blocks[0, which]), np.int64(batch.blocks[1, which])
    blocks, columns = canvas.blocks, canvas.columns
    for row in range(batch.blocks[2, which], batch.blocks[3, which] + 1):
        first, last = leftmost, rightmost
        if last - first >= _NARROW_BLOCKS:
            first, last = _row_ends(canvas, edges, row, first, last)
        x, y = sample_xs(canvas, first), sample_ys(canvas, row)
        for column in range(first, last + 1):
            block = block_at(blocks, row * columns + column)
            # The plane of a triangle seen edge-on is inexact, so hold it to the nearest corner.
            nearness, drawn = minimum(plane_at(plane, x, y), nearest), load(block.nearness, 0)
            inside = covers(edges[0], edges[1], edges[2], x, y) >= 0.0
            hit = inside & (nearness > drawn) & (nearness <= 1 / NEAR_M)
            if surfaces is not None:
                hit = hit & _owns(edges[0], x, y) & _owns(edges[1], x, y) & _owns(edges[2], x, y)
                if bits(hit):
                    hit = _apply_alpha(block, surfaces, which, x, y, hit, cutoff, veil)
            store(block.nearness, 0, where(hit, nearness, drawn))
            store(block.triangle, 0, where(hit, triangle, load(block.triangle, 0)))
            x = x + BLOCK_WIDTH


@kernel
def _fill_with_alpha(canvas: Record, triangle: int, cutoff: float, veil: bool) -> None:
    _fill(canvas, triangle, surfaces_of(canvas, triangle), cutoff, veil)


@kernel
def _draw_cluster(canvas: Record, view: Record, cluster: Record, material: Record, stage: int) -> None:
    cutoff = material.cutoff[stage]
    for number in range(cluster.group_count):
        live = set_up(canvas, view, group_at(cluster.groups, number), material.double_sided)
        while live:
            triangle = (canvas.visit_count << CLUSTER_SHIFT) + number * LANES + lowest_bit(live)
            live &= live - 1
            if cutoff == ALWAYS:
                _fill(canvas, triangle, None, cutoff, False)
            else:
                _fill_with_alpha(canvas, triangle, cutoff, stage >= OVERLAY)


@kernel
def draw_view(canvas: Record, number: int, stage: int) -> None:
    """Draw the part of one instance that belongs to a pass."""
    view = view_at(canvas.views, number)
    instance = instance_at(scene_at(canvas.scene, 0).instances, view.instance)
    if not (instance.passes >> stage) & 1 or not may_show(canvas, view, instance.box):
        return
    for index in range(instance.cluster_count):
        cluster = cluster_at(instance.clusters, index)
        material = material_at(instance.materials, cluster.material)
        if material.cutoff[stage] < NEVER and may_show(canvas, view, cluster.box):
            visit = visit_at(canvas.visits, canvas.visit_count)
            visit.view_number, visit.instance, visit.groups = number, view.instance, cluster.groups
            visit.material = instance.materials + cluster.material * _MATERIAL_BYTES
            _draw_cluster(canvas, view, cluster, material, stage)
            canvas.visit_count += 1
