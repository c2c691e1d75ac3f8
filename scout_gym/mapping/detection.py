"""What a detector tells the mapper."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from scout_gym.world.arrays import Array, Image

EXACT_NOISE_PX = 0.5  # An exact mask's error at an edge, which is the rounding to whole pixels.
OUTLINE_POINTS = 16  # Chosen by hand; the mapper's kernels are laid out for it.
_ANGLES = np.arange(OUTLINE_POINTS) * (2 * np.pi / OUTLINE_POINTS)
DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1).round(12)
"""An outline is kept as its farthest point in each of these image directions, from +u round through +v."""


class Detection(NamedTuple):
    """The visible part of one object in one frame, in continuous pixels from the top-left corner."""

    category: str
    """As `list_entities` spells it. The mapper ignores other names."""
    box: Sequence[float]
    """Left, top, right, bottom."""
    outline: Array | None = None
    """(N, 2) points on or in the silhouette, in any order. Only their convex hull matters."""
    confidence: float = 1.0
    """From 0 to 1."""


class Detector(Protocol):
    """Any callable of this form. An optional attribute, `noise_px`, gives its usual error at an edge."""

    def __call__(self, frame: str, image: Image) -> Sequence[Detection]:
        """What can be seen in an HxWx3 RGB image, which `capture_image` named `frame`."""
