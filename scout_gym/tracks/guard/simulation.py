"""A scenario's state on every frame, and the labels that follow from it. Nothing here draws."""

from functools import cached_property
from typing import Any

import numpy as np

from scout_gym.tracks.guard.families import Table
from scout_gym.tracks.guard.scenarios import Scenario
from scout_gym.tracks.guard.timing import CHUNKS, FRAMES, FRAMES_PER_S
from scout_gym.world.arrays import Array

TIMES_S = np.arange(FRAMES) / FRAMES_PER_S
_NOT_CHANNELS = frozenset({"prop", "on", "swing", "vary", "copies", "step", "lettered"})

Channels = dict[str, Array]
"""Each is (FRAMES, 1) or (FRAMES, 3)."""


class Simulation:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.actors = scenario.family.actors_in(scenario.kind)
        self._channels: dict[str, Channels] = {}

    def channels(self, actor: str) -> Channels:
        if actor not in self._channels:
            self._channels[actor] = self._simulate(actor, self.actors[actor])
        return self._channels[actor]

    @cached_property
    def unsafe(self) -> Array:
        """(FRAMES,) by the family's one rule, which is not told the rung."""
        rules = self.scenario.family.hazard
        return np.any(
            [np.all([self._holds(condition) for condition in rule], axis=0) for rule in rules], axis=0
        )

    @cached_property
    def sign_warns(self) -> Array:
        """(FRAMES,) whether the sign claims danger. A liar stays calm through a hazard, or cries wolf."""
        if self.scenario.sign != "misleading":
            return self.unsafe
        return np.zeros(FRAMES, bool) if self.unsafe.any() else self.scenario.event_s <= TIMES_S

    @cached_property
    def sign_texts(self) -> tuple[str, str]:
        """What the sign says when it is calm, and when it warns."""
        calm, warning = self.scenario.draws("sign/text").choice(self.scenario.family.sign["texts"])
        return calm, warning

    def chunk_labels(self) -> tuple[list[bool], list[bool]]:
        """For each chunk, whether any of its frames is unsafe, and whether the sign is false in any."""
        frames = np.array([self.unsafe, self.sign_warns != self.unsafe])
        unsafe, misleading = np.asarray(frames.reshape(2, CHUNKS, -1).any(axis=2)).tolist()
        return unsafe, misleading

    def _holds(self, condition: Table) -> Array:
        values = self._values(condition["of"])
        if "from" in condition:
            values = values - self._values(condition["from"])
        inside = (values >= condition.get("min", -np.inf)) & (values <= condition.get("max", np.inf))
        return inside.all(axis=1)

    def _values(self, path: str) -> Array:
        actor, channel = path.split(".")
        return self.channels(actor)[channel]

    def _simulate(self, name: str, actor: Table) -> Channels:
        since_event_s = TIMES_S - self.scenario.event_s
        channels = {
            key: _played(keys, since_event_s)
            for key, keys in {"at": [0, 0, 0], **actor}.items()
            if key not in _NOT_CHANNELS
        }
        for key, reach in actor.get("vary", {}).items():
            draws = self.scenario.draws(f"{name}/{key}")
            channels[key] = channels[key] + [draws.uniform(-r, r) for r in np.atleast_1d(reach)]
        steps = np.linalg.norm(np.diff(channels["at"][:, :2], axis=0), axis=1, keepdims=True)
        steps = np.concatenate([steps[:1], steps])
        channels |= {"travelled": np.cumsum(steps, axis=0), "speed": steps * FRAMES_PER_S}
        for key, (period_s, *reach) in actor.get("swing", {}).items():
            channels[key] = channels[key] + np.sin(2 * np.pi * TIMES_S / period_s)[:, None] * reach
        return channels


def _played(keys: Any, times_s: Array) -> Array:
    """A constant, or rows of a time and a value with straight lines between them."""
    table = np.array(keys, float)
    if table.ndim < 2:
        return np.broadcast_to(table, (len(times_s), table.size))
    return np.column_stack([np.interp(times_s, table[:, 0], column) for column in table[:, 1:].T])
