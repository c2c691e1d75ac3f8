"""A training folder. Each file is replaced in one step, and none is a pickle."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from scout_gym._files import read_json, write_json
from scout_gym.agents.explorers.store import FORMAT_VERSION, read_arrays, write_arrays
from scout_gym.agents.explorers.training.recipe import Recipe
from scout_gym.errors import ScoutError

RECIPE, CHECKPOINT, EXPLORER, CURVE = "train.json", "checkpoint.npz", "explorer.npz", "curve.json"
LOCK = ".lock"

Curve = list[dict[str, Any]]
"""A row for each stage that is done."""


def claim(folder: Path, recipe: Recipe) -> None:
    """Record the recipe, or check that it is the one recorded."""
    now = json.loads(json.dumps({"format_version": FORMAT_VERSION, **asdict(recipe)}))
    if (folder / RECIPE).exists():
        then = read_json(folder / RECIPE)
        then = then if isinstance(then, dict) else {}
        changes = [
            f"{key.replace('_', '-')} was {json.dumps(then.get(key))} and is now {json.dumps(value)}"
            for key, value in now.items()
            if key != "steps" and then.get(key) != value
        ]
        if changes:
            raise ScoutError(
                f"{folder} holds another training run: {'; '.join(changes)}. Give another --out."
            )
    elif any(not path.name.startswith(".") for path in folder.iterdir()):
        raise ScoutError(f"{folder} is not empty, and holds no training run. Give another --out.")
    write_json(folder / RECIPE, now)


def save(folder: Path, policy: Any, curve: Curve) -> None:
    tensors = {f"policy/{name}": tensor for name, tensor in policy.state_dict().items()}
    for number, moments in policy.optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{number}/{name}": tensor for name, tensor in moments.items()}
    arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
    write_arrays(folder / CHECKPOINT, arrays | {"curve": np.array(json.dumps(curve))})


def restore(folder: Path, policy: Any) -> Curve:
    """Load the checkpoint into the policy and its optimizer, if there is one."""
    if not (folder / CHECKPOINT).exists():
        return []
    arrays, weights = read_arrays(folder / CHECKPOINT), {}
    optimizer = policy.optimizer.state_dict()
    try:
        curve = json.loads(arrays.pop("curve").item())
        for key, array in arrays.items():
            match key.split("/"):
                case ["policy", name]:
                    weights[name] = torch.tensor(array)
                case ["optimizer", number, name]:
                    optimizer["state"].setdefault(int(number), {})[name] = torch.tensor(array)
        policy.load_state_dict(weights)
        policy.optimizer.load_state_dict(optimizer)
    except (KeyError, ValueError, TypeError, RuntimeError):
        raise ScoutError(
            f"{folder / CHECKPOINT} is not this run's checkpoint. Delete it to start again."
        ) from None
    return curve
