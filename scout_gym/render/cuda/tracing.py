"""Following a ray through a scene's tree and its meshes' trees."""

from typing import NamedTuple

import numpy as np

from scout_gym._jit import inline
from scout_gym._jit.memory import Record
from scout_gym._jit.vectors import Triple, cross, dot, first3, minus, transformed, turned
from scout_gym.render.cuda.records import LEAF_BITS, World
from scout_gym.render.kernels.records import NEVER, OVERLAY
from scout_gym.world.arrays import Array

ZERO, HALF, ONE, TINY = np.array([0, 0.5, 1, 1e-20], np.float32)
NOTHING = np.int32(-1)
_SEAM = np.float32(1e-6)  # Triangles overlap by this share, so that no ray slips between two of them.
_NEVER = np.float32(NEVER)
_LEAVE = np.int32(2**31 - 1)  # On the stack, under a mesh's nodes: what follows is in the scene's tree.


class RayHit(NamedTuple):
    distance: np.float32
    """In lengths of the ray's direction."""
    instance: np.int32
    """In `World.instances`, or NOTHING."""
    triangle: np.int32
    towards_b: np.float32
    towards_c: np.float32


@inline
def miss_at(distance: np.float32) -> RayHit:
    return RayHit(distance, NOTHING, NOTHING, ZERO, ZERO)


@inline
def _inverse(v: Triple) -> Triple:
    return ONE / (v[0] or TINY), ONE / (v[1] or TINY), ONE / (v[2] or TINY)


@inline
def _entry(node: Record, side: int, origin: Triple, inverse: Triple, near: float, far: float) -> float:
    """Where a ray enters a child's box, or -1."""
    x0, x1 = (node.low[side, 0] - origin[0]) * inverse[0], (node.high[side, 0] - origin[0]) * inverse[0]
    y0, y1 = (node.low[side, 1] - origin[1]) * inverse[1], (node.high[side, 1] - origin[1]) * inverse[1]
    z0, z1 = (node.low[side, 2] - origin[2]) * inverse[2], (node.high[side, 2] - origin[2]) * inverse[2]
    enter = max(max(min(x0, x1), min(y0, y1)), max(min(z0, z1), near))
    leave = min(min(max(x0, x1), max(y0, y1)), min(max(z0, z1), far))
    return enter if enter <= leave * (ONE + _SEAM) else -ONE


@inline
def _precedes(a: RayHit, b: RayHit) -> bool:
    """Surfaces in one plane, as overlapping shadows are, come in a fixed order, so that none is lost."""
    if a.distance != b.distance:
        return bool(a.distance < b.distance)
    return bool(a.instance < b.instance or (a.instance == b.instance and a.triangle < b.triangle))


@inline
def _nearest_in_leaf(
    world: World,
    instance: np.int32,
    leaf: int,
    ray: tuple[Triple, Triple],
    after: RayHit,
    best: RayHit,
    flying: bool,
) -> RayHit:
    """Moller and Trumbore's test, in the model's frame."""
    placed, (origin, heading) = world.instances[instance], ray
    first = placed.first_triangle + (~leaf >> LEAF_BITS)
    for number in range(first, first + (~leaf & ((1 << LEAF_BITS) - 1))):
        triangle = world.triangles[number]
        to_b, to_c, offset = first3(triangle.to_b), first3(triangle.to_c), minus(origin, first3(triangle.a))
        across_c, across_b = cross(heading, to_c), cross(offset, to_b)
        facing = dot(to_b, across_c)
        scale = ONE / (facing or TINY)
        b, c = dot(offset, across_c) * scale, dot(heading, across_b) * scale
        hit = RayHit(dot(to_c, across_b) * scale, instance, np.int32(number), b, c)
        inside = facing != ZERO and min(b, c) >= -_SEAM and b + c <= ONE + _SEAM
        if inside and _precedes(after, hit) and _precedes(hit, best):
            material = world.materials[placed.first_material + triangle.slot]
            if material.cutoff[OVERLAY] >= _NEVER if flying else facing > ZERO or material.double_sided:
                best = hit
    return best


@inline
def trace(
    world: World,
    scene: Record,
    eye: Triple,
    ray: Triple,
    after: RayHit,
    far: np.float32,
    flying: bool,
    stack: Array,
) -> RayHit:
    """The first hit that comes `after` another, short of `far`.

    Light meets only the faces that are drawn. A `flying` camera meets both faces, but no overlays.
    One loop walks both levels of tree, so that a warp's rays stay at the same instructions.
    """
    best, instance, root = miss_at(far), NOTHING, np.int32(scene.root)
    origin, heading, inverse = eye, ray, _inverse(ray)
    code, top = np.int32(0), 0
    while True:
        if code == _LEAVE:
            origin, heading, inverse, instance, root = eye, ray, _inverse(ray), NOTHING, np.int32(scene.root)
        elif code >= 0:
            node = world.nodes[root + code]
            left = _entry(node, 0, origin, inverse, after.distance, best.distance)
            right = _entry(node, 1, origin, inverse, after.distance, best.distance)
            if left >= ZERO or right >= ZERO:
                side = 1 if left < ZERO or ZERO <= right < left else 0
                code, stack[top] = node.child[side], node.child[1 - side]
                top += min(left, right) >= ZERO
                continue
        elif instance != NOTHING:
            best = _nearest_in_leaf(world, instance, code, (origin, heading), after, best, flying)
        elif ~code & 1:  # The leaf of a scene's tree has one instance, or none.
            instance = np.int32(scene.instances + (~code >> LEAF_BITS))
            placed = world.instances[instance]
            origin, heading = transformed(placed.world_to_model, eye), turned(placed.world_to_model, ray)
            inverse, root, code = _inverse(heading), placed.root, np.int32(0)
            stack[top], top = _LEAVE, top + 1
            continue
        if top == 0:
            return best
        top -= 1
        code = stack[top]
