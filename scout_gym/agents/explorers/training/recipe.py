"""What a training run is. The defaults made the shipped explorer."""

from dataclasses import dataclass, field
from typing import Any

from scout_gym.errors import ScoutError


@dataclass(frozen=True)
class Recipe:
    """Each field is the option of `scout train` with the same name."""

    seed: int = 0
    lessons: int = 36_864
    """Steps of imitation."""
    steps: int = 16_384
    """Steps of PPO. This alone may change when a run resumes."""
    save_every: int = 4096
    recurrent: bool = False
    envs: int = 8
    learning_rate: float = 1e-4
    eval_homes: int = 16
    env: dict[str, Any] = field(default_factory=dict)
    """Keywords of `SpatialScoutExplore-v0`."""

    def __post_init__(self) -> None:
        for keyword in self.env.keys() & {"action_mode", "reward_mode", "forecasts", "render_mode"}:
            raise ScoutError(
                f"scout train sets {keyword} itself. To change it, use stable-baselines3 directly."
            )
        if not 0 < self.learning_rate < 1:
            raise ScoutError(f"--learning-rate must be between 0 and 1, not {self.learning_rate}.")

    def stages(self) -> list[tuple[str, int]]:
        """Each stretch between two checkpoints: its kind, and its steps."""
        return [
            (kind, min(self.save_every, total - done))
            for kind, total in (("imitation", self.lessons), ("ppo", self.steps))
            for done in range(0, total, self.save_every)
        ]
