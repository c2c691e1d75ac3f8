"""Fire, steam, sparks and liquids. Each has an `amount`, from 0, and most run from the origin to `tip`."""

import math

import numpy as np

from scout_gym.scenes.homes.rng import Rng
from scout_gym.tracks.guard.props.marks import haze
from scout_gym.tracks.guard.props.shapes import Solid, ball, glowing, lathe, panel, pose, rod
from scout_gym.tracks.guard.props.state import ActorState, Prop
from scout_gym.world.arrays import Array

_draws = Rng("guard/effects")
_SCATTER = np.array([[_draws.uniform(-1, 1) for _ in range(3)] for _ in range(48)])
_TONGUE = ((0, 0), (0.75, 0.08), (1, 0.25), (0.75, 0.5), (0.3, 0.78), (0, 1))


def tongue(at: Array, radius: float, height: float, lean_deg: float, colour: str) -> Solid:
    return lathe(_TONGUE, glowing(colour), 8).under(pose(at, roll=lean_deg, size=(radius, radius, height)))


def fire(state: ActorState) -> list[Solid]:
    """Flames `amount` metres high, under smoke."""
    height, parts = state.number("amount"), []
    if height <= 0:
        return []
    for number, (x, y, z) in enumerate(_SCATTER[:11]):
        flicker = math.sin(17 * state.time_s + 5 * number)
        tall = height * (0.85 + 0.2 * flicker - 0.35 * abs(x))
        for layer, colour in enumerate(("#f2440f", "#ff9a16", "#ffe65a")):
            at = height * np.array([0.4 * x, 0.15 * y - 0.07 * layer, 0])
            shrink = 1 - 0.27 * layer
            parts.append(tongue(at, 0.12 * height * shrink, tall * shrink, 9 * flicker + 6 * z, colour))
    start = np.array([0, 0.25, 0.6]) * height
    return [*parts, *_puffs(start, start * (1, 1, 3.2), 0.4 * height, "#3a3938", state.time_s)]


def steam(state: ActorState) -> list[Solid]:
    """A plume whose puffs grow to `amount` metres."""
    radius = state.number("amount")
    return _puffs(np.zeros(3), state.point("tip"), radius, "#ffffff", state.time_s) if radius > 0 else []


def _puffs(start: Array, end: Array, radius: float, colour: str, time_s: float) -> list[Solid]:
    parts = []
    for number, scatter in enumerate(_SCATTER[:18]):
        age = (number / 18 + 0.9 * time_s) % 1
        size = radius * (0.2 + 0.8 * age)
        at = start + age * (end - start) + 0.45 * size * scatter
        puff = panel((-1, 1), 0, (-1, 1), haze(colour, round(0.9 - 0.6 * age**2, 1)))
        parts.append(puff.under(pose(at, pitch=-15, size=size)))
    return parts


def sparks(state: ActorState) -> list[Solid]:
    """A shower that lands within `amount` metres of `tip`."""
    tip, spread = state.point("tip"), state.number("amount")
    arch = np.array([0, 0, 0.45 * float(np.linalg.norm(tip[:2]))])
    parts = [panel((-0.12, 0.12), -0.03, (-0.12, 0.12), haze("#fff3b0", 0.9))]
    for number, scatter in enumerate(_SCATTER):
        age, end = (0.618 * number + 2.3 * state.time_s) % 1, tip + spread * scatter * (1, 1, 0.4)
        tail, head = (end * share + arch * share * (1 - share) for share in (0.86 * age, 0.86 * age + 0.14))
        parts.append(rod(tail, head, 0.008, glowing(("#fff7c2", "#ffc21f", "#ff8a12")[number % 3])))
    return parts


def puddle(state: ActorState) -> list[Solid]:
    """Water that widens to a radius of `amount` metres."""
    tip, radius, parts = state.point("tip"), state.number("amount"), []
    if radius <= 0:
        return []
    for number, (x, y, z) in enumerate(_SCATTER[:14]):
        size = radius * (0.35 + 0.05 * number) * (0.85 + 0.15 * z)
        at = tip * number / 13 + 0.45 * size * np.array([x, y, 0])
        parts.append(ball(at, (size + 0.015, size + 0.015, 0.004), glowing("#3f86bd")))
        parts.append(ball(at + np.array([0, 0, 0.005]), (size, size, 0.002), glowing("#74b9e8")))
        if number % 3 == 1:
            parts.append(ball(at + np.array([0, 0, 0.009]), (size / 2, size / 12, 0.001), glowing("#e6f5ff")))
    return parts


def stream(colour: str) -> Prop:
    """Liquid that is poured, and fills the cup at `tip`."""

    def draw(state: ActorState) -> list[Solid]:
        if state.number("amount") <= 0:
            return []
        tip, radius = state.point("tip"), 0.009 + 0.001 * math.sin(23 * state.time_s)
        return [rod((0, 0, 0), tip, radius, glowing(colour), 0.7), ball(tip, (0.046, 0.046, 0.004), colour)]

    return draw
