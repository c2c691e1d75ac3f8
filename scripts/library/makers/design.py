"""What a maker is handed, and how makers are registered."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from scout_gym.world.mesh import Material
from scripts.library.colours import BODY, plain, textured
from scripts.library.made.canvas import Canvas, wood
from scripts.library.recipes import Recipe
from scripts.library.soup import Soup

T = TypeVar("T")

BRIGHT = ("#c8443a", "#e08a34", "#e6bf45", "#5a9a58", "#2f8f8c", "#3d78b8", "#2d4673", "#8560a8", "#cf6f93")
MUTED = ("#b5705a", "#c9a257", "#7f9a76", "#5f858c", "#6c83a6", "#96707f", "#8b8780", "#4b5563", "#d8ccb4")
PALE = ("#f1efe8", "#ece2cc", "#d5e2e4", "#dfe5d2", "#efdcd4")
_WOODS = ("#d9bb8c", "#c49a66", "#b07f4f", "#96623c", "#6b4831", "#4d382b", "#a8957c")
_METALS = ("#b4b8bd", "#c4a05a", "#2c2d31", "#b9764a", "#6d7178")
_GLASSES = ("#7fb8c9", "#6fb39c", "#7f9fd1", "#c9a366")
_GLASS_ALPHA = "a8"
# A split's models are numbered from here, clear of the numbers that other models have.
_FIRST_NUMBERS = {"train": 101, "val": 201, "test": 301}


class Design:
    """One model's style, and the stream of draws that gives its proportions, parts and finish."""

    def __init__(self, seed: str, style: str) -> None:
        self.rng = np.random.default_rng(list(hashlib.sha256(seed.encode()).digest()))
        self.style = style

    def uniform(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def integer(self, low: int, high: int) -> int:
        """From `low` to `high`, both included."""
        return int(self.rng.integers(low, high + 1))

    def chance(self, probability: float = 0.5) -> bool:
        return self.uniform(0, 1) < probability

    def pick(self, *options: T) -> T:
        return options[self.integer(0, len(options) - 1)]

    def colour(self, palette: Sequence[str]) -> str:
        """Near one of the palette's colours."""
        channels = np.array(list(bytes.fromhex(self.pick(*palette)[1:]))) + self.integer(-8, 8)
        channels += self.rng.integers(-1, 2, 3) * (np.ptp(channels) // 12)  # Greys stay grey.
        return "#" + bytes(channels.clip(0, 255).tolist()).hex()

    def paint(self, palette: Sequence[str] = BRIGHT) -> Material:
        return plain(self.colour(palette))

    def wood(self) -> Material:
        return textured(wood(self.colour(_WOODS), self.integer(0, 999))[::2, ::2])

    def metal(self) -> Material:
        return self.paint(_METALS)

    def glass(self) -> Material:
        """Coloured, since clear glass cannot be seen without reflections."""
        return plain(self.colour(_GLASSES) + _GLASS_ALPHA)

    def board(self) -> Material:
        """Wood, or paint of the home's choosing."""
        return self.wood() if self.chance(0.65) else BODY

    def pattern(self, palette: Sequence[str] = MUTED) -> Material:
        """Stripes, checks or dots, for cloth, paper and glaze."""
        canvas, ink = Canvas(64, 64, self.colour(palette)), self.colour(PALE)
        kind, count = self.pick("stripes", "checks", "dots"), self.integer(3, 7)
        for row, column in np.ndindex(count, count):
            u, v, step = column / count, row / count, 1 / count
            if kind == "dots":
                canvas.disc(u + step / 2, v + step / 2, step / 5, ink)
            else:
                canvas.rectangle((u, v + step / 3, u + step, v + step * 0.6), ink)
            if kind == "checks":
                canvas.rectangle((u + step / 3, v, u + step * 0.6, v + step), ink)
        return textured(canvas.picture())

    def glaze(self) -> Material:
        return self.pick(self.paint(), self.paint(MUTED), self.pattern(BRIGHT), BODY)

    def label(self, words: str, colour: str, repeats: int = 1) -> Material:
        """Generic words on a band. It names no maker."""
        canvas, top = Canvas(64, 64 * repeats, colour), self.uniform(0.15, 0.35)
        canvas.rectangle((0, top, 1, top + 0.3), self.colour(PALE))
        for u in np.arange(repeats + 1) / repeats if repeats > 1 else [0.5]:
            canvas.text(u, top + 0.15, words, min(0.2, 1.3 / len(words)), "#2a2a2e")
            canvas.disc(u, top + 0.48, 0.11 / repeats, self.colour(PALE))
        return textured(canvas.picture())


Make = Callable[[Design], Soup]


@dataclass(frozen=True)
class Maker:
    """A function that draws models of one category.

    Attributes:
        styles: those of every split. With none, the whole category is held out.
        held_out: the styles that only the test split has.
        count: the models for training, and as many for the test. Validation gets half as many.
        family: makers of one family get the same seeds, so that their models of one number match.
    """

    category: str
    make: Make
    styles: Sequence[str]
    held_out: Sequence[str]
    count: int
    family: str
    elevation_m: float
    contains: Sequence[str]

    def designs(self) -> Iterator[tuple[Recipe, Design]]:
        for split, first in _FIRST_NUMBERS.items():
            styles = [*self.held_out, *self.styles] if split == "test" else self.styles
            for index in range((self.count // 2 if split == "val" else self.count) if styles else 0):
                number, style = first + index, styles[index % len(styles)]
                recipe = Recipe(
                    f"{self.category}_{number}",
                    elevation_m=self.elevation_m,
                    contains=self.contains,
                    split=split,
                    style=style,
                )
                yield recipe, Design(f"{self.family}/{number}", style)


MAKERS: list[Maker] = []


def maker(
    styles: str = "plain",
    held_out: str = "",
    count: int = 4,
    family: str = "",
    elevation_m: float = 0.0,
    contains: str = "",
) -> Callable[[Make], Make]:
    """Registers a function as the maker of the category that it is named after. Names are space-separated."""

    def register(make: Make) -> Make:
        name = make.__name__
        listed = styles.split(), held_out.split()
        MAKERS.append(Maker(name, make, *listed, count, family or name, elevation_m, contains.split()))
        return make

    return register
