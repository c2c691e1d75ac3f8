"""Which objects a home has: one look for each category, and the count of targets and twins."""

from scout_gym.scenes.homes.generator.space import Item, Position, Space
from scout_gym.scenes.homes.rng import Rng
from scout_gym.scenes.homes.rules.model import Range, Rules
from scout_gym.scenes.library import Model

_SAME_MODEL = 0.4  # How often one more object of a category is a copy of the last.


class Inventory:
    """Keeps the promises about categories while objects come and go.

    A category has one model. It is all targets or all distractors. And it never appears both as an object
    and built into another model, as pillows are into some beds, or an agent could not tell which to report.
    """

    def __init__(self, rules: Rules, target_goal: int, twin_goal: int, rng: Rng) -> None:
        self.rules, self.rng = rules, rng
        self.target_goal, self.twin_goal = target_goal, twin_goal
        self.choosing_targets = True
        self.models: dict[str, Model] = {}
        self.targets: dict[str, int] = {}
        self.target_count = self.twin_count = 0
        styles = rules.home.styles
        self._out_of_style = {name for style in styles for name in style} - {*rng.choice(styles or [()])}
        self._objects: dict[str, int] = {}
        self._built_in: dict[str, int] = {}

    def model_for(self, category: str, tall_m: Range) -> Model | None:
        """The category's model, or a draw if it has none yet. None if it has no usable one of that height."""
        listed = self.targets
        if self.choosing_targets:
            barred = category in self._built_in
        else:
            barred = category in listed or any(other in listed for other in self.rules.alike[category])
        if barred:
            return None
        least_m = self.rules.home.least_thickness_m if self.choosing_targets else 0.0
        usable = [
            model
            for model in self._choices(category)
            if tall_m[0] <= model.size_m[2] <= tall_m[1]
            and model.name not in self._out_of_style
            and min(model.size_m) >= least_m
            and listed.keys().isdisjoint(model.contains)
        ]
        return self.rng.choice(usable) if usable else None

    def _choices(self, category: str) -> tuple[Model, ...]:
        return (self.models[category],) if category in self.models else self.rules.models[category]

    def admits(self, category: str, count: int = 1, slack: int = 0) -> bool:
        """Whether that many more stay within the goals: for targets, and to within `slack`, for twins."""
        have, total = self._objects.get(category, 0), self.target_count + count
        if have + count > self.rules.things[category].most_in_home:
            return False
        if not self.choosing_targets:
            return category not in self.targets
        twins = self.twin_count + _twins(have + count) - _twins(have)
        if total > self.target_goal:
            return False
        if twins > self.twin_count:
            return twins <= self.twin_goal + slack
        return total - twins <= self.target_goal - self.twin_goal + slack

    def add(self, space: Space, position: Position) -> Item:
        item = Item(position, position.model.category, space.index, self.choosing_targets)
        space.add(item)
        self._count(item, 1)
        return item

    def undo(self, space: Space, item_count: int) -> None:
        """Take a room's latest items away, until it has `piece_count`."""
        while len(space.contents) > item_count:
            self._count(space.remove_last(), -1)

    def _count(self, item: Item, change: int) -> None:
        category = item.category
        self.models[category] = item.at.model
        if not _tally(self._objects, category, change):
            del self.models[category]
        for part in item.at.model.contains:
            _tally(self._built_in, part, change)
        if isinstance(item.at.on, Item):
            item.at.on.load += change
        if item.is_target:
            have = _tally(self.targets, category, change)
            self.target_count += change
            self.twin_count += _twins(have) - _twins(have - change)


class MixedInventory(Inventory):
    """Lets a category have several models, and sets no goals: the targets are chosen afterwards."""

    def __init__(self, rules: Rules, rng: Rng) -> None:
        super().__init__(rules, 0, 0, rng)
        self.choosing_targets = False
        self._used: set[str] = set()

    def add(self, space: Space, position: Position) -> Item:
        self._used.add(position.model.name)
        return super().add(space, position)

    def _choices(self, category: str) -> tuple[Model, ...]:
        if self.rules.things[category].unique:
            return tuple(model for model in self.rules.models[category] if model.name not in self._used)
        return super()._choices(category) if self.rng.chance(_SAME_MODEL) else self.rules.models[category]


def _tally(counts: dict[str, int], key: str, change: int) -> int:
    """Change a count and return it. Only keys with a count are kept."""
    count = counts.pop(key, 0) + change
    if count:
        counts[key] = count
    return count


def _twins(count: int) -> int:
    return count if count > 1 else 0
