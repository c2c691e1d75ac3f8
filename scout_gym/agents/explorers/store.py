"""An explorer's file: a NumPy `.npz` of plain arrays, so that loading one runs no code."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scout_gym._files import write_atomic
from scout_gym.agents.explorers.network import TrainedPolicy, weight_shapes
from scout_gym.errors import ScoutError
from scout_gym.world.arrays import Array
from scout_gym.world.limits import MAX_CAPTURES

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "data" / "explorer.npz"
_MAX_BYTES = 2**30


class Explorer(NamedTuple):
    weights: Mapping[str, Array]
    captures: int
    """The budget that it was trained for."""

    def policy(self, seed: int = 0) -> TrainedPolicy:
        """A fresh policy, for one episode."""
        return TrainedPolicy(self.weights)


def write_arrays(path: Path, arrays: Mapping[str, Array | int]) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, format_version=FORMAT_VERSION, **arrays)  # type: ignore[arg-type]
    write_atomic(path, buffer.getvalue())


def read_arrays(path: Path) -> dict[str, Array]:
    if not path.is_file():
        raise ScoutError(f"{path} does not exist. `scout train` writes explorer.npz into its --out folder.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MAX_BYTES:
                raise ValueError("it unpacks to over 1 GB")
        with np.load(path, allow_pickle=False) as stored:
            arrays = {name: np.asarray(stored[name]) for name in stored.files}
        version = arrays.pop("format_version").item()
    except (
        ValueError,
        KeyError,
        EOFError,
        MemoryError,
        NotImplementedError,
        zipfile.BadZipFile,
        zlib.error,
    ) as cause:
        raise ScoutError(f"{path} is damaged, or was not written by `scout train` ({cause}).") from None
    if version != FORMAT_VERSION:
        raise ScoutError(
            f"{path} has format {version}, and this version reads {FORMAT_VERSION}. Upgrade scout-gym."
        )
    return arrays


def save_explorer(path: Path, explorer: Explorer) -> None:
    write_arrays(path, {**explorer.weights, "captures": explorer.captures})


def load_explorer(path: str | Path = SHIPPED) -> Explorer:
    """The shipped explorer, or the one in a file that `scout train` wrote.

    Its `policy(seed=0)` returns a function from an observation to an action. Make one for each episode.
    """
    path = Path(path).expanduser()
    arrays = read_arrays(path)
    shapes, captures = weight_shapes("memory_input.weight" in arrays), arrays.get("captures", np.array(0))
    for name, shape in shapes.items():
        array = arrays.get(name)
        if array is None or array.shape != shape or array.dtype.kind != "f" or not np.isfinite(array).all():
            raise ScoutError(f"{path} is no explorer: {name} must be finite numbers of shape {shape}.")
    if captures.shape or captures.dtype.kind != "i" or not 1 <= captures <= MAX_CAPTURES:
        raise ScoutError(f"{path} is no explorer: captures must be a whole number from 1 to {MAX_CAPTURES}.")
    return Explorer({name: arrays[name].astype(np.float32) for name in shapes}, int(captures))
