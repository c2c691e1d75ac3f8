"""Replacing each sample's triangle with its colour.

A texture look-up is a chain of some 200 dependent cycles with a cache miss in the middle, too long
for a CPU to overlap with the next. So it stops once its texels are located, and ends in a batch.
"""

from typing import Any

import numpy as np

from scout_gym._jit import inline, kernel
from scout_gym._jit.lanes import (
    LANES,
    Floats,
    Ints,
    Mask,
    bits,
    ints,
    lane,
    lowest_bit,
    opaque,
    where,
)
from scout_gym._jit.memory import Record, address_of, load, prefetch, store
from scout_gym._jit.vectors import Triple, block_samples, load3, pick, plane_at, store3
from scout_gym.render.kernels.records import (
    BLOCK_HEIGHT,
    BLOCK_WIDTH,
    CACHED_GROUPS,
    CLUSTER_SHIFT,
    LANE_SHIFT,
    PATCHES,
    block_at,
    material_at,
    mip_at,
    patch_at,
    scene_at,
    surfaces_at,
    visit_at,
)
from scout_gym.render.kernels.surfaces import prepare
from scout_gym.render.kernels.texels import channel, fetch_texels, packed, texel_place

_FLOAT_EXPONENT_BIAS = 127


@inline
def surface_of(canvas: Record, triangle: int) -> int:
    """The address of a triangle's prepared group, in a cache, shifted so that the triangle is lane 0."""
    group = triangle >> LANE_SHIFT
    slot = group & (CACHED_GROUPS - 1)
    if canvas.cached[slot] != group:
        canvas.cached[slot] = group
        prepare(canvas, group, surfaces_at(canvas.surfaces, slot))
    return address_of(surfaces_at(canvas.surfaces, slot)) + 4 * (triangle & (LANES - 1))


@inline
def _value(attribute: Any, x: Floats, y: Floats, depth: Floats) -> Floats:
    return plane_at(pick(attribute, 0), x, y) * depth


@inline
def _tint(surface: Record, x: Floats, y: Floats, depth: Floats) -> Triple:
    return (
        _value(surface.red, x, y, depth),
        _value(surface.green, x, y, depth),
        _value(surface.blue, x, y, depth),
    )


@inline
def _locate_texels(
    patch: Record, surface: Record, material: Record, x: Floats, y: Floats, depth: Floats, nearness: float
) -> None:
    """`nearness` is that of one of the samples, and chooses the mip level for all."""
    # The texels under a sample grow with the cube of depth. Half their exponent is the level.
    cube = np.float32(nearness * nearness * nearness)
    exponent = (
        np.int64(np.float32(surface.texel_area[0, 0] / cube).view(np.int32)) >> 23
    ) - _FLOAT_EXPONENT_BIAS
    mip = mip_at(material.mips, min(max((exponent + 1) >> 1, 0), material.mip_count - 1))
    across = texel_place(_value(surface.u, x, y, depth), material.repeats[0], mip.width)
    down = texel_place(_value(surface.v, x, y, depth), material.repeats[1], mip.height)
    store(patch.place, 0, (down >> 8) * mip.stride + (across >> 8))
    store(patch.place, 1, across & 255)
    store(patch.place, 2, down & 255)
    patch.texels, patch.next_texels = mip.texels, mip.texels + 4 * mip.stride


@inline
def _tinted(texels: Ints, tint: Triple) -> Ints:
    return packed(tint[0] * channel(texels, 0), tint[1] * channel(texels, 1), tint[2] * channel(texels, 2))


@inline
def shade_now(
    patch: Record, surface: Record, material: Record, x: Floats, y: Floats, nearness: Floats, mask: Mask
) -> tuple[Ints, Floats]:
    """Colour and alpha (0 to 255) at once, with `patch` as scratch."""
    depth = 1.0 / nearness
    tint, alpha = _tint(surface, x, y, depth), _value(surface.alpha, x, y, depth)
    if not material.mip_count:
        return packed(tint[0], tint[1], tint[2]), alpha
    _locate_texels(patch, surface, material, x, y, depth, lane(nearness, lowest_bit(bits(mask))))
    texels = fetch_texels(patch)
    return _tinted(texels, tint), alpha * channel(texels, 3)


@kernel
def _finish(patches: int, count: int) -> None:
    for number in range(count):
        patch = patch_at(patches, number)
        store(patch.place, 0, fetch_texels(patch))
    for number in range(count):
        patch = patch_at(patches, number)
        block, colour = block_at(patch.block, 0), _tinted(load(patch.place, 0), load3(patch.tint))
        store(block.content, 0, opaque(where(load(patch.mask, 0), colour, load(block.content, 0))))


@kernel
def shade_blocks(canvas: Record) -> None:
    """Shade each block once for each triangle that it shows. Most show one."""
    background = ints(scene_at(canvas.scene, 0).background)
    patches, blocks, columns = canvas.patches, canvas.blocks, canvas.columns
    queued: Any = np.int64(0)  # A literal would compile `_finish` twice.
    for row in range(canvas.rows):
        x, y = block_samples(canvas.left, canvas.top + np.float32(row * BLOCK_HEIGHT))
        for column in range(columns):
            block = block_at(blocks, row * columns + column)
            triangles, depth, colours = load(block.content, 0), 1.0 / load(block.nearness, 0), background
            waiting = bits(triangles >= 0)
            while waiting:
                first = lowest_bit(waiting)
                triangle = np.int64(block.content[0, first])
                mask = triangles == triangle
                waiting &= ~bits(mask)
                surface, visit = (
                    surfaces_at(surface_of(canvas, triangle), 0),
                    visit_at(canvas.visits, triangle >> CLUSTER_SHIFT),
                )
                tint = _tint(surface, x, y, depth)
                if not visit.textured:
                    colours = where(mask, packed(tint[0], tint[1], tint[2]), colours)
                    continue
                patch, queued = patch_at(patches, queued), queued + 1
                patch.block = address_of(block)
                store(patch.mask, 0, mask)
                store3(patch.tint, tint)
                _locate_texels(
                    patch, surface, material_at(visit.material, 0), x, y, depth, block.nearness[0, first]
                )
                prefetch(patch.texels + 4 * patch.place[0, first])
                prefetch(patch.next_texels + 4 * patch.place[0, first])
            store(block.content, 0, colours)
            if queued > PATCHES - LANES:
                _finish(patches, queued)
                queued = 0
            x = x + BLOCK_WIDTH
    _finish(patches, queued)
