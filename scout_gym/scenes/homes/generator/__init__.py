"""Seed + rules -> layout.

Rooms and doors come first, then the furniture that each room needs, windows in the walls that it leaves
bare, more furniture, small things, the start, and last the distractors, so that they change nothing else.
Lengths and weights in this package were set by eye, for homes that look right, and fitted to no score.
"""

from collections import Counter

from scout_gym.errors import SceneError
from scout_gym.scenes.homes.generator import furniture, openings
from scout_gym.scenes.homes.generator.clutter import place_clutter
from scout_gym.scenes.homes.generator.decor import Decorator
from scout_gym.scenes.homes.generator.floor_plan import draw_rooms
from scout_gym.scenes.homes.generator.inventory import Inventory
from scout_gym.scenes.homes.generator.space import Item, Space
from scout_gym.scenes.homes.generator.start import draw_start
from scout_gym.scenes.homes.layout import FORMAT_VERSION, Layout, Placed
from scout_gym.scenes.homes.rects import point_to_world, to_world
from scout_gym.scenes.homes.rng import Rng
from scout_gym.scenes.homes.rules import shipped_rules
from scout_gym.scenes.homes.rules.model import HomePlan, Rules

# Released: no change to this code, its rules or its edition of the library may alter a home.
GENERATOR_VERSION = 1
_ATTEMPTS = 200  # Only a bound, for rules that can give no home.
_TWIN_SLACKS = (0, 1, 4)  # Each round that falls short of the targets may stray further from the twins.


def generate_layout(seed: str, rules: Rules | None = None) -> Layout:
    """The home that a text names, such as `train/7`, under the shipped rules or your own."""
    rules = shipped_rules() if rules is None else rules
    if not isinstance(rules, Rules):
        raise SceneError(f"rules must come from load_rules(folder), not be {rules!r:.80}.")
    rng = Rng(str(seed))
    plan = rng.weighted(rules.home.plans, [plan.weight for plan in rules.home.plans])
    dead_ends: Counter[str] = Counter()
    for _ in range(_ATTEMPTS):
        try:
            return _attempt(str(seed), rules, plan, rng)
        except furniture.DoesNotFitError as dead_end:
            dead_ends[str(dead_end)] += 1
    raise SceneError(
        f"The rules gave no home with the rooms {', '.join(plan.rooms)} in {_ATTEMPTS} attempts: most often, "
        f"{dead_ends.most_common(1)[0][0]}. Make the rooms larger, or ask less of them."
    )


def _attempt(name: str, rules: Rules, plan: HomePlan, rng: Rng) -> Layout:
    home = rules.home
    ceiling_m = round(rng.uniform(*home.ceiling_m), 2)
    boxes, links = draw_rooms(rules, plan, rng)
    spaces = [Space(n, kind, rules.rooms[kind], boxes[n], ceiling_m) for n, kind in enumerate(plan.rooms)]
    holes = [*(openings.doorway(spaces, link, rng) for link in links), openings.outer_door(spaces, rng)]

    goal = _target_goal(plan, rng)
    inventory = Inventory(rules, goal, round(goal * rng.uniform(*home.twin_share)), rng)
    for space in spaces:
        furniture.place_needed(space, inventory)
        holes += openings.windows(spaces, space, rng)
    _add_targets(spaces, inventory, plan)
    start = draw_start(spaces, home.radius_m, rng)

    _add_distractors(spaces, inventory)
    items = rng.shuffled(item for space in spaces for item in space.contents)
    placed = _listed(items)
    decorator = Decorator(rules, rng)
    return Layout(
        format_version=FORMAT_VERSION,
        generator_version=GENERATOR_VERSION,
        name=name,
        kind=plan.kind,
        camera_start=list(start),
        ceiling_m=ceiling_m,
        decor=decorator.decor(),
        rooms=[decorator.room(space) for space in spaces],
        openings=holes,
        looks={category: decorator.look(inventory.models[category]) for category in sorted(inventory.models)},
        targets=[entry for item, entry in placed if item.is_target],
        distractors=[entry for item, entry in placed if not item.is_target],
    )


def _target_goal(plan: HomePlan, rng: Rng) -> int:
    """Like the published tasks, most homes have the most targets allowed."""
    return plan.targets[1] if rng.chance(0.8) else rng.integer(*plan.targets)


def _add_targets(spaces: list[Space], inventory: Inventory, plan: HomePlan) -> None:
    """Add furniture up to the plan's share and small things up to the goal."""
    goal, pending = inventory.target_goal, furniture.optional_steps(spaces, inventory)
    furniture_goal = goal * inventory.rng.uniform(*plan.furniture_share)
    pending = furniture.place_optional(pending, inventory, lambda: inventory.target_count >= furniture_goal)
    for slack in _TWIN_SLACKS:
        place_clutter(spaces, inventory, goal - inventory.target_count, slack)
        pending = furniture.place_optional(pending, inventory, lambda: inventory.target_count >= goal)
    if not plan.targets[0] <= inventory.target_count <= plan.targets[1]:
        raise furniture.DoesNotFitError("the number of objects was outside the plan's `targets`")


def _add_distractors(spaces: list[Space], inventory: Inventory) -> None:
    def added() -> int:
        return sum(len(space.contents) for space in spaces) - inventory.target_count

    inventory.choosing_targets = False
    goal = inventory.rules.home.distractors_per_room * (len(spaces) + 1)
    furniture.place_optional(
        furniture.optional_steps(spaces, inventory), inventory, lambda: added() >= goal / 2
    )
    place_clutter(spaces, inventory, goal - added())


def _listed(shuffled: list[Item]) -> list[tuple[Item, Placed]]:
    """Items by category. Twins are numbered in the random order given, which says nothing of place."""
    items = sorted(shuffled, key=lambda item: item.category)
    counts: Counter[str] = Counter()
    ids = {}
    for item in items:
        counts[item.category] += 1
        ids[item] = f"{item.category}_{counts[item.category]}"
    return [(item, _placed(item, ids)) for item in items]


def _placed(item: Item, ids: dict[Item, str]) -> Placed:
    at = item.at
    x, y = point_to_world(at.frame, (at.rect[0] + at.rect[2]) / 2, (at.rect[1] + at.rect[3]) / 2)
    return Placed(
        id=ids[item],
        category=item.category,
        room=item.room,
        pose=[round(x, 4), round(y, 4), round(at.z, 4), round(90 * at.frame + at.turn_deg, 2)],
        on=at.on if isinstance(at.on, str) else ids[at.on],
        shadow_box=[round(n, 3) for n in to_world(at.frame, at.ground)] if at.ground else None,
    )
