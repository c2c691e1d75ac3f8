"""Parametric makers: each draws models of one category, whose shape, parts and finish vary by seed."""

from collections.abc import Iterator

from scripts.library.makers import (  # noqa: F401 - Importing them registers their makers.
    belongings,
    boxes,
    cabinets,
    fixtures,
    lamps,
    plants,
    screens,
    seats,
    tables,
    vessels,
)
from scripts.library.makers.design import MAKERS
from scripts.library.recipes import Recipe
from scripts.library.soup import Soup


def parametric_models() -> Iterator[tuple[Recipe, Soup]]:
    """Every maker's models, for every split."""
    for maker in MAKERS:
        for recipe, design in maker.designs():
            soup = maker.make(design)
            yield recipe, soup.with_materials(soup.materials)
