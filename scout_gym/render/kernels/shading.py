"""The colour of a triangle at eight samples. Light is evaluated at corners and interpolated."""

from typing import Any

import numpy as np

from scout_gym.render.kernels.jit import inline, kernel
from scout_gym.render.kernels.lanes import (
    LANES,
    Floats,
    Ints,
    absolute,
    bit_pattern,
    floats,
    lane,
    maximum,
    sqrt,
    to_floats,
    where,
)
from scout_gym.render.kernels.memory import Record, load, store
from scout_gym.render.kernels.records import (
    CACHED_GROUPS,
    CLUSTER_SHIFT,
    GROUPS_PER_CLUSTER,
    group_at,
    material_at,
    mip_at,
    scene_at,
    surfaces_at,
    view_at,
    visit_at,
)
from scout_gym.render.kernels.setup import corners_of
from scout_gym.render.kernels.texels import channel, packed, sample
from scout_gym.render.kernels.vectors import Triple, cross, dot, edge, minus, pick, plane_at, scaled, store3
from scout_gym.world.lighting import MAX_SUNS

_FLOAT_EXPONENT_BIAS = 127


@inline
def _row(matrix: Any, row: int) -> Triple:
    return matrix[row, 0], matrix[row, 1], matrix[row, 2]


@inline
def _light(scene: Record, view: Record, bytes_: Ints, side: Floats) -> Triple:
    """The light on a corner, from its packed normal. `side` is -1 where the back is seen."""
    normal = to_floats((bytes_ << 24) >> 24), to_floats((bytes_ << 16) >> 24), to_floats((bytes_ << 8) >> 24)
    m = view.normal_to_world
    normal = dot(normal, _row(m, 0)), dot(normal, _row(m, 1)), dot(normal, _row(m, 2))
    normal = scaled(normal, side / sqrt(maximum(dot(normal, normal), 1e-30)))
    red = normal[2] * scene.ambient[1, 0] + scene.ambient[0, 0]
    green = normal[2] * scene.ambient[1, 1] + scene.ambient[0, 1]
    blue = normal[2] * scene.ambient[1, 2] + scene.ambient[0, 2]
    for sun in range(MAX_SUNS):
        share = maximum(dot(normal, _row(scene.sun_direction, sun)), 0.0)
        red = red + share * scene.sun_colour[sun, 0]
        green = green + share * scene.sun_colour[sun, 1]
        blue = blue + share * scene.sun_colour[sun, 2]
    return red, green, blue


@inline
def _store_corner(attribute: Any, corner: int, value: Floats) -> None:
    store(attribute, corner, value - load(attribute, 0) if corner else value)


@kernel
def _prepare(canvas: Record, number: int, surfaces: Record) -> None:
    """Work out all eight triangles of a group: it costs what one would, and neighbours follow."""
    visit = visit_at(canvas.visits, number // GROUPS_PER_CLUSTER)
    view, material = view_at(canvas.views, visit.view_number), material_at(visit.material, 0)
    group = group_at(visit.groups, number % GROUPS_PER_CLUSTER)
    a, b, c = corners_of(view, group)
    normal = cross(minus(b, a), minus(c, a))
    inverse_volume = 1.0 / dot(normal, a)
    store3(surfaces.weight_b, scaled(edge(c, a), inverse_volume * 0.5))
    store3(surfaces.weight_c, scaled(edge(a, b), inverse_volume * 0.5))
    store3(surfaces.nearness, scaled(normal, inverse_volume))
    surfaces.material[0] = visit.material

    side = where(inverse_volume * view.handedness < 0.0, floats(1.0), -1.0)
    for corner in range(3):
        light = floats(1.0), floats(1.0), floats(1.0)
        if not material.unlit:
            light = _light(scene_at(canvas.scene, 0), view, load(group.normal, corner), side)
        colour = load(group.colour, corner)
        _store_corner(surfaces.red, corner, channel(colour, 0) * light[0] * material.colour[0])
        _store_corner(surfaces.green, corner, channel(colour, 1) * light[1] * material.colour[1])
        _store_corner(surfaces.blue, corner, channel(colour, 2) * light[2] * material.colour[2])
        _store_corner(surfaces.alpha, corner, channel(colour, 3) * material.colour[3])
    if material.mip_count:
        for corner in range(3):
            _store_corner(surfaces.u, corner, load(group.u, corner) * material.uv_scale[0])
            _store_corner(surfaces.v, corner, load(group.v, corner) * material.uv_scale[1])
        uv_area = load(surfaces.u, 1) * load(surfaces.v, 2) - load(surfaces.u, 2) * load(surfaces.v, 1)
        full = mip_at(material.mips, 0)
        store(surfaces.texel_area, 0, absolute(uv_area * inverse_volume) * (full.width * full.height))


@inline
def surfaces_of(canvas: Record, triangle: int) -> Record:
    """The prepared group that holds a triangle, from a small direct-mapped cache."""
    number = triangle // LANES
    slot = (number + (triangle >> CLUSTER_SHIFT)) % CACHED_GROUPS
    surfaces = surfaces_at(canvas.surfaces, slot)
    if canvas.cached[slot] != number:
        canvas.cached[slot] = number
        _prepare(canvas, np.int64(number), surfaces)
    return surfaces


@inline
def _blend(attribute: Any, which: int, weight_b: Floats, weight_c: Floats) -> Floats:
    return weight_b * attribute[1, which] + (weight_c * attribute[2, which] + attribute[0, which])


@inline
def shade(surfaces: Record, which: int, x: Floats, y: Floats, inside: int) -> tuple[Ints, Floats]:
    """Packed colour and alpha (0 to 255) of triangle `which`. Lane `inside` chooses the mip level."""
    depth = 1.0 / plane_at(pick(surfaces.nearness, which), x, y)
    b = plane_at(pick(surfaces.weight_b, which), x, y) * depth
    c = plane_at(pick(surfaces.weight_c, which), x, y) * depth
    red, green = _blend(surfaces.red, which, b, c), _blend(surfaces.green, which, b, c)
    blue, alpha = _blend(surfaces.blue, which, b, c), _blend(surfaces.alpha, which, b, c)
    material = material_at(surfaces.material[0], 0)
    if material.mip_count:
        # The texels under a sample grow with the cube of depth. Half their exponent is the level.
        area = depth * depth * (depth * surfaces.texel_area[0, which])
        exponent = (lane(bit_pattern(area), inside) >> 23) - _FLOAT_EXPONENT_BIAS
        level = min(max((exponent + 1) >> 1, 0), material.mip_count - 1)
        texel = sample(material, level, _blend(surfaces.u, which, b, c), _blend(surfaces.v, which, b, c))
        red, green = red * channel(texel, 0), green * channel(texel, 1)
        blue, alpha = blue * channel(texel, 2), alpha * channel(texel, 3)
    return packed(red, green, blue), alpha
