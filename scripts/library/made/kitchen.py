"""Pans, crockery and food."""

import numpy as np

from scout_gym.world.mesh import Material
from scripts.library.colours import BODY, plain, textured
from scripts.library.made.canvas import Canvas
from scripts.library.made.shapes import (
    BLACK,
    STEEL,
    WHITE,
    Models,
    arc,
    around,
    ball,
    box,
    lathe,
    numbered,
    panel,
    tube,
)
from scripts.library.soup import Soup, join


def models() -> Models:
    pans = [_pan(0.13, 0.045, plain("#45474c"), BLACK), _pan(0.12, 0.05, plain("#b5382c"), BLACK)]
    yield from numbered("frying_pan", pans)
    yield from numbered(
        "saucepan", [_pan(0.09, 0.1, STEEL, STEEL), _pan(0.085, 0.09, plain("#bd7446"), STEEL)]
    )
    yield from numbered("cereal_box", [_cereal("CORN\nFLAKES", "#d9442e"), _cereal("OAT\nRINGS", "#2f6db5")])
    yield from numbered("tin_can", [_can("SOUP", "#c9372c", "#f07a5a"), _can("PEAS", "#35783b", "#a4cf62")])
    yield from numbered("egg", [_egg()])
    yield from numbered("tomato", [_tomato()])
    yield from numbered("mug", [_mug(BODY), _mug(plain("#2f6f8f"))], first=2)
    yield from numbered("bowl", [_bowl(BODY), _bowl(plain("#c8683f"))], first=2)
    yield from numbered("cooking_pot", [_casserole(plain("#c5482f"))], first=2)
    yield from numbered("ladle", [_ladle()])


def _ladle() -> Soup:
    scoop = lathe(arc(0.045, -90, 0, 6)[:, ::2], STEEL, 16)
    stem = tube([(0, 0.044, -0.002), (0, 0.06, 0.02), (0, 0.1, 0.035), (0, 0.19, 0.045)], 0.004, STEEL)
    grip = tube([(0, 0.18, 0.044), (0, 0.29, 0.054)], (0.007, 0.009), BLACK)
    return join(scoop, stem, grip).turned(-20, "x")


def _casserole(enamel: Material) -> Soup:
    body = [(0, 0), (0.105, 0), (0.12, 0.015), (0.125, 0.11), (0.13, 0.112), (0.13, 0.122)]
    lid = [(0.115, 0.125), (0.07, 0.143), (0, 0.15)]
    knob = lathe([(0.01, 0.148), (0.01, 0.16), (0.022, 0.165), (0.022, 0.174), (0, 0.176)], BLACK, 12)
    handle = tube(arc(0.04, -90, 90, 7), 0.007, enamel).turned(90, "x").moved(x=0.116, z=0.095)
    return join(lathe(body + lid, enamel, 24), knob, around(handle, 2))


def _pan(radius: float, height: float, outside: Material, inside: Material) -> Soup:
    foot = radius * (0.8 if height < radius / 2 else 0.97)
    wall = np.array([(0, 0), (foot - 0.01, 0), (foot, 0.008), (radius, height)])
    lining = np.vstack([wall[-1], wall[::-1] * (0.96, 0.92) + (0, 0.08 * height)])
    grip = [
        (radius - 0.003, 0, height - 0.012),
        (radius + 0.04, 0, height),
        (radius + 0.17, 0, height + 0.018),
    ]
    return join(lathe(wall, outside, 24), lathe(lining, inside, 24), tube(grip, (0.007, 0.01, 0.012), BLACK))


def _cereal(name: str, colour: str) -> Soup:
    front = Canvas(192, 128, colour)
    front.text(0.5, 0.22, name, 0.15, "#fff6dc")
    front.sector((0.1, 0.42, 0.9, 0.92), 0, 180, "#f4f4f0")
    front.ellipse((0.1, 0.57, 0.9, 0.76), "#fffdf4")
    rng = np.random.default_rng(0)
    for u, v in rng.normal((0.5, 0.64), (0.14, 0.03), (70, 2)):
        front.disc(u, v, 0.04, rng.choice(["#e9b23f", "#d4952b", "#f3cb66"]))
    carton = box(0.19, 0.065, 0.28, plain(colour))
    face = panel(0.19, 0.28, textured(front.picture())).moved(y=-0.0325)
    return join(carton.select(np.abs(carton.area_vectors[:, 1]) < 1e-9), around(face, 2))


def _can(name: str, colour: str, food: str) -> Soup:
    label = Canvas(64, 128, colour)
    label.rectangle((0, 0.1, 1, 0.42), "#f5efdc")
    for u in (0, 0.5, 1):
        label.text(u, 0.26, name, 0.18, colour)
        label.disc(u, 0.7, 0.09, food)
    end = lathe([(0, 0.003), (0.035, 0.003), (0.035, 0), (0.038, 0), (0.037, 0.005)], STEEL, 16)
    side = lathe([(0.037, 0.005), (0.037, 0.105)], textured(label.picture()), 16)
    return join(end, side, end.turned(180, "x").moved(z=0.11))


def _egg() -> Soup:
    angles = np.linspace(0, np.pi, 11)
    profile = np.column_stack([0.022 * np.sin(angles) * (1 + 0.14 * np.cos(angles)), -0.029 * np.cos(angles)])
    return lathe(profile, plain("#e6bf98"), 14).turned(90, "y")


def _tomato() -> Soup:
    angles, green = np.linspace(0, np.pi, 11), plain("#44742f")
    heights = 0.032 * (1 - np.cos(angles)) - 0.007 * np.exp(-(((np.pi - angles) / 0.4) ** 2))
    fruit = lathe(np.column_stack([0.038 * np.sin(angles), heights]), plain("#d63a26"), 16)
    leaf = ball(1, green, 6).scaled((0.012, 0.0035, 0.0012)).turned(-10, "y").moved(x=0.01, z=0.059)
    return join(fruit, around(leaf, 5), tube([(0, 0, 0.056), (0.002, 0, 0.07)], 0.002, green, 5))


def _mug(glaze: Material) -> Soup:
    outside = lathe([(0, 0), (0.036, 0), (0.042, 0.008), (0.043, 0.095)], glaze, 18)
    inside = lathe([(0.043, 0.095), (0.039, 0.095), (0.037, 0.01), (0, 0.008)], WHITE, 18)
    return join(outside, inside, tube(arc(0.028, -90, 90, 8), 0.006, glaze).moved(x=0.0415, z=0.05))


def _bowl(glaze: Material) -> Soup:
    wall = np.array([(0, 0), (0.035, 0), (0.036, 0.006), (0.058, 0.02), (0.075, 0.044), (0.082, 0.07)])
    lining = [wall[-1], (0.078, 0.07), (0.071, 0.045), (0.055, 0.024), (0.03, 0.011), (0, 0.008)]
    return join(lathe(wall, glaze, 22), lathe(np.array(lining), WHITE, 22))
