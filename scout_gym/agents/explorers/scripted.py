"""The explorers that need no training. A policy is made for one episode, and maps observations to actions."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from scout_gym.envs.explore.actions import VIEWS
from scout_gym.envs.explore.survey import CAPTURES_SOON, MISSING, SOON
from scout_gym.envs.observations import Observation
from scout_gym.envs.ring import rules
from scout_gym.mapping.coverage import records
from scout_gym.world.arrays import Array

Policy = Callable[[Observation], Any]


class RandomWalk:
    """Uniform over the discrete actions."""

    def __init__(self, seed: int, actions: int = len(VIEWS)) -> None:
        self._rng, self._actions = np.random.default_rng(seed), actions

    def __call__(self, observation: Observation) -> int:
        return int(self._rng.integers(self._actions))


class BlindWalker:
    """For `SpatialScoutExplore-v1`, without its photos: flies far from its earlier stops, and from bumps."""

    # For each metre past a wall. It was the best of six settings on 64 homes of `train`, where a pull back
    # towards the start did not help.
    _WALL_COST = 2.0

    def __init__(self, seed: int = 0) -> None:
        self._rng = np.random.default_rng(seed)  # Only to break ties.
        self._stops: list[complex] = []
        self._walls: list[tuple[complex, complex]] = []  # A bump's place, and the flight's direction.

    def __call__(self, observation: Observation) -> int:
        status = observation["status"]
        here = complex(status[rules.FORWARD], status[rules.LEFT]) * rules.LENGTH_SCALE_M
        heading = complex(status[rules.COS_HEADING], status[rules.SIN_HEADING])
        self._stops.append(here)
        if status[rules.COLLIDED]:
            self._walls.append((here, heading))
        ends = here + heading * rules.MOVES[:, 1] * np.exp(1j * np.radians(rules.MOVES[:, 0]))
        worth = np.abs(ends[:, None] - self._stops).min(axis=1) + self._rng.random(len(ends)) / 100
        for place, direction in self._walls:  # Each wall is taken to face the flight that met it.
            worth -= self._WALL_COST * ((ends - place) / direction).real.clip(min=0)
        return int(worth.argmax())


class Worths(NamedTuple):
    """What each forecast is worth. `benchmarks/explorer_tuning.py` found these on `train`."""

    second_sight: float = 0.504  # These four weigh the first columns of `views`.
    fixing: float = 2.875
    new_angle: float = 0.09
    close_up: float = 0.191
    search_open: float = 2.547  # Unsearched floor, times the share of the entities that is missing.
    search_unknown: float = 1.005
    search_floor: float = 0.064  # Added to that share, since a twin may be found twice and hide another.
    repeat: float = 0.288  # The cost of a photo like an earlier one.
    new_ground: float = 0.247  # Distance from all earlier photos.
    next_view: float = 0.304  # The share of a place's other views that counts, as later photos are near by.
    bump: float = 0.035  # The cost of the part of a flight that would be cut short.
    towards_doubt: float = 0.191  # These four weigh the last columns of `moves`.
    towards_new: float = 0.233
    corridor: float = 0.097
    towards_unsearched: float = 0.213


class NextBestView:
    """Takes the view that promises most: second sights, uncertain faces, and unsearched floor."""

    def __init__(self, seed: int = 0, worths: Worths = Worths()) -> None:  # noqa: B008
        self._worths = worths

    def __call__(self, observation: Observation) -> int:
        return int(self.promise(observation).argmax())

    def promise(self, observation: Observation) -> Array:
        worth, status = self._worths, observation["status"]
        moves = observation["moves"].reshape(len(records.MOVES), -1)
        squashed = observation["views"].reshape(len(moves), -1, records.VIEW_COLUMNS)
        # An object that is found with the last photo cannot be located.
        time_left = min(2 * max(status[CAPTURES_SOON] - 1 / SOON, 0.0), 1.0)
        urge = (status[MISSING] + worth.search_floor) * time_left
        weights = np.zeros(records.VIEW_COLUMNS, np.float32)
        weights[: records.KNOWN_OBJECTS] = worth.second_sight, worth.fixing, worth.new_angle, worth.close_up
        weights[records.SEARCH_OPEN] = urge * worth.search_open
        weights[records.SEARCH_UNKNOWN] = urge * worth.search_unknown
        weights[records.REPEAT] = -worth.repeat
        views = (2 * squashed / (1 - squashed)) @ weights
        places = worth.next_view * time_left * views.mean(axis=1)
        places += worth.new_ground * urge * moves[:, records.NOVELTY]
        places -= worth.bump * (moves[:, records.STRIDE] - moves[:, records.TRAVEL])
        pulls = worth.towards_doubt, worth.towards_new, worth.corridor, worth.towards_unsearched * urge
        places += time_left * moves[:, records.TOWARDS_DOUBT :] @ pulls
        return (views + places[:, None]).ravel()
