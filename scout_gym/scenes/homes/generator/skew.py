"""Furniture that has been pushed out of line. A table takes its seats, and whatever is on it, along."""

from collections.abc import Mapping, Sequence

from scout_gym.scenes.homes.generator.space import WALL_GAP_M, Item, Position, Space, shuts_the_way
from scout_gym.scenes.homes.rects import grown, middle, outline, overlap, point_to_world, to_world
from scout_gym.scenes.homes.rng import Rng
from scout_gym.scenes.homes.rules.model import Thing

_CHANCE = 0.8
_TALL_M = 1.4  # The space before a fridge, a wardrobe or a bookcase is kept, so that they can be used.


def skew_furniture(space: Space, things: Mapping[str, Thing], rng: Rng) -> None:
    """Turn each piece by up to its category's `skew_deg`, where there is room."""
    for item in space.contents:
        most_deg = things[item.category].skew_deg
        if most_deg and item.at.on == "floor" and rng.chance(_CHANCE):
            angle_deg = most_deg * rng.uniform(0.4, 1) * rng.choice((-1, 1))
            group = [item, *(other for other in space.contents if item in (other.faces, other.at.on))]
            group += [other for other in space.contents if other.at.on in group[1:]]
            for share in (1, -1, 0.5):
                if _turn(space, group, share * angle_deg):
                    break


def _turn(space: Space, group: Sequence[Item], angle_deg: float) -> bool:
    """Turn a group about its first item and draw it clear of the walls, or else leave it as it was."""
    before = [item.at for item in group]
    pivot = point_to_world(before[0].frame, *middle(before[0].rect))

    def turned(at: Position, dx: float, dy: float) -> Position:
        return at.turned(angle_deg, *point_to_world(-at.frame, *pivot), point_to_world(-at.frame, dx, dy))

    x0, y0, x1, y1 = outline(to_world(at.frame, turned(at, 0, 0).rect) for at in before)
    left, front, right, back = grown(space.boxes[0], -WALL_GAP_M)
    shift = max(left - x0, 0) + min(right - x1, 0), max(front - y0, 0) + min(back - y1, 0)
    after = [turned(at, *shift) for at in before]
    _put(space, group, [])
    if all(space.has_floor_for(at) and not _blocks_a_front(space, at) for at in after):
        _put(space, group, after)
        if not shuts_the_way(space, group):
            return True
    _put(space, group, before)
    return False


def _blocks_a_front(space: Space, at: Position) -> bool:
    fronts = (b for b in space.blocks[at.frame] if not b[6] and b[4] == 0 and b[5] > _TALL_M)
    return any(overlap(at.rect, front[:4]) for front in fronts)


def _put(space: Space, group: Sequence[Item], positions: Sequence[Position]) -> None:
    space.vacate(group)
    for item, position in zip(group, positions, strict=False):
        item.at = position
        space.occupy(item)
