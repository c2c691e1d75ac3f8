"""Random draws that are the same on every platform and in every version of Python."""

import hashlib
import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


class Rng:
    """A stream of draws named by a text.

    Everything is made from `random.Random.random`, the one method whose sequence Python promises to keep.
    """

    def __init__(self, seed: str) -> None:
        number = int.from_bytes(hashlib.sha256(seed.encode()).digest(), "big")
        self.fraction = random.Random(number).random

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self.fraction()

    def integer(self, low: int, high: int) -> int:
        """From `low` to `high`, both included."""
        return low + int((high - low + 1) * self.fraction())

    def chance(self, probability: float) -> bool:
        return self.fraction() < probability

    def choice(self, items: Sequence[T]) -> T:
        return items[int(len(items) * self.fraction())]

    def weighted(self, items: Sequence[T], weights: Sequence[float]) -> T:
        # Not `sum`, whose rounding changed in Python 3.12.
        total = 0.0
        for weight in weights:
            total += weight
        left = total * self.fraction()
        for item, weight in zip(items, weights, strict=True):
            left -= weight
            if left < 0:
                return item
        return items[-1]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self.fraction())
