"""Seed + rules -> layout. This is generator 1; `lived_in.py` is generator 2, made of the same parts.

Rooms and doors come first, then the furniture that each room needs, windows in the walls that it leaves
bare, more furniture, small things, the start, and last the distractors, so that they change nothing else.
Lengths and weights in this package were set by eye, for homes that look right, and fitted to no score.
"""

from scout_gym.errors import SceneError
from scout_gym.scenes.homes.generator import furniture, openings
from scout_gym.scenes.homes.generator.assembly import first_home, numbered, target_goal
from scout_gym.scenes.homes.generator.clutter import place_clutter
from scout_gym.scenes.homes.generator.decor import Decorator
from scout_gym.scenes.homes.generator.floor_plan import draw_rooms
from scout_gym.scenes.homes.generator.inventory import Inventory
from scout_gym.scenes.homes.generator.space import Space
from scout_gym.scenes.homes.generator.start import draw_start
from scout_gym.scenes.homes.layout import Layout
from scout_gym.scenes.homes.rng import Rng
from scout_gym.scenes.homes.rules import shipped_rules
from scout_gym.scenes.homes.rules.model import HomePlan, Rules

# Released: no change to this code, its rules or its edition of the library may alter a home.
GENERATOR_VERSION = 1
_TWIN_SLACKS = (0, 1, 4)  # Each round that falls short of the targets may stray further from the twins.


def generate_layout(seed: str, rules: Rules | None = None) -> Layout:
    """The home that a text names, such as `train/7`, under the shipped rules or your own."""
    rules = shipped_rules() if rules is None else rules
    if not isinstance(rules, Rules):
        raise SceneError(f"rules must come from load_rules(folder), not be {rules!r:.80}.")
    return first_home(str(seed), rules, _attempt)


def _attempt(name: str, rules: Rules, plan: HomePlan, rng: Rng) -> Layout:
    home = rules.home
    ceiling_m = round(rng.uniform(*home.ceiling_m), 2)
    boxes, links = draw_rooms(rules, plan, rng)
    spaces = [Space(n, kind, rules.rooms[kind], boxes[n], ceiling_m) for n, kind in enumerate(plan.rooms)]
    holes = [*(openings.doorway(spaces, link, rng) for link in links), openings.outer_door(spaces, rng)]

    goal = target_goal(plan, rng)
    inventory = Inventory(rules, goal, round(goal * rng.uniform(*home.twin_share)), rng)
    for space in spaces:
        furniture.place_needed(space, inventory)
        holes += openings.windows(spaces, space, rng)
    _add_targets(spaces, inventory, plan)
    start = draw_start(spaces, home.radius_m, rng)

    _add_distractors(spaces, inventory)
    items = rng.shuffled(item for space in spaces for item in space.contents)
    placed = numbered(items)
    decorator = Decorator(rules, rng)
    return Layout(
        format_version=1,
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
