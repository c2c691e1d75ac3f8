"""The weights file: a NumPy archive of plain arrays, with no pickle."""

import functools
import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from scout_gym.errors import ScoutError
from scout_gym.mapping.vision.network import FEATURES, GEOMETRY, LAYERS
from scout_gym.world.arrays import Array

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("weights.npz")


def encode_weights(arrays: Mapping[str, Array]) -> bytes:
    """Floats are stored at half precision."""
    stored = {name: a.astype(np.float16) if a.dtype.kind == "f" else a for name, a in arrays.items()}
    content = io.BytesIO()
    np.savez_compressed(content, allow_pickle=False, format_version=FORMAT_VERSION, **stored)
    return content.getvalue()


def load_weights(path: str | Path | None = None) -> Mapping[str, Array]:
    """The arrays in a file that `scout train-vision` wrote; by default, in the one that ships."""
    return _shipped() if path is None else _read(Path(path).expanduser())


@functools.cache
def _shipped() -> Mapping[str, Array]:
    return _read(SHIPPED)


def read_archive(path: Path, noun: str, advice: str) -> dict[str, Array]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            return {name: np.asarray(archive[name]) for name in archive.files}
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as cause:
        raise ScoutError(f"The {noun} {path} cannot be read: {cause}. {advice}") from None


def _read(path: Path) -> Mapping[str, Array]:
    advice = "Give a file that `scout train-vision` wrote."
    arrays = read_archive(path, "weights", advice)
    version = arrays.get("format_version", np.array(FORMAT_VERSION)).tolist()
    if version != FORMAT_VERSION:
        raise ScoutError(
            f"The weights {path} have format {version}, and this scout_gym reads {FORMAT_VERSION}. "
            "Upgrade it, or train them again."
        )
    if missing := [name for name in ("format_version", "models") if name not in arrays]:
        raise ScoutError(f"The weights {path} lack {missing[0]!r}. {advice}")
    for name, shape in _shapes(arrays["models"].size).items():
        array = arrays.get(name)
        if array is None or array.shape != shape or array.dtype.kind != "f" or not np.isfinite(array).all():
            raise ScoutError(f"The weights {path} need {name!r} as finite numbers of shape {shape}. {advice}")
    return {name: a.astype(np.float32) if a.dtype.kind == "f" else a for name, a in arrays.items()}


def _shapes(models: int) -> dict[str, tuple[int, ...]]:
    weights: dict[str, tuple[int, ...]] = {"geometry": (FEATURES, GEOMETRY), "naming": (FEATURES, models)}
    weights |= {name: (side, side, before, after) for name, (before, after, side, _) in LAYERS.items()}
    biases = {f"{name}.bias": shape[-1:] for name, shape in weights.items()}
    return {f"{name}.weight": shape for name, shape in weights.items()} | biases
