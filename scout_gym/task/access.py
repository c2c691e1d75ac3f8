"""What a scripted agent is handed: `Tools` always, and `Truth` if it declares itself privileged."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from scout_gym.errors import ScoutError
from scout_gym.render import Labels
from scout_gym.task.calls import Json, ToolCall, ToolResult, brief
from scout_gym.task.episode import Episode
from scout_gym.task.turns import Turns
from scout_gym.world.arrays import Image
from scout_gym.world.scene import Scene


class OutOfTurns(BaseException):
    """Stops a script that calls on after its last turn. Like KeyboardInterrupt, it is not to be caught."""


class Tools:
    """An agent's whole view of the task, which is handed to its `run(tools, seed)`.

    Args:
        start_image, start_pose: frame 0 and its pose, which are also attributes.
        play: runs the `ToolCall`s of one turn, and returns a `ToolResult` for each.
    """

    __slots__ = ("_play", "start_image", "start_pose")

    def __init__(
        self, start_image: Image, start_pose: Json, play: Callable[[list[ToolCall]], list[ToolResult]]
    ) -> None:
        self.start_image, self.start_pose, self._play = start_image, start_pose, play

    def call(self, name: str, arguments: Any = None) -> ToolResult:
        """Run one tool, as a turn of its own."""
        return self._play([ToolCall(name, {} if arguments is None else arguments)])[0]

    def turn(self, calls: Iterable[Any]) -> list[ToolResult]:
        """One turn. Each call is a `ToolCall`, a (name, arguments) pair, or a dict with those keys."""
        return self._play([as_call(call) for call in calls])


def as_call(call: Any) -> ToolCall:
    if isinstance(call, ToolCall):
        return call
    if isinstance(call, Mapping) and "name" in call:
        return ToolCall(call["name"], call.get("arguments", {}))
    if isinstance(call, tuple | list) and len(call) == 2:
        return ToolCall(*call)
    raise ScoutError(f"Each call of a turn must be a ToolCall(name, arguments), not {brief(call)}.")


def tools_for(turns: Turns) -> Tools:
    def play(calls: list[ToolCall]) -> list[ToolResult]:
        if turns.ending in ("out_of_turns", "no_calls"):
            raise OutOfTurns
        return turns.take(calls).results

    return Tools(turns.episode.start_image, turns.episode.start_pose, play)


def untimed_tools(episode: Episode, start_image: Image | None = None) -> Tools:
    """For an env, whose budget is not one of turns. They can be pickled."""
    image = episode.start_image if start_image is None else start_image
    return Tools(image, episode.start_pose, partial(_call_each, episode))


def _call_each(episode: Episode, calls: list[ToolCall]) -> list[ToolResult]:
    return [episode.call(call.name, call.arguments) for call in calls]


@dataclass(frozen=True)
class Truth:
    """An episode's ground truth, for an agent with `privileged = True`. Its runs are marked as such."""

    _episode: Episode

    @property
    def scene(self) -> Scene:
        """The scene that is being played."""
        return self._episode.scene

    @property
    def centres(self) -> dict[str, list[float]]:
        """Each target's box centre in the task frame, by id. An open list gets ids that it accepts."""
        start, is_open = self.scene.camera_start, self._episode.conditions.open_list
        return {
            f"{target.category}_{number}" if is_open else target.id: start.to_camera(target.centre).tolist()
            for number, target in enumerate(self.scene.targets, start=1)
        }

    def labels(self, frame: str) -> Labels:
        """`depth` and `ids` (positions in `scene.instances`) of a captured frame, by its name."""
        if frame not in self._episode.frames:
            raise ScoutError(f"There is no frame {brief(frame)}. Pass the name that capture_image gave.")
        return self._episode.renderer.labels(self._episode.frames[frame])
