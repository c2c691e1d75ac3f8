"""The one `.npz` codec: plain arrays and a format version. Reading a file runs no code."""

import io
import lzma
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scout_gym._files import write_atomic
from scout_gym.errors import ScoutError

Arrays = dict[str, NDArray[Any]]

_MAX_BYTES = 2**30  # Unpacked. The largest file of the shipped recipes has under 20 MB.
_BAD_ZIP = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_BAD_ARRAY = (ValueError, KeyError, OverflowError, MemoryError, tokenize.TokenError)


def write_arrays(path: Path, version: int, arrays: Mapping[str, Any], *, compress: bool = False) -> None:
    content, save = io.BytesIO(), np.savez_compressed if compress else np.savez
    save(content, format_version=version, **arrays)
    write_atomic(path, content.getvalue())


def read_arrays(path: Path, version: int, advice: str) -> Arrays:
    """The arrays in a file of that `version`. `advice` ends each message with the way out."""
    if not path.is_file():
        raise ScoutError(f"There is no file {path}. {advice}")
    try:
        with zipfile.ZipFile(path) as listing:
            if sum(entry.file_size for entry in listing.infolist()) > _MAX_BYTES:
                raise ValueError("it unpacks to over 1 GB")
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive.files}
        stored = arrays.pop("format_version").item()
    except _BAD_ZIP + _BAD_ARRAY as cause:
        raise ScoutError(
            f"{path} cannot be read. It is damaged, or of another kind ({cause}). {advice}"
        ) from None
    if stored != version:
        raise ScoutError(f"{path} has format {stored}, and this version reads {version}. Upgrade scout-gym.")
    return arrays


def checked_weights(path: Path, arrays: Arrays, shapes: Mapping[str, tuple[int, ...]], advice: str) -> Arrays:
    """The arrays that `shapes` names, as float32."""
    for name, shape in shapes.items():
        array = arrays.get(name)
        if array is None or array.shape != shape or array.dtype.kind != "f" or not np.isfinite(array).all():
            raise ScoutError(f"{path} needs {name!r} as finite numbers of shape {shape}. {advice}")
    return {name: arrays[name].astype(np.float32) for name in shapes}
