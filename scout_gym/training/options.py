"""The checks that every recipe of `scout train` makes. They need no PyTorch, so `--help` stays quick."""

from collections.abc import Mapping, Set
from typing import Any

from scout_gym.errors import ScoutError


def check_options(env: Mapping[str, Any], fixed_keywords: Set[str], learning_rate: float) -> None:
    for keyword in env.keys() & fixed_keywords:
        raise ScoutError(f"scout train sets {keyword} itself. To change it, use stable-baselines3 directly.")
    if not 0 < learning_rate < 1:
        raise ScoutError(f"--learning-rate must be between 0 and 1, not {learning_rate}.")
