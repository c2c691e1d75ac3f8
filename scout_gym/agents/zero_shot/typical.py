"""How large household things usually are, and where they rest."""

import csv
import functools
from importlib import resources
from typing import NamedTuple


class Typical(NamedTuple):
    length_m: float
    width_m: float
    height_m: float
    rests: str
    """On the `floor`, `raised` off it, `high` up, or `any` of these."""


@functools.cache
def typical_sizes() -> dict[str, Typical]:
    lines = resources.files(__package__).joinpath("typical_sizes.txt").read_text().splitlines()
    rows = csv.reader(line for line in lines if not line.startswith("#"))
    return {name: Typical(int(x) / 100, int(y) / 100, int(z) / 100, rests) for name, x, y, z, rests in rows}


@functools.cache
def typical_size(name: str) -> Typical | None:
    """That of the longest ending that is known, so a kitchen chair is a chair, and a beanbag a bean bag."""
    known = {known.replace(" ", ""): typical for known, typical in typical_sizes().items()}
    words = name.split()
    return next(filter(None, (known.get("".join(words[n:])) for n in range(len(words)))), None)
