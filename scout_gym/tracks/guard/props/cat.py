"""A cat. `droop`, 0 to 1, lowers its tail from upright to hanging."""

import math
from functools import cache

import numpy as np

from scout_gym.tracks.guard.props.shapes import BLACK, WHITE, Solid, ball, cord, mirrored, pose, rod, weld
from scout_gym.tracks.guard.props.state import ActorState

_COATS = (("#e8882b", "#a9511a"), ("#c9a06a", "#6b4a2a"), ("#f0a040", "#7a4018"))
_PINK = "#ef8f9a"


def cat(state: ActorState) -> list[Solid]:
    coat, stripe = state.pick("coat", _COATS)
    parts = [_body(coat, stripe)]
    swing = 0.05 * min(3 * state.number("speed"), 1) * math.sin(14 * state.number("travelled"))
    for x, y in ((-0.04, -0.1), (0.04, -0.1), (-0.045, 0.11), (0.045, 0.11)):
        paw = (x, y + math.copysign(1, x * y) * swing, 0.015)
        parts += [rod((x, y, 0.16), paw, 0.028, coat, 0.6), ball(paw, (0.021, 0.028, 0.016), WHITE)]
    droop, point = state.number("droop"), np.array([0, 0.16, 0.19])
    for link in range(8):
        rise = math.radians((1 - droop) * (35 + 11 * link) + droop * max(20 - 24 * link, -88))
        wag = 0.07 * link * math.sin(4 * state.time_s + 0.4 * link)
        end = point + 0.042 * np.array([wag, math.cos(rise), math.sin(rise)])
        colour = stripe if link % 2 else coat
        parts += [rod(point, end, 0.018, colour), ball(end, 0.018, colour)]
        point = end
    return parts


@cache
def _body(coat: str, stripe: str) -> Solid:
    side = [
        rod((0.036, 0, 0.03), (0.056, 0, 0.105), 0.03, coat, 0.0),
        rod((0.037, -0.014, 0.04), (0.053, -0.007, 0.09), 0.017, _PINK, 0.0),
        ball((0.027, -0.05, 0.012), (0.016, 0.01, 0.014), "#b7e04a"),
        ball((0.027, -0.058, 0.012), (0.006, 0.004, 0.012), BLACK),
        ball((0.013, -0.053, -0.021), (0.019, 0.016, 0.015), WHITE),
        *(rod((0.02, -0.064, -0.02), (0.095, -0.06, z), 0.0013, WHITE) for z in (-0.002, -0.02, -0.038)),
    ]
    face = [ball((0, 0, 0), (0.067, 0.06, 0.057), coat), ball((0, -0.066, -0.009), 0.008, _PINK)]
    head = weld(*face, *mirrored(side)).under(pose((0, -0.175, 0.245), pitch=-12, size=1.1))
    rings = [rod((0, y, 0.17), (0, y + 0.02, 0.17), 0.0695, stripe) for y in (-0.06, -0.015, 0.03, 0.075)]
    bib = ball((0, -0.145, 0.17), (0.042, 0.04, 0.055), WHITE)
    return weld(head, bib, *rings, *cord([(0, -0.1, 0.17), (0, 0.11, 0.17)], 0.068, coat))
