"""Books, boxes and bags."""

from dataclasses import replace

import numpy as np

from scout_gym.world.mesh import Material
from scripts.library.colours import plain, textured
from scripts.library.made.canvas import Canvas
from scripts.library.made.shapes import BLACK, STEEL, WHITE, arc, at_corners, box, lathe, panel, tube
from scripts.library.makers.design import BRIGHT, MUTED, PALE, Design, maker
from scripts.library.makers.parts import DARK, disc, mirrored, rod
from scripts.library.soup import Soup, join

_PAGES = "#efe8d4"
_TITLES = ("POEMS", "ATLAS", "RIVERS", "BAKING", "STARS", "TRAVELS", "FABLES", "GARDENS")
_SPINE_PX = 12


def _books(d: Design, count: int) -> list[Soup]:
    """Upright, spines to the front. They share one texture, with a strip for each and one of paper."""
    canvas, strip, books = Canvas(64, _SPINE_PX * (count + 1), _PAGES), 1 / (count + 1), []
    for left in strip * np.arange(count):
        ink, top = d.colour(PALE), d.uniform(0.15, 0.3)
        canvas.rectangle((left, 0, left + strip, 1), d.colour(BRIGHT + MUTED))
        canvas.rectangle((left + 0.35 * strip, top, left + 0.6 * strip, top + d.uniform(0.2, 0.4)), ink)
        canvas.rectangle((left, 0.8, left + strip, d.uniform(0.81, 0.86)), ink)
    covers, tall = textured(canvas.picture()), d.uniform(0.2, 0.25)
    for left in strip * np.arange(count):
        height = tall * d.uniform(0.82, 1.1)
        block = box(d.uniform(0.022, 0.046), 0.68 * height, height, covers)
        normals, uvs = block.area_vectors, np.full_like(block.uvs, 1 - strip / 2)
        spine, boards = normals[:, 1] < -1e-9, np.abs(normals[:, 0]) > 1e-9
        uvs[spine] = block.uvs[spine] * (0.8 * strip, 1) + (left + 0.1 * strip, 0)
        uvs[boards] = left + strip / 2, 0.06
        books.append(replace(block, uvs=uvs).moved(y=0.34 * height))
    return books


@maker("upright", "leaning", count=10, contains="book")
def book_row(d: Design) -> Soup:
    placed, x, books = [], 0.0, _books(d, d.integer(4, 13))
    for upright in books:
        leans = d.style == "leaning" and upright is books[-1]
        standing = upright.turned(-14, "y") if leans else upright
        placed.append(standing.moved(x=x - standing.box[0, 0], z=-standing.box[0, 2]))
        x += standing.size_m[0] + 0.001
    return join(*placed)


@maker(count=6, contains="book")
def book_stack(d: Design) -> Soup:
    placed, z = [], 0.0
    for upright in _books(d, d.integer(2, 5)):
        placed.append(upright.turned(90, "y").grounded().turned(d.uniform(-9, 9)).moved(z=z))
        z += upright.size_m[0]
    return join(*placed)


@maker(count=6)
def book(d: Design) -> Soup:
    width, thickness, colour = d.uniform(0.14, 0.19), d.uniform(0.036, 0.05), d.colour(BRIGHT + MUTED)
    length, cloth = width * d.uniform(1.3, 1.5), plain(colour)
    board = box(width, length, 0.003, cloth)
    cover = (
        panel(width, length, d.label(d.pick(*_TITLES), colour))
        .turned(-90, "x")
        .moved(y=-length / 2, z=thickness + 0.001)
    )
    pages = box(width - 0.006, length - 0.008, thickness - 0.006, plain(_PAGES)).moved(z=0.003)
    spine = box(0.004, length, thickness, cloth).moved(x=-width / 2 - 0.002)
    return join(board, board.moved(z=thickness - 0.003), cover, pages, spine)


@maker()
def magazine(d: Design) -> Soup:
    cover = d.label(d.pick("TRAVEL", "FOOD", "HOME", "SPORT"), d.colour(BRIGHT))
    width, length = d.uniform(0.19, 0.22), d.uniform(0.26, 0.29)
    return join(
        box(width, length, 0.007, WHITE),
        panel(width, length, cover).turned(-90, "x").moved(y=-length / 2, z=0.008),
    )


@maker()
def binder(d: Design) -> Soup:
    width, height, card = d.uniform(0.05, 0.08), d.uniform(0.29, 0.315), d.paint()
    spine = join(
        panel(width * 0.66, 0.13, WHITE).moved(y=-0.001, z=height * 0.5),
        disc(0.013, 0.002, BLACK, 8).moved(z=0.06),
    )
    pages = box(width - 0.008, 0.25, 0.002, WHITE).moved(z=height)
    return join(box(width, 0.265, height, card), spine.moved(y=-0.1325), pages)


@maker("taped", "open", count=6)
def cardboard_box(d: Design) -> Soup:
    width, depth, height = d.uniform(0.32, 0.5), d.uniform(0.26, 0.38), d.uniform(0.2, 0.36)
    card = d.paint(("#b98f5e", "#c7a273"))
    carton = box(width, depth, height, card)
    label = panel(0.1, 0.07, WHITE).moved(width * d.uniform(-0.25, 0.25), -depth / 2 - 0.001, height * 0.35)
    if d.style == "taped":
        return join(carton, label, box(width + 0.003, 0.05, 0.07, plain("#8f6a3c")).moved(z=height - 0.0685))
    flap = panel(depth, 0.11, card).turned(d.uniform(25, 55), "x").turned(90).moved(x=width / 2, z=height)
    return join(carton.select(carton.area_vectors[:, 2] <= 1e-9), label, mirrored(flap))


def _lidded(d: Design, width: float, depth: float, height: float, words: str = "") -> Soup:
    colour = d.colour(MUTED)
    lid = box(width + 0.01, depth + 0.01, 0.03, d.paint(MUTED + PALE)).moved(z=height - 0.028)
    tag = panel(0.09, height * 0.5, d.label(words, colour) if words else DARK).moved(
        y=-depth / 2 - 0.001, z=height * 0.15
    )
    return join(
        box(width, depth, height, plain(colour)),
        lid,
        tag if words else tag.scaled((1, 1, 0.3)).moved(z=height * 0.5),
    )


@maker()
def shoe_box(d: Design) -> Soup:
    return _lidded(d, d.uniform(0.28, 0.33), d.uniform(0.17, 0.2), d.uniform(0.1, 0.125), "SHOES")


@maker(count=6)
def storage_bin(d: Design) -> Soup:
    return _lidded(d, d.uniform(0.22, 0.36), d.uniform(0.21, 0.25), d.uniform(0.17, 0.25))


@maker()
def gift_box(d: Design) -> Soup:
    width, depth, height, ribbon = (
        d.uniform(0.12, 0.2),
        d.uniform(0.11, 0.17),
        d.uniform(0.08, 0.14),
        d.paint(),
    )
    bow = mirrored(tube(arc(0.02, 0, 360, 7), 0.005, ribbon, 4).moved(x=0.02, z=height + 0.018))
    bands = (
        box(width + 0.003, 0.02, height + 0.0015, ribbon),
        box(0.02, depth + 0.003, height + 0.002, ribbon),
    )
    return join(box(width, depth, height, d.pattern(BRIGHT)), *bands, bow)


@maker()
def tissue_box(d: Design) -> Soup:
    width, height = d.pick((d.uniform(0.2, 0.24), 0.08), (d.uniform(0.11, 0.13), 0.125))
    tissue = lathe([(0.4, 0), (1, 0.75), (0.2, 1)], WHITE, 5).scaled((0.04, 0.015, d.uniform(0.04, 0.06)))
    return join(
        box(width, 0.115, height, d.pattern()), join(box(0.07, 0.03, 0.001, DARK), tissue).moved(z=height)
    )


def _carton(width: float, depth: float, height: float, label: Material) -> Soup:
    """A box whose label reads the right way round on all four sides."""
    carton = box(width, depth, height, label)
    normals = carton.area_vectors
    carton.uvs[(normals[:, 1] > 1e-9) | (normals[:, 0] < -1e-9), :, 0] *= -1
    carton.uvs[np.abs(normals[:, 2]) > 1e-9] = 0.05
    return carton


@maker()
def cereal_box(d: Design) -> Soup:
    label = d.label(d.pick("MUESLI", "OATS", "CEREAL", "BRAN"), d.colour(BRIGHT))
    return _carton(d.uniform(0.16, 0.2), d.uniform(0.055, 0.075), d.uniform(0.23, 0.29), label)


@maker(count=2)
def milk_carton(d: Design) -> Soup:
    side, height = d.uniform(0.07, 0.09), d.uniform(0.16, 0.2)
    gable = box(side - 0.002, side / 2**0.5, side / 2**0.5, WHITE).moved(z=-side / 8**0.5).turned(45, "x")
    return join(_carton(side, side, height, d.label("MILK", d.colour(BRIGHT[3:7]))), gable.moved(z=height))


@maker("trolley", "case")
def suitcase(d: Design) -> Soup:
    shell, depth = d.paint(MUTED + BRIGHT), d.uniform(0.18, 0.25)
    width, height = d.uniform(0.36, 0.44), d.uniform(0.5, 0.62)
    if d.style == "case":
        width, height = height, width
        fittings = join(
            tube(arc(0.05, 0, 180, 6), 0.009, BLACK, 5).moved(z=height),
            mirrored(box(0.03, depth + 0.006, height + 0.005, plain("#5a3c29")).moved(x=width * 0.3)),
        )
    else:
        handle = join(
            mirrored(rod((0.08, 0, 0), (0.08, 0, 0.2), 0.007, STEEL)),
            box(0.19, 0.025, 0.025, BLACK).moved(z=0.2),
        )
        wheels = at_corners(disc(0.025, 0.02, BLACK, 8).moved(y=0.01, z=-0.02), width * 0.38, depth * 0.3)
        fittings = join(handle.moved(y=depth * 0.3, z=height - 0.01), wheels)
    return join(
        box(width, depth, height, shell, 0.025),
        box(width + 0.003, 0.01, height - 0.05, BLACK).moved(z=0.025),
        fittings,
    )


@maker()
def backpack(d: Design) -> Soup:
    width, depth, height, cloth = (
        d.uniform(0.27, 0.33),
        d.uniform(0.15, 0.19),
        d.uniform(0.36, 0.44),
        d.paint(),
    )
    pocket = box(width * 0.72, 0.08, height * 0.42, d.pick(cloth, d.paint(MUTED)), 0.02).moved(
        y=-depth / 2 - 0.01, z=0.04
    )
    strap = (
        tube(arc(1, -90, 90, 6) * (0.07, 1, height * 0.36), 0.012, DARK, 4)
        .turned(90)
        .moved(width * 0.22, depth / 2 - 0.01, height / 2)
    )
    zip_line = box(width * 0.55, 0.004, 0.008, DARK).moved(y=-depth / 2 - 0.051, z=height * 0.36)
    loop = tube(arc(0.035, 0, 180, 5), 0.006, DARK, 4).moved(z=height - 0.005)
    return join(box(width, depth, height, cloth, 0.05), pocket, zip_line, mirrored(strap), loop)
