"""Generator 2: homes that look lived in.

Generator 1 stops furnishing when it has enough targets. This one furnishes every room in full, pushes
furniture out of line, covers the surfaces and fills the shelves, and only then lists some of what is there.
Its numbers were set by eye, for homes that look right, and fitted to no agent's score.
"""

from scout_gym.scenes.homes.generator import clutter, furniture, openings
from scout_gym.scenes.homes.generator.assembly import first_home, numbered, target_goal
from scout_gym.scenes.homes.generator.decor import Decorator
from scout_gym.scenes.homes.generator.floor_plan import draw_alcove, draw_rooms
from scout_gym.scenes.homes.generator.inventory import MixedInventory
from scout_gym.scenes.homes.generator.listing import list_targets
from scout_gym.scenes.homes.generator.skew import skew_furniture
from scout_gym.scenes.homes.generator.space import WALKED_ON_M, Item, Space
from scout_gym.scenes.homes.generator.start import draw_start
from scout_gym.scenes.homes.layout import Layout, Room
from scout_gym.scenes.homes.rng import Rng
from scout_gym.scenes.homes.rules import hard_rules
from scout_gym.scenes.homes.rules.model import HomePlan, Rules

# No change to this code, its rules or its edition of the library may alter a home. A test pins them.
_SMALL_THINGS, _SMALL_THINGS_PER_ROOM = 30, 12  # Not counting what lines the shelves.
_LOOKALIKES = 4
_LOOKALIKE_HEIGHTS_M = (0.0, 0.45)  # A floor-standing speaker is no match for a radio on a shelf.


def lived_in_layout(seed: str, split: str) -> Layout:
    """The home that a text names, furnished from one split of edition 2: `train`, `val` or `test`."""
    return first_home(seed, hard_rules(split), _attempt)


def _attempt(name: str, rules: Rules, plan: HomePlan, rng: Rng) -> Layout:
    ceiling_m = round(rng.uniform(*rules.home.ceiling_m), 2)
    boxes, links = draw_rooms(rules, plan, rng)
    spaces = [Space(n, kind, rules.rooms[kind], boxes[n], ceiling_m) for n, kind in enumerate(plan.rooms)]
    holes = [openings.doorway(spaces, link, rng) for link in links]
    _add_alcoves(spaces, rules, rng)
    holes.append(openings.outer_door(spaces, rng))

    inventory = MixedInventory(rules, rng)
    for space in spaces:
        furniture.place_needed(space, inventory)
        holes += openings.windows(spaces, space, rng)
    _move_in(spaces, inventory, _SMALL_THINGS + _SMALL_THINGS_PER_ROOM * len(plan.rooms))
    if list_targets(spaces, rules, target_goal(plan, rng), rng) < plan.targets[0]:
        raise furniture.DoesNotFitError("too few objects could be listed")
    start = draw_start(spaces, rules.home.radius_m, rng, WALKED_ON_M)

    placed = numbered(rng.shuffled(item for space in spaces for item in space.contents))
    for item, entry in placed:
        entry["look"] = item.at.model.name
    models = {item.at.model.name: item.at.model for item, _ in placed}
    decorator = Decorator(rules, rng)
    return Layout(
        format_version=2,
        generator_version=2,
        name=name,
        kind=plan.kind,
        camera_start=list(start),
        ceiling_m=ceiling_m,
        decor=decorator.decor(),
        rooms=_rooms(spaces, decorator),
        openings=holes,
        looks={model: decorator.look(models[model]) for model in sorted(models)},
        targets=[entry for item, entry in placed if item.is_target],
        distractors=[entry for item, entry in placed if not item.is_target],
    )


def _add_alcoves(spaces: list[Space], rules: Rules, rng: Rng) -> None:
    for room in [space for space in spaces if rng.chance(space.rules.alcove_chance)]:
        kind, others = room.rules.alcove, [space.boxes[0] for space in spaces if space is not room]
        if found := draw_alcove(room.boxes[0], others, rules.rooms[kind], rng):
            wall, box = found
            spaces.append(Space(len(spaces), kind, rules.rooms[kind], box, room.ceiling_m))
            openings.open_up(spaces[-1], room, wall)


def _move_in(spaces: list[Space], inventory: MixedInventory, small_things: int) -> None:
    """Everything but the needed furniture. What lies loose comes after the skewing, which needs the room."""
    steps = furniture.optional_steps(spaces, inventory)
    furniture.place_optional([each for each in steps if each[1].at != "loose"], inventory, lambda: False)
    for space in spaces:
        skew_furniture(space, inventory.rules.things, inventory.rng)
        space.turned_hosts = True
    furniture.place_optional([each for each in steps if each[1].at == "loose"], inventory, lambda: False)
    clutter.place_clutter(spaces, inventory, small_things)
    _add_lookalikes(spaces, inventory)
    for space in spaces:
        clutter.fill_shelves(space, inventory)


def _add_lookalikes(spaces: list[Space], inventory: MixedInventory) -> None:
    """Next to some small things, put one that is much like it, new to the home and at home in the room."""
    rng, left = inventory.rng, _LOOKALIKES
    usual = [{name for entry in space.rules.clutter for name in entry.put} for space in spaces]
    for item in rng.shuffled(item for space in spaces for item in space.contents):
        similar = (
            name for group in inventory.rules.home.lookalikes if item.category in group for name in group
        )
        absent = [name for name in similar if name in usual[item.room] and name not in inventory.models]
        if left and absent and isinstance(host := item.at.on, Item):
            space, model = spaces[item.room], inventory.model_for(rng.choice(absent), _LOOKALIKE_HEIGHTS_M)
            if model and (at := clutter.resting_place(space, host, model, "any", 30, rng, item.at.z - 0.01)):
                inventory.add(space, at)
                left -= 1


def _rooms(spaces: list[Space], decorator: Decorator) -> list[Room]:
    rooms: list[Room] = []
    for space in spaces:
        if space.part_of:
            rooms.append(
                {**rooms[space.part_of.index], "box": list(space.boxes[0]), "part_of": space.part_of.index}
            )
        else:
            rooms.append({**decorator.room(space), "light": decorator.room_light()})
    return rooms
