"""The public names for exploring. The SB3 policies need the `[train]` extra, and load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scout_gym.agents.explorers.agents import ExplorerAgent
from scout_gym.agents.explorers.network import load_explorer
from scout_gym.envs.explore.actions import VIEWS
from scout_gym.envs.explore.wrapper import ExploreWrapper

if TYPE_CHECKING:
    from scout_gym.agents.explorers.training.model import ExplorerPolicy as ExplorerPolicy
    from scout_gym.agents.explorers.training.model import RecurrentExplorerPolicy as RecurrentExplorerPolicy
    from scout_gym.training.pointer.policy import PointingPolicy as PointingPolicy

__all__ = ["VIEWS", "ExploreWrapper", "ExplorerAgent", "load_explorer"]

_POLICY_MODULES = {
    "ExplorerPolicy": "scout_gym.agents.explorers.training.model",
    "RecurrentExplorerPolicy": "scout_gym.agents.explorers.training.model",
    "PointingPolicy": "scout_gym.training.pointer.policy",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _POLICY_MODULES:
            raise AttributeError(f"module 'scout_gym.explorers' has no attribute {name!r}")
        import scout_gym.sb3  # noqa: F401  (It names the extra if that is missing.)

        return getattr(import_module(_POLICY_MODULES[name]), name)
