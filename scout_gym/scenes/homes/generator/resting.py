"""Places on the real surfaces of furniture: tops, shelves, seats and mattresses."""

from collections.abc import Iterator
from itertools import cycle

from scout_gym.scenes.homes.draws import Draws
from scout_gym.scenes.homes.generator.space import Piece, Position, Space
from scout_gym.scenes.homes.generator.standing import Job
from scout_gym.scenes.homes.rects import centred, grown, turned_size
from scout_gym.scenes.homes.rules.model import Spot
from scout_gym.scenes.library import Model

_REACH_M = (0.12, 1.75)  # Nobody keeps things lower or higher than this.
_EDGE_M = 0.008
_SPACING_M = 0.025
_COVERED_BELOW_M = 1.0
_BULKY_M = 0.45
_VIEW_M = 0.3
_TRIES = 4


def on_anchors(job: Job) -> Iterator[Position]:
    """On each anchor in turn."""
    space, step, models, anchors, draws = job
    for model, anchor in zip(models, cycle(anchors)):
        position = resting_place(space, anchor, model, step.align, step.turn_deg, draws)
        if position:
            yield position


def resting_place(
    space: Space,
    host: Piece,
    model: Model,
    align: Spot,
    most_turn_deg: float,
    draws: Draws,
    lowest_m: float = 0.0,
) -> Position | None:
    """A free place that wholly supports `model`, and from which it can be seen."""
    at, height = host.at, model.size_m[2]
    if at.turn_deg:
        return None
    turn_deg = draws.uniform(-most_turn_deg, most_turn_deg)
    width, depth = turned_size(*model.size_m[:2], turn_deg)
    lowest_m = max(_REACH_M[0], lowest_m)
    surfaces = [
        s
        for s in at.model.surfaces
        if s.x_max - s.x_min >= width + 2 * _EDGE_M
        and s.y_max - s.y_min >= depth + 2 * _EDGE_M
        and s.clearance_m >= height + 0.02
        and lowest_m <= at.z + s.z_m <= min(_REACH_M[1], space.ceiling_m - height)
    ]
    if not surfaces:
        return None
    # Open tops draw more than their share: few people keep their lunch on the shelf under the table.
    weights = [(s.x_max - s.x_min) * (4 if s.clearance_m > _COVERED_BELOW_M else 1) for s in surfaces]
    host_x, host_y = (at.rect[0] + at.rect[2]) / 2, (at.rect[1] + at.rect[3]) / 2
    # A mug may stand before a window or a picture, but a television may not.
    solids_only = min(width, height) < _BULKY_M
    for attempt in range(_TRIES):
        surface = draws.weighted(surfaces, weights)
        ground = (
            host_x + surface.x_min,
            host_y + surface.y_min,
            host_x + surface.x_max,
            host_y + surface.y_max,
        )
        x0, y0, x1, y1 = grown(ground, -_EDGE_M)
        covered = surface.clearance_m < _COVERED_BELOW_M
        across, back = _shares("front" if covered else align, attempt, draws)
        x, y = x0 + width / 2 + across * (x1 - x0 - width), y0 + depth / 2 + back * (y1 - y0 - depth)
        rect, z = centred(x, y, width, depth), at.z + surface.z_m
        wanted = grown(rect, _SPACING_M)
        if covered:
            # A shelf is seen from the front alone, so nothing on it may stand behind anything else.
            wanted = (wanted[0], at.rect[1] - _VIEW_M, wanted[2], y1)
        if space.is_free(at.frame, wanted, (z, z + height), solids_only=solids_only, beside=host):
            return Position(model, at.frame, rect, z, turn_deg, host, ground)
    return None


def _shares(align: Spot, attempt: int, draws: Draws) -> tuple[float, float]:
    """How far to the right and to the back a thing goes, as shares of the room that it has."""
    if align == "middle":
        spread = 0.04 + 0.14 * attempt
        return 0.5 + draws.uniform(-spread, spread), 0.5 + draws.uniform(-spread, spread)
    low, high = {"any": (0.05, 0.95), "back": (0.75, 1.0), "front": (0.05, 0.4)}[align]
    return draws.uniform(0.03, 0.97), draws.uniform(low, high)
