"""How much a run measures."""

from dataclasses import dataclass, replace
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Settings:
    suite: str = "scout80"
    data: str | None = None
    peers: tuple[str, ...] | None = None
    """Renderers to set beside ours; None for all."""
    sizes_px: tuple[int, ...] = (64, 128, 512)
    homes_of_each_kind: int = 4
    poses_per_home: int = 12
    walk_steps: int = 200
    rounds: int = 5
    sample_s: float = 0.15
    """A sample is whole passes over a case, until this much time has been spent."""
    budget_s: float = 1.5
    """A renderer that has spent this long on a case sits out its remaining rounds."""

    def quick(self) -> "Settings":
        return replace(
            self, homes_of_each_kind=2, poses_per_home=6, walk_steps=60, rounds=3, sample_s=0.05, budget_s=0.3
        )
