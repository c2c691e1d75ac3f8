"""What every renderer offers."""

from typing import Any, NamedTuple, Protocol

from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Pose


class Labels(NamedTuple):
    """The first surface, glass included, behind each pixel's centre. This is ground truth."""

    depth: Array
    """(H, W) float32 metres along the view axis; 0 where nothing is hit."""
    ids: Array
    """(H, W) int32 positions in `Scene.instances`; -1 where nothing is hit."""


class Frames(NamedTuple):
    """A batch of frames: NumPy arrays on the CPU, and torch tensors on CUDA. Each is new."""

    rgb: Any
    """(N, H, W, 3) uint8."""
    depth: Any = None
    """(N, H, W) float32 metres along the view axis, or 0 where nothing is hit. None unless asked for."""
    ids: Any = None
    """(N, H, W) int32 positions in `Scene.instances`, or -1 where nothing is hit. None unless asked for."""


class Renderer(Protocol):
    """Draws one scene at one frame size. Every call returns new arrays."""

    def rgb(self, pose: Pose) -> Image: ...

    def labels(self, pose: Pose) -> Labels: ...
