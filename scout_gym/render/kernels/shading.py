"""Replacing each sample's triangle with its colour.

One patch's work is a chain of some 200 dependent cycles, too long for a CPU to overlap with the
next. So patches are queued, and each stage is a short loop of its own over the queue.
"""

import numpy as np

from scout_gym.render.kernels.jit import inline, kernel
from scout_gym.render.kernels.lanes import (
    LANES,
    Floats,
    Ints,
    bits,
    ints,
    lane,
    lowest_bit,
    opaque,
    where,
)
from scout_gym.render.kernels.memory import Record, address_of, load, prefetch, store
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
from scout_gym.render.kernels.vectors import block_samples, pick, plane_at

_FLOAT_EXPONENT_BIAS = 127


@inline
def _slot(triangle: int) -> int:
    """Where the cache of surfaces keeps a triangle's group."""
    return (triangle >> LANE_SHIFT) & (CACHED_GROUPS - 1)


@inline
def surface_of(canvas: Record, triangle: int) -> int:
    slot = _slot(triangle)
    surfaces = surfaces_at(canvas.surfaces, slot)
    if canvas.cached[slot] != triangle >> LANE_SHIFT:
        canvas.cached[slot] = triangle >> LANE_SHIFT
        prepare(canvas, triangle >> LANE_SHIFT, surfaces)
    return address_of(surfaces) + 4 * (triangle & (LANES - 1))


@inline
def _value(patch: Record, attribute: Record) -> Floats:
    x, y = block_samples(patch.x, patch.y)
    return plane_at(pick(attribute, 0), x, y) * load(patch.depth, 0)


@inline
def _locate_texels(patch: Record) -> None:
    surface, material = surfaces_at(patch.surface, 0), material_at(patch.material, 0)
    # The texels under a sample grow with the cube of depth. Half their exponent is the mip level.
    depth = patch.depth[0, lowest_bit(bits(load(patch.mask, 0)))]
    area = np.float32(depth * depth * (depth * surface.texel_area[0, 0]))
    level = ((np.int64(area.view(np.int32)) >> 23) - _FLOAT_EXPONENT_BIAS + 1) >> 1
    mip = mip_at(material.mips, min(max(level, 0), material.mip_count - 1))
    across = texel_place(_value(patch, surface.u), material.repeats[0], mip.width)
    down = texel_place(_value(patch, surface.v), material.repeats[1], mip.height)
    store(patch.place, 0, (down >> 8) * mip.stride + (across >> 8))
    store(patch.place, 1, across & 255)
    store(patch.place, 2, down & 255)
    patch.mip = address_of(mip)
    prefetch(mip.texels + 4 * patch.place[0, 0])
    prefetch(mip.texels + 4 * (patch.place[0, LANES - 1] + mip.stride))


@inline
def _colour(patch: Record, textured: bool) -> Ints:
    surface = surfaces_at(patch.surface, 0)
    red, green, blue = _value(patch, surface.red), _value(patch, surface.green), _value(patch, surface.blue)
    if textured:
        texel = load(patch.texel, 0)
        red, green, blue = red * channel(texel, 0), green * channel(texel, 1), blue * channel(texel, 2)
    return packed(red, green, blue)


@inline
def shade_now(patch: Record) -> tuple[Ints, Floats]:
    """One patch's colour and alpha (0 to 255), through all the stages at once."""
    alpha = _value(patch, surfaces_at(patch.surface, 0).alpha)
    textured = material_at(patch.material, 0).mip_count > 0
    if textured:
        _locate_texels(patch)
        fetch_texels(patch)
        alpha = alpha * channel(load(patch.texel, 0), 3)
    return _colour(patch, textured), alpha


@inline
def _paint(patches: int, first: int, count: int, textured: bool) -> None:
    for number in range(first, first + count):
        patch = patch_at(patches, number)
        block = block_at(patch.block, 0)
        colour = where(load(patch.mask, 0), _colour(patch, textured), load(block.content, 0))
        store(block.content, 0, opaque(colour))


@kernel
def _drain(patches: int, plain: int, textured: int) -> None:
    _paint(patches, 0, plain, False)
    for number in range(PATCHES, PATCHES + textured):
        _locate_texels(patch_at(patches, number))
    for number in range(PATCHES, PATCHES + textured):
        fetch_texels(patch_at(patches, number))
    _paint(patches, PATCHES, textured, True)


@kernel
def shade_blocks(canvas: Record) -> None:
    """Queue a patch for each triangle that each block shows. Most blocks show one."""
    background = ints(scene_at(canvas.scene, 0).background)
    patches, blocks, columns = canvas.patches, canvas.blocks, canvas.columns
    plain = textured = np.int64(0)
    for row in range(canvas.rows):
        x, y = canvas.left, canvas.top + np.float32(row * BLOCK_HEIGHT)
        for column in range(columns):
            block = block_at(blocks, row * columns + column)
            triangles, depth = load(block.content, 0), 1.0 / load(block.nearness, 0)
            store(block.content, 0, background)
            waiting = bits(triangles >= 0)
            while waiting:
                triangle = np.int64(lane(triangles, lowest_bit(waiting)))
                held = canvas.cached[_slot(triangle)]
                evicts = (held >= 0) & (held != triangle >> LANE_SHIFT)  # A queued patch may still need it.
                if evicts | (plain == PATCHES) | (textured == PATCHES):
                    _drain(patches, plain, textured)
                    plain = textured = np.int64(0)
                visit = visit_at(canvas.visits, triangle >> CLUSTER_SHIFT)
                patch = patch_at(patches, PATCHES + textured if visit.textured else plain)
                textured, plain = textured + visit.textured, plain + 1 - visit.textured
                patch.surface, patch.material = surface_of(canvas, triangle), visit.material
                patch.block, patch.x, patch.y = address_of(block), x, y
                store(patch.mask, 0, triangles == triangle)
                store(patch.depth, 0, depth)
                waiting &= ~bits(triangles == triangle)
            x += np.float32(BLOCK_WIDTH)
    _drain(patches, plain, textured)
