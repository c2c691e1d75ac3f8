"""One frame, from start to finish.

1. List the instances in the frustum, nearest first (`ranking`).
2. Find the nearest solid triangle at each sample, skipping what is hidden (`culling`, `setup`,
   `spans`, `filling`).
3. Shade each sample once (`surfaces`, `shading`, `texels`).
4. Blend overlays, then glass from far to near.
5. Write the image, averaging 2x2 samples for anti-aliasing.

Labels stop after the second stage, in which glass then counts as solid.
"""

from typing import Any

from numba import types

from scout_gym._jit import entry_point, flattened, inline, kernel
from scout_gym._jit.lanes import Ints, bits, floats, ints, lowest_bit, shuffler, where
from scout_gym._jit.memory import Record, block_writer, count_up, load, read_counter, store
from scout_gym.render.kernels.filling import draw_rank
from scout_gym.render.kernels.ranking import rank_views
from scout_gym.render.kernels.records import (
    BLOCK_HEIGHT,
    BLOCK_WIDTH,
    CACHED_GROUPS,
    CLUSTER_SHIFT,
    GLASS,
    LABEL,
    SOLID,
    block_at,
    canvas_at,
    job_at,
    rank_at,
    ring_at,
    visit_at,
)
from scout_gym.render.kernels.shading import shade_blocks
from scout_gym.render.kernels.texels import EVEN_BYTES
from scout_gym.world.camera import FAR_M, camera_axes

COLOUR, SMOOTH_COLOUR, LABELS = range(3)

_camera_axes = kernel(camera_axes)
_write_rgb, _write_words = block_writer(3), block_writer(4)
_upper_samples, _lower_samples = shuffler(0, 1, 2, 3, 8, 9, 10, 11), shuffler(4, 5, 6, 7, 12, 13, 14, 15)
_even_samples, _odd_samples = shuffler(*range(0, 16, 2)), shuffler(*range(1, 16, 2))


@kernel
def _clear(canvas: Record) -> None:
    for number in range(canvas.rows * canvas.columns):
        block = block_at(canvas.blocks, number)
        store(block.nearness, 0, floats(1 / FAR_M))
        store(block.content, 0, ints(-1))
    for slot in range(CACHED_GROUPS):
        canvas.cached[slot] = -1
    canvas.visit_count = 0


@inline
def _sum_of_four(blocks: int, first: int, columns: int, shift: int) -> Ints:
    """Two channels of the 4x2 pixels that 2x2 blocks make, each summed over its four samples."""
    a = (load(block_at(blocks, first).content, 0) >> shift) & EVEN_BYTES
    b = (load(block_at(blocks, first + 1).content, 0) >> shift) & EVEN_BYTES
    c = (load(block_at(blocks, first + columns).content, 0) >> shift) & EVEN_BYTES
    d = (load(block_at(blocks, first + columns + 1).content, 0) >> shift) & EVEN_BYTES
    top, bottom = _upper_samples(a, b) + _lower_samples(a, b), _upper_samples(c, d) + _lower_samples(c, d)
    return _even_samples(top, bottom) + _odd_samples(top, bottom)


@kernel
def _write_colour(canvas: Record, image: int, scale: int) -> None:
    blocks, columns = canvas.blocks, canvas.columns
    row_bytes = columns // scale * BLOCK_WIDTH * 3
    for row in range(canvas.rows // scale):
        for column in range(columns // scale):
            first = (row * columns + column) * scale
            if scale == 1:
                colour = load(block_at(blocks, first).content, 0)
            else:
                even = ((_sum_of_four(blocks, first, columns, 0) + 0x20002) >> 2) & EVEN_BYTES
                odd = ((_sum_of_four(blocks, first, columns, 8) + 0x20002) >> 2) & EVEN_BYTES
                colour = even | (odd << 8)
            _write_rgb(image + row * BLOCK_HEIGHT * row_bytes + column * BLOCK_WIDTH * 3, row_bytes, colour)


@kernel
def _write_labels(canvas: Record, image: int) -> None:
    """Two images of 4-byte pixels, one after the other: depth, then instance ids."""
    row_bytes = canvas.columns * BLOCK_WIDTH * 4
    for row in range(canvas.rows):
        for column in range(canvas.columns):
            block = block_at(canvas.blocks, row * canvas.columns + column)
            triangles, ids = load(block.content, 0), ints(-1)
            visits, waiting = triangles >> CLUSTER_SHIFT, bits(triangles >= 0)
            while waiting:
                visit = block.content[0, lowest_bit(waiting)] >> CLUSTER_SHIFT
                ids = where(visits == visit, visit_at(canvas.visits, visit).instance, ids)
                waiting &= ~bits(visits == visit)
            place = image + row * BLOCK_HEIGHT * row_bytes + column * BLOCK_WIDTH * 4
            _write_words(place, row_bytes, where(triangles >= 0, 1.0 / load(block.nearness, 0), 0.0))
            _write_words(place + canvas.rows * BLOCK_HEIGHT * row_bytes, row_bytes, ids)


@flattened
def _draw_job(canvas: Record, job: Record) -> None:
    output, pose = job.output, job.pose
    scale = 2 if output == SMOOTH_COLOUR else 1
    canvas.scene = job.scene
    canvas.columns, canvas.rows = -(-job.width // BLOCK_WIDTH) * scale, -(-job.height // BLOCK_HEIGHT) * scale
    canvas.left, canvas.top = (1 - job.width * scale) / 2, (1 - job.height * scale) / 2
    _clear(canvas)
    rank_views(canvas, (pose[0], pose[1], pose[2]), _camera_axes(pose[3], pose[4]), job.focal * scale)
    for stage in range(LABEL, LABEL + 1) if output == LABELS else range(SOLID, GLASS + 1):
        for place in range(canvas.rank_count):
            rank = canvas.rank_count - 1 - place if stage == GLASS else place
            draw_rank(canvas, rank_at(canvas.ranks, rank), stage)
        if stage == SOLID:
            shade_blocks(canvas)
    if output == LABELS:
        _write_labels(canvas, job.image)
    else:
        _write_colour(canvas, job.image, scale)


_WHOLE, _REAL = types.int64, types.float64


@entry_point(
    *[_WHOLE] * 4,
    *[_REAL] * 5,
    _WHOLE,
    _WHOLE,
    _REAL,
    _WHOLE,
    types.uint8[:, :, ::1],
    compiles="the renderer",
)
def draw(
    canvas_address: int, ring_address: int, most: int, scene: int,
    x: float, y: float, z: float, yaw_deg: float, pitch_deg: float,
    width: int, height: int, focal: float, output: int, image: Any,
) -> None:  # fmt: skip
    """Post a frame to a ring of jobs, unless `scene` is 0, and then draw up to `most` that wait there.

    One thread may post, and any may draw. `image` is the result's bytes, padded to whole blocks.
    """
    canvas, ring = canvas_at(canvas_address, 0), ring_at(ring_address, 0)
    if scene:
        posted = read_counter(ring.posted)
        job = job_at(ring.jobs, posted % ring.room)
        job.scene, job.image, job.output = scene, image.ctypes.data, output
        job.width, job.height, job.focal = width, height, focal
        job.pose[0], job.pose[1], job.pose[2], job.pose[3], job.pose[4] = x, y, z, yaw_deg, pitch_deg
        count_up(ring.posted, posted)
    while most:
        claimed = read_counter(ring.claimed)
        if claimed >= read_counter(ring.posted):
            return
        if count_up(ring.claimed, claimed):
            job = job_at(ring.jobs, claimed % ring.room)
            _draw_job(canvas, job)
            most -= 1
