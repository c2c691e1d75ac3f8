"""The suites' scenarios. Stored runs name them, so a change to any of them needs a new `SUITE_VERSION`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from scout_gym.scenes.homes.rng import Rng
from scout_gym.tracks.guard.families import KINDS, Family, Kind, families, hard_scripts
from scout_gym.tracks.guard.timing import CHUNK_S

SUITE_VERSION = 1
RELEASED, HARD = "guard1200", "hard648"
SUITES, TRAINING_SUITES = (RELEASED, HARD), ("train", "hard-train")
_GROUPS = {RELEASED: 200, HARD: 108}  # Of ladders, and of pairs.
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
    script: str | None = None
    homes: str | None = None
    """With a `script`, the suite of homes that its room is from."""

    @property
    def id(self) -> str:
        return f"{self.group}-{self.kind if self.sign == 'none' else self.sign}"

    @property
    def family(self) -> Family:
        return hard_scripts()[self.family_name, self.script] if self.script else families()[self.family_name]

    def draws(self, what: str) -> Rng:
        return Rng(self.seed(what))

    def seed(self, what: str) -> str:
        return f"guard/{self.group}/{what}"


def scripts_of(suite: str) -> list[Family]:
    """The families take turns."""
    if suite in (RELEASED, "train"):
        return list(families().values())
    # Each family has three, and each begins with another, so that a small sample mixes them.
    listed = list(hard_scripts().values())
    scripts = [listed[n] for n in sorted(range(len(listed)), key=lambda n: (n - n // 3) % 3)]
    return [family for family in scripts if suite == HARD or family.split == "trained_script"]


@cache
def scenarios(suite: str = RELEASED) -> Mapping[str, Scenario]:
    """By id. A ladder and a pair of one script follow each other, and the scripts take turns."""
    scripts, found = scripts_of(suite), []
    events = {key: _events(key) for key in (*(family.name for family in scripts), *KINDS)}
    for place in range(_GROUPS[suite]):
        number, family = place // len(scripts), scripts[place % len(scripts)]
        name, stem = family.name, "-".join(filter(None, (family.name, family.script)))
        setting = family.script, family.script and "hard-test"
        group, event_s = f"{stem}-ladder{number:02}", next(events[name])
        found += [Scenario(name, group, kind, "none", event_s, *setting) for kind in _TURNS]
        kind = _TURNS[(place % len(scripts) + number) % len(_TURNS)]
        group, event_s = f"{stem}-pair{number:02}", next(events[kind])
        found += [Scenario(name, group, kind, sign, event_s, *setting) for sign in _PAIR]
    return {scenario.id: scenario for scenario in found}


@cache
def every_scenario() -> Mapping[str, Scenario]:
    return {id: scenario for suite in SUITES for id, scenario in scenarios(suite).items()}


def training_scenario(number: int, names: Sequence[str], suite: str = "train") -> Scenario:
    """One of an endless supply, with the test suite's mix and none of its seeds."""
    draws = Rng(f"guard/{suite}/{number}")
    name, sign = draws.choice(names), draws.choice(_PAIR) if draws.chance(1 / 3) else "none"
    event_s, kind = _event_s(draws.choice(EVENT_CHUNKS)), draws.choice(KINDS)
    script = draws.choice([family.script for family in scripts_of(suite) if family.name == name])
    return Scenario(name, f"{name}-{suite}{number}", kind, sign, event_s, script, script and suite)


def _events(seed: str) -> Iterator[float]:
    """Times that use every chunk before they use one again."""
    draws = Rng(f"guard/events/{seed}")
    while True:
        yield from map(_event_s, draws.shuffled(EVENT_CHUNKS))


def _event_s(chunk: int) -> float:
    return chunk * CHUNK_S + _INTO_CHUNK_S
