"""People who walk, lean, crouch and reach.

Channels: `left` and `right`, the world points of the palms; `lean` in degrees; `crouch` and `sit`, 0 to 1.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from scout_gym.tracks.guard.props.marks import shadow
from scout_gym.tracks.guard.props.shapes import (
    BLACK,
    WHITE,
    YELLOW,
    Solid,
    aimed,
    ball,
    cord,
    lathe,
    mirrored,
    pose,
    rod,
    weld,
)
from scout_gym.tracks.guard.props.state import ActorState
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import unit

_SKINS = ("#f6cfb0", "#e9b48c", "#cf9466", "#a86f48", "#8a5a3c")
_HAIRS = ("#2a1d16", "#583620", "#b98a3e", "#1b1a1c", "#8f3f1c")
_SHIRTS = ("#d2453a", "#2f74c9", "#37995e", "#8a55b8", "#e0812a", "#1f9aa5")
_TROUSERS = ("#2d4468", "#3b3f47", "#5d6a4a", "#41608f")
_VESTS = ("#ff7a14", "#d4f01c")
_LEG_M, _ARM_M, _PALM_M = 0.43, 0.29, 0.06


class Appearance(NamedTuple):
    skin: str
    hair: str
    shirt: str
    trousers: str
    vest: str = ""
    helmet: str = ""


def adult(state: ActorState) -> list[Solid]:
    return _body(state, _look(state))


def worker(state: ActorState) -> list[Solid]:
    kit = {"vest": state.pick("vest", _VESTS), "helmet": state.pick("helmet", (YELLOW, WHITE))}
    return _body(state, _look(state)._replace(shirt=state.pick("shirt", _TROUSERS), **kit))


def child(state: ActorState) -> list[Solid]:
    """A toddler: an adult at half size, with a large head and a stout body."""
    shrink = pose(size=(0.6, 0.6, 0.47))
    small = ActorState(state.channels, state.actor_to_world @ shrink, state.time_s, state.seed)
    return [part.under(shrink) for part in _body(small, _look(state), head=(1.7, 1.6, 2.0))]


def _look(state: ActorState) -> Appearance:
    choices = {"skin": _SKINS, "hair": _HAIRS, "shirt": _SHIRTS, "trousers": _TROUSERS}
    return Appearance(*(state.pick(what, options) for what, options in choices.items()))


def _body(
    state: ActorState, look: Appearance, head: tuple[float, float, float] = (1.05, 1.05, 1.05)
) -> list[Solid]:
    crouch, sit = state.number("crouch"), state.number("sit")
    phase, pace = 5.5 * state.number("travelled"), min(2 * state.number("speed"), 1)
    hips = np.array([0, 0.2 * crouch, 0.92 - 0.5 * crouch - 0.03 * pace])
    trunk = pose(hips, pitch=state.number("lean") + 35 * crouch)
    neck = trunk @ pose((0, 0, 0.56), pitch=-15 * crouch, size=head)
    parts = [_torso(look).under(trunk), _head(look).under(neck), *([] if sit else [shadow(0.36, 0.3)])]
    for side, channel in ((1, "left"), (-1, "right")):
        swing = side * pace * math.sin(phase)
        lift = 0.09 * pace * max(side * math.cos(phase), 0)
        ankle = np.array([0.1 * side, -0.28 * swing - 0.42 * sit, 0.07 + lift + 0.42 * sit])
        hip = hips + np.array([0.09 * side, 0, 0])
        parts += limb(hip, ankle, _LEG_M, (0, -1, 0.3), 0.085, look.trousers, look.trousers)
        parts.append(ball(ankle - (0, 0.05, 0.025), (0.055, 0.13, 0.05), BLACK))

        shoulder = (trunk @ (0.2 * side, 0, 0.45, 1))[:3]
        if channel in state.channels:
            palm = state.point(channel)
            heading = (palm - shoulder) * (1, 1, 1 if palm[2] > shoulder[2] else 0.1)
        else:
            heading = np.array([0.06 * side, 0.25 * swing - 0.08, -0.6])
            palm = shoulder + heading
        wrist = palm - _PALM_M * unit(heading)
        forearm = look.shirt if look.vest else look.skin
        parts += limb(shoulder, wrist, _ARM_M, (side, 0.7, -0.4), 0.053, look.shirt, forearm)
        parts.append(_hand(look.skin).under(aimed(wrist, palm) @ pose(size=(side, 1, 1))))
    return parts


def limb(
    root: Array, tip: Array, bone_m: float, bend: tuple[float, ...], radius: float, upper: str, lower: str
) -> list[Solid]:
    """Two bones of one length, whose joint gives way towards `bend`."""
    along, half = unit(tip - root), float(np.linalg.norm(tip - root)) / 2
    outwards = unit(bend - along * (along @ bend))
    joint = root + along * half + outwards * math.sqrt(max(bone_m**2 - half**2, 0))
    return [
        ball(root, radius, upper),
        rod(root, joint, radius, upper, 0.8),
        ball(joint, 0.8 * radius, upper),
        rod(joint, tip, 0.78 * radius, lower, 0.7),
    ]


@lru_cache(maxsize=16)
def _hand(skin: str) -> Solid:
    """A left hand, palm down, from the wrist."""
    parts = [ball((0, -0.055, 0), (0.047, 0.062, 0.019), skin), ball((0, 0, 0), (0.03, 0.035, 0.026), skin)]
    for x, length in ((-0.031, 0.082), (-0.01, 0.092), (0.011, 0.085), (0.031, 0.066)):
        knuckles = [
            (x, -0.085, 0.002),
            (1.4 * x, -0.09 - length / 2, 0.004),
            (1.8 * x, -0.09 - length, -0.008),
        ]
        parts += cord(knuckles, 0.0098, skin)
    parts += cord([(-0.028, -0.03, 0), (-0.064, -0.062, -0.003), (-0.084, -0.1, -0.008)], 0.0118, skin)
    return weld(*parts)


@lru_cache(maxsize=16)
def _torso(look: Appearance) -> Solid:
    chest = [(0.175, 0), (0.168, 0.16), (0.195, 0.38), (0.185, 0.47), (0.06, 0.53)]
    trunk = [lathe(chest, look.vest or look.shirt), ball((0, 0, 0), (0.178, 0.178, 0.12), look.trousers)]
    if look.vest:
        trunk += [lathe([(0.174, 0.1), (0.174, 0.15)], WHITE), lathe([(0.184, 0.25), (0.19, 0.3)], WHITE)]
    flatten = pose(size=(1, 0.64, 1))
    return weld(*(part.under(flatten) for part in trunk), rod((0, 0, 0.5), (0, 0, 0.6), 0.048, look.skin))


@lru_cache(maxsize=16)
def _head(look: Appearance) -> Solid:
    side = [
        ball((0.034, -0.085, 0.118), (0.017, 0.009, 0.011), WHITE),
        ball((0.034, -0.091, 0.118), 0.008, BLACK),
        rod((0.018, -0.092, 0.141), (0.052, -0.078, 0.141), 0.004, look.hair),
        ball((0.087, 0.005, 0.1), (0.011, 0.016, 0.025), look.skin),
    ]
    parts = [
        ball((0, 0, 0.105), (0.087, 0.098, 0.115), look.skin),
        ball((0, 0.02, 0.135), (0.095, 0.1, 0.1), look.hair),
        ball((0, -0.096, 0.092), (0.013, 0.016, 0.019), look.skin),
        ball((0, -0.083, 0.056), (0.024, 0.008, 0.007), "#a8433f"),
        *mirrored(side),
    ]
    if look.helmet:
        dome = [(0.125, 0.155), (0.108, 0.165), (0.103, 0.2), (0.075, 0.245), (0, 0.265)]
        parts += [lathe(dome, look.helmet), ball((0, -0.08, 0.163), (0.085, 0.085, 0.009), look.helmet)]
    return weld(*parts)
