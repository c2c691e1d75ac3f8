"""glTF's factors and vertex colours are linear; ours are display (sRGB) values."""

import numpy as np
from numpy.typing import ArrayLike

from scout_gym.world.arrays import Array


def to_display(linear: ArrayLike) -> Array:
    values = np.clip(np.asarray(linear, float), 0, 1)
    # Rounded so that white is exactly 1.
    return np.where(values <= 0.0031308, 12.92 * values, 1.055 * values ** (1 / 2.4) - 0.055).round(12)


def to_linear(display: ArrayLike) -> Array:
    values = np.clip(np.asarray(display, float), 0, 1)
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4).clip(0, 1)
