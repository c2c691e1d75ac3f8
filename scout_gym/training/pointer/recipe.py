"""What a training run of `pointer` is. The defaults made the shipped one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scout_gym.training.options import check_options

_FIXED_KEYWORDS = {"action_mode", "reward_mode", "render_mode", "resolution", "target_count", "num_threads"}
_CURRICULUM = {"imitation": (3, 5, 5, 10, 5, 40, 5, 5), "ppo": (3, 5, 8, 5)}
"""The `target_count` of each equal part of a phase. It keeps coming back to 5, which is what is scored."""


@dataclass(frozen=True)
class PointerRecipe:
    """Each field is the option of `scout train pointer` with the same name."""

    seed: int = 0
    crops: int = 163_840
    lessons: int = 163_840
    steps: int = 81_920
    """This alone may change when a run resumes."""
    save_every: int = 20_480
    envs: int = 16
    learning_rate: float = 1e-4
    eval_homes: int = 24
    env: dict[str, Any] = field(default_factory=dict)
    """Keywords of `SpatialScout-v0`."""

    def __post_init__(self) -> None:
        check_options(self.env, _FIXED_KEYWORDS, self.learning_rate)

    def next_stage(self, curve: Sequence[Mapping[str, Any]]) -> tuple[str, int] | None:
        for kind, total in self._totals.items():
            if (left := total - self.done(curve, kind)) > 0:
                return kind, min(self.save_every, left)
        return None

    def done(self, curve: Sequence[Mapping[str, Any]], kind: str) -> int:
        """The steps of a phase that its stages have taken."""
        ends = [0, *(row["steps"] for row in curve)]
        return sum(
            row["steps"] - start for row, start in zip(curve, ends, strict=False) if row["kind"] == kind
        )

    def target_count(self, kind: str, done: int) -> int:
        counts = _CURRICULUM[kind]
        return counts[len(counts) * done // self._totals[kind]]

    @property
    def _totals(self) -> dict[str, int]:
        return {"crops": self.crops, "imitation": self.lessons, "ppo": self.steps}
