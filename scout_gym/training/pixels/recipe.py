"""What a training run of `pixel-explorer` is. The defaults made the shipped one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scout_gym.training.options import check_options

_FIXED_KEYWORDS = {
    "action_mode",
    "cameras",
    "labels",
    "render_mode",
    "device",
    "num_threads",
    "autoreset_mode",
}


@dataclass(frozen=True)
class PixelRecipe:
    """Each field is the option of `scout train pixel-explorer` with the same name."""

    seed: int = 0
    steps: int = 512_000
    """This alone may change when a run resumes. The learning rate falls to 0 as the steps run out."""
    save_every: int = 25_600
    blind: bool = False
    envs: int = 128
    learning_rate: float = 1.5e-3
    eval_homes: int = 64
    env: dict[str, Any] = field(default_factory=dict)
    """Keywords of the vector env of `SpatialScoutExplore-v1`."""

    def __post_init__(self) -> None:
        check_options(self.env, _FIXED_KEYWORDS, self.learning_rate)

    def next_stage(self, curve: Sequence[Mapping[str, Any]]) -> tuple[str, int] | None:
        done = curve[-1]["steps"] if curve else 0
        return ("ppo", min(self.save_every, self.steps - done)) if done < self.steps else None
