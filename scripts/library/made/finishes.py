"""Tileable textures for walls and floors. All are light, so that a home can tint them."""

from collections.abc import Iterator

import numpy as np

from scout_gym.scenes.library._catalogue import FinishKind
from scout_gym.world.arrays import Array
from scripts.library.colours import rgb
from scripts.library.made.canvas import clouds, grid, mix, noise

_PX = 512
_SHAPE = (_PX, _PX)
_U, _V = grid(*_SHAPE)

# A laying pattern: for each pixel its piece's number, and its distance in pixels from the piece's edge.
Pieces = tuple[Array, Array]


def made_finishes() -> Iterator[tuple[str, FinishKind, float, Array]]:
    """Each finish's name, kind, metres per repeat and picture."""
    yield "oak_planks", "wood", 2.0, _boards(_planks(1), "#cfa873", 1)
    yield "ash_planks", "wood", 2.4, _boards(_planks(2), "#d9c8ac", 2)
    yield "walnut_planks", "wood", 1.8, _boards(_planks(3), "#a07650", 3)
    yield "basket_parquet", "wood", 1.6, _parquet(*_basket(), "#c99b64", 4)
    yield "herringbone_parquet", "wood", 1.44, _parquet(*_herringbone(), "#d2ad7c", 5)
    yield "square_tiles", "tile", 1.2, _tiles(_courses(4, 4, 0), "#ebe9e3", "#b4b1aa", 0.012, 0.006)
    yield "subway_tiles", "tile", 0.8, _tiles(_courses(8, 4, 0.5), "#f2f2ee", "#b9bab8", 0.012, 0.002)
    yield "mosaic_tiles", "tile", 0.8, _tiles(_courses(16, 16, 0), "#b3d2d8", "#eef0ee", 0.06, 0.005)
    yield "terracotta_tiles", "tile", 1.2, _tiles(_courses(4, 4, 0), "#cf9470", "#d6cab8", 0.04, 0.025)
    yield "checker_tiles", "tile", 1.2, _checker()
    yield "loop_carpet", "carpet", 1.0, _mottled("#d6cfc2", fine=0.04, coarse=0.008)
    yield "plush_carpet", "carpet", 1.5, _mottled("#c5c7ca", fine=0.028, coarse=0.018)
    yield "marble", "stone", 1.8, _marble()
    yield "limestone", "stone", 2.0, _tiles(_courses(4, 3, 0.5), "#d9d0be", "#aaa292", 0.03, 0.025)
    yield "concrete", "stone", 2.4, _tiles(_courses(2, 2, 0), "#c3c3c1", "#a0a09e", 0.015, 0.022)
    yield "plaster", "paint", 2.0, _mottled("#f4f3f0", fine=0.006, coarse=0.004)
    yield "limewash", "paint", 3.0, _mottled("#efece6", fine=0.004, coarse=0.014)
    yield "striped_wallpaper", "wallpaper", 0.8, _wallpaper(np.abs(_U * 4 % 1 - 0.5) * 128 - 28)
    yield "trellis_wallpaper", "wallpaper", 0.9, _wallpaper(_trellis())
    yield "petal_wallpaper", "wallpaper", 0.8, _wallpaper(_petals())
    yield (
        "red_brick",
        "brick",
        1.2,
        _tiles(_courses(16, 5, 0.5), "#b9765c", "#d5cdc0", 0.08, 0.04, joint_px=2.2),
    )
    yield (
        "white_brick",
        "brick",
        1.2,
        _tiles(_courses(16, 5, 0.5), "#eeebe5", "#cfccc5", 0.018, 0.014, joint_px=2.2),
    )


def _courses(rows: int, columns: int, shift: float | Array) -> Pieces:
    """Rows of equal pieces. `shift` moves every other row, or each row by its own share of a piece."""
    row = (_V * rows).astype(int)
    along = _U * columns + (shift[row] if isinstance(shift, np.ndarray) else shift * (row % 2))
    edge = np.minimum(_to_whole(along) / columns, _to_whole(_V * rows) / rows) * _PX
    return row * columns + along.astype(int) % columns, edge


def _planks(seed: int) -> Pieces:
    return _courses(14, 2, (np.arange(14) * 0.38 + np.random.default_rng(seed).uniform(0, 0.2, 14)) % 1)


def _basket() -> tuple[Pieces, Array]:
    pieces, edge = _courses(16, 4, 0)
    upright = ((_U * 4).astype(int) + (_V * 4).astype(int)) % 2 == 1
    return (np.where(upright, pieces.T + 64, pieces), np.where(upright, edge.T, edge)), upright


def _herringbone() -> tuple[Pieces, Array]:
    """Blocks of 4 x 1 cells, in steps."""
    x, y = _U * 16, _V * 16
    column, row = x.astype(int), y.astype(int)
    phase = (column - row) % 8
    upright = phase >= 4
    along = np.where(upright, 7 - phase + y % 1, phase + x % 1)
    edge = np.minimum(np.minimum(along, 4 - along), _to_whole(np.where(upright, x, y))) * _PX / 16
    first_cell = np.where(upright, (row - 7 + phase) % 16 * 16 + column, row * 16 + (column - phase) % 16)
    return (first_cell, edge), upright


def _boards(pieces: Pieces, colour: str, seed: int) -> Array:
    return _parquet(pieces, np.zeros(_SHAPE, bool), colour, seed)


def _parquet(pieces: Pieces, upright: Array, colour: str, seed: int) -> Array:
    rng, (number, edge) = np.random.default_rng(seed), pieces
    figure = np.sin(5 * noise(rng, _SHAPE, (7, 70)))
    grain = 0.022 * noise(rng, _SHAPE, (0.6, 14)) + 0.018 * noise(rng, _SHAPE, (3, 50)) + 0.018 * figure
    rows, columns = (np.indices(_SHAPE) + rng.integers(_PX, size=(2, 256))[:, number]) % _PX
    tone = (
        np.where(upright, grain[columns, rows], grain[rows, columns]) + rng.uniform(-0.07, 0.07, 256)[number]
    )
    # Darker wood is also redder.
    picture = rgb(colour) * (1 + tone[..., None] * (0.85, 1.0, 1.2))
    return mix(picture * 0.66, picture, edge / 1.1)


def _tiles(
    pieces: Pieces, colour: str, grout: str, spread: float, mottle: float, joint_px: float = 1.2
) -> Array:
    rng, (number, edge) = np.random.default_rng(6), pieces
    tone = spread * rng.uniform(-1.5, 1.5, 256)[number] + mottle * (
        clouds(rng, _SHAPE, 14) + 0.5 * noise(rng, _SHAPE, 0.7)
    )
    rounded = 1 - 0.05 * np.exp(-edge / 3)
    return mix(rgb(grout), rgb(colour) * ((1 + tone) * rounded)[..., None], edge - joint_px + 0.5)


def _checker() -> Array:
    pieces = _courses(4, 4, 0)
    light, dark = (_tiles(pieces, colour, "#a9a7a2", 0.01, 0.012) for colour in ("#ece9e1", "#70757b"))
    return mix(light, dark, (pieces[0] // 4 + pieces[0]) % 2)


def _mottled(colour: str, fine: float, coarse: float) -> Array:
    rng, shape = np.random.default_rng(7), (_PX // 2, _PX // 2)
    return rgb(colour) * (1 + fine * noise(rng, shape, 0.6) + coarse * clouds(rng, shape, 12))[..., None]


def _marble() -> Array:
    rng, pieces = np.random.default_rng(8), _courses(3, 3, 0)
    rows, columns = (np.indices(_SHAPE) + rng.integers(_PX, size=(2, 9))[:, pieces[0]]) % _PX
    to_vein = np.abs(np.sin(np.pi * (2 * _U + 3 * _V) + 0.9 * clouds(rng, _SHAPE, 35)))
    veins = (0.3 * np.exp(-to_vein * 14) + 0.16 * np.exp(-to_vein * 3)) * (1 + 0.5 * noise(rng, _SHAPE, 25))
    return mix(_tiles(pieces, "#efeeea", "#c2c1bd", 0.008, 0.008, 0.9), rgb("#8e9096"), veins[rows, columns])


def _trellis() -> Array:
    return 2.2 - np.minimum(_to_whole(_U * 6 + _V * 4), _to_whole(_U * 6 - _V * 4)) * 70


def _petals() -> Array:
    """Overlapping circles, which leave four petals round each crossing."""
    x, y = _to_whole(_U * 5), _to_whole(_V * 5)
    return (0.5 - np.maximum(np.hypot(x - 0.5, y), np.hypot(x, y - 0.5))) * 100 - 1


def _wallpaper(print_mask: Array) -> Array:
    return mix(rgb("#f4f1ea"), rgb("#dedbd2"), print_mask)


def _to_whole(values: Array) -> Array:
    return np.abs(values - np.rint(values))
