"""`scout_gym.wrappers.VLMWrapper`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from scout_gym.envs.keywords import refuse_inner_wrappers
from scout_gym.envs.scout import Info, SpatialScoutEnv
from scout_gym.envs.vlm.spaces import AnyReply, AnyText
from scout_gym.errors import ScoutError
from scout_gym.task.calls import Json, frame_name
from scout_gym.task.dialogue import Feedback, opening, respond
from scout_gym.task.episode import Episode
from scout_gym.task.parsing import read_reply
from scout_gym.task.prompt import Briefing
from scout_gym.task.scoring import all_mean_iou
from scout_gym.task.turns import DEFAULT_MAX_TURNS, CallRecord, Turns, check_max_turns
from scout_gym.world.camera import Intrinsics, Resolution

Message = dict[str, Any]


class VLMWrapper(gymnasium.Wrapper[Message, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """`SpatialScout-v0` for a vision-language model. One step is one turn: a reply in, a message out.

    Actions: the model's raw text (JSON, fenced JSON or `<tool_call>` tags), or its native tool calls in
    any provider's shape. A reply that cannot be read is a turn like any other, and gets an answer.

    Observations: `{"text": str, "images": tuple}`. The first text begins with the prompt.

    Reward: as in the wrapped env. End: `finish_mapping`, the last turn, or three replies in a row
    without a call; all are `terminated`. The env's own resolution and step budget do not apply.

    Args:
        env: a `SpatialScout-v0`. Other wrappers go around this one.
        resolution: the side of a square frame, or (width, height), in pixels.
        max_turns: the turn budget; None for no limit.
        coordinates: the units of the model's `pixel_xy`: "pixels", "xy1000" or "yx1000".
        tool_mode: "text" describes the tools in the prompt; with "native", pass `tools` to the model.
        prompt: your own description of the task.
        image_placeholder: put in the text once for each image, such as `"<image>"`.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        resolution: Resolution = 512,
        max_turns: int | None = DEFAULT_MAX_TURNS,
        *,
        coordinates: str = "pixels",
        tool_mode: str = "text",
        prompt: str | None = None,
        image_placeholder: str = "",
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self,
            resolution=resolution,
            max_turns=max_turns,
            coordinates=coordinates,
            tool_mode=tool_mode,
            prompt=prompt,
            image_placeholder=image_placeholder,
        )
        base = getattr(env, "unwrapped", None)
        if not isinstance(base, SpatialScoutEnv):
            raise ScoutError(f'VLMWrapper wraps gym.make("SpatialScout-v0"), not {env}.')
        refuse_inner_wrappers("VLMWrapper", env, gymnasium.wrappers.TimeLimit)  # A step budget.
        unfit = {
            "sensors": base.privileged,
            "text_info=False": not base.text_info,
            "pointing": base._pointing,
        }
        for keyword in filter(unfit.get, unfit):
            raise ScoutError(f"VLMWrapper gives a model text and photos, so its env cannot have {keyword}.")
        gymnasium.Wrapper.__init__(self, env)
        check_max_turns(max_turns)
        size, self._briefing = Intrinsics.of(resolution), Briefing(coordinates, tool_mode, prompt)
        self._base, self._resolution, self._placeholder = base, resolution, image_placeholder
        self._turns: Turns | None = None
        self.max_turns = max_turns
        self.prompt = self._briefing.prompt(size, max_turns)
        self.tools: list[Json] = [tool._asdict() for tool in self._briefing.tools(size)]
        frame = spaces.Box(0, 255, (size.height, size.width, 3), np.uint8)
        self.observation_space = spaces.Dict(text=AnyText(), images=spaces.Sequence(frame))
        self.action_space = AnyReply()

    @property
    def episode(self) -> Episode:
        """The running episode. It holds ground truth, so it is for harnesses and not for models."""
        return self._playing().episode

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Message, Info]:
        episode = self._base.new_episode(seed=seed, options=options, resolution=self._resolution)
        self._base._episode = episode  # So that `env.unwrapped.episode` is the one being played.
        self._turns = Turns(episode, self.max_turns, self._note_pose)
        self._path, self._paid = [episode.world_pose], 0.0
        feedback = Feedback([], [], {frame_name(0): episode.start_image}, "")
        return self._report(f"{self.prompt}\n\n{opening(self._turns)}", feedback)

    def step(self, action: Any) -> tuple[Message, float, bool, bool, Info]:
        turns = self._playing()
        feedback = respond(turns, read_reply(action), self._briefing.coordinates)
        reward, over = 0.0, turns.ending is not None
        if over or self._base._dense:
            score = all_mean_iou(turns.episode.answer, turns.episode.submissions)
            reward, self._paid = score - self._paid, score
        message, info = self._report(feedback.transcript(), feedback)
        return message, reward, over, False, info

    def render(self) -> Any:
        """The live view beside a map of the path and the submissions."""
        if self.render_mode is None:
            return self._base.render()
        turns = self._playing()
        return self._base.show(turns.episode, self._path, f"turn {turns.used}")

    def _playing(self) -> Turns:
        if self._turns is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._turns

    def _note_pose(self, record: CallRecord) -> None:
        if self.episode.world_pose != self._path[-1]:
            self._path.append(self.episode.world_pose)

    def _report(self, text: str, feedback: Feedback) -> tuple[Message, Info]:
        if self.render_mode == "human":
            self.render()
        turns = self._playing()
        labels = [f"{name}: {self._placeholder or 'attached'}" for name in feedback.frames]
        info = {
            "scene": turns.episode.scene.name,
            "turn": turns.used,
            "results": tuple(feedback.result_texts()),
            "frames": tuple(feedback.frames),
            "notice": feedback.notice,
            "ending": turns.ending or "",
            "finished": turns.episode.finished,
            "all_mean_iou": self._paid if turns.ending else 0.0,
        }
        text = "\n".join(filter(None, [text, *labels, feedback.notice]))
        return {"text": text, "images": tuple(feedback.frames.values())}, info
