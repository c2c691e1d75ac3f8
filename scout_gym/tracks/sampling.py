"""`--limit` for a track: a sample that has every kind of item evenly."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def evenly(items: Sequence[_Item], kind: Callable[[_Item], Hashable], limit: int | None) -> list[_Item]:
    """The first of each kind, then the second of each, and so on, returned in their own order.

    A larger limit keeps all that a smaller one chose, so that raising it pays for nothing twice.
    """
    seen: Counter[Hashable] = Counter()
    ranks = []
    for item in items:
        ranks.append(seen[kind(item)])
        seen[kind(item)] += 1
    chosen = sorted(range(len(items)), key=ranks.__getitem__)[:limit]
    return [items[position] for position in sorted(chosen)]
