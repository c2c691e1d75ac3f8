"""An unfinished training's state, as plain arrays beside the file that it will become."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from scout_gym._files import write_atomic
from scout_gym.errors import ScoutError
from scout_gym.mapping.vision.weights import read_archive

FORMAT_VERSION = 1


def beside(out: Path) -> Path:
    return out.with_name(f"{out.name}.checkpoint")


def save(path: Path, steps: int, seed: int, state: Sequence[torch.Tensor]) -> None:
    content = io.BytesIO()
    arrays = [tensor.numpy() for tensor in state]
    np.savez(content, *arrays, format_version=FORMAT_VERSION, steps=steps, seed=seed)
    write_atomic(path, content.getvalue())


def restore(path: Path, steps: int, seed: int, state: Sequence[torch.Tensor]) -> None:
    """Fill `state` from the checkpoint of a training with the same settings."""
    advice = "Delete it to start again, or give another --out."
    arrays = read_archive(path, "checkpoint", advice)
    shapes = {f"arr_{n}": tuple(tensor.shape) for n, tensor in enumerate(state)}
    shapes |= dict.fromkeys(("format_version", "steps", "seed"), ())
    if {name: a.shape for name, a in arrays.items()} != shapes or arrays["format_version"] != FORMAT_VERSION:
        raise ScoutError(f"The checkpoint {path} is not of this release's network and models. {advice}")
    if (arrays["steps"].item(), arrays["seed"].item()) != (steps, seed):
        raise ScoutError(
            f"The checkpoint {path} resumes with --steps {arrays['steps']} --seed {arrays['seed']}. {advice}"
        )
    for n, tensor in enumerate(state):
        tensor.copy_(torch.from_numpy(arrays[f"arr_{n}"]))
