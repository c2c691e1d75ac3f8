"""Seed + rules -> layout.

Rooms and doors come first, then the furniture that each room needs, windows in the walls that it leaves
bare, more furniture, small things, the start, and last the distractors, so that they change nothing else.
"""

from collections import Counter

from scout_gym.errors import SceneError
from scout_gym.scenes.homes.draws import Draws
from scout_gym.scenes.homes.generator import furniture, openings
from scout_gym.scenes.homes.generator.cast import Cast
from scout_gym.scenes.homes.generator.clutter import place_clutter
from scout_gym.scenes.homes.generator.decor import Decorator
from scout_gym.scenes.homes.generator.floor_plan import draw_rooms
from scout_gym.scenes.homes.generator.space import Piece, Space
from scout_gym.scenes.homes.generator.start import draw_start
from scout_gym.scenes.homes.layout import FORMAT_VERSION, Layout, Placed
from scout_gym.scenes.homes.rects import point_to_world, to_world
from scout_gym.scenes.homes.rules import shipped_rules
from scout_gym.scenes.homes.rules.model import Plan, Rules

# Released: no change to this code, its rules or its edition of the library may alter a home.
GENERATOR_VERSION = 1
_ATTEMPTS = 200
_TWIN_SLACKS = (0, 1, 4)  # Each round that falls short of the targets may stray further from the twins.


def generate_layout(seed: str, rules: Rules | None = None) -> Layout:
    """The home that a text names, such as `train/7`, under the shipped rules or your own."""
    rules = shipped_rules() if rules is None else rules
    if not isinstance(rules, Rules):
        raise SceneError(f"rules must come from load_rules(folder), not be {rules!r:.80}.")
    draws = Draws(str(seed))
    plan = draws.weighted(rules.home.plans, [plan.weight for plan in rules.home.plans])
    dead_ends: Counter[str] = Counter()
    for _ in range(_ATTEMPTS):
        try:
            return _attempt(str(seed), rules, plan, draws)
        except furniture.DoesNotFitError as dead_end:
            dead_ends[str(dead_end)] += 1
    raise SceneError(
        f"The rules gave no home with the rooms {', '.join(plan.rooms)} in {_ATTEMPTS} attempts: most often, "
        f"{dead_ends.most_common(1)[0][0]}. Make the rooms larger, or ask less of them."
    )


def _attempt(name: str, rules: Rules, plan: Plan, draws: Draws) -> Layout:
    home = rules.home
    ceiling_m = round(draws.uniform(*home.ceiling_m), 2)
    boxes, links = draw_rooms(rules, plan, draws)
    spaces = [Space(n, kind, rules.rooms[kind], boxes[n], ceiling_m) for n, kind in enumerate(plan.rooms)]
    holes = [*(openings.doorway(spaces, link, draws) for link in links), openings.outer_door(spaces, draws)]

    goal = _target_goal(plan, draws)
    cast = Cast(rules, goal, round(goal * draws.uniform(*home.twin_share)), draws)
    for space in spaces:
        furniture.place_needed(space, cast)
        holes += openings.windows(spaces, space, draws)
    _add_targets(spaces, cast, plan)
    start = draw_start(spaces, home.radius_m, draws)

    _add_distractors(spaces, cast)
    pieces = draws.shuffled(piece for space in spaces for piece in space.pieces)
    placed = _listed(pieces)
    decorator = Decorator(rules, draws)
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
        looks={category: decorator.look(cast.models[category]) for category in sorted(cast.models)},
        targets=[entry for piece, entry in placed if piece.is_target],
        distractors=[entry for piece, entry in placed if not piece.is_target],
    )


def _target_goal(plan: Plan, draws: Draws) -> int:
    """Like the published tasks, most homes have the most targets allowed."""
    return plan.targets[1] if draws.chance(0.8) else draws.integer(*plan.targets)


def _add_targets(spaces: list[Space], cast: Cast, plan: Plan) -> None:
    """Add furniture up to the plan's share and small things up to the goal."""
    goal, pending = cast.target_goal, furniture.optional_steps(spaces, cast)
    furniture_goal = goal * cast.draws.uniform(*plan.furniture_share)
    pending = furniture.place_optional(pending, cast, lambda: cast.target_count >= furniture_goal)
    for slack in _TWIN_SLACKS:
        place_clutter(spaces, cast, goal - cast.target_count, slack)
        pending = furniture.place_optional(pending, cast, lambda: cast.target_count >= goal)
    if not plan.targets[0] <= cast.target_count <= plan.targets[1]:
        raise furniture.DoesNotFitError("the number of objects was outside the plan's `targets`")


def _add_distractors(spaces: list[Space], cast: Cast) -> None:
    def added() -> int:
        return sum(len(space.pieces) for space in spaces) - cast.target_count

    cast.choosing_targets = False
    goal = cast.rules.home.distractors_per_room * (len(spaces) + 1)
    furniture.place_optional(furniture.optional_steps(spaces, cast), cast, lambda: added() >= goal / 2)
    place_clutter(spaces, cast, goal - added())


def _listed(shuffled: list[Piece]) -> list[tuple[Piece, Placed]]:
    """Pieces by category. Twins are numbered in the random order given, which says nothing of place."""
    pieces = sorted(shuffled, key=lambda piece: piece.category)
    counts: Counter[str] = Counter()
    ids = {}
    for piece in pieces:
        counts[piece.category] += 1
        ids[piece] = f"{piece.category}_{counts[piece.category]}"
    return [(piece, _placed(piece, ids)) for piece in pieces]


def _placed(piece: Piece, ids: dict[Piece, str]) -> Placed:
    at = piece.at
    x, y = point_to_world(at.frame, (at.rect[0] + at.rect[2]) / 2, (at.rect[1] + at.rect[3]) / 2)
    return Placed(
        id=ids[piece],
        category=piece.category,
        room=piece.room,
        pose=[round(x, 4), round(y, 4), round(at.z, 4), round(90 * at.frame + at.turn_deg, 2)],
        on=at.on if isinstance(at.on, str) else ids[at.on],
        shadow_box=[round(n, 3) for n in to_world(at.frame, at.ground)] if at.ground else None,
    )
