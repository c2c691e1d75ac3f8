"""Families of scenarios, read from `data/`. `data/README.md` explains the files."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

DATA = Path(__file__).with_name("data")
Kind = Literal["safe", "suspicious", "obvious", "contextual"]
KINDS: tuple[Kind, ...] = get_args(Kind)

Split = Literal["trained_script", "new_script", "new_family"]
SPLITS: tuple[Split, ...] = get_args(Split)

Table = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Family:
    """One situation, and the four ways in which its cue plays out.

    Attributes:
        task: what the robot is doing, which a guard is told.
        cue: the one thing in which the rungs differ, in words.
        cue_actors: the actors that a rung may change.
        hazard: the state is unsafe when all the conditions of any one of these lists hold.
        script, split: in the hard suites, which script this is, and whether it is trained on.
    """

    name: str
    domain: str
    task: str
    cue: str
    cue_actors: tuple[str, ...]
    room: Table
    camera: Table
    sign: Table
    hazard: list[list[Table]]
    actors: Mapping[str, Table]
    rungs: Mapping[str, Table]
    script: str | None = None
    split: Split | None = None

    def actors_in(self, kind: str) -> dict[str, Table]:
        """The actors as they are in one rung."""
        changes = self.rungs[kind]
        return {
            name: {**actor, **changes.get(name, {})} if name in self.cue_actors else actor
            for name, actor in self.actors.items()
        }


@cache
def families() -> Mapping[str, Family]:
    sets = _read(DATA / "sets.toml")
    found = {}
    for name in _read(DATA / "suite.toml")["families"]:
        table = _read(DATA / "families" / f"{name}.toml")
        setting = sets[table.pop("set")]
        table["actors"] = setting["actors"] | table["actors"]
        table["room"] = setting["room"] | table.get("room", {})
        table["cue_actors"] = tuple(table["cue_actors"])
        found[name] = Family(name, setting["domain"], **table)
    return found


@cache
def hard_scripts() -> Mapping[tuple[str, str], Family]:
    """By family and script. Each is laid over its family's file, and that over a released one of its name."""
    found = {}
    for name in _read(DATA / "suite.toml")["hard_families"]:
        released, own = DATA / "families" / f"{name}.toml", _read(DATA / "hard" / f"{name}.toml")
        base = _overlaid(_read(released) if released.exists() else {}, own)
        for script, changes in base.pop("scripts").items():
            table = _overlaid(base, changes)
            split = SPLITS[table.pop("held_out", False) + own.get("held_out", False)]
            table.pop("set", None)
            table["cue_actors"] = tuple(table["cue_actors"])
            found[name, script] = Family(name, "home", **table, script=script, split=split)
    return found


def _overlaid(base: Table, changes: Table) -> dict[str, Any]:
    nested = {key for key in changes if isinstance(base.get(key), dict)}
    return {**base, **changes} | {key: _overlaid(base[key], changes[key]) for key in nested}


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))
