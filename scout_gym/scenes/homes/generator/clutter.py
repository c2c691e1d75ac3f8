"""Things on the real surfaces of furniture: tops, shelves, seats and mattresses.

Small ones come last, and bring a home to its goals for targets and twins.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle

from scout_gym.scenes.homes.generator.inventory import Inventory
from scout_gym.scenes.homes.generator.space import Item, Position, Space
from scout_gym.scenes.homes.generator.standing import PlacementRequest
from scout_gym.scenes.homes.rects import Rect, centred, grown, middle, turned_size
from scout_gym.scenes.homes.rng import Rng
from scout_gym.scenes.homes.rules.model import Clutter, Spot
from scout_gym.scenes.library import Model, Surface

_REACH_M = (0.12, 1.75)  # Nobody keeps things lower or higher than this.
_EDGE_M = 0.008  # Kept from a surface's edge.
_SPACING_M = 0.025  # Kept between things.
_COVERED_BELOW_M = 1.0  # A surface with less room above it is a shelf, seen from the front alone.
_BULKY_M = 0.45  # A thing this wide and tall would hide a window or a picture.
_VIEW_M = 0.3  # Kept clear in front of a shelf.
_SHELVED_GAP_M = (0.004, 0.07)
_TRIES = 4
_Option = tuple[Space, Clutter, str, list[Item]]  # A room, a rule, one of its categories, and the hosts.


def on_anchors(request: PlacementRequest) -> Iterator[Position]:
    """On each anchor in turn."""
    space, step, models, anchors, rng = request
    for model, anchor in zip(models, cycle(anchors)):
        position = resting_place(space, anchor, model, step.align, step.turn_deg, rng)
        if position:
            yield position


def resting_place(
    space: Space,
    host: Item,
    model: Model,
    align: Spot,
    most_turn_deg: float,
    rng: Rng,
    lowest_m: float = 0.0,
) -> Position | None:
    """A free place that wholly supports `model`, and from which it can be seen."""
    at, height = host.at, model.size_m[2]
    if at.turn_deg and not space.turned_hosts:
        return None
    turn_deg = rng.uniform(-most_turn_deg, most_turn_deg)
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
    # A mug may stand before a window or a picture, but a television may not.
    solids_only = min(width, height) < _BULKY_M
    for attempt in range(_TRIES):
        surface = rng.weighted(surfaces, weights)
        ground = _patch(at, surface)
        x0, y0, x1, y1 = grown(ground, -_EDGE_M)
        covered = surface.clearance_m < _COVERED_BELOW_M
        across, back = _shares("front" if covered else align, attempt, rng)
        x, y = x0 + width / 2 + across * (x1 - x0 - width), y0 + depth / 2 + back * (y1 - y0 - depth)
        rect, z = centred(x, y, width, depth), at.z + surface.z_m
        position = Position(model, at.frame, rect, z, turn_deg, host, ground)
        if at.turn_deg:
            position = position.turned(at.turn_deg, *middle(at.rect))
        wanted = grown(position.rect, _SPACING_M)
        if covered and not at.turn_deg:
            # A shelf is seen from the front alone, so nothing on it may stand behind anything else.
            wanted = (wanted[0], at.rect[1] - _VIEW_M, wanted[2], y1)
        if space.is_free(at.frame, wanted, (z, z + height), solids_only=solids_only, beside=host):
            return position
    return None


def _shares(align: Spot, attempt: int, rng: Rng) -> tuple[float, float]:
    """How far to the right and to the back a thing goes, as shares of the room that it has."""
    if align == "middle":
        spread = 0.04 + 0.14 * attempt
        return 0.5 + rng.uniform(-spread, spread), 0.5 + rng.uniform(-spread, spread)
    low, high = {"any": (0.05, 0.95), "back": (0.75, 1.0), "front": (0.05, 0.4)}[align]
    return rng.uniform(0.03, 0.97), rng.uniform(low, high)


def place_clutter(spaces: Sequence[Space], inventory: Inventory, count: int, slack: int = 0) -> None:
    """Add up to `count` small things, and stray no further than `slack` from the goal for twins."""
    for space, entry, category, hosts in _options(spaces, inventory) if count > 0 else ():
        most = inventory.rules.things[category].most_in_room
        if category in inventory.models:
            most -= sum(item.category == category for item in space.contents)
        most = min(most, entry.most - space.clutter_counts[entry])
        if most < 1:
            continue
        drawn = inventory.rng.integer(1, most)
        # A pair may be admitted where one alone is not, since it adds nothing to the objects without a twin.
        sizes = (size for size in (drawn, 1, 2) if size <= min(most, count))
        for _ in range(next((size for size in sizes if inventory.admits(category, size, slack)), 0)):
            if not _place(space, entry, category, hosts, inventory):
                break
            space.clutter_counts[entry] += 1
            count -= 1
        if not count:
            return


def fill_shelves(space: Space, inventory: Inventory) -> None:
    """Line the back of every shelf with books, boxes and the like, behind what already stands there."""
    rng = inventory.rng
    for host in [item for item in space.contents if not item.at.turn_deg]:
        entries = [entry for entry in space.rules.shelved if host.category in entry.on]
        for surface in host.at.model.surfaces if entries else ():
            entry = rng.weighted(entries, [entry.weight for entry in entries])
            models = [model for category in entry.put for model in inventory.rules.models[category]]
            _line(space, host, surface, models, inventory)


def _line(space: Space, host: Item, surface: Surface, models: list[Model], inventory: Inventory) -> None:
    at, rng = host.at, inventory.rng
    z, ground = at.z + surface.z_m, _patch(at, surface)
    x, front, right, back = grown(ground, -_EDGE_M)
    headroom_m = min(surface.clearance_m, space.ceiling_m - z) - 0.01
    while models := [
        m
        for m in models
        if m.size_m[0] <= right - x and m.size_m[1] <= back - front and m.size_m[2] <= headroom_m
    ]:
        model = rng.choice(models)
        width, depth, height = model.size_m
        rect = x, back - depth, x + width, back
        if space.is_free(at.frame, rect, (z, z + height), solids_only=True, beside=host):
            inventory.add(space, Position(model, at.frame, rect, z, on=host, ground=ground))
            x += width + rng.uniform(*_SHELVED_GAP_M)
        else:
            x += _SHELVED_GAP_M[1]


def _patch(host: Position, surface: Surface) -> Rect:
    """A surface in its host's frame, as if the host were not turned."""
    x, y = middle(host.rect)
    return x + surface.x_min, y + surface.y_min, x + surface.x_max, y + surface.y_max


def _options(spaces: Sequence[Space], inventory: Inventory) -> list[_Option]:
    """Every small thing that some room could take, in an order that is random but for their weights."""
    options: list[_Option] = []
    for space in spaces:
        for entry in space.rules.clutter:
            hosts = [item for item in space.contents if item.category in entry.on]
            if hosts:
                options += [(space, entry, category, hosts) for category in entry.put]
    fraction = inventory.rng.fraction
    return sorted(options, key=lambda option: fraction() / option[1].weight)


def _place(space: Space, entry: Clutter, category: str, hosts: list[Item], inventory: Inventory) -> bool:
    model = inventory.model_for(category, entry.tall_m)
    if not model:
        return False
    # The barest furniture gets first call, so that no shelf stays empty while a table overflows.
    for host in sorted(hosts, key=lambda host: host.load + 2 * inventory.rng.fraction())[:2]:
        position = resting_place(
            space, host, model, entry.align, entry.turn_deg, inventory.rng, entry.lowest_m
        )
        if position:
            inventory.add(space, position)
            return True
    return False
