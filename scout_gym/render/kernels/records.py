"""The memory layouts that Python packs and the kernels read. An `ADDRESS` points at an array."""

from typing import Any

import numpy as np

from scout_gym._jit.lanes import LANES
from scout_gym._jit.memory import accessor, layout
from scout_gym.world.limits import MAX_FRAME_PX

ADDRESS = COUNT = np.int64
CACHE_LINE = 64
GROUPS_PER_CLUSTER = 8
LANE_SHIFT = 3
CLUSTER_SHIFT = 6  # A triangle's number is (visit << CLUSTER_SHIFT) + 8 * group + lane.
BLOCK_WIDTH, BLOCK_HEIGHT = 4, 2
CACHED_GROUPS = 512
QUEUE_LENGTH = 256
QUEUE_ROOM = QUEUE_LENGTH + LANES * (2 * MAX_FRAME_PX // BLOCK_WIDTH + 1)  # Eight whole rows may be added.
PATCHES = 32  # Enough to hide latency, and few enough to stay in the first-level cache.

# The passes over the geometry. A material says what it does in each.
LABEL, SOLID, OVERLAY, GLASS = range(4)
ALWAYS, NEVER = -1.0, 1e9  # Cut-offs that need no look at alpha.


def _floats(rows: int) -> Any:
    return np.float32, (rows, LANES)


def _ints(rows: int) -> Any:
    return np.int32, (rows, LANES)


# What is packed once, and only read while drawing.

GROUP = layout(
    # Eight triangles, one in each lane. Rows are x, y, z for a corner, and corners for the rest.
    a=_floats(3), b=_floats(3), c=_floats(3),
    u=_floats(3), v=_floats(3),
    normal=_ints(3),  # Three signed bytes.
    colour=_ints(3),  # RGBA bytes.
    spare=_ints(1),  # Makes a group a whole number of cache lines.
)  # fmt: skip
CORNER_BYTES = 3 * GROUP["a"].itemsize
CLUSTER = layout(
    # Up to eight neighbouring groups of one material, each in a lane, as its box and its normals' box.
    centre=_floats(3), half_size=_floats(3), normal=_floats(3), normal_spread=_floats(3),
    inset=_floats(1),  # The least height of a triangle's plane over the centre.
    groups=ADDRESS, group_count=COUNT, spare=(COUNT, 2),
)  # fmt: skip
BOUNDS = layout(box=(np.float32, (2, 3)), material=COUNT)
"""Of a cluster. They are kept apart, since most clusters are culled by these alone."""
MIP = layout(texels=ADDRESS, stride=COUNT, width=np.float32, height=np.float32)
"""One level of a texture, with a border of one texel so that filtering never wraps."""
MATERIAL = layout(
    colour=(np.float32, 4),
    cutoff=(np.float32, 4),  # For each pass, the alpha (0 to 255) from which a pixel is drawn.
    mips=ADDRESS,
    mip_count=COUNT,  # 0 without a texture.
    uv_scale=(np.float32, 2),
    repeats=(np.float32, 2),  # 1 to repeat, 0 to clamp.
    double_sided=np.bool_,
    unlit=np.bool_,
)
INSTANCE = layout(
    model_to_world=(np.float64, (3, 4)),
    world_to_model=(np.float64, (3, 4)),  # NaN if there is none.
    normal_to_world=(np.float32, (3, 3)),
    handedness=np.float32,  # -1 if mirrored.
    box=(np.float32, (2, 3)),  # In the model's frame.
    bounds=ADDRESS,
    clusters=ADDRESS,
    cluster_count=COUNT,
    materials=ADDRESS,
    passes=COUNT,  # A bit for each pass that draws any of it.
)
SCENE = layout(
    instances=ADDRESS,
    instance_count=COUNT,
    ambient=(np.float32, (2, 3)),  # The mean, and the gain for facing up.
    sun_direction=(np.float32, (3, 3)),
    sun_colour=(np.float32, (3, 3)),
    sun_count=COUNT,
    background=np.int32,
)

# A thread's scratch memory.

BLOCK = layout(nearness=_floats(1), content=_ints(1))
"""4x2 samples in one cache line. Nearness is 1 / depth, which is linear across the screen.

Content is the nearest triangle's number, or -1, until shading replaces it with a packed colour.
"""
VIEW = layout(
    # An instance in this frame.
    model_to_screen=(np.float32, (3, 4)),  # To (x, y, 1) * depth, in samples from the centre, y down.
    eye=(np.float32, 4),  # The camera, in the model's frame.
)
RANK = layout(distance=np.float32, instance=np.int32, first=np.int32, end=np.int32)
"""A run of an instance's clusters, in the order of drawing."""
VISIT = layout(instance=COUNT, groups=ADDRESS, material=ADDRESS, textured=COUNT)
"""A cluster that was drawn."""
BATCH = layout(
    # A group, ready to fill. A plane's rows are its gain in x, its gain in y and its constant.
    edge_a=_floats(3), edge_b=_floats(3), edge_c=_floats(3), nearness=_floats(3),
    nearest=_floats(1),
    reach=_floats(3),  # Each edge's constant, raised so that a block's first sample stands for all eight.
    first_column=_floats(1), first_row=_floats(1), columns=_floats(1), rows=_floats(1),
    inverse_columns=_floats(1),
    area=_ints(1), number=_ints(1),
)  # fmt: skip
SPANS = layout(first=_ints(1), count=_ints(1), first_x=_floats(1), y=_floats(1))
"""The run of blocks that a triangle touches in each of eight rows."""
RECTANGLES = layout(columns=_ints(2), rows=_ints(2), nearest=_floats(1))
"""The first and last blocks of eight groups."""
QUEUE = layout(
    # Blocks that wait to be filled, each with its triangle as a byte offset into the batches.
    block=(np.int32, QUEUE_ROOM), triangle=(np.int32, QUEUE_ROOM),
    x=(np.float32, QUEUE_ROOM), y=(np.float32, QUEUE_ROOM),
)  # fmt: skip
SURFACES = layout(
    # A group, ready to shade. Each attribute is a plane that gives its value over depth.
    red=_floats(3), green=_floats(3), blue=_floats(3), alpha=_floats(3), u=_floats(3), v=_floats(3),
    texel_area=_floats(1),  # Under one sample, at a depth of 1 m.
)  # fmt: skip
PATCH = layout(
    # The samples of one block that show one textured triangle, on their way through shading.
    mask=_ints(1), tint=_floats(3),
    place=_ints(3),  # The texel's index, and 256ths of a texel across and down.
    block=ADDRESS, texels=ADDRESS, next_texels=ADDRESS,  # The mip level's first row, and its second.
    spare=COUNT,
)  # fmt: skip
CANVAS = layout(
    spans=SPANS,
    rectangles=RECTANGLES,
    queue=QUEUE,
    cached=(np.int32, CACHED_GROUPS),  # Which group each of `surfaces` holds.
    batches=ADDRESS,  # One for each group of a cluster.
    surfaces=ADDRESS,
    patches=ADDRESS,
    blocks=ADDRESS,
    label_blocks=ADDRESS,  # A copy of the solid surfaces, to which glass is then added.
    keeps_labels=np.bool_,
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
patch_at, bounds_at, batch_at = map(accessor, (PATCH, BOUNDS, BATCH))
