"""The built-in renderer. Its frames are the same, bit for bit, in any thread or process."""

import threading
from typing import Any

import numpy as np

from scout_gym.render.clusters import aligned_zeros
from scout_gym.render.interface import Labels
from scout_gym.render.kernels import records
from scout_gym.render.kernels.frame import COLOUR, LABELS, SMOOTH_COLOUR, compiled_draw
from scout_gym.render.packing import pack_scene
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.scene import Scene

_PASSES_PER_CLUSTER = 2  # Blended materials are drawn as solid, then as glass.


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

    def canvas_for(self, need: tuple[int, int, int]) -> int:
        """The address of a canvas with room for so many blocks, instances and clusters."""
        if need != self.last_need:
            blocks, instances, clusters = need
            self._grow("blocks", records.BLOCK, blocks)
            self._grow("views", records.VIEW, instances)
            self._grow("ranks", records.RANK, clusters + 1)
            self._grow("visits", records.VISIT, clusters * _PASSES_PER_CLUSTER)
            self.last_need = need
        return self.address


_scratch = _Scratch()


class Rasterizer:
    """Draws a scene on the CPU, without holding the GIL. Threads may share one.

    `antialias` averages 2x2 samples a pixel in `rgb`. Labels always come from pixel centres.
    """

    def __init__(self, scene: Scene, intrinsics: Intrinsics, *, antialias: bool = True) -> None:
        self.scene, self.intrinsics, self.antialias = scene, intrinsics, antialias
        self._draw = compiled_draw()
        self._packed = pack_scene(scene)
        self._lens = intrinsics.width, intrinsics.height, intrinsics.focal_px
        columns = -(-intrinsics.width // records.BLOCK_WIDTH)
        rows = -(-intrinsics.height // records.BLOCK_HEIGHT)
        self._padded = rows * records.BLOCK_HEIGHT, columns * records.BLOCK_WIDTH
        self._need = (
            rows * columns * (4 if antialias else 1),
            self._packed.instance_count,
            self._packed.cluster_count,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.scene, self.intrinsics, self.antialias)  # Addresses must not travel.

    def rgb(self, pose: Pose) -> Image:
        """(H, W, 3) uint8."""
        image = np.empty((*self._padded, 3), np.uint8)
        self._render(pose, SMOOTH_COLOUR if self.antialias else COLOUR, image)
        return self._cropped(image)

    def labels(self, pose: Pose) -> Labels:
        rows, columns = self._padded
        images = np.empty((2, rows, columns * 4), np.uint8)
        self._render(pose, LABELS, images)
        return Labels(self._cropped(images[0].view(np.float32)), self._cropped(images[1].view(np.int32)))

    def _render(self, pose: Pose, output: int, image: Array) -> None:
        self._draw(_scratch.canvas_for(self._need), self._packed.address, *pose, *self._lens, output, image)

    def _cropped(self, image: Array) -> Array:
        width, height, _ = self._lens
        return image if self._padded == (height, width) else image[:height, :width].copy()


def _restore(scene: Scene, intrinsics: Intrinsics, antialias: bool) -> Rasterizer:
    return Rasterizer(scene, intrinsics, antialias=antialias)
