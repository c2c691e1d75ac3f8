"""Screens and other electronics, and what hangs in a frame."""

from dataclasses import replace

import numpy as np

from scout_gym.world.mesh import Material
from scripts.library.colours import plain, textured
from scripts.library.made import art, wall
from scripts.library.made.canvas import Canvas
from scripts.library.made.shapes import BLACK, STEEL, arc, ball, box, cylinder, mapped_from_above, panel, tube
from scripts.library.makers.design import MUTED, PALE, Design, maker
from scripts.library.makers.parts import DARK, disc, mirrored, rod, spaced
from scripts.library.soup import Soup, join

_SCENES = {
    "mountains": art.mountains,
    "seascape": art.seascape,
    "circles": art.quarter_circles,
    "branches": art.branches,
    "skyline": art.skyline,
    "marbling": art.marbling,
}


def _picture(d: Design, width: float, height: float, scene: str = "") -> Material:
    colours = d.pick(art.DUSK, art.COAST, art.FOREST, art.DESERT, art.POSTER)
    rows, columns = (round(128 * side / max(width, height)) for side in (height, width))
    draw = _SCENES[scene or d.pick("mountains", "seascape", "branches")]
    return textured(draw(d.rng, rows, columns, [d.colour([colour]) for colour in colours]))


def _screen(d: Design, width: float, depth: float, case: Material, on_chance: float = 0.4) -> Soup:
    """A display in its case, switched on or off."""
    height, bezel = width * d.uniform(0.56, 0.62), d.uniform(0.008, 0.022)
    shown = replace(_picture(d, width, height), unlit=True) if d.chance(on_chance) else plain("#1d2229")
    return join(
        box(width, depth, height, case),
        panel(width - 2 * bezel, height - 2 * bezel, shown).moved(y=-depth / 2 - 0.001, z=bezel),
    )


def _on_stand(d: Design, width: float, lift: float) -> Soup:
    case = d.pick(DARK, DARK, STEEL)
    stand = join(box(width * 0.36, 0.18, 0.012, case), box(0.06, 0.02, lift + 0.1, case).moved(y=0.03))
    if d.style == "feet":
        stand = mirrored(
            tube([(0, -0.1, 0.008), (0, 0, lift + 0.01), (0, 0.1, 0.008)], 0.009, case, 5).moved(
                x=width * 0.36
            )
        )
    if d.style == "disc":
        stand = join(cylinder(0.1, 0.012, case, 14), cylinder(0.018, lift + 0.1, case, 8).moved(y=0.035))
    return join(stand, _screen(d, width, 0.04, case).moved(z=lift))


@maker("plate", "feet")
def tv(d: Design) -> Soup:
    return _on_stand(d, d.uniform(0.8, 1.1), d.uniform(0.05, 0.08))


@maker(elevation_m=0.95)
def wall_tv(d: Design) -> Soup:
    screen = _screen(d, d.uniform(0.95, 1.25), 0.045, DARK, on_chance=0)  # Or it would pass for a painting.
    return join(screen, box(0.4, 0.04, 0.3, BLACK).moved(y=0.04, z=0.12))


@maker("plate", "disc")
def monitor(d: Design) -> Soup:
    return _on_stand(d, d.uniform(0.46, 0.6), d.uniform(0.09, 0.14))


def _keys(width: float, depth: float, columns: int, rows: int, case: str) -> Soup:
    """A level face with a grid of keys."""
    canvas = Canvas(8 * rows, 8 * columns, case)
    for row, column in np.ndindex(rows, columns):
        corners = (column + 0.15) / columns, (row + 0.15) / rows, (column + 0.8) / columns, (row + 0.8) / rows
        canvas.rectangle(corners, "#e4e4e2" if case < "#8" else "#303236")
    return panel(width, depth, textured(canvas.picture())).turned(-90, "x").moved(y=-depth / 2)


@maker()
def laptop(d: Design) -> Soup:
    width, colour = d.uniform(0.29, 0.36), d.colour(("#b4b8bd", "#4a4d54", "#c9b8a4"))
    depth, case = width * 0.68, plain(colour)
    lid = _screen(d, width, 0.008, case).turned(-d.uniform(8, 25), "x").moved(y=depth / 2, z=0.014)
    keys = _keys(width * 0.88, depth * 0.45, 13, 5, colour).moved(y=depth * 0.16, z=0.017)
    return join(
        box(width, depth, 0.016, case),
        lid,
        keys,
        box(0.09, 0.055, 0.001, DARK).moved(y=-depth * 0.3, z=0.016),
    )


@maker(count=2)
def keyboard(d: Design) -> Soup:
    width, colour = d.uniform(0.34, 0.43), d.colour(("#b4b8bd", "#3a3c40"))
    return join(
        box(width, 0.135, 0.018, plain(colour)), _keys(width - 0.015, 0.12, 17, 5, colour).moved(z=0.019)
    )


@maker(count=2)
def remote_control(d: Design) -> Soup:
    length = d.uniform(0.15, 0.2)
    return join(
        box(0.046, length, 0.018, DARK, 0.004), _keys(0.034, length * 0.75, 3, 8, "#33353a").moved(z=0.019)
    )


@maker("bookshelf tower")
def speaker(d: Design) -> Soup:
    width, tower = d.uniform(0.14, 0.2), d.style == "tower"
    height, depth = d.uniform(0.75, 0.95) if tower else width * 1.6, width * 1.15
    cone = join(
        disc(width * 0.36, 0.006, STEEL), disc(width * 0.31, 0.008, BLACK), disc(width * 0.1, 0.014, STEEL, 8)
    )
    cones = [cone.moved(z=height - width * (1.1 + 0.85 * n)) for n in range(1 + tower)]
    face = join(
        panel(width - 0.016, height - 0.016, DARK).moved(y=-0.001, z=0.008),
        cone.scaled(0.45).moved(z=height - width * 0.35),
        *cones,
    )
    return join(box(width, depth, height, d.wood()), face.moved(y=-depth / 2))


@maker()
def radio(d: Design) -> Soup:
    width, depth, height = d.uniform(0.2, 0.28), d.uniform(0.08, 0.11), d.uniform(0.12, 0.16)
    grille = (
        _keys(width * 0.45, height * 0.7, 8, 8, "#3a3c40")
        .turned(90, "x")
        .moved(-width * 0.2, -0.001, height / 2)
    )
    dial = panel(width * 0.3, 0.025, plain("#efe2b8")).moved(width * 0.25, -0.001, height * 0.62)
    knobs = [
        disc(0.013, 0.012, STEEL, 8).moved(x=width * 0.25 + x, z=height * 0.3)
        for x in spaced(2, width * 0.34)
    ]
    handle = tube(arc(1, 0, 180, 7) * (width * 0.35, 1, 0.04), 0.006, DARK, 5).moved(z=height - 0.004)
    return join(
        box(width, depth, height, d.pick(d.wood(), d.paint()), 0.008),
        join(grille, dial, *knobs).moved(y=-depth / 2),
        handle,
    )


def _dial(d: Design) -> Material:
    canvas, ink = Canvas(96, 96, d.colour(PALE)), "#26272b"
    for angle in np.arange(12) * np.pi / 6:
        canvas.disc(0.5 + 0.42 * np.sin(angle), 0.5 + 0.42 * np.cos(angle), 0.025, ink)
    for length in (0.24, 0.36):
        angle = d.uniform(0, 2 * np.pi)
        canvas.line((0.5, 0.5, 0.5 + length * np.sin(angle), 0.5 + length * np.cos(angle)), 0.035, ink)
    return textured(canvas.picture())


@maker("bells", "digital")
def alarm_clock(d: Design) -> Soup:
    case, radius = d.paint(), d.uniform(0.042, 0.055)
    if d.style == "digital":
        face = Canvas(32, 64, "#15181a")
        face.text(0.5, 0.5, f"{d.integer(5, 11)}:{d.integer(10, 59)}", 0.7, d.pick("#ff5a48", "#6fe89a"))
        display = panel(2.3 * radius, radius, replace(textured(face.picture()), unlit=True))
        return join(
            box(2.8 * radius, 0.06, 1.5 * radius, case, 0.008), display.moved(y=-0.031, z=0.25 * radius)
        )
    face = mapped_from_above(cylinder(radius * 0.86, 0.047, _dial(d), 14)).turned(90, "x")
    bell = ball(radius * 0.4, STEEL, 8).scaled((1, 1, 0.6)).moved(y=-0.022, z=radius).turned(32, "y")
    foot = rod((0, -0.022, 0), (radius * 0.8, -0.022, -radius * 1.15), 0.005, STEEL)
    return join(disc(radius, 0.045, case, 14), face.moved(y=-0.0005), mirrored(join(bell, foot)))


@maker("round", "square", elevation_m=1.8)
def wall_clock(d: Design) -> Soup:
    radius, frame = d.uniform(0.13, 0.19), d.pick(d.wood(), d.metal(), d.paint())
    return (
        wall.round_framed(radius, _dial(d), frame)
        if d.style == "round"
        else wall.framed(1.8 * radius, 1.8 * radius, _dial(d), frame)
    )


@maker("oblong", "oval", elevation_m=1.2)
def mirror(d: Design) -> Soup:
    width, height, frame = d.uniform(0.42, 0.6), d.uniform(0.58, 0.75), d.pick(d.wood(), d.metal())
    if d.style == "oval":
        return wall.round_framed(width / 2, wall.mirror_glass(), frame).scaled((1, 1, height / width))
    return wall.framed(width, height, wall.mirror_glass(), frame)


@maker("mountains seascape circles branches", "skyline marbling", count=8, elevation_m=1.25)
def painting(d: Design) -> Soup:
    width, height = d.uniform(0.45, 0.9), d.uniform(0.45, 0.7)
    return wall.framed(width, height, _picture(d, width, height, d.style), d.pick(d.wood(), d.metal()))


@maker()
def photo_frame(d: Design) -> Soup:
    width, height = d.pick((0.14, 0.19), (0.19, 0.15)) * np.array(d.uniform(0.9, 1.15))
    frame = d.pick(d.wood(), d.metal(), d.paint(MUTED))
    front = join(
        box(width, 0.014, height, frame),
        panel(width - 0.03, height - 0.03, _picture(d, width, height)).moved(y=-0.008, z=0.015),
    )
    return join(front.turned(-14, "x"), rod((0, 0.035, height * 0.6), (0, 0.085, 0.002), 0.005, DARK))
