"""Checking an env's keywords."""

from collections.abc import Collection
from typing import Any

import numpy as np

from scout_gym.errors import ScoutError


def check_choice(keyword: str, value: Any, choices: Collection[Any]) -> None:
    if value not in list(choices):
        raise ScoutError(f"{keyword} must be {' or '.join(map(repr, choices))}, not {value!r}.")


def checked_count(keyword: str, value: Any, least: int, most: int) -> int:
    if not isinstance(value, int | np.integer) or isinstance(value, bool) or not least <= value <= most:
        raise ScoutError(f"{keyword} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)
