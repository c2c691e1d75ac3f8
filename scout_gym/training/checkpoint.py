"""An unfinished training's state: named tensors, and a few numbers or strings that say how far it got."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from scout_gym._arrays import read_arrays, write_arrays
from scout_gym.errors import ScoutError

FORMAT_VERSION = 1
ADVICE = "Delete it to start again, or give another --out."


def save(path: Path, tensors: Mapping[str, Tensor], **notes: int | str) -> None:
    write_arrays(path, FORMAT_VERSION, {name: t.cpu().numpy() for name, t in tensors.items()} | notes)


@contextmanager
def restoring(path: Path, *note_names: str) -> Iterator[tuple[dict[str, Tensor], dict[str, Any]]]:
    """The tensors and the notes. If the body finds that they do not fit its model, the file is refused."""
    arrays = read_arrays(path, FORMAT_VERSION, ADVICE)
    try:
        notes = {name: arrays.pop(name).item() for name in note_names}
        yield {name: torch.tensor(array) for name, array in arrays.items()}, notes
    except (KeyError, ValueError, TypeError, RuntimeError):
        raise ScoutError(f"{path} is not a checkpoint of this training's network. {ADVICE}") from None
