"""Which categories of a furnished home an agent is asked for. The rest stay, as clutter."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import combinations

import numpy as np

from scout_gym.scenes.homes.generator.space import Item, Space
from scout_gym.scenes.homes.rects import cos_sin, to_world
from scout_gym.scenes.homes.rng import Rng
from scout_gym.scenes.homes.rules.model import Rules
from scout_gym.world.arrays import Array

SMALL_M = 0.35  # A small object's longest side is under this.
EYE_HEIGHTS_M = (0.3, 1.8)  # Where a robot's camera can be.
LEAST_BASELINE_M = 0.2
_MOST_LISTED_TOGETHER = 9
_LEAST_TWIN_IOU = 0.4  # A score uses the box of the id that was submitted, and no agent can tell twins' ids.
_SLACKS = (0, 2, 5, 9)  # Each round that falls short of the goal may stray further from the shares.
_FIRST_CALLS = 6  # How many categories are tried first for having a look-alike, which then stays unlisted.
_EYE_CLEARANCE_M = 0.1
_SHELF_BEARINGS_DEG, _FRONT_BEARINGS_DEG = (-25, 0, 25), (-55, -20, 20, 55)
_SHELF_RISES, _OPEN_RISES = (0.15,), (0.3, 1.1)  # Of the distance.
# Points in a box, as shares of its size, to which the lines of sight run.
_AIMS = np.array([(0, 0, 0), (-1, -1, 1), (1, 1, 1), (1, -1, -1), (-1, 1, -1)]) * 0.25


def list_targets(spaces: Sequence[Space], rules: Rules, goal: int, rng: Rng) -> int:
    """Mark up to `goal` targets, about half of them small, and return how many.

    A category is listed whole, along with those that could be taken for it, and only if each of its objects
    can be made out.
    """
    by_category: dict[str, list[Item]] = defaultdict(list)
    for item in (item for space in spaces for item in space.contents):
        by_category[item.category].append(item)
    built_in = {part for items in by_category.values() for item in items for part in item.at.model.contains}
    lookalikes = {
        name: {other for group in rules.home.lookalikes if name in group for other in group if other != name}
        & by_category.keys()
        for name in by_category
    }
    sight = [_Sight(space) for space in spaces]

    @cache
    def is_fair(category: str) -> bool:
        items = by_category[category]
        return (
            category not in built_in
            and all(min(item.at.model.size_m) >= rules.home.least_thickness_m for item in items)
            and all(_iou(_box(a), _box(b)) >= _LEAST_TWIN_IOU for a, b in combinations(items, 2))
            and all(sight[item.room].shows(item) for item in items)
        )

    order = rng.shuffled(by_category)
    paired = [name for name in order if lookalikes[name]][:_FIRST_CALLS]
    twin_goal = round(goal * rng.uniform(*rules.home.twin_share))
    quotas = np.array([goal // 2, goal - goal // 2, twin_goal, goal - twin_goal])
    counts = np.zeros(4, int)  # Small, large, with a twin and without.
    settled: set[str] = set()  # Listed, or kept as a look-alike.
    for slack in _SLACKS:
        for name in paired + order:
            together = [other for other in rules.alike[name] or [name] if other in by_category]
            items = [item for other in together for item in by_category[other]]
            most = min(_MOST_LISTED_TOGETHER, goal - counts[:2].sum())
            if len(items) > most or not settled.isdisjoint(together):
                continue
            small = sum(max(item.at.model.size_m) < SMALL_M for item in items)
            twins = sum(len(by_category[item.category]) > 1 for item in items)
            more = np.array([small, len(items) - small, twins, len(items) - twins])
            if ((counts + more <= quotas + slack) | (more == 0)).all() and all(map(is_fair, together)):
                counts += more
                settled.update(together, lookalikes[name] if name in paired else ())
                for item in items:
                    item.is_target = True
    return int(counts[:2].sum())


def _box(item: Item) -> Array:
    """(2, 3) corners in the world frame."""
    at = item.at
    x0, y0, x1, y1 = to_world(at.frame, at.rect)
    return np.array([(x0, y0, at.z), (x1, y1, at.z + at.model.size_m[2])])


def _iou(a: Array, b: Array) -> float:
    """Of two boxes that are moved to one centre."""
    a, b = a[1] - a[0], b[1] - b[0]
    shared = np.minimum(a, b).prod()
    return shared / (a.prod() + b.prod() - shared)


class _Sight:
    """Lines of sight in one room, with every object taken as its whole box. It needs no renderer."""

    def __init__(self, space: Space) -> None:
        self._items, self._boxes = space.contents, np.array([_box(item) for item in space.contents])
        x0, y0, x1, y1 = space.boxes[0]
        inset = _EYE_CLEARANCE_M
        self._eye_range = (
            (x0 + inset, y0 + inset, EYE_HEIGHTS_M[0]),
            (x1 - inset, y1 - inset, EYE_HEIGHTS_M[1]),
        )

    def shows(self, item: Item) -> bool:
        """Whether most of an object shows from two free places in front of it."""
        if isinstance(item.at.on, Item) and item.at.z > EYE_HEIGHTS_M[1]:
            return False  # What holds it hides it.
        low, high = box = self._boxes[self._items.index(item)]
        centre, reach_m = (low + high) / 2, 0.4 + 0.9 * max(item.at.model.size_m)
        eyes = np.clip(centre + reach_m * _directions(item), *self._eye_range)[:, None]
        is_inside = (self._boxes[:, 0] - _EYE_CLEARANCE_M < eyes) & (
            eyes < self._boxes[:, 1] + _EYE_CLEARANCE_M
        )
        eyes = eyes[~is_inside.all(axis=2).any(axis=1)]
        others = self._boxes[[other not in (item, item.at.on) for other in self._items]]
        others = others[
            ((others[:, 0] < centre + reach_m) & (others[:, 1] > centre - reach_m))[:, :2].all(axis=1)
        ]
        # The slab test, for (eyes, aims, boxes, axes).
        rays = centre + _AIMS * (box[1] - box[0]) - eyes + 1e-9
        near, far = ((others[:, side] - eyes[:, None]) / rays[:, :, None] for side in (0, 1))
        enter, leave = np.minimum(near, far).max(axis=3), np.maximum(near, far).min(axis=3)
        is_hidden = (np.maximum(enter, 0) < np.minimum(leave, 1)).any(axis=2)
        good = eyes[is_hidden.sum(axis=1) <= 1, 0]
        return len(good) > 1 and np.ptp(good, axis=0).max() >= LEAST_BASELINE_M


def _directions(item: Item) -> Array:
    """(N, 3) ways from an object to where it might be seen from: its own front, or that of what holds it."""
    at = item.at
    host = at.on.at if isinstance(at.on, Item) else at
    levels = (s for s in host.model.surfaces if abs(host.z + s.z_m - at.z) < 1e-6)
    is_shelved = host is not at and any(surface.clearance_m < 1 for surface in levels)
    bearings, rises = (
        (_SHELF_BEARINGS_DEG, _SHELF_RISES) if is_shelved else (_FRONT_BEARINGS_DEG, _OPEN_RISES)
    )
    headings = [cos_sin(90 * host.frame + host.turn_deg - 90 + bearing) for bearing in bearings]
    if not is_shelved and host.on == "floor" and (host is at or host.z + host.model.size_m[2] < at.z + 0.05):
        headings += [cos_sin(90 * host.frame + host.turn_deg + bearing) for bearing in (0, 60, 120, 180)]
    return np.array([(cos, sin, rise) for cos, sin in headings for rise in rises])
