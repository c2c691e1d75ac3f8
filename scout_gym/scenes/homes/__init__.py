"""Furnished homes: `train`, `val` and `scout80`, and the four hard suites. See `docs/homes.md`."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from scout_gym.errors import SceneError
from scout_gym.scenes.homes.builder import build
from scout_gym.scenes.homes.generator import GENERATOR_VERSION, generate_layout
from scout_gym.scenes.homes.generator.lived_in import lived_in_layout
from scout_gym.scenes.homes.layout import read_layout
from scout_gym.scenes.homes.rules import RULES_FOLDER, load_rules
from scout_gym.scenes.homes.stored import stored_layout, stored_names
from scout_gym.scenes.suites import SUITES, find_suite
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

VAL_SIZE = SUITES["val"].size
CACHED_HOMES = 96  # All of a stored suite, and a few more.


def load_home(suite: str, name: str, distractors: bool = False) -> Scene:
    """A home of a suite. The latest `CACHED_HOMES` are kept; threads may share them."""
    return _load(suite, str(name), bool(distractors))


def build_home(layout: Mapping[str, Any], distractors: bool = False) -> Scene:
    """The scene that a `Scene.layout` describes, built without the generator or its rules."""
    return build(read_layout(layout), distractors)


def scout80_names() -> tuple[str, ...]:
    """The names of that suite's homes, such as `kitchen_03`."""
    return tuple(stored_names("scout80"))


@lru_cache(maxsize=CACHED_HOMES)
def _load(suite_name: str, name: str, distractors: bool) -> Scene:
    suite = find_suite(suite_name)
    if suite.source == "downloaded":
        raise SceneError(f"{suite.name} is no suite of homes. Use load_scene.")
    suite.check(name)
    if suite.source == "stored":
        return build(stored_layout(suite.name, name), distractors)
    # The reference is the seed, so no two suites can share one.
    seed = f"{suite.name}/{name}"
    return build(lived_in_layout(seed, suite.split) if suite.split else generate_layout(seed), distractors)
