"""The memory layouts that Python packs and the kernels read. An `ADDRESS` points at an array."""

from typing import Any

import numpy as np

from scout_gym.render.kernels.lanes import LANES
from scout_gym.render.kernels.memory import accessor
from scout_gym.world.limits import MAX_FRAME_PX

ADDRESS = COUNT = np.int64
CACHE_LINE = 64
GROUPS_PER_CLUSTER = 8
LANE_SHIFT = 3
CLUSTER_SHIFT = 6  # A triangle's number is (visit << CLUSTER_SHIFT) + 8 * group + lane.
BLOCK_WIDTH, BLOCK_HEIGHT = 4, 2
CACHED_GROUPS = 512
MAX_COLUMNS = 2 * MAX_FRAME_PX // BLOCK_WIDTH
PATCHES = 64  # Enough to hide latency, and few enough to stay in the first-level cache.

# The passes over the geometry. A material says what it does in each.
LABEL, SOLID, OVERLAY, GLASS = range(4)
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
    spare=_ints(1),  # Makes a group a whole number of cache lines.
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
    normal_to_world=(np.float32, (3, 3)),
    handedness=np.float32,  # -1 if mirrored.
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

BLOCK = _layout(nearness=_floats(1), content=_ints(1))
"""4x2 samples in one cache line. Nearness is 1 / depth, which is linear across the screen.

Content is the nearest triangle's number, or -1, until shading replaces it with a packed colour.
"""
VIEW = _layout(model_to_screen=(np.float32, (3, 4)))
"""An instance in this frame: to (x, y, 1) * depth, in samples from the centre, with y down."""
RANK = _layout(distance=np.float32, instance=np.int32, first=np.int32, end=np.int32)
"""A run of an instance's clusters, in the order of drawing."""
VISIT = _layout(instance=COUNT, groups=ADDRESS, material=ADDRESS, textured=COUNT)
"""A cluster that was drawn."""
BATCH = _layout(
    # A group, ready to fill. A plane's rows are its gain in x, its gain in y and its constant.
    edge_a=_floats(3), edge_b=_floats(3), edge_c=_floats(3), nearness=_floats(3),
    nearest=_floats(1),
    bounds=_floats(4),  # First and last sample across, then down.
)  # fmt: skip
SPANS = _layout(
    # The blocks that a triangle touches in eight rows: first as runs, then one by one.
    first=_ints(1), count=_ints(1), first_x=_floats(1), row_y=_floats(1),
    block=(np.int32, LANES * (MAX_COLUMNS + 1)),
    x=(np.float32, LANES * (MAX_COLUMNS + 1)),
    y=(np.float32, LANES * (MAX_COLUMNS + 1)),
)  # fmt: skip
SURFACES = _layout(
    # A group, ready to shade. Each attribute is a plane that gives its value over depth.
    red=_floats(3), green=_floats(3), blue=_floats(3), alpha=_floats(3), u=_floats(3), v=_floats(3),
    texel_area=_floats(1),  # Under one sample, at a depth of 1 m.
)  # fmt: skip
PATCH = _layout(
    # The samples of one block that show one triangle, on their way through the stages of shading.
    mask=_ints(1), depth=_floats(1),
    place=_ints(3),  # The texel's index, and 256ths of a texel across and down.
    texel=_ints(1),
    block=ADDRESS,
    surface=ADDRESS,  # A SURFACES record, shifted so that the triangle is lane 0.
    material=ADDRESS, mip=ADDRESS,
    x=np.float32, y=np.float32,
    spare=(COUNT, 3),  # Keeps the next patch's rows aligned.
)  # fmt: skip
CANVAS = _layout(
    batch=BATCH,
    spans=SPANS,
    cached=(np.int32, CACHED_GROUPS),  # Which group each of `surfaces` holds.
    surfaces=ADDRESS,
    patches=ADDRESS,  # PATCHES plain ones, then as many with a texture.
    blocks=ADDRESS,
    views=ADDRESS,
    ranks=ADDRESS,
    visits=ADDRESS,
    scene=ADDRESS,
    columns=COUNT,
    rows=COUNT,
    rank_count=COUNT,
    visit_count=COUNT,
    left=np.float32,  # The first sample's place, from the centre of the frame.
    top=np.float32,
)

group_at, cluster_at, mip_at, material_at = map(accessor, (GROUP, CLUSTER, MIP, MATERIAL))
instance_at, scene_at, block_at, view_at = map(accessor, (INSTANCE, SCENE, BLOCK, VIEW))
rank_at, visit_at, surfaces_at, canvas_at = map(accessor, (RANK, VISIT, SURFACES, CANVAS))
patch_at = accessor(PATCH)
