"""One frame, from start to finish.

1. List the instances in the frustum, nearest first (`ranking`).
2. Find the nearest solid triangle at each sample, skipping what is hidden (`culling`, `setup`,
   `spans`, `filling`).
3. Shade each sample once (`surfaces`, `shading`, `texels`).
4. Blend overlays, then glass from far to near.
5. Write the image, averaging 2x2 samples for anti-aliasing.

Labels alone stop after the second stage, in which glass then counts as solid. Beside a photo they cost
no pass of their own: they are a copy of the second stage's result, to which the fourth adds the glass.
"""

from typing import Any

import numpy as np
from numba import float32, float64, int32, int64, types, uint8

from scout_gym._jit import entry_point, flattened, inline, kernel
from scout_gym._jit.lanes import Ints, bits, floats, ints, lowest_bit, shuffler, where
from scout_gym._jit.memory import Record, block_writer, claim, load, store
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
    rank_at,
    visit_at,
)
from scout_gym.render.kernels.shading import shade_blocks
from scout_gym.render.kernels.texels import EVEN_BYTES
from scout_gym.world.arrays import Array
from scout_gym.world.camera import FAR_M, camera_axes

Lens = tuple[int, int, float]
"""Width, height and focal length, in pixels."""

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
def _write_colour(canvas: Record, image: int, row_bytes: int, scale: int) -> None:
    blocks, columns = canvas.blocks, canvas.columns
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
def _keep_labels(canvas: Record) -> None:
    for number in range(canvas.rows * canvas.columns):
        block, label = block_at(canvas.blocks, number), block_at(canvas.label_blocks, number)
        store(label.nearness, 0, load(block.nearness, 0))
        store(label.content, 0, load(block.content, 0))


@kernel
def _write_depth(canvas: Record, blocks: int, image: int, row_bytes: int) -> None:
    for row in range(canvas.rows):
        for column in range(canvas.columns):
            block = block_at(blocks, row * canvas.columns + column)
            depth = where(load(block.content, 0) >= 0, 1.0 / load(block.nearness, 0), 0.0)
            _write_words(image + row * BLOCK_HEIGHT * row_bytes + column * BLOCK_WIDTH * 4, row_bytes, depth)


@kernel
def _write_ids(canvas: Record, blocks: int, image: int, row_bytes: int) -> None:
    for row in range(canvas.rows):
        for column in range(canvas.columns):
            block = block_at(blocks, row * canvas.columns + column)
            triangles, ids = load(block.content, 0), ints(-1)
            visits, waiting = triangles >> CLUSTER_SHIFT, bits(triangles >= 0)
            while waiting:
                visit = block.content[0, lowest_bit(waiting)] >> CLUSTER_SHIFT
                ids = where(visits == visit, visit_at(canvas.visits, visit).instance, ids)
                waiting &= ~bits(visits == visit)
            _write_words(image + row * BLOCK_HEIGHT * row_bytes + column * BLOCK_WIDTH * 4, row_bytes, ids)


@flattened
def _draw_passes(canvas: Record, pose: Array, lens: Lens, scale: int, colour: bool) -> int:
    """Returns the address of the blocks that hold the labels, if any were kept."""
    width, height, focal_px = lens
    canvas.columns, canvas.rows = -(-width // BLOCK_WIDTH) * scale, -(-height // BLOCK_HEIGHT) * scale
    canvas.left, canvas.top = (1 - width * scale) / 2, (1 - height * scale) / 2
    _clear(canvas)
    rank_views(canvas, (pose[0], pose[1], pose[2]), _camera_axes(pose[3], pose[4]), focal_px * scale)
    for stage in range(SOLID, GLASS + 1) if colour else range(LABEL, LABEL + 1):
        for place in range(canvas.rank_count):
            rank = canvas.rank_count - 1 - place if stage == GLASS else place
            draw_rank(canvas, rank_at(canvas.ranks, rank), stage)
        if stage == SOLID:
            if canvas.keeps_labels:
                _keep_labels(canvas)
            shade_blocks(canvas)
    return canvas.label_blocks if colour else canvas.blocks


@inline
def _place(strips: Array, frame: int, frames: int) -> tuple[int, int]:
    """The address of a frame's first pixel, and the bytes from one of its rows to the next."""
    across, row_bytes = frames // len(strips), strips.strides[1]
    start: Any = np.int64(strips.ctypes.data) + frame // across * strips.strides[0]
    return start + frame % across * (row_bytes // across), row_bytes


@entry_point(
    int64[::1], int64, int64[::1], float64[:, ::1], types.Tuple((int64, int64, float64)), int64,
    uint8[:, :, :, ::1], float32[:, :, ::1], int32[:, :, ::1],
    compiles="the renderer",
)  # fmt: skip
def draw(
    counter: Array, canvas_address: int, scenes: Array, poses: Array, lens: Lens, scale: int,
    rgb: Array, depth: Array, ids: Array,
) -> None:  # fmt: skip
    """Draw frames until none is left to claim. Each has a packed scene's address and a pose.

    An output is empty if it is not wanted. Otherwise it holds strips of equally many frames side by side,
    each padded to whole blocks. A `scale` of 2 averages 2x2 samples, and then there can be no labels.
    """
    canvas, frames, colour = canvas_at(canvas_address, 0), len(scenes), len(rgb) > 0
    canvas.keeps_labels = colour and len(depth) + len(ids) > 0
    frame = claim(counter)
    while frame < frames:
        canvas.scene = scenes[frame]
        labels = _draw_passes(canvas, poses[frame], lens, scale, colour)
        if colour:
            image, row_bytes = _place(rgb, frame, frames)
            _write_colour(canvas, image, row_bytes, scale)
        if len(depth):
            image, row_bytes = _place(depth, frame, frames)
            _write_depth(canvas, labels, image, row_bytes)
        if len(ids):
            image, row_bytes = _place(ids, frame, frames)
            _write_ids(canvas, labels, image, row_bytes)
        frame = claim(counter)
