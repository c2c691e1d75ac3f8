"""What the library holds, read from one small index without opening any mesh."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, TypeVar

from scout_gym.errors import SceneError, did_you_mean
from scout_gym.world.arrays import Vec3

DATA = Path(__file__).with_name("data")
INDEX_VERSION = 1
OPEN_CLEARANCE_M = 9.0
REINSTALL = "Reinstall scout-gym."

FinishKind = Literal["wood", "tile", "carpet", "stone", "paint", "wallpaper", "brick"]
_Entry = TypeVar("_Entry")


@dataclass(frozen=True)
class Surface:
    """A level rectangle of a model on which things can rest, seen from the front or from above.

    The space over it is free for `clearance_m`, which is `OPEN_CLEARANCE_M` if nothing is above.
    """

    z_m: float
    x_min: float
    x_max: float
    y_min: float
    y_max: float
    clearance_m: float


@dataclass(frozen=True)
class Model:
    """The facts needed to place a model.

    Attributes:
        name: its category and a number, such as `sofa_2`.
        size_m: width, depth and height of the shipped mesh.
        elevation_m: the usual height of its bottom if it hangs on a wall or from a ceiling, else 0.
        surfaces: largest first.
        tintable: whether `tinted_materials` changes it.
        shadow_margin_m: how far `shadow_texture` reaches past the footprint on each side.
        digest: the SHA-256 of its file.
        contains: other categories that are visibly built in, such as the pillows of a bed.
        style: for a model from a parametric maker, how it is constructed, such as `pedestal`.
    """

    name: str
    category: str
    size_m: Vec3
    elevation_m: float
    surfaces: tuple[Surface, ...]
    tintable: bool
    shadow_margin_m: float
    triangle_count: int
    digest: str
    contains: tuple[str, ...] = ()
    style: str = ""


@dataclass(frozen=True)
class Finish:
    """A tileable texture for walls or floors that repeats every `tile_m`. `digest` is its file's SHA-256."""

    name: str
    kind: FinishKind
    tile_m: float
    digest: str


@dataclass(frozen=True, eq=False)
class Edition:
    """A fixed part of the library. Whatever draws at random draws on one, so that new models move nothing."""

    models: Mapping[str, Model]
    finishes: Mapping[str, Finish]

    @cached_property
    def categories(self) -> dict[str, tuple[Model, ...]]:
        """Each category's models, in the order of their numbers."""
        return {name: tuple(group) for name, group in groupby(self.models.values(), lambda m: m.category)}


@cache
def edition(key: int | str) -> Edition:
    """The models and finishes that `edition_KEY.txt` lists. The file never changes once released."""
    listed = set(read_data(f"edition_{key}.txt").decode().split())
    return Edition(
        {name: model for name, model in catalogue().items() if name in listed},
        {name: finish for name, finish in finishes().items() if name in listed},
    )


@cache
def catalogue() -> Mapping[str, Model]:
    """Every model, by name, in the order of their categories. It grows, so draw from an `edition`."""
    return MappingProxyType({entry["name"]: _model(entry) for entry in _index()["models"]})


@cache
def finishes() -> Mapping[str, Finish]:
    """Every finish, by name."""
    return MappingProxyType({entry["name"]: Finish(**entry) for entry in _index()["finishes"]})


def models_of(category: str) -> tuple[Model, ...]:
    """A category's models in edition 1, in the order of their numbers."""
    return look_up(edition(1).categories, category, "category")


@cache
def category_codes() -> Mapping[str, int]:
    """Each category's code, from 1. Codes never change, since trained policies depend on them."""
    names = read_data("categories.txt").decode().split()
    return MappingProxyType({name: code for code, name in enumerate(names, start=1)})


def look_up(entries: Mapping[str, _Entry], name: str, noun: str) -> _Entry:
    """`entries[name]`, or an error that suggests near names."""
    if name not in entries:
        raise SceneError(f"The model library has no {noun} {name!r}.{did_you_mean(str(name), entries)}")
    return entries[name]


def read_data(path: str) -> bytes:
    """A shipped file, by its path under the data folder."""
    try:
        return (DATA / path).read_bytes()
    except OSError as error:
        raise SceneError(f"Cannot read {DATA / path}: {error.strerror}. {REINSTALL}") from error


@cache
def _index() -> dict[str, Any]:
    try:
        index = json.loads(read_data("index.json"))
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise SceneError(f"{DATA / 'index.json'} is damaged. {REINSTALL}") from error
    if index["version"] != INDEX_VERSION:
        raise SceneError(f"{DATA / 'index.json'} is of version {index['version']}, not 1. {REINSTALL}")
    return index


def _model(entry: dict[str, Any]) -> Model:
    tuples: dict[str, Any] = {key: tuple(entry[key]) for key in ("size_m", "contains")}
    tuples["surfaces"] = tuple(Surface(*numbers) for numbers in entry["surfaces"])
    return Model(**(entry | tuples))
