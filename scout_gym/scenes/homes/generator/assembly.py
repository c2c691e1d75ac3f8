"""What both generators do alike: try until a home comes out, and write its objects down."""

from collections import Counter
from collections.abc import Callable

from scout_gym.errors import SceneError
from scout_gym.scenes.homes.generator.furniture import DoesNotFitError
from scout_gym.scenes.homes.generator.space import Item
from scout_gym.scenes.homes.layout import Layout, Placed
from scout_gym.scenes.homes.rects import middle, point_to_world, to_world
from scout_gym.scenes.homes.rng import Rng
from scout_gym.scenes.homes.rules.model import HomePlan, Rules

_ATTEMPTS = 200  # Only a bound, for rules that can give no home.


def first_home(seed: str, rules: Rules, attempt: Callable[[str, Rules, HomePlan, Rng], Layout]) -> Layout:
    """Draw a type of home, and make attempts at it until one meets no dead end."""
    rng = Rng(seed)
    plan = rng.weighted(rules.home.plans, [plan.weight for plan in rules.home.plans])
    dead_ends: Counter[str] = Counter()
    for _ in range(_ATTEMPTS):
        try:
            return attempt(seed, rules, plan, rng)
        except DoesNotFitError as dead_end:
            dead_ends[str(dead_end)] += 1
    raise SceneError(
        f"The rules gave no home with the rooms {', '.join(plan.rooms)} in {_ATTEMPTS} attempts: most often, "
        f"{dead_ends.most_common(1)[0][0]}. Make the rooms larger, or ask less of them."
    )


def target_goal(plan: HomePlan, rng: Rng) -> int:
    """Like the published tasks, most homes have the most targets allowed."""
    return plan.targets[1] if rng.chance(0.8) else rng.integer(*plan.targets)


def numbered(shuffled: list[Item]) -> list[tuple[Item, Placed]]:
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
    x, y = point_to_world(at.frame, *middle(at.rect))
    return Placed(
        id=ids[item],
        category=item.category,
        room=item.room,
        pose=[round(x, 4), round(y, 4), round(at.z, 4), round(90 * at.frame + at.turn_deg, 2)],
        on=at.on if isinstance(at.on, str) else ids[at.on],
        shadow_box=[round(n, 3) for n in to_world(at.frame, at.ground)] if at.ground else None,
    )
