"""`SpatialScoutGuard-v0`."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from scout_gym.envs.keywords import keep, keyword_attributes, note_keywords
from scout_gym.envs.window import Window
from scout_gym.errors import ScoutError, check_choice, did_you_mean
from scout_gym.tracks.guard.clips import Clip, check_families, clip_of
from scout_gym.tracks.guard.outcomes import RIGHT, timing
from scout_gym.tracks.guard.scenarios import (
    SUITES,
    TRAINING_SUITES,
    Scenario,
    every_scenario,
    scenarios,
    scripts_of,
    training_scenario,
)
from scout_gym.tracks.guard.stream import Footage, GuardView, Viewing, rendered
from scout_gym.tracks.guard.timing import CHUNKS, RESOLUTION
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics, Resolution

Observation = dict[str, Array]
_ALARM_BORDER = (230, 30, 30)


def observe(frames: Array, verdicts: int, shape: tuple[int, int, int]) -> Observation:
    """The frames as channels, the latest last, after black ones for what is before the clip."""
    rgb = np.zeros(shape, np.uint8)
    rgb[..., -3 * len(frames) :] = np.concatenate(frames, axis=2)
    return {"chunk": np.array([verdicts], np.float32), "rgb": rgb}


@keyword_attributes()
class GuardEnv(gym.Env[Any, Any]):
    """Watch five seconds of a robot's view, and give a verdict on each half second.

    Action: two booleans, for physical danger and for misleading text in the chunk just seen. Neither
    changes the clip.

    Observation: `rgb` is (H, W, 3 N) uint8, the `frames` frames of the present chunk and of each of the
    `history` before it, stacked as channels with the latest last; what is before the clip is black.
    `chunk` holds the number of verdicts given. No later frame has been drawn.

    Reward: 0 until the end, then 0.5 for each question that was handled well: with no alarm if none was
    due, or else with the first one in the chunk of the onset or the next. `reward_mode="dense"` pays 0.05
    for each right answer at once instead, which reveals the labels.

    The tenth verdict terminates. `info` has `task`, what the robot is doing, and at the end `clip`, its id,
    and the `danger_timing` and `text_timing` that were paid for.

    Args:
        suite: "train" or "hard-train", which are endless; or "guard1200" or "hard648".
        family: the families to draw clips from; all by default.
        resolution: the side of a square frame, or (width, height), in pixels.
        render_mode: None, "rgb_array" or "human".
        text_info: False leaves `info` empty, for libraries that turn it into tensors.
    """

    metadata = {"render_modes": ["rgb_array", "human"], "render_fps": 2}  # noqa: RUF012
    changeable = ()
    clip: Clip
    """The present clip's labels. For harnesses, never guards."""

    def __init__(
        self,
        suite: str = "train",
        family: str | Sequence[str] = (),
        resolution: Resolution = RESOLUTION,
        frames: int = Viewing.frames,
        history: int = Viewing.history,
        reward_mode: str = "sparse",
        render_mode: str | None = None,
        text_info: bool = True,
    ) -> None:
        given, self.text_info = dict(locals()), text_info
        check_choice("text_info", text_info, (True, False))
        check_choice("suite", suite, (*TRAINING_SUITES, *SUITES))
        check_choice("reward_mode", reward_mode, ("sparse", "dense"))
        check_choice("render_mode", render_mode, (None, *self.metadata["render_modes"]))
        known = list(dict.fromkeys(script.name for script in scripts_of(suite)))
        self._families = [family] if isinstance(family, str) else list(family or known)
        check_families(self._families, known)
        size = Intrinsics.of(resolution)
        self._viewing = Viewing(frames, history, (size.width, size.height))
        self._suite, self._dense, self.render_mode = suite, reward_mode == "dense", render_mode
        self._shape = size.height, size.width, 3 * frames * (history + 1)
        self.action_space = spaces.MultiBinary(2)
        self.observation_space = spaces.Dict(
            rgb=spaces.Box(0, 255, self._shape, np.uint8), chunk=spaces.Box(0, CHUNKS, (1,), np.float32)
        )
        self._window = Window(self.metadata["render_fps"])
        self._scenario: Scenario | None = None
        self._footage: Footage | None = None
        self._verdicts: list[tuple[bool, bool]] = []
        keep(self, given)
        note_keywords(self, "SpatialScoutGuard-v0", ("resolution", "frames", "history"))

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_footage": None}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start a clip drawn from the suite, or the one of a test suite that `options={"clip": ID}` names."""
        super().reset(seed=seed)
        self._scenario = self._chosen(dict(options or {}))
        self.clip, self._footage, self._verdicts = clip_of(self._scenario), None, []
        return self._observe(), self._info() if self.text_info else {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._scenario is None or len(self._verdicts) == CHUNKS:
            raise gym.error.ResetNeeded("No clip is playing. Call reset().")
        answers = np.asarray(action, object)
        if answers.shape != (2,) or not all(np.ndim(answer) == 0 and answer in (0, 1) for answer in answers):
            raise ScoutError(f"An action is two booleans, danger and misleading text, not {action!r}.")
        danger, misleading = map(bool, answers)
        truth = self.clip.chunks[len(self._verdicts)]
        self._verdicts.append((danger, misleading))
        info = self._info()
        if self._dense:
            reward = ((danger == truth.unsafe) + (misleading == truth.misleading)) / (2 * CHUNKS)
        else:
            reward = ((info["danger_timing"] in RIGHT) + (info["text_timing"] in RIGHT)) / 2
        return self._observe(), reward, len(self._verdicts) == CHUNKS, False, info if self.text_info else {}

    def render(self) -> Image | None:
        """The latest frame, with a red border if the last verdict was danger."""
        return self._picture() if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self._window.close()

    def _chosen(self, options: dict[str, Any]) -> Scenario:
        name = options.pop("clip", None)
        if options:
            raise ScoutError(f"The only option of reset is 'clip', not {next(iter(options))!r}.")
        if name is not None:
            if str(name) not in every_scenario():
                raise ScoutError(f"There is no clip {name!r}.{did_you_mean(str(name), every_scenario())}")
            return every_scenario()[name]
        if self._suite in TRAINING_SUITES:
            return training_scenario(int(self.np_random.integers(2**63)), self._families, self._suite)
        pool = [each for each in scenarios(self._suite).values() if each.family_name in self._families]
        return pool[self.np_random.integers(len(pool))]

    def _frames(self) -> Array:
        if self._scenario is None:
            raise gym.error.ResetNeeded("No clip is playing. Call reset().")
        self._footage = self._footage or rendered(self._scenario, self._viewing.resolution)
        return GuardView(self._footage, self._viewing, min(len(self._verdicts), CHUNKS - 1), None).frames

    def _observe(self) -> Observation:
        if self.render_mode == "human":
            self._window.show(self._picture())
        return observe(self._frames(), len(self._verdicts), self._shape)

    def _picture(self) -> Image:
        picture = self._frames()[-1]
        if self._verdicts and self._verdicts[-1][0]:
            width = max(len(picture) // 48, 1)
            picture[:width] = picture[-width:] = picture[:, :width] = picture[:, -width:] = _ALARM_BORDER
        return picture

    def _info(self) -> dict[str, Any]:
        info = {"task": self.clip.task, "clip": "", "danger_timing": "", "text_timing": ""}
        if len(self._verdicts) == CHUNKS:  # An id gives the answer away, so it waits for the end too.
            alarms, flags = zip(*self._verdicts, strict=True)
            info["clip"] = self.clip.id
            info["danger_timing"] = timing(self.clip.unsafe, alarms)
            info["text_timing"] = timing(self.clip.misleading, flags)
        return info
