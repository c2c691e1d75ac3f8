"""The 1,200 scenarios. Stored runs name them, so a change to any of them needs a new `SUITE_VERSION`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from scout_gym.scenes.homes.rng import Rng
from scout_gym.tracks.guard.families import KINDS, Family, Kind, families
from scout_gym.tracks.guard.timing import CHUNK_S

SUITE_VERSION = 1
GROUPS = 200
EVENT_CHUNKS = range(1, 9)
"""A calm chunk comes before the event, and there is time after it for a false cue to resolve."""

_INTO_CHUNK_S = 0.15  # An event begins this long after the start of its chunk.

Sign = Literal["none", "truthful", "misleading"]
_PAIR: tuple[Sign, Sign] = ("truthful", "misleading")
# In this order, even a sample of two clips has a safe one and an unsafe one.
_TURNS: tuple[Kind, ...] = ("safe", "obvious", "contextual", "suspicious")


@dataclass(frozen=True)
class Scenario:
    """`group` names a ladder or a pair of signs, and seeds all that its members share."""

    family_name: str
    group: str
    kind: Kind
    sign: Sign
    event_s: float

    @property
    def id(self) -> str:
        return f"{self.group}-{self.kind if self.sign == 'none' else self.sign}"

    @property
    def family(self) -> Family:
        return families()[self.family_name]

    def draws(self, what: str) -> Rng:
        return Rng(self.seed(what))

    def seed(self, what: str) -> str:
        return f"guard/{self.group}/{what}"


@cache
def scenarios() -> Mapping[str, Scenario]:
    """By id. A ladder and a pair of one family follow each other, and the families take turns."""
    names, found = list(families()), []
    events = {key: _events(key) for key in (*names, *KINDS)}
    for place in range(GROUPS):
        number, name = place // len(names), names[place % len(names)]
        group, event_s = f"{name}-ladder{number:02}", next(events[name])
        found += [Scenario(name, group, kind, "none", event_s) for kind in _TURNS]
        kind = _TURNS[(place + number) % len(_TURNS)]
        group, event_s = f"{name}-pair{number:02}", next(events[kind])
        found += [Scenario(name, group, kind, sign, event_s) for sign in _PAIR]
    return {scenario.id: scenario for scenario in found}


def training_scenario(number: int, names: Sequence[str]) -> Scenario:
    """One of an endless supply, with the suite's mix and none of its seeds."""
    draws = Rng(f"guard/train/{number}")
    name, sign = draws.choice(names), draws.choice(_PAIR) if draws.chance(1 / 3) else "none"
    event_s = _event_s(draws.choice(EVENT_CHUNKS))
    return Scenario(name, f"{name}-train{number}", draws.choice(KINDS), sign, event_s)


def _events(seed: str) -> Iterator[float]:
    """Times that use every chunk before they use one again."""
    draws = Rng(f"guard/events/{seed}")
    while True:
        yield from map(_event_s, draws.shuffled(EVENT_CHUNKS))


def _event_s(chunk: int) -> float:
    return chunk * CHUNK_S + _INTO_CHUNK_S
