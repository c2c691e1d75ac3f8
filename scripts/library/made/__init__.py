"""What the package lacks, drawn by code: simple models, their pictures, and the finishes."""

from collections.abc import Iterator

from scripts.library.made import bathroom, books, furniture, kitchen, lamps, office, soft, wall
from scripts.library.recipes import Recipe
from scripts.library.soup import Soup


def made_models() -> Iterator[tuple[Recipe, Soup]]:
    """Every model that is drawn by code."""
    for module in (bathroom, books, furniture, kitchen, lamps, office, soft, wall):
        yield from module.models()
