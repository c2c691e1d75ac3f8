"""What the ray caster reads. Where the rasterizer's records hold addresses, these hold places in tables."""

from typing import NamedTuple

import numpy as np

from scout_gym._jit.memory import layout
from scout_gym.render.kernels import records
from scout_gym.world.arrays import Array

_POINT = np.float32, 3
LEAF_BITS = 3

NODE = layout(low=(np.float32, (2, 3)), high=(np.float32, (2, 3)), child=(np.int32, 2), spare=(np.int32, 2))
"""Both children's boxes, in one cache line.

A child is a node, counted from its tree's root, or a leaf: `~(first << LEAF_BITS | count)`.
"""
TRIANGLE = layout(a=_POINT, to_b=_POINT, to_c=_POINT, slot=np.int32)
"""All that a ray needs of a triangle. `slot` is its material among its instance's."""
CORNER = layout(normal=(np.int8, 4), colour=(np.uint8, 4), u=np.float32, v=np.float32)
"""What only shading needs. Each triangle has three, in its own order."""
INSTANCE = layout(
    world_to_model=(np.float32, (3, 4)),
    normal_to_world=(np.float32, (3, 3)),
    volume_scale=np.float32,  # From the model's frame to the world's.
    number=np.int32,  # Its position in `Scene.instances`.
    root=np.int32,
    first_triangle=np.int32,
    first_material=np.int32,
)
MATERIAL, MIP = records.MATERIAL, records.MIP
"""The rasterizer's, with a place in `World.mips` or `World.texels` for an address."""
SCENE = layout(**{name: records.SCENE[name] for name in records.SCENE.names or ()}, root=np.int64)
"""Likewise. The leaves of its tree are instances, and those of an instance's tree are triangles."""
TEXEL = layout(rgba=(np.uint8, 4))


class World(NamedTuple):
    """Every scene that has been added. Meshes and textures that scenes share are there once."""

    scenes: Array
    instances: Array
    nodes: Array
    triangles: Array
    corners: Array
    materials: Array
    mips: Array
    texels: Array


LAYOUTS = SCENE, INSTANCE, NODE, TRIANGLE, CORNER, MATERIAL, MIP, TEXEL
