"""Small things on furniture. They come last, and bring a home to its goals for targets and twins."""

from collections.abc import Sequence

from scout_gym.scenes.homes.generator.cast import Cast
from scout_gym.scenes.homes.generator.resting import resting_place
from scout_gym.scenes.homes.generator.space import Piece, Space
from scout_gym.scenes.homes.rules.model import Clutter

_Option = tuple[Space, Clutter, str, list[Piece]]  # A room, a rule, one of its categories, and the hosts.


def place_clutter(spaces: Sequence[Space], cast: Cast, count: int, slack: int = 0) -> None:
    """Add up to `count` small things, and stray no further than `slack` from the goal for twins."""
    for space, entry, category, hosts in _options(spaces, cast) if count > 0 else ():
        most = cast.rules.things[category].most_in_room
        if category in cast.models:
            most -= sum(piece.category == category for piece in space.pieces)
        most = min(most, entry.most - space.clutter_counts[entry])
        if most < 1:
            continue
        drawn = cast.draws.integer(1, most)
        # A pair may be admitted where one alone is not, since it adds nothing to the objects without a twin.
        sizes = (size for size in (drawn, 1, 2) if size <= min(most, count))
        for _ in range(next((size for size in sizes if cast.admits(category, size, slack)), 0)):
            if not _place(space, entry, category, hosts, cast):
                break
            space.clutter_counts[entry] += 1
            count -= 1
        if not count:
            return


def _options(spaces: Sequence[Space], cast: Cast) -> list[_Option]:
    """Every small thing that some room could take, in an order that is random but for their weights."""
    options: list[_Option] = []
    for space in spaces:
        for entry in space.rules.clutter:
            hosts = [piece for piece in space.pieces if piece.category in entry.on]
            if hosts:
                options += [(space, entry, category, hosts) for category in entry.put]
    fraction = cast.draws.fraction
    return sorted(options, key=lambda option: fraction() / option[1].weight)


def _place(space: Space, entry: Clutter, category: str, hosts: list[Piece], cast: Cast) -> bool:
    model = cast.model_for(category, entry.tall_m)
    if not model:
        return False
    # The barest furniture gets first call, so that no shelf stays empty while a table overflows.
    for host in sorted(hosts, key=lambda host: host.load + 2 * cast.draws.fraction())[:2]:
        position = resting_place(space, host, model, entry.align, entry.turn_deg, cast.draws, entry.lowest_m)
        if position:
            cast.add(space, position)
            return True
    return False
