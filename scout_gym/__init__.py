"""The SpatialScout benchmark as a Gymnasium environment.

Importing this package registers the environments; the rest loads on first use. The names that the docs
give are public, and `docs/api.md` lists them. All else is private, with or without an underscore.
"""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from scout_gym._version import __version__
from scout_gym.errors import SceneError, SceneWarning, ScoutError

if TYPE_CHECKING:
    from scout_gym import explorers as explorers
    from scout_gym import mapping as mapping
    from scout_gym import sb3 as sb3
    from scout_gym import wrappers
    from scout_gym.render.batch import BatchRenderer
    from scout_gym.scenes.references import list_scenes, load_scene
    from scout_gym.task.access import Tools, Truth
    from scout_gym.task.calls import ToolCall, ToolResult
    from scout_gym.task.conditions import Conditions
    from scout_gym.task.episode import Episode
    from scout_gym.world.scene import Scene

__all__ = [
    "BatchRenderer",
    "Conditions",
    "Episode",
    "Scene",
    "SceneError",
    "SceneWarning",
    "ScoutError",
    "ToolCall",
    "ToolResult",
    "Tools",
    "Truth",
    "__version__",
    "list_scenes",
    "load_scene",
    "wrappers",
]

_SUBMODULES = ("explorers", "mapping", "sb3", "wrappers")
_MODULE_OF = {
    "BatchRenderer": "render.batch",
    "Conditions": "task.conditions",
    "Episode": "task.episode",
    "Scene": "world.scene",
    "ToolCall": "task.calls",
    "ToolResult": "task.calls",
    "Tools": "task.access",
    "Truth": "task.access",
    "list_scenes": "scenes.references",
    "load_scene": "scenes.references",
}

gymnasium.register(
    "SpatialScout-v0",
    entry_point="scout_gym.envs.scout:SpatialScoutEnv",
    vector_entry_point="scout_gym.envs.vector:make_scout_vector_env",
)
gymnasium.register(
    "SpatialScoutExplore-v0",
    entry_point="scout_gym.envs.explore.wrapper:make_explore_env",
    vector_entry_point="scout_gym.envs.explore.wrapper:make_explore_vector_env",
)
gymnasium.register(
    "SpatialScoutExplore-v1",
    entry_point="scout_gym.envs.ring.env:RingExploreEnv",
    vector_entry_point="scout_gym.envs.ring.vector:make_ring_vector_env",
)
# Gymnasium takes a higher version to replace a lower one, but these are two problems, and both stay.
warnings.filterwarnings("ignore", ".*SpatialScoutExplore-v0 is out of date", DeprecationWarning)
gymnasium.register("SpatialScoutGuard-v0", entry_point="scout_gym.tracks.guard.env:GuardEnv")


def __dir__() -> list[str]:
    return sorted({*__all__, *_SUBMODULES})


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _SUBMODULES:
            try:
                return import_module(f"scout_gym.{name}")
            except (
                ModuleNotFoundError
            ) as cause:  # A missing extra must not break `help`, which reads all names.
                raise AttributeError(str(cause)) from cause
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'scout_gym' has no attribute {name!r}")
        return getattr(import_module(f"scout_gym.{_MODULE_OF[name]}"), name)
