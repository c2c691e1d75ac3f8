"""The memory layouts that Python packs and the kernels read. An `ADDRESS` points at an array."""

from typing import Any

import numpy as np

from scout_gym.render.kernels.lanes import LANES
from scout_gym.render.kernels.memory import accessor

ADDRESS = COUNT = np.int64
GROUPS_PER_CLUSTER = 8
CLUSTER_SHIFT = 6  # A triangle's number is (visit << CLUSTER_SHIFT) + 8 * group + lane.
BLOCK_WIDTH, BLOCK_HEIGHT = 4, 2
CACHED_GROUPS = 256

# The passes over the geometry. A material says what it does in each.
SOLID, LABEL, OVERLAY, GLASS = range(4)
ALWAYS, NEVER = -1.0, 1e9  # Cut-offs that need no look at alpha.


def _layout(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


def _floats(rows: int) -> Any:
    return np.float32, (rows, LANES)


def _ints(rows: int) -> Any:
    return np.int32, (rows, LANES)


# What is packed once, and only read while drawing.

GROUP = _layout(
    # Eight triangles, one in each lane. Rows are x, y, z for a corner, and corners for the rest.
    a=_floats(3), b=_floats(3), c=_floats(3),
    u=_floats(3), v=_floats(3),
    normal=_ints(3),  # Three signed bytes.
    colour=_ints(3),  # RGBA bytes.
)  # fmt: skip
CLUSTER = _layout(box=(np.float32, (2, 3)), groups=ADDRESS, group_count=np.int32, material=np.int32)
"""Up to 64 neighbouring triangles of one material."""
MIP = _layout(texels=ADDRESS, stride=COUNT, width=np.float32, height=np.float32)
"""One level of a texture, with a border of one texel so that filtering never wraps."""
MATERIAL = _layout(
    colour=(np.float32, 4),
    cutoff=(np.float32, 4),  # For each pass, the alpha (0 to 255) from which a pixel is drawn.
    mips=ADDRESS,
    mip_count=COUNT,  # 0 without a texture.
    uv_scale=(np.float32, 2),
    repeats=(np.float32, 2),  # 1 to repeat, 0 to clamp.
    double_sided=np.bool_,
    unlit=np.bool_,
)
INSTANCE = _layout(
    model_to_world=(np.float64, (3, 4)),
    box=(np.float32, (2, 3)),  # In the model's frame.
    clusters=ADDRESS,
    cluster_count=COUNT,
    materials=ADDRESS,
    passes=COUNT,  # A bit for each pass that draws any of it.
)
SCENE = _layout(
    instances=ADDRESS,
    instance_count=COUNT,
    ambient=(np.float32, (2, 3)),  # The mean, and the gain for facing up.
    sun_direction=(np.float32, (3, 3)),
    sun_colour=(np.float32, (3, 3)),
    background=np.int32,
)

# A thread's scratch memory.

BLOCK = _layout(nearness=_floats(1), triangle=_ints(1), colour=_ints(1))
"""4x2 samples. Nearness is 1 / depth, which is linear across the screen."""
VIEW = _layout(
    model_to_screen=(np.float32, (3, 4)),  # To (x, y, 1) * depth, in samples from the centre, y down.
    normal_to_world=(np.float32, (3, 3)),
    handedness=np.float32,  # -1 for a mirrored instance.
    instance=COUNT,
)
"""An instance that is in the frustum."""
RANK = _layout(distance=np.float32, view_number=np.int32)
VISIT = _layout(view_number=COUNT, groups=ADDRESS, material=ADDRESS, instance=COUNT)
"""A cluster that was drawn."""
BATCH = _layout(
    # A group, ready to fill. A plane's rows are its gain in x, its gain in y and its constant.
    edge_a=_floats(3), edge_b=_floats(3), edge_c=_floats(3), nearness=_floats(3),
    nearest=_floats(1),
    blocks=_ints(4),  # First and last column, first and last row.
)  # fmt: skip
SURFACES = _layout(
    # A group, ready to shade. An attribute's rows are its value at corner a, and its steps to b and c.
    weight_b=_floats(3), weight_c=_floats(3), nearness=_floats(3),
    red=_floats(3), green=_floats(3), blue=_floats(3), alpha=_floats(3), u=_floats(3), v=_floats(3),
    texel_area=_floats(1),  # Under one sample, at a depth of 1 m.
    material=(ADDRESS, 4),  # One address, padded to keep the rows aligned.
)  # fmt: skip
CANVAS = _layout(
    batch=BATCH,
    cached=(np.int32, CACHED_GROUPS),  # Which group each of `surfaces` holds.
    surfaces=ADDRESS,
    blocks=ADDRESS,
    views=ADDRESS,
    ranks=ADDRESS,
    visits=ADDRESS,
    scene=ADDRESS,
    columns=COUNT,
    rows=COUNT,
    view_count=COUNT,
    visit_count=COUNT,
    left=np.float32,  # The first sample's place, from the centre of the frame.
    top=np.float32,
)

group_at, cluster_at, mip_at, material_at = map(accessor, (GROUP, CLUSTER, MIP, MATERIAL))
instance_at, scene_at, block_at, view_at = map(accessor, (INSTANCE, SCENE, BLOCK, VIEW))
rank_at, visit_at, surfaces_at, canvas_at = map(accessor, (RANK, VISIT, SURFACES, CANVAS))
