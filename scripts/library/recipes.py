"""The model list, models.toml."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Recipe:
    """How one model is made. Parts are named by patterns that match an OBJ group or material.

    Attributes:
        source: `PACK/MODEL` in the package; empty for a model that this script draws.
        keep: the only parts to keep.
        drop: parts to leave out.
        paint: a plain colour for some parts, as `#rrggbb`, or `#rrggbbaa` for glass.
        textures: image files for materials whose own path is broken.
        tint: the parts that a home may repaint, which are made plain white.
        turn_deg: rotations about X, Y and Z, in that order.
        scale: a factor on the catalogue's size.
        size_m: an exact width, depth and height.
        elevation_m: the mounting height, for what hangs.
        detail: divides the error bound and multiplies the triangle budget.
        contains: other categories that stay visibly built in.
        split: its part of edition 2, which is `train`, `val` or `test`. Other models have none.
        style: for a model from a parametric maker, how it is constructed.
    """

    name: str
    source: str = ""
    keep: Sequence[str] = ("*",)
    drop: Sequence[str] = ()
    paint: Mapping[str, str] = field(default_factory=dict)
    textures: Mapping[str, str] = field(default_factory=dict)
    tint: Sequence[str] = ()
    turn_deg: Sequence[float] = (0.0, 0.0, 0.0)
    scale: float = 1.0
    size_m: Sequence[float] = ()
    elevation_m: float = 0.0
    detail: float = 1.0
    contains: Sequence[str] = ()
    split: str = ""
    style: str = ""

    @property
    def category(self) -> str:
        return self.name.rpartition("_")[0]


def read_recipes() -> list[Recipe]:
    """The recipes of the models that come from the package."""
    table = tomllib.loads(Path(__file__).with_name("models.toml").read_text(encoding="utf-8"))
    return [Recipe(name, **keys) for name, keys in table.items()]
