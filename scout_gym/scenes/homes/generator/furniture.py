"""Carrying out a room's furniture steps."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, repeat

from scout_gym.scenes.homes.generator import clutter, relative, standing
from scout_gym.scenes.homes.generator.inventory import Inventory
from scout_gym.scenes.homes.generator.space import Item, Position, Space, shuts_the_way
from scout_gym.scenes.homes.rules.model import RELATIVE_PLACES, FurnitureStep, Place
from scout_gym.scenes.library import Model

_ROOM_TRIES = 8
_PLACERS: dict[Place, Callable[[standing.PlacementRequest], Iterator[Position]]] = {
    "wall": standing.along_wall,
    "corner": standing.in_corner,
    "row": standing.in_row,
    "middle": standing.in_middle,
    "hung": standing.hung,
    "window": standing.under_window,
    "ceiling": standing.from_ceiling,
    "loose": standing.loose,
    "beside": relative.beside,
    "before": relative.before,
    "across": relative.across,
    "around": relative.around,
    "ends": relative.at_ends,
    "above": relative.above,
    "on": clutter.on_anchors,
}

Pending = list[tuple[Space, FurnitureStep]]


class DoesNotFitError(Exception):
    """This attempt at a home has come to a dead end. The message says where, and another is made."""


def place_needed(space: Space, inventory: Inventory) -> None:
    """Put in what makes a room what it is, starting afresh when one thing leaves no place for the next.

    A needed step with a `chance` is one of several ways, and a later step stands in if it does not fit.
    """
    steps = [step for step in space.rules.furniture if step.needed and inventory.rng.chance(step.chance)]
    for _ in range(_ROOM_TRIES):
        for step in steps:
            if not _carry_out(space, step, inventory, needed=True) and step.chance == 1:
                inventory.undo(space, 0)
                break
        else:
            return
    raise DoesNotFitError(f"a {space.kind} had no place for {', '.join(step.put)}")


def optional_steps(spaces: Sequence[Space], inventory: Inventory) -> Pending:
    """The home's other steps, in an order that is random but for their weights."""
    rng = inventory.rng
    steps = [(space, step) for space in spaces for step in space.rules.furniture if not step.needed]
    drawn = [(space, step) for space, step in steps if rng.chance(step.chance)]
    return sorted(drawn, key=lambda entry: rng.uniform(0.2, 1) / entry[1].weight)


def place_optional(pending: Pending, inventory: Inventory, enough: Callable[[], bool]) -> Pending:
    """Carry out steps until `enough`, and return those that were not."""
    left = pending
    # A step may have come up before the one that places its anchor, so such steps get a second turn.
    for turn in range(2):
        steps, left = left, []
        for space, step in steps:
            if (turn and not step.of) or enough() or not _carry_out(space, step, inventory, needed=False):
                left.append((space, step))
    return left


def _carry_out(
    space: Space, step: FurnitureStep, inventory: Inventory, needed: bool, parents: Sequence[Item] = ()
) -> bool:
    """Place a step's objects with their companions, or else nothing."""
    if step.unless and any(item.category in step.unless for item in space.contents):
        return needed
    anchors = [item for item in space.contents if item.category in step.of] if step.of else parents
    if not anchors and (step.of or step.at in RELATIVE_PLACES):
        return False
    models = _row(step, inventory, needed) if step.at == "row" else _copies(step, inventory, needed)
    if not models:
        return False
    before = len(space.contents)
    positions = _PLACERS[step.at](standing.PlacementRequest(space, step, models, anchors, inventory.rng))
    placed = [inventory.add(space, position) for position in islice(positions, len(models))]
    if step.at in ("around", "ends") or step.facing:
        for item, anchor in zip(placed, anchors if step.facing else repeat(anchors[0]), strict=False):
            item.faces = anchor
    sound = len(placed) >= step.count[0] and (step.at == "on" or not shuts_the_way(space, placed))
    if sound and all(_carry_out(space, s, inventory, needed, placed) for s in step.then):
        return True
    inventory.undo(space, before)
    return False


def _copies(step: FurnitureStep, inventory: Inventory, needed: bool) -> list[Model]:
    """Copies of the model of one of the step's categories: as many as are drawn and the goals admit."""
    drawn = inventory.rng.integer(*step.count)
    for category in inventory.rng.shuffled(step.put):
        counts = range(drawn, step.count[0] - 1, -1)
        count = next((n for n in counts if inventory.admits(category, n)), step.count[0] if needed else 0)
        model = inventory.model_for(category, step.tall_m) if count else None
        if model:
            return [model] * count
    return []


def _row(step: FurnitureStep, inventory: Inventory, needed: bool) -> list[Model]:
    models = {category: inventory.model_for(category, step.tall_m) for category in step.put}
    row = [model for category in step.put if (model := models[category])]
    affordable = all(inventory.admits(category, len(row)) for category in models)
    return row if len(row) == len(step.put) and (needed or affordable) else []
