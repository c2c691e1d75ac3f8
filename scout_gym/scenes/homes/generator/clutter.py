"""Small things on furniture. They come last, and bring a home to its goals for targets and twins."""

from collections.abc import Sequence
from typing import NamedTuple

from scout_gym.scenes.homes.generator.cast import Cast
from scout_gym.scenes.homes.generator.resting import resting_place
from scout_gym.scenes.homes.generator.space import Piece, Space
from scout_gym.scenes.homes.rules.model import Clutter, Thing

_PLAIN_THING = Thing()
_HOST_TRIES = 2
_MOST_SLACK = 3


class _Option(NamedTuple):
    space: Space
    entry: Clutter
    category: str
    hosts: list[Piece]


def place_clutter(spaces: Sequence[Space], cast: Cast, count: int) -> None:
    """Add `count` small things, or as many as there are places for."""
    options = _options(spaces, cast)
    for slack in range(_MOST_SLACK + 1):
        for option in options:
            if not count:
                return
            most = cast.rules.home.things.get(option.category, _PLAIN_THING).most
            for _ in range(min(count, cast.draws.integer(1, most) if most > 1 else 1)):
                if not (cast.admits(option.category, 1, slack) and _place(option, cast, most)):
                    break
                count -= 1


def _options(spaces: Sequence[Space], cast: Cast) -> list[_Option]:
    """Every small thing that some room could take, in an order that is random but for their weights."""
    fraction = cast.draws.fraction
    ranked: list[tuple[float, int, Space, Clutter, str, list[Piece]]] = []
    for space in spaces:
        for entry in space.rules.clutter:
            hosts = [piece for piece in space.pieces if piece.category in entry.on]
            if hosts:
                for category in entry.put:
                    ranked.append((fraction() / entry.weight, len(ranked), space, entry, category, hosts))
    return [_Option(*row[2:]) for row in sorted(ranked)]


def _place(option: _Option, cast: Cast, most: int) -> bool:
    space, entry, category, hosts = option
    if category in cast.models and sum(piece.category == category for piece in space.pieces) >= most:
        return False
    model = cast.model_for(category, entry.tall_m)
    for _ in range(_HOST_TRIES):
        host = cast.draws.choice(hosts)
        position = model and resting_place(space, host, model, entry.align, entry.turn_deg, cast.draws)
        if position:
            cast.add(space, position)
            return True
    return False
