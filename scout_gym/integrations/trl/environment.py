"""The class for `GRPOTrainer(environment_factory=...)`, and the chat content that it is played in."""

from collections.abc import Callable
from typing import Any
from zlib import crc32

import PIL.Image

from scout_gym.errors import ScoutError
from scout_gym.integrations.trl.schemas import describe
from scout_gym.scenes.references import load_scene
from scout_gym.task.calls import Json, ToolCall, frame_name
from scout_gym.task.conditions import Conditions
from scout_gym.task.dialogue import as_text, check_convention, opening, respond
from scout_gym.task.episode import Episode
from scout_gym.task.prompt import instructions_by_call
from scout_gym.task.scoring import all_mean_iou
from scout_gym.task.tools import TOOLS, Tool
from scout_gym.task.turns import Turns
from scout_gym.world.arrays import Image
from scout_gym.world.camera import Intrinsics, Resolution

Content = list[Json]


class Rollout:
    """An episode as chat content. Reinforcement learning and exported chats share it, so they read alike."""

    def __init__(self, episode: Episode, max_turns: int | None, coordinates: str) -> None:
        self.turns, self._coordinates = Turns(episode, max_turns), coordinates

    def start(self) -> Content:
        turns, episode = self.turns, self.turns.episode
        prompt = instructions_by_call(self._coordinates, episode.intrinsics, turns.max_turns)
        return [
            text_part(f"{prompt}\n\n{opening(turns)}\n{frame_name(0)}:"),
            image_part(episode.start_image),
        ]

    def answer(self, call: ToolCall) -> Content:
        feedback = respond(self.turns, [call], self._coordinates)
        text = "\n".join(filter(None, [as_text(feedback.results[0].data), feedback.notice]))
        return [text_part(text), *map(image_part, feedback.frames.values())]

    def score(self) -> float:
        return all_mean_iou(self.turns.episode.answer, self.turns.episode.submissions)


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def image_part(image: Image) -> Json:
    return {"type": "image", "image": PIL.Image.fromarray(image)}


class ScoutEnvironment:
    """One rollout at a time. TRL takes every public method but `reset` and `get_reward` for a tool.

    Those are the ten tools, and each returns a list of content parts. TRL does not say where a reply
    ends, so each call is a turn. Provisional, like the interface that it serves.

    Args:
        resolution: the side of a square frame, or (width, height), in pixels.
        coordinates: the units of the model's `pixel_xy`: "pixels", "xy1000" or "yx1000".
        distractors: also draw objects that are not targets.
        conditions: "robot", or a `Conditions`. The rollouts of one scene get the same random errors.
    """

    def __init__(
        self,
        resolution: Resolution = 512,
        *,
        coordinates: str = "pixels",
        distractors: bool = False,
        conditions: str | Conditions = "published",
    ) -> None:
        Intrinsics.of(resolution)
        check_convention(coordinates)
        self._resolution, self._coordinates, self._distractors = resolution, coordinates, distractors
        self._conditions = Conditions.named(conditions)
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
        episode = Episode(
            home,
            self._resolution,
            conditions=self._conditions,
            seed=crc32(home.name.encode(errors="replace")),
        )
        self._rollout = Rollout(episode, max_turns, self._coordinates)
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
