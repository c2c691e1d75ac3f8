"""Lighting a group's corners, and turning its attributes into planes across the screen."""

from typing import Any

from scout_gym._jit import inline, kernel
from scout_gym._jit.lanes import (
    Floats,
    Ints,
    absolute,
    floats,
    maximum,
    sqrt,
    to_floats,
    where,
)
from scout_gym._jit.memory import Record, address_of, load, prefetch, store
from scout_gym._jit.vectors import Triple, cross, dot, edge, load3, minus, row_of, scaled, store3, turned
from scout_gym.render.kernels.records import (
    ALWAYS,
    CACHE_LINE,
    CLUSTER_SHIFT,
    CORNER_BYTES,
    GROUP,
    GROUPS_PER_CLUSTER,
    LANE_SHIFT,
    SOLID,
    group_at,
    instance_at,
    material_at,
    mip_at,
    scene_at,
    view_at,
    visit_at,
)
from scout_gym.render.kernels.setup import corners_of
from scout_gym.render.kernels.texels import channel

_GROUP_BYTES = GROUP.itemsize


@inline
def _light(scene: Record, instance: Record, bytes_: Ints, side: Floats) -> Triple:
    """The light on a corner, from its packed normal. `side` is -1 where the back is seen."""
    normal = to_floats((bytes_ << 24) >> 24), to_floats((bytes_ << 16) >> 24), to_floats((bytes_ << 8) >> 24)
    normal = turned(instance.normal_to_world, normal)
    normal = scaled(normal, side / sqrt(maximum(dot(normal, normal), 1e-30)))
    red = normal[2] * scene.ambient[1, 0] + scene.ambient[0, 0]
    green = normal[2] * scene.ambient[1, 1] + scene.ambient[0, 1]
    blue = normal[2] * scene.ambient[1, 2] + scene.ambient[0, 2]
    for sun in range(scene.sun_count):
        share = maximum(dot(normal, row_of(scene.sun_direction, sun)), 0.0)
        red = red + share * scene.sun_colour[sun, 0]
        green = green + share * scene.sun_colour[sun, 1]
        blue = blue + share * scene.sun_colour[sun, 2]
    return red, green, blue


@inline
def _to_plane(attribute: Any, at_a: Triple, towards_b: Triple, towards_c: Triple) -> None:
    """Replace an attribute's values at the corners with its plane. Steps from a keep it accurate."""
    a, b, c = load3(attribute)
    for row in range(3):
        store(attribute, row, a * at_a[row] + ((b - a) * towards_b[row] + (c - a) * towards_c[row]))


@kernel
def prepare(canvas: Record, number: int, surfaces: Record) -> None:
    """Work out all eight triangles of a group: it costs what one would, and neighbours follow."""
    visit = visit_at(canvas.visits, number >> (CLUSTER_SHIFT - LANE_SHIFT))
    view, material = view_at(canvas.views, visit.instance), material_at(visit.material, 0)
    scene = scene_at(canvas.scene, 0)
    instance = instance_at(scene.instances, visit.instance)
    group = group_at(visit.groups, number & (GROUPS_PER_CLUSTER - 1))
    for line in range(CORNER_BYTES + CACHE_LINE // 2, _GROUP_BYTES, CACHE_LINE):
        prefetch(address_of(group) + line)
    a, b, c = corners_of(view, group)
    normal = cross(minus(b, a), minus(c, a))
    inverse_volume = 1.0 / dot(normal, a)
    nearness = scaled(normal, inverse_volume)
    weight_b, weight_c = scaled(edge(c, a), inverse_volume * 0.5), scaled(edge(a, b), inverse_volume * 0.5)

    side = where(inverse_volume * instance.handedness < 0.0, floats(1.0), -1.0)
    for corner in range(3):
        light = floats(1.0), floats(1.0), floats(1.0)
        if not material.unlit:
            light = _light(scene, instance, load(group.normal, corner), side)
        colour = load(group.colour, corner)
        store(surfaces.red, corner, channel(colour, 0) * light[0] * material.colour[0])
        store(surfaces.green, corner, channel(colour, 1) * light[1] * material.colour[1])
        store(surfaces.blue, corner, channel(colour, 2) * light[2] * material.colour[2])
        store(surfaces.alpha, corner, channel(colour, 3) * material.colour[3])
    for attribute in (surfaces.red, surfaces.green, surfaces.blue):
        _to_plane(attribute, nearness, weight_b, weight_c)
    if material.cutoff[SOLID] != ALWAYS:
        _to_plane(surfaces.alpha, nearness, weight_b, weight_c)
    if material.mip_count:
        u, v = scaled(load3(group.u), material.uv_scale[0]), scaled(load3(group.v), material.uv_scale[1])
        uv_area = (u[1] - u[0]) * (v[2] - v[0]) - (u[2] - u[0]) * (v[1] - v[0])
        full = mip_at(material.mips, 0)
        store(surfaces.texel_area, 0, absolute(uv_area * inverse_volume) * (full.width * full.height))
        store3(surfaces.u, u)
        store3(surfaces.v, v)
        for attribute in (surfaces.u, surfaces.v):
            _to_plane(attribute, nearness, weight_b, weight_c)
