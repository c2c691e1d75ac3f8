"""The colour along a ray, by the rasterizer's rules: light at the corners, one mip level, and its passes."""

import math

import numpy as np

from scout_gym._jit import inline
from scout_gym._jit.memory import Record
from scout_gym._jit.vectors import Triple, cross, dot, first3, plus, row_of, scaled, turned
from scout_gym.render.cuda.records import World
from scout_gym.render.cuda.tracing import HALF, NOTHING, ONE, TINY, ZERO, RayHit, miss_at, trace
from scout_gym.render.kernels.records import GLASS, LABEL, OVERLAY, SOLID
from scout_gym.world.arrays import Array
from scout_gym.world.camera import FAR_M, NEAR_M

_NEAR_M, _FAR_M, _FULL, _TWO = np.array([NEAR_M, FAR_M, 255, 2], np.float32)
_MAX_SURFACES = 64  # That a ray may pass through. It bounds the time that one pixel can hold up its warp.


@inline
def _floats(bytes_: Array) -> Triple:
    return np.float32(bytes_[0]), np.float32(bytes_[1]), np.float32(bytes_[2])


@inline
def _times(a: Triple, b: Triple) -> Triple:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inline
def _light(scene: Record, placed: Record, corner: Record, side: np.float32) -> Triple:
    normal = turned(placed.normal_to_world, _floats(corner.normal))
    normal = scaled(normal, side / math.sqrt(max(dot(normal, normal), TINY)))
    light = plus(row_of(scene.ambient, 0), scaled(row_of(scene.ambient, 1), normal[2]))
    for sun in range(scene.sun_count):
        share = max(dot(normal, row_of(scene.sun_direction, sun)), ZERO)
        light = plus(light, scaled(row_of(scene.sun_colour, sun), share))
    return light


@inline
def _texel_place(coordinate: np.float32, repeats: np.float32, size: np.float32) -> tuple[int, np.float32]:
    """The texel before a coordinate, counted from the level's border, and the share of the one after."""
    wrapped = coordinate - np.float32(math.floor(coordinate)) * repeats
    place = (min(wrapped, ONE) if wrapped > ZERO else ZERO) * size + HALF
    return int(place), place - np.float32(int(place))


@inline
def _texture(
    world: World, material: Record, u: np.float32, v: np.float32, footprint: np.float32
) -> tuple[Triple, np.float32]:
    """Colour and alpha, from 0 to 255. `footprint` is the sample's area in texture coordinates."""
    full, level = world.mips[material.mips], 0
    texels = footprint * material.uv_scale[0] * material.uv_scale[1] * full.width * full.height
    while texels >= _TWO and level < material.mip_count - 1:
        texels, level = texels * HALF * HALF, level + 1
    mip = world.mips[material.mips + level]
    column, across = _texel_place(u * material.uv_scale[0], material.repeats[0], mip.width)
    row, down = _texel_place(v * material.uv_scale[1], material.repeats[1], mip.height)
    colour, alpha = (ZERO, ZERO, ZERO), ZERO
    for below in range(2):
        for beside in range(2):
            rgba = world.texels[mip.texels + (row + below) * mip.stride + column + beside].rgba
            weight = (down if below else ONE - down) * (across if beside else ONE - across)
            colour, alpha = plus(colour, scaled(_floats(rgba), weight)), alpha + np.float32(rgba[3]) * weight
    return colour, alpha


@inline
def _surface(
    world: World, scene: Record, material: Record, hit: RayHit, ray: Triple, focal_px: np.float32
) -> tuple[Triple, np.float32]:
    """Colour and alpha, from 0 to 255."""
    placed, triangle = world.instances[hit.instance], world.triangles[hit.triangle]
    slant = dot(cross(first3(triangle.to_b), first3(triangle.to_c)), turned(placed.world_to_model, ray))
    colour, alpha, u, v = (ZERO, ZERO, ZERO), ZERO, ZERO, ZERO
    weights = ONE - hit.towards_b - hit.towards_c, hit.towards_b, hit.towards_c
    for number in range(3):
        corner, weight, light = world.corners[3 * hit.triangle + number], weights[number], (ONE, ONE, ONE)
        if not material.unlit:
            light = _light(scene, placed, corner, ONE if slant < ZERO else -ONE)
        colour = plus(colour, scaled(_times(_floats(corner.colour), light), weight))
        alpha += np.float32(corner.colour[3]) * weight
        u, v = u + corner.u * weight, v + corner.v * weight
    colour, alpha = _times(colour, first3(material.colour)), alpha * material.colour[3]
    if material.mip_count:
        first = 3 * hit.triangle
        a, b, c = world.corners[first], world.corners[first + 1], world.corners[first + 2]
        # A sample spans distance / focal length each way, across the ray. The triangle shows the ray
        # an area of slant x volume_scale, on which it has uv_area of texture.
        uv_area, span = abs((b.u - a.u) * (c.v - a.v) - (c.u - a.u) * (b.v - a.v)), hit.distance / focal_px
        footprint = uv_area * span * span / max(abs(slant) * placed.volume_scale, TINY)
        texel, texel_alpha = _texture(world, material, u, v, footprint)
        colour, alpha = _times(colour, texel), alpha * texel_alpha
    return (min(colour[0], _FULL), min(colour[1], _FULL), min(colour[2], _FULL)), alpha


@inline
def look(
    world: World, scene: Record, eye: Triple, ray: Triple, focal_px: np.float32, stack: Array
) -> tuple[Triple, np.float32, np.int32]:
    """The colour, depth and id along a ray that is 1 long in the view's direction."""
    colour, clear, depth_m, number = (ZERO, ZERO, ZERO), ONE, ZERO, NOTHING
    hit = miss_at(_NEAR_M)
    for _ in range(_MAX_SURFACES):
        hit = trace(world, scene, eye, ray, hit, _FAR_M, False, stack)
        if hit.instance == NOTHING:
            break
        placed = world.instances[hit.instance]
        material = world.materials[placed.first_material + world.triangles[hit.triangle].slot]
        own, alpha = _surface(world, scene, material, hit, ray, focal_px)
        if number == NOTHING and alpha >= material.cutoff[LABEL]:
            depth_m, number = hit.distance, placed.number
        if alpha >= material.cutoff[SOLID]:
            return plus(colour, scaled(own, clear)), depth_m, number
        if alpha >= min(material.cutoff[OVERLAY], material.cutoff[GLASS]):
            share = clear * min(alpha / _FULL, ONE)
            colour, clear = plus(colour, scaled(own, share)), clear - share
    packed = scene.background
    background = np.float32(packed & 255), np.float32(packed >> 8 & 255), np.float32(packed >> 16 & 255)
    return plus(colour, scaled(background, clear)), depth_m, number
