"""Patterns for rugs, woven at 256 px along their length."""

import numpy as np

from scout_gym.world.arrays import Array
from scripts.library.colours import rgb
from scripts.library.made.canvas import grid, noise


def weave(pattern: str, width_m: float, depth_m: float, colours: tuple[str, str, str, str]) -> Array:
    """A picture of the whole rug. The colours are its ground, two accents and its border."""
    u, v = grid(round(512 * depth_m / width_m / 2) * 2, 512)
    x, y = np.abs(u - 0.5) * width_m, np.abs(v - 0.5) * depth_m
    to_edge = np.minimum(width_m / 2 - x, depth_m / 2 - y)
    yarn = _PATTERNS[pattern](x, y, to_edge)
    picture = np.array([rgb(colour) for colour in colours])[yarn]
    picture = picture.reshape(-1, 2, 256, 2, 3).mean(axis=(1, 3))
    rng, shape = np.random.default_rng(0), picture.shape[:2]
    return picture * (1 + 0.025 * noise(rng, shape, 0.6) + 0.02 * noise(rng, shape, (1, 12)))[..., None]


def _zigzag(values: Array, period: float) -> Array:
    """From 0 to 1 and back in each period."""
    return np.abs(values / period % 1 * 2 - 1)


def _medallion(x: Array, y: Array, to_edge: Array) -> Array:
    rings = x / 0.55 + y / 0.38 + 0.06 * _zigzag(x - y, 0.1)
    motif = _zigzag(x, 0.16) + _zigzag(y, 0.16)
    field = np.where(
        rings < 1, np.array([1, 3, 2, 0, 1, 3, 3, 1])[(rings * 8).astype(int) % 8], 2 * (motif < 0.35)
    )
    border = np.where(motif < 0.3, 0, np.where(motif < 0.65, 1, 3))
    return np.select(
        [to_edge < 0.03, to_edge < 0.05, to_edge < 0.2, to_edge < 0.225], [0, 1, border, 1], field
    )


def _trellis(x: Array, y: Array, to_edge: Array) -> Array:
    lattice = _zigzag(x, 0.4) + _zigzag(y, 0.3)
    return np.select([to_edge < 0.04, np.abs(lattice - 1) < 0.08, lattice < 0.15], [3, 1, 2], 0)


def _stripes(x: Array, y: Array, to_edge: Array) -> Array:
    return np.where(
        to_edge < 0.015, 3, np.array([0, 0, 1, 1, 1, 0, 2, 0, 3, 0])[(x / 0.035).astype(int) % 10]
    )


def _kilim(x: Array, y: Array, to_edge: Array) -> Array:
    bands = ((x + 0.1 * _zigzag(y, 0.24)) / 0.06).astype(int)
    return np.where(to_edge < 0.04, 3, np.array([0, 0, 1, 2, 2, 1, 3, 1])[bands % 8])


def _bordered(x: Array, y: Array, to_edge: Array) -> Array:
    check = _zigzag(x, 0.06) + _zigzag(y, 0.06) < 0.8
    return np.select([to_edge < 0.1, to_edge < 0.13, to_edge < 0.15, check], [3, 0, 2, 1], 0)


def _rings(x: Array, y: Array, to_edge: Array) -> Array:
    return np.array([1, 0, 0, 2, 0, 1, 1, 0, 3])[(np.hypot(x, y) / 0.04).astype(int) % 9]


_PATTERNS = {
    "medallion": _medallion,
    "trellis": _trellis,
    "stripes": _stripes,
    "kilim": _kilim,
    "bordered": _bordered,
    "rings": _rings,
}
