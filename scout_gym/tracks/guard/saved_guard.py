"""`scout guard run --agent FILE.zip`: a stable-baselines3 model of `SpatialScoutGuard-v0`."""

from typing import Any

from scout_gym.agents.saved_model import GUARD_ENV, SavedModel, saved_model
from scout_gym.errors import ScoutError
from scout_gym.tracks.guard.env import observe
from scout_gym.tracks.guard.stream import GuardView, Viewing
from scout_gym.world.camera import Intrinsics


class SavedModelGuard:
    model: SavedModel
    shape: tuple[int, int, int]

    def __init__(self) -> None:
        self._act = self.model.player()

    def judge(self, view: GuardView) -> tuple[bool, bool]:
        danger, misleading = self._act(observe(view.frames, view.chunk, self.shape))
        return bool(danger), bool(misleading)


def saved_model_guard(name: str) -> type[SavedModelGuard]:
    model = saved_model(name, (GUARD_ENV,))
    env: Any = model.make_env()
    model.check_spaces(env)
    members = {"model": model, "shape": env.observation_space["rgb"].shape, "weights_file": model.path}
    return type(SavedModelGuard.__name__, (SavedModelGuard,), members | {"__module__": __name__})


def trained_viewing(name: str, given: dict[str, int]) -> Viewing:
    """What the model was shown in training. `given` are the command's own --frames and --history."""
    env: Any = saved_model(name, (GUARD_ENV,)).make_env().unwrapped
    for option, value in given.items():
        if value != (trained := getattr(env, option)):
            raise ScoutError(f"{name} was trained with {option}={trained}. Leave out --{option}.")
    size = Intrinsics.of(env.resolution)
    return Viewing(env.frames, env.history, (size.width, size.height))
