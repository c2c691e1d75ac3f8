"""What every renderer offers."""

from typing import NamedTuple, Protocol

from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Pose


class Labels(NamedTuple):
    """The first surface, glass included, behind each pixel's centre. This is ground truth."""

    depth: Array
    """(H, W) float32 metres along the view axis; 0 where nothing is hit."""
    ids: Array
    """(H, W) int32 positions in `Scene.instances`; -1 where nothing is hit."""


class Renderer(Protocol):
    """Draws one scene at one frame size. Every call returns new arrays."""

    def rgb(self, pose: Pose) -> Image: ...

    def labels(self, pose: Pose) -> Labels: ...
