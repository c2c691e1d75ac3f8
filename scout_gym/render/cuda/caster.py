"""A batch of frames on a GPU."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scout_gym._jit import inline, kernel
from scout_gym._jit.devices import Buffer, Device, parallel
from scout_gym._jit.vectors import Triple, plus, row_of, scaled
from scout_gym.render.cuda.packing import WorldTables, scene_tree
from scout_gym.render.cuda.records import World
from scout_gym.render.cuda.shading import look
from scout_gym.render.cuda.tracing import HALF, NOTHING, ZERO
from scout_gym.render.interface import Frames
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics, camera_axes
from scout_gym.world.scene import Scene

_TILE_WIDTH, _TILE_HEIGHT = 8, 4  # A warp's 32 pixels. Rays that are close together visit the same nodes.
_CENTRE = 4  # Samples 0 to 3 are a pixel's quarters.
_QUARTER = np.float32(0.25)

_camera_axes = kernel(camera_axes)


class Shots(NamedTuple):
    world: World
    scenes: Array
    poses: Array
    width: int
    height: int
    across: int
    focal_px: np.float32
    antialias: bool
    wanted: tuple[bool, bool, bool]
    rgb: Array
    depth: Array
    ids: Array


@inline
def _tiles(pixels: int, side: int) -> int:
    return (pixels + side - 1) // side


@inline
def _ray(shots: Shots, axes: Triple, row: int, column: int, sample: int) -> Triple:
    u = np.float32(column) + (HALF if sample == _CENTRE else _QUARTER + HALF * np.float32(sample & 1))
    v = np.float32(row) + (HALF if sample == _CENTRE else _QUARTER + HALF * np.float32(sample >> 1))
    left = (np.float32(shots.width) * HALF - u) / shots.focal_px
    up = (np.float32(shots.height) * HALF - v) / shots.focal_px
    return plus(axes[0], plus(scaled(axes[1], left), scaled(axes[2], up)))


@parallel(compiles="the ray caster")
def draw_pixel(item: int, stack: Array, shots: Shots) -> None:
    tile, lane = divmod(item, _TILE_WIDTH * _TILE_HEIGHT)
    tile, column = divmod(tile, _tiles(shots.width, _TILE_WIDTH))
    frame, row = divmod(tile, _tiles(shots.height, _TILE_HEIGHT))
    row, column = row * _TILE_HEIGHT + lane // _TILE_WIDTH, column * _TILE_WIDTH + lane % _TILE_WIDTH
    if row >= shots.height or column >= shots.width:
        return
    scene, eye = shots.world.scenes[shots.scenes[frame]], row_of(shots.poses, frame)
    axes = _camera_axes(shots.poses[frame, 3], shots.poses[frame, 4])
    wants_rgb, wants_depth, wants_ids = shots.wanted
    smooth = shots.antialias and wants_rgb
    colour, depth_m, number = (HALF, HALF, HALF), ZERO, NOTHING  # The halves round it.
    for sample in range(0 if smooth else _CENTRE, _CENTRE + (wants_depth or wants_ids or not smooth)):
        focal_px = shots.focal_px if sample == _CENTRE else shots.focal_px / HALF
        ray = _ray(shots, axes, row, column, sample)
        seen, depth_m, number = look(shots.world, scene, eye, ray, focal_px, stack)
        if sample != _CENTRE:
            colour = plus(colour, scaled(seen, _QUARTER))
        elif not smooth:
            colour = plus(colour, seen)
    strip, column = frame // shots.across, frame % shots.across * shots.width + column
    if wants_rgb:
        for channel in range(3):
            shots.rgb[strip, row, column, channel] = np.int32(colour[channel])
    if wants_depth:
        shots.depth[strip, row, column] = depth_m
    if wants_ids:
        shots.ids[strip, row, column] = number


class RayCaster:
    """`BatchRasterizer`'s counterpart, whose scene numbers, poses and frames are buffers of a device."""

    prepare = staticmethod(scene_tree)

    def __init__(self, intrinsics: Intrinsics, antialias: bool, device: Device) -> None:
        self._intrinsics, self._antialias, self._device = intrinsics, antialias, device
        self._tables = WorldTables(device)

    @property
    def world(self) -> World:
        return self._tables.world

    def add(self, scenes: Sequence[Scene]) -> None:
        self._tables.add(scenes)

    def render(
        self, scenes: Buffer, poses: Buffer, *, rgb: bool = True, depth: bool = False, ids: bool = False,
        across: int = 1,
    ) -> Frames:  # fmt: skip
        device, lens, wanted = self._device, self._intrinsics, (rgb, depth, ids)
        size, unwanted = (len(poses) // across, lens.height, lens.width * across), (1, 1, 1)
        images = (
            device.empty((*(size if rgb else unwanted), 3), np.uint8),
            device.empty(size if depth else unwanted, np.float32),
            device.empty(size if ids else unwanted, np.int32),
        )
        settings = lens.width, lens.height, across, np.float32(lens.focal_px), self._antialias, wanted
        shots = Shots(
            self.world, device.view(scenes), device.view(poses), *settings, *map(device.view, images)
        )
        tiles = -(-lens.width // _TILE_WIDTH) * -(-lens.height // _TILE_HEIGHT)
        device.launch(draw_pixel, len(poses) * tiles * _TILE_WIDTH * _TILE_HEIGHT, shots)
        return Frames(*(image if wants else None for image, wants in zip(images, wanted, strict=True)))
