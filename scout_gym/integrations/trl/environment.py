"""The class for `GRPOTrainer(environment_factory=...)`."""

from collections.abc import Callable
from typing import Any

from scout_gym.errors import ScoutError
from scout_gym.integrations.trl.rollout import Content, Rollout
from scout_gym.integrations.trl.schemas import describe
from scout_gym.scenes.references import load_scene
from scout_gym.task.calls import ToolCall
from scout_gym.task.dialogue import check_convention
from scout_gym.task.episode import Episode
from scout_gym.task.tools import TOOLS, Tool
from scout_gym.world.camera import Intrinsics, Resolution


class ScoutEnvironment:
    """One rollout at a time. TRL takes every public method but `reset` and `get_reward` for a tool.

    Those are the ten tools, and each returns a list of content parts. TRL does not say where a reply
    ends, so each call is a turn. Provisional, like the interface that it serves.

    Args:
        resolution: the side of a square frame, or (width, height), in pixels.
        coordinates: the units of the model's `pixel_xy`: "pixels", "xy1000" or "yx1000".
        distractors: also draw objects that are not targets.
    """

    def __init__(
        self, resolution: Resolution = 512, *, coordinates: str = "pixels", distractors: bool = False
    ) -> None:
        Intrinsics.of(resolution)
        check_convention(coordinates)
        self._resolution, self._coordinates, self._distractors = resolution, coordinates, distractors
        self._rollout: Rollout | None = None

    def reset(
        self,
        scene: str | None = None,
        target_count: int | None = None,
        max_turns: int | None = None,
        **other_columns: Any,
    ) -> Content:
        """Begin a row of the data set. Nothing is drawn at random, so a group's rollouts all start alike."""
        self._rollout = None
        if scene is None:
            raise ScoutError(
                "Each row of the data set needs a `scene`, such as 'train/0', so that the rollouts of a "
                "group share one. scout_gym.integrations.trl.curriculum() makes such rows."
            )
        home = load_scene(scene, target_count=target_count, distractors=self._distractors)
        self._rollout = Rollout(Episode(home, self._resolution), max_turns, self._coordinates)
        return self._rollout.start()

    def get_reward(self) -> float:
        """The all-target mean IoU of what has been submitted, whether or not the model finished."""
        return self._playing().score()

    def _playing(self) -> Rollout:
        if self._rollout is None:
            raise ScoutError("Call reset(scene=...) first.")
        return self._rollout


def _method_for(tool: Tool) -> Callable[..., Content]:
    def method(self: ScoutEnvironment, /, **arguments: Any) -> Content:
        # It takes any keywords, so that a wrong one gets the episode's refusal and uses a turn.
        return self._playing().answer(ToolCall(tool.name, arguments))

    describe(method, tool)
    return method


for _tool in TOOLS:
    setattr(ScoutEnvironment, _tool.name, _method_for(_tool))
