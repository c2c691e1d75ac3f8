"""The built-in renderer. Its frames are the same, bit for bit, in any thread, process or batch."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from scout_gym._jit.threads import ThreadPool
from scout_gym.render.interface import Frames, Labels, Renderer
from scout_gym.render.kernels.frame import draw
from scout_gym.render.kernels.records import BLOCK_HEIGHT, BLOCK_WIDTH
from scout_gym.render.packing import PackedScene, pack_scene
from scout_gym.render.scratch import Need, Recycler, scratch
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.scene import Scene

_NO_RGB = np.empty((0, 0, 0, 3), np.uint8)
_NO_DEPTH, _NO_IDS = np.empty((0, 0, 0), np.float32), np.empty((0, 0, 0), np.int32)


def _on_this_thread(loop: Callable[..., None], count: int, *arguments: Any) -> None:
    loop(np.zeros(1, np.int64), *arguments)


class BatchRasterizer:
    """Draws any of the scenes that it has been given, without holding the GIL. Threads may share one.

    `antialias` averages 2x2 samples a pixel in `rgb`. Labels always come from pixel centres, so they then
    take a pass of their own.
    """

    prepare = staticmethod(pack_scene)
    """The slow part of adding a scene, which any thread may do beforehand."""

    def __init__(self, intrinsics: Intrinsics, antialias: bool, threads: ThreadPool | None = None) -> None:
        self.addresses = np.empty(0, np.int64)
        """Of each scene's SCENE record."""
        self._lens = intrinsics.width, intrinsics.height, intrinsics.focal_px
        self._scale, self._threads, self._draw = 2 if antialias else 1, threads, draw.load()
        columns, rows = -(-intrinsics.width // BLOCK_WIDTH), -(-intrinsics.height // BLOCK_HEIGHT)
        self._padded = rows * BLOCK_HEIGHT, columns * BLOCK_WIDTH
        self._need: Need = rows * columns * self._scale**2, 0, 0
        self._packed: list[PackedScene] = []
        self._photos, self._depths, self._ids = Recycler(), Recycler(), Recycler()

    def add(self, scenes: Sequence[Scene]) -> None:
        """Scenes are numbered in the order in which they come."""
        packed = [pack_scene(scene) for scene in scenes]
        self._packed += packed
        self.addresses = np.append(self.addresses, np.array([one.address for one in packed], np.int64))
        blocks, instances, clusters = self._need
        instances = max([instances, *(one.instance_count for one in packed)])
        self._need = blocks, instances, max([clusters, *(one.cluster_count for one in packed)])

    def zoom(self, focal_px: float) -> None:
        """For the frames that follow. Threads must not share a rasterizer that zooms."""
        self._lens = *self._lens[:2], float(focal_px)

    def render(
        self, scenes: Array, poses: Array, *, rgb: bool = True, depth: bool = False, ids: bool = False,
        across: int = 1,
    ) -> Frames:  # fmt: skip
        """From (N,) scene numbers and (N, 5) float64 poses. Each image is a strip of `across` frames."""
        size = len(poses) // across, self._padded[0], self._padded[1] * across
        photos = self._photos.empty((*size, 3), np.uint8) if rgb else _NO_RGB
        depths = self._depths.empty(size, np.float32) if depth else _NO_DEPTH
        numbers = self._ids.empty(size, np.int32) if ids else _NO_IDS
        share = self._threads.share if self._threads else _on_this_thread
        batch = (self.addresses[scenes], poses, self._lens)
        if self._scale == 1:
            share(self._work, len(poses), *batch, 1, photos, depths, numbers)
        else:
            if rgb:
                share(self._work, len(poses), *batch, self._scale, photos, _NO_DEPTH, _NO_IDS)
            if depth or ids:
                share(self._work, len(poses), *batch, 1, _NO_RGB, depths, numbers)
        return Frames(
            self._cropped(photos, across) if rgb else None,
            self._cropped(depths, across) if depth else None,
            self._cropped(numbers, across) if ids else None,
        )

    def _work(self, counter: Array, *arguments: Any) -> None:
        self._draw(counter, scratch.canvas_for(self._need), *arguments)

    def _cropped(self, strips: Array, across: int) -> Array:
        (width, height, _), (rows, columns) = self._lens, self._padded
        if (height, width) == self._padded:
            return strips
        count, channels = len(strips), strips.shape[3:]
        frames = strips.reshape(count, rows, across, columns, *channels)[:, :height, :, :width]
        return frames.copy().reshape(count, height, across * width, *channels)


class Rasterizer:
    """Draws one scene, a frame at a time."""

    _ONLY_SCENE = np.zeros(1, np.int64)

    def __init__(self, scene: Scene, intrinsics: Intrinsics, *, antialias: bool = True) -> None:
        self.scene, self.intrinsics, self.antialias = scene, intrinsics, antialias
        self._batch = BatchRasterizer(intrinsics, antialias)
        self._batch.add([scene])

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.scene, self.intrinsics, self.antialias)  # Addresses must not travel.

    def rgb(self, pose: Pose) -> Image:
        """(H, W, 3) uint8."""
        return self._batch.render(self._ONLY_SCENE, np.array([pose[:]], float)).rgb[0]

    def labels(self, pose: Pose) -> Labels:
        poses = np.array([pose[:]], float)
        _, depth, ids = self._batch.render(self._ONLY_SCENE, poses, rgb=False, depth=True, ids=True)
        return Labels(depth[0], ids[0])


class ZoomRasterizer(Rasterizer):
    """Draws a crop at any focal length. Its lens changes, so threads must not share it."""

    def zoom(self, focal_px: float) -> None:
        self._batch.zoom(focal_px)


def _restore(scene: Scene, intrinsics: Intrinsics, antialias: bool) -> Rasterizer:
    return Rasterizer(scene, intrinsics, antialias=antialias)


class FrameQueue:
    """Photos that are promised one by one, and then drawn together."""

    def __init__(self) -> None:
        self._promised: dict[tuple[Intrinsics, bool], list[tuple[Scene, Pose, Image]]] = {}

    def rgb(self, renderer: Renderer, pose: Pose) -> Image:
        """An image that must not be read before `draw`. Other backends do not batch, and draw it at once."""
        if not isinstance(renderer, Rasterizer):
            return renderer.rgb(pose)
        size = renderer.intrinsics
        image = np.empty((size.height, size.width, 3), np.uint8)
        self._promised.setdefault((size, renderer.antialias), []).append((renderer.scene, pose, image))
        return image

    def draw(self, threads: ThreadPool) -> None:
        while self._promised:
            settings, promised = self._promised.popitem()
            scenes, poses, images = zip(*promised, strict=True)
            batch = BatchRasterizer(*settings, threads)
            batch.add(scenes)
            photos = batch.render(np.arange(len(scenes)), np.array(poses, float)).rgb
            for image, photo in zip(images, photos, strict=True):
                image[:] = photo
