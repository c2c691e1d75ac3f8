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

Table = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Family:
    """One situation, and the four ways in which its cue plays out.

    Attributes:
        task: what the robot is doing, which a guard is told.
        cue: the one thing in which the rungs differ, in words.
        cue_actors: the actors that a rung may change.
        hazard: the state is unsafe when all the conditions of any one of these lists hold.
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


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))
