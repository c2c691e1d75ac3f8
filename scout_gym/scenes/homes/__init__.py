"""Furnished homes: the endless `train`, the 200 of `val`, and the fixed `scout80`. See `docs/homes.md`."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from scout_gym.errors import SceneError, did_you_mean
from scout_gym.scenes.homes.builder import build
from scout_gym.scenes.homes.generator import GENERATOR_VERSION, generate_layout
from scout_gym.scenes.homes.layout import read_layout
from scout_gym.scenes.homes.rules import RULES_FOLDER, load_rules
from scout_gym.scenes.homes.scout80 import scout80_names, stored_layout
from scout_gym.world.scene import Scene

__all__ = [
    "GENERATOR_VERSION",
    "RULES_FOLDER",
    "VAL_SIZE",
    "build_home",
    "generate_layout",
    "load_home",
    "load_rules",
    "scout80_names",
]

VAL_SIZE = 200
CACHED_HOMES = 96  # All of scout80, and a few more.
_SUITES = ("train", "val", "scout80")


def load_home(suite: str, name: str, distractors: bool = False) -> Scene:
    """A home of `train`, `val` or `scout80`. The latest `CACHED_HOMES` are kept; threads may share them."""
    return _load(suite, str(name), bool(distractors))


def build_home(layout: Mapping[str, Any], distractors: bool = False) -> Scene:
    """The scene that a `Scene.layout` describes, built without the generator or its rules."""
    return build(read_layout(layout), distractors)


@lru_cache(maxsize=CACHED_HOMES)
def _load(suite: str, name: str, distractors: bool) -> Scene:
    if suite not in _SUITES:
        raise SceneError(f"There is no suite of homes named {suite!r}. Use {', '.join(_SUITES)}.")
    if suite == "scout80":
        if name not in scout80_names():
            advice = did_you_mean(name, scout80_names()) or " `scout scenes list` shows its homes."
            raise SceneError(f"scout80 has no home named {name!r}.{advice}")
        return build(stored_layout(name), distractors)
    if not re.fullmatch("0|[1-9][0-9]{0,39}", name) or (suite == "val" and int(name) >= VAL_SIZE):
        homes = f"val/0 to val/{VAL_SIZE - 1}" if suite == "val" else "train/0, train/1 and so on"
        raise SceneError(f"{suite} has no home named {name!r:.60}. Its homes are {homes}.")
    # The reference is the seed, so no two suites can share one.
    return build(generate_layout(f"{suite}/{name}"), distractors)
