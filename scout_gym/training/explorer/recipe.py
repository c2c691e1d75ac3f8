"""What a training run is. The defaults made the shipped explorer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scout_gym.training.options import check_options

_FIXED_KEYWORDS = {"action_mode", "reward_mode", "forecasts", "render_mode"}


@dataclass(frozen=True)
class Recipe:
    """Each field is the option of `scout train` with the same name."""

    seed: int = 0
    lessons: int = 61_440
    """Steps of imitation."""
    steps: int = 16_384
    """Steps of PPO. This alone may change when a run resumes."""
    save_every: int = 4096
    recurrent: bool = False
    envs: int = 8
    learning_rate: float = 1e-4
    eval_homes: int = 32
    env: dict[str, Any] = field(default_factory=dict)
    """Keywords of `SpatialScoutExplore-v0`."""

    def __post_init__(self) -> None:
        check_options(self.env, _FIXED_KEYWORDS, self.learning_rate)

    def next_stage(self, curve: Sequence[Mapping[str, Any]]) -> tuple[str, int] | None:
        """The kind and steps of the stretch up to the next checkpoint, or None at the end.

        A stage is made of whole episodes or rollouts, so it may have gone past what it was asked for.
        """
        done = curve[-1]["steps"] if curve else 0
        if done < self.lessons:
            return "imitation", min(self.save_every, self.lessons - done)
        done -= max((row["steps"] for row in curve if row["kind"] == "imitation"), default=0)
        return ("ppo", min(self.save_every, self.steps - done)) if done < self.steps else None
