"""Whatever a program written against the release can name still exists. Additions are free."""

import json
from pathlib import Path

import pytest

import scout_gym
from tests.released import surface
from tests.support import python

RELEASED = json.loads((Path(__file__).parents[1] / "data" / "released" / "surface.json").read_text())
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def breaks(released, present):
    """How a call that fits the released signature could fail, or change meaning, with the present one."""
    found, now = [], {name: (place, kind, default) for place, (name, kind, default) in enumerate(present)}
    for place, (name, kind, default) in enumerate(released):
        if kind.startswith("VAR"):
            if kind not in [parameter[1] for parameter in present]:
                found.append(f"{name} is gone")
        elif name not in now:
            found.append(f"{name} is gone")
        elif kind in POSITIONAL and now[name][:2] != (place, kind):
            found.append(f"{name} has moved")
        elif default is not None and (now[name][2] is None or default not in ("...", now[name][2])):
            found.append(f"{name} has another default")
    old = [name for name, *_ in released]
    required = [name for name, kind, default in present if default is None and not kind.startswith("VAR")]
    return found + [f"{name} is new and required" for name in required if name not in old]


@pytest.mark.parametrize(
    ("present", "expected"),
    [
        (lambda a, b=1, new=0, *, c=2, newer=0: 0, []),
        (lambda a=0, b=1, c=2: 0, []),
        (lambda a, b=1: 0, ["c is gone"]),
        (lambda a, *, b=1, c=2: 0, ["b has moved"]),
        (lambda a, new=0, b=1, *, c=2: 0, ["b has moved"]),
        (lambda a, b=3, *, c: 0, ["b has another default", "c has another default"]),
        (lambda a, b=1, *, c=2, new: 0, ["new is new and required"]),
    ],
)
def test_the_comparison_allows_additions_and_nothing_else(present, expected):
    assert breaks(surface.signature(lambda a, b=1, *, c=2: 0), surface.signature(present)) == expected


@pytest.mark.parametrize("path", RELEASED["names"])
def test_a_released_name_imports_and_takes_the_same_calls(path):
    released = RELEASED["names"][path]
    present = surface.public_name(path, [name for name in released if name])
    for name, parameters in released.items():
        if parameters is not None:
            assert breaks(parameters, present[name]) == [], f"{path} {name}"


def test_errors_keep_their_bases():
    assert issubclass(scout_gym.ScoutError, ValueError)
    assert issubclass(scout_gym.SceneError, scout_gym.ScoutError)
    assert issubclass(scout_gym.SceneWarning, Warning)


def test_every_command_keeps_its_flags_and_their_defaults():
    commands = surface.commands()
    for command, released in RELEASED["commands"].items():
        present = commands[command]
        assert {flag: present.get(flag) for flag in released} == released, command
        assert not [flag for flag in present.keys() - released.keys() if present[flag]["required"]], command


@pytest.mark.parametrize("kind", RELEASED["tables"])
def test_names_that_are_strings_remain(kind):
    assert set(RELEASED["tables"][kind]) <= set(surface.table(kind))


@pytest.mark.parametrize("label", RELEASED["envs"])
def test_an_env_keeps_its_entry_points_and_spaces(label):
    released = {key: value for key, value in RELEASED["envs"][label].items() if value is not None}
    present = surface.env(label)
    assert {key: present[key] for key in released} == released


def test_the_tools_keep_their_order_and_arguments():
    assert surface.tools() == RELEASED["tools"]


def test_extras_and_entry_points_remain():
    assert set(RELEASED["packaging"]) <= set(surface.packaging())


def test_the_package_offers_its_modules_and_what_agents_are_handed_without_loading_them():
    code = """
import sys, scout_gym
assert {"Tools", "Truth", "explorers", "mapping", "sb3", "wrappers"} <= set(dir(scout_gym))
assert not {"numba", "torch", "cv2", "pydantic", "scout_gym.mapping", "scout_gym.task"} & set(sys.modules)
sys.modules["stable_baselines3"] = None
from scout_gym import *
print(len(scout_gym.explorers.VIEWS), scout_gym.mapping.Mapper.__name__, Tools.__name__, Truth.__name__)
import inspect
assert "sb3" not in dict(inspect.getmembers(scout_gym))
try:
    scout_gym.sb3
except AttributeError as cause:
    print(cause)
"""
    names, error = python(code).splitlines()
    assert names == "504 Mapper Tools Truth"
    assert "[train]" in error
    assert scout_gym.sb3.make_vec_env.__name__ == "make_vec_env"
