"""The detector's network in NumPy, and its weights file. Training runs the same `wiring` with torch."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scout_gym._arrays import checked_weights, read_arrays, write_arrays
from scout_gym.errors import ScoutError
from scout_gym.world.arrays import Array, Image

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("weights.npz")

# All were chosen by hand. Stored weights depend on them.
CELL_PX, SIDE_STEP_PX = 8, 32  # The side of an output cell, and what an input's sides are multiples of.
FEATURES = 128
LAYERS = {  # Channels in, channels out, kernel, stride.
    "down2": (3, 16, 3, 2),
    "down4": (16, 32, 3, 2),
    "down8": (32, 64, 3, 2),
    "mix8": (64, 64, 3, 1),
    "down16": (64, 128, 3, 2),
    "mix16a": (128, 128, 3, 1),
    "mix16b": (128, 128, 3, 1),
    "down32": (128, 160, 3, 2),
    "mix32a": (160, 160, 3, 1),
    "mix32b": (160, 160, 3, 1),
    "up32": (160, 128, 1, 1),
    "merge16": (128, 128, 3, 1),
    "up16": (128, 64, 1, 1),
    "merge8": (64, 64, 3, 1),
    "widen8": (64, FEATURES, 1, 1),
    "head": (FEATURES, FEATURES, 1, 1),
}

# What the `geometry` head says of the object in a cell.
PRESENCE, LOG_SPAN, LOG_SPREAD = 0, 1, 2
"""Whether there is one; its box's diagonal in pixels; the centre's expected error, as a share of that."""
CENTRE, SIDES = slice(3, 5), slice(5, 9)
"""Offsets to its box's centre, and to the left, top, right and bottom of what shows."""
GEOMETRY = 9
OFFSET_PX = 12.0
"""An output of x is this times sinh(x) pixels: fine for mugs, and far-reaching for beds."""
USUAL_SPAN_PX = 64.0  # The span for an output of 0.
OUTPUT_RANGE = -5, 5  # Outputs are clipped to this, which keeps sinh and exp in bounds.
_GREY, _CONTRAST = 150, 64  # Bring pixel values near 0, with a spread near 1.


def wiring(x: Any, layer: Callable[[str, Any], Any], doubled: Callable[[Any], Any]) -> Any:
    """Features for each cell. A `layer` is a convolution and a ReLU; `doubled` repeats rows and columns."""
    fine = layer("down8", layer("down4", layer("down2", x)))
    fine = fine + layer("mix8", fine)
    middle = layer("down16", fine)
    middle = middle + layer("mix16b", layer("mix16a", middle))
    coarse = layer("down32", middle)
    coarse = coarse + layer("mix32b", layer("mix32a", coarse))
    middle = middle + doubled(layer("up32", coarse))
    middle = middle + layer("merge16", middle)
    fine = layer("merge8", fine + doubled(layer("up16", middle)))
    return layer("head", layer("widen8", fine) + doubled(middle))


def normalised(image: Image) -> Array:
    return (image.astype(np.float32) - _GREY) / _CONTRAST


def features(arrays: Mapping[str, Array], image: Image) -> Array:
    """(H / 8, W / 8, FEATURES) from an RGB image. Kernels are (row, column, channel in, channel out)."""

    def layer(name: str, x: Array) -> Array:
        _, channels, kernel, stride = LAYERS[name]
        if kernel > 1:
            padded = np.zeros((x.shape[0] + 2, x.shape[1] + 2, x.shape[2]), np.float32)
            padded[1:-1, 1:-1] = x
            x = sliding_window_view(padded, (kernel, kernel, x.shape[2]))[::stride, ::stride]
        rows, columns = x.shape[:2]
        y = x.reshape(rows * columns, -1) @ arrays[f"{name}.weight"].reshape(-1, channels)
        y += arrays[f"{name}.bias"]
        return np.maximum(y, 0, out=y).reshape(rows, columns, channels)

    return wiring(normalised(image), layer, lambda x: x.repeat(2, axis=0).repeat(2, axis=1))


def save_weights(path: Path, arrays: Mapping[str, Array]) -> None:
    """Floats are stored at half precision."""
    stored = {name: a.astype(np.float16) if a.dtype.kind == "f" else a for name, a in arrays.items()}
    write_arrays(path, FORMAT_VERSION, stored, compress=True)


def load_weights(path: str | Path | None = None) -> Mapping[str, Array]:
    """The arrays in a file that `scout train-vision` wrote; by default, in the one that ships."""
    return _shipped() if path is None else _read(Path(path).expanduser())


@functools.cache
def _shipped() -> Mapping[str, Array]:
    return _read(SHIPPED)


def _read(path: Path) -> Mapping[str, Array]:
    advice = "Give a file that `scout train-vision` wrote."
    arrays = read_arrays(path, FORMAT_VERSION, advice)
    if "models" not in arrays:
        raise ScoutError(f"{path} lacks 'models'. {advice}")
    return arrays | checked_weights(path, arrays, shapes(arrays["models"].size), advice)


def shapes(models: int) -> dict[str, tuple[int, ...]]:
    weights: dict[str, tuple[int, ...]] = {"geometry": (FEATURES, GEOMETRY), "naming": (FEATURES, models)}
    weights |= {name: (side, side, before, after) for name, (before, after, side, _) in LAYERS.items()}
    biases = {f"{name}.bias": shape[-1:] for name, shape in weights.items()}
    return {f"{name}.weight": shape for name, shape in weights.items()} | biases
