"""Whether two renderers drew the same picture."""

from collections.abc import Sequence

import numpy as np

from scout_gym.world.arrays import Array, Image

DEPTH_TOLERANCE = 0.01
LEAST_DEPTH_SHARE = 0.98

Pictures = Sequence[tuple[Image, Array]]


def agreement(ours: Pictures, theirs: Pictures) -> dict[str, float]:
    """The share of depths within 1% of ours, where either hit something, and the mean colour error of 255."""
    (colour, depth), (their_colour, their_depth) = (
        [np.array(column, float) for column in zip(*pictures, strict=True)] for pictures in (ours, theirs)
    )
    hit = (depth > 0) | (their_depth > 0)
    close = np.abs(their_depth - depth) <= DEPTH_TOLERANCE * depth
    return {
        "depth_share": float(close[hit].mean()),
        "colour_error": float(np.abs(their_colour - colour)[hit].mean()),
    }
