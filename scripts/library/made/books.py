"""Closed books: lying, stacked and standing in a row."""

import numpy as np

from scripts.library.colours import plain, textured
from scripts.library.made.canvas import Canvas
from scripts.library.made.shapes import Models, box, numbered, panel
from scripts.library.soup import Soup, join

_PAGES = plain("#efe8d4")
_GILT = "#eadba8"
_BOARD_M = 0.003
# Title, colour, and width, height and thickness in metres.
_BOOKS = (
    ("THE LONG\nRIVER", "#8f2d2a", 0.16, 0.235, 0.04),
    ("STAR\nATLAS", "#24426b", 0.2, 0.26, 0.035),
    ("GARDEN\nBIRDS", "#2f6148", 0.15, 0.22, 0.045),
    ("WINTER\nSOUPS", "#c07a26", 0.17, 0.23, 0.035),
    ("SHORT\nSTORIES", "#523a63", 0.14, 0.205, 0.038),
    ("OLD\nHARBOURS", "#2b7680", 0.15, 0.21, 0.03),
)


def models() -> Models:
    books = [_book(*book) for book in _BOOKS]
    yield from numbered("book", books[:4])
    stacks = [_stack([books[i] for i in pick]) for pick in ((1, 0, 5), (3, 2, 5, 4))]
    yield from numbered("book_stack", stacks, contains=["book"])
    rows = ((1, 0, 3, 2, 5, 4), (2, 4, 0, 5, 3, 1, 0, 2, 4))
    yield from numbered("book_row", [_row([books[i] for i in pick]) for pick in rows], contains=["book"])


def _book(title: str, colour: str, width: float, height: float, thickness: float) -> Soup:
    """Face up, with its spine towards -X."""
    cover, spine = Canvas(128, 96, colour), Canvas(16, 128, colour)
    cover.text(0.5, 0.3, title, 0.11, _GILT)
    cover.disc(0.5, 0.68, 0.17, _GILT)
    cover.disc(0.56, 0.65, 0.14, colour)
    spine.text(0.5, 0.5, title.replace("\n", " "), 0.6, _GILT)
    for end in (0.06, 0.92):
        cover.rectangle((0.1, end, 0.9, end + 0.012), _GILT)
        spine.rectangle((end, 0, end + 0.02, 1), _GILT)
    cloth = plain(colour)
    boards = box(width, height, _BOARD_M, cloth)
    back = box(_BOARD_M, height, thickness, cloth).moved(x=-(width + _BOARD_M) / 2)
    top = boards.moved(z=thickness - _BOARD_M)
    return join(
        boards,
        top.select(top.area_vectors[:, 2] <= 0),
        back.select(back.area_vectors[:, 0] >= 0),
        panel(width, height, textured(cover.picture())).turned(-90, "x").moved(y=-height / 2, z=thickness),
        panel(height, thickness, textured(spine.picture())).turned(-90).moved(x=-width / 2 - _BOARD_M),
        box(width - 0.004, height - 0.008, thickness - 2 * _BOARD_M, _PAGES).moved(x=-0.002, z=_BOARD_M),
    )


def _stack(books: list[Soup]) -> Soup:
    bottoms = np.cumsum([0, *(book.size_m[2] for book in books)])
    turns = (90, 97, 84, 93)
    return join(*(book.turned(turn).moved(z=z) for book, turn, z in zip(books, turns, bottoms, strict=False)))


def _row(books: list[Soup]) -> Soup:
    standing = [book.turned(90, "x").turned(90).grounded() for book in books]
    rights = np.cumsum([book.size_m[0] + 0.001 for book in standing])
    return join(
        *(b.moved(x - b.size_m[0] / 2, b.size_m[1] / 2) for b, x in zip(standing, rights, strict=True))
    )
