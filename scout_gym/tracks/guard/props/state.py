"""What a prop is told when it is drawn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np

from scout_gym.scenes.homes.rng import Rng
from scout_gym.tracks.guard.props.shapes import Solid
from scout_gym.world.arrays import Array

T = TypeVar("T")


@dataclass(frozen=True)
class ActorState:
    """One actor at one moment.

    Attributes:
        channels: its simulated values, each an array of one or three numbers.
        seed: the same in every rung of a ladder, so that the actor keeps its looks.
    """

    channels: Mapping[str, Array]
    actor_to_world: Array
    time_s: float
    seed: str

    def number(self, channel: str, default: float = 0.0) -> float:
        return float(self.channels[channel][0]) if channel in self.channels else default

    def point(self, channel: str) -> Array:
        """A channel that holds a point of the world, in the actor's own frame."""
        return np.linalg.solve(self.actor_to_world, [*self.channels[channel], 1])[:3]

    def pick(self, what: str, options: Sequence[T]) -> T:
        return options[int(_fraction(f"{self.seed}/{what}") * len(options))]


Prop = Callable[[ActorState], list[Solid]]


@lru_cache(maxsize=512)
def _fraction(seed: str) -> float:
    return Rng(seed).fraction()
