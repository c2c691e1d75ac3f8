"""The built-in renderer. Its frames are the same, bit for bit, in any thread or process."""

from typing import Any

import numpy as np

from scout_gym.render.interface import Labels
from scout_gym.render.kernels import records
from scout_gym.render.kernels.frame import COLOUR, LABELS, SMOOTH_COLOUR, draw
from scout_gym.render.packing import pack_scene
from scout_gym.render.scratch import scratch
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.scene import Scene


class Rasterizer:
    """Draws a scene on the CPU, without holding the GIL. Threads may share one.

    `antialias` averages 2x2 samples a pixel in `rgb`. Labels always come from pixel centres.
    """

    def __init__(self, scene: Scene, intrinsics: Intrinsics, *, antialias: bool = True) -> None:
        self.scene, self.intrinsics, self.antialias = scene, intrinsics, antialias
        self._draw = draw.load()
        self._packed = pack_scene(scene)
        self._lens = intrinsics.width, intrinsics.height, intrinsics.focal_px
        columns = -(-intrinsics.width // records.BLOCK_WIDTH)
        rows = -(-intrinsics.height // records.BLOCK_HEIGHT)
        self._padded = rows * records.BLOCK_HEIGHT, columns * records.BLOCK_WIDTH
        self._whole_blocks = self._padded == (intrinsics.height, intrinsics.width)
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
        frame = self._packed.address, *pose, *self._lens, output, image
        if scratch.backlog and output != LABELS and self._whole_blocks:
            scratch.backlog.post(frame, self._need, self._packed)
        else:
            self._draw(scratch.canvas_for(self._need), scratch.ring.address, 1, *frame)

    def _cropped(self, image: Array) -> Array:
        return (
            image if self._whole_blocks else image[: self.intrinsics.height, : self.intrinsics.width].copy()
        )


def _restore(scene: Scene, intrinsics: Intrinsics, antialias: bool) -> Rasterizer:
    return Rasterizer(scene, intrinsics, antialias=antialias)
