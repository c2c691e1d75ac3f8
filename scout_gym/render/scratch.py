"""The kernels' memory: each thread's own to work in, and that of large results."""

import math
import threading
import weakref
from collections import deque
from typing import Any

import numpy as np

from scout_gym.render.clusters import aligned_zeros
from scout_gym.render.kernels import records
from scout_gym.world.arrays import Array

Need = tuple[int, int, int]
"""The blocks, instances and clusters of a frame."""

_PASSES_PER_CLUSTER = 2  # Blended materials are drawn as solid, then as glass.
_LARGE_BYTES = 2**25  # From this size on, glibc's malloc takes new pages every time, which must be zeroed.


class _Scratch(threading.local):
    """A thread's working memory, shared by all its renderers. It grows to the largest need."""

    def __init__(self) -> None:
        self.canvas = aligned_zeros(1, records.CANVAS)
        self.address = self.canvas.ctypes.data
        self.arrays: dict[str, Array] = {}
        self.last_need: tuple[int, ...] = ()
        self._grow("surfaces", records.SURFACES, records.CACHED_GROUPS)
        self._grow("patches", records.PATCH, records.PATCHES)
        self._grow("batches", records.BATCH, records.GROUPS_PER_CLUSTER)

    def _grow(self, name: str, dtype: np.dtype[Any], count: int) -> None:
        if name not in self.arrays or len(self.arrays[name]) < count:
            self.arrays[name] = aligned_zeros(count, dtype)
            self.canvas[name] = self.arrays[name].ctypes.data

    def canvas_for(self, need: Need) -> int:
        """The address of a canvas with enough room."""
        if need != self.last_need:
            blocks, instances, clusters = need
            self._grow("blocks", records.BLOCK, blocks)
            self._grow("label_blocks", records.BLOCK, blocks)
            self._grow("views", records.VIEW, instances)
            self._grow("ranks", records.RANK, clusters + 1)
            self._grow("visits", records.VISIT, clusters * _PASSES_PER_CLUSTER)
            self.last_need = need
        return self.address


scratch = _Scratch()


class Recycler:
    """Gives new arrays. A large one takes over the memory of an earlier one to which nothing refers any more.

    Zeroing new pages was an eighth of the time of a batch at 512 px.
    """

    def __init__(self) -> None:
        self._spare: deque[Array] = deque(maxlen=1)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if size < _LARGE_BYTES:
            return np.empty(shape, dtype)
        try:
            memory = self._spare.pop()
        except IndexError:
            memory = np.empty(0, np.uint8)
        memory = memory if len(memory) == size else np.empty(size, np.uint8)
        lent = np.frombuffer(memory.data, dtype)  # Views refer to this, and not past it to `memory`.
        weakref.finalize(lent, self._spare.append, memory)
        return lent.reshape(shape)
