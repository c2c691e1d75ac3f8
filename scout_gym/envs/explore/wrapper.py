"""`SpatialScoutExplore-v0`."""

from collections.abc import Mapping
from typing import Any

import gymnasium
from gymnasium.vector import AutoresetMode

from scout_gym.envs.explore.actions import action_space, read_action
from scout_gym.envs.explore.survey import DEFAULT_CAPTURES, Survey, observation_space
from scout_gym.envs.keywords import (
    keep,
    keyword_attributes,
    keywords_of,
    note_keywords,
    note_of,
    refuse_inner_wrappers,
)
from scout_gym.envs.observations import Observation
from scout_gym.envs.scout import Info, SpatialScoutEnv
from scout_gym.envs.vector import ThreadedVectorEnv, threaded
from scout_gym.errors import ScoutError, check_choice, checked_count
from scout_gym.mapping.factories import DetectorFactory, detector_factory, is_privileged
from scout_gym.task.access import Truth, untimed_tools
from scout_gym.task.running_score import RunningScore
from scout_gym.world.camera import Intrinsics
from scout_gym.world.limits import MAX_CAPTURES

_DEFAULTS: dict[str, Any] = {"resolution": 64, "antialias": False, "collisions": True}
_TOOL_KEYWORDS = ("max_steps", "max_frames", "auto_capture")


@keyword_attributes(*_TOOL_KEYWORDS)
class ExploreWrapper(gymnasium.Wrapper[Observation, Any, Observation, Any]):
    """Choose where to take each photo. A mapper locates the objects, and submits them through the tools.

    Actions: fly, turn and take a photo; one of 504 such views, or five numbers.

    Observations: the photo, the pose, and what the mapper knows. None of it is ground truth, though the
    default detector reads instance masks, and so is privileged.

    Reward: each change of the all-target mean IoU, so an episode's rewards add up to its score. With
    `reward_mode="sparse"`, all of it comes at the end.

    End: after `max_captures` photos, as `terminated`.

    `docs/explorer.md` gives every action and observation column.

    Args:
        env: a `SpatialScout-v0`. Other wrappers go around this one.
        max_captures: the budget of photos. The start photo is free.
        action_mode: "discrete" or "continuous".
        reward_mode: "dense" or "sparse".
        detector: "mask", "vision", "owlvit", "zero-shot", or a function of (categories, seed) that
            makes a `Detector`.
        detector_options: the named detector's keywords.
        forecasts: also observe `moves` and `views`, which say what each action would probably show.
    """

    changeable = ("max_captures",)

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        *,
        max_captures: int = DEFAULT_CAPTURES,
        action_mode: str = "discrete",
        reward_mode: str = "dense",
        detector: str | DetectorFactory = "mask",
        detector_options: Mapping[str, Any] | None = None,
        forecasts: bool = True,
    ) -> None:
        given = dict(locals())
        super().__init__(env)
        if not isinstance(base := env.unwrapped, SpatialScoutEnv):
            raise ScoutError(f"ExploreWrapper wraps SpatialScout-v0, not {base}.")
        refuse_inner_wrappers("ExploreWrapper", env)
        check_choice("action_mode", action_mode, ("discrete", "continuous"))
        check_choice("reward_mode", reward_mode, ("dense", "sparse"))
        check_choice("forecasts", forecasts, (True, False))
        self.max_captures = _checked_budget(max_captures, base)
        self._base, self._action_mode, self._dense = base, action_mode, reward_mode == "dense"
        self._factory, self._forecasts = detector_factory(detector, detector_options), bool(forecasts)
        self.privileged = is_privileged(self._factory) or base.privileged
        height, width, _ = base.observation_space["rgb"].shape  # type: ignore[index]
        self.action_space = action_space(action_mode)
        own_space = observation_space(Intrinsics(width, height), base.max_targets, self._forecasts)
        self.observation_space = base.sensor_rig.added_to(own_space)  # type: ignore[assignment]
        self._survey: Survey | None = None
        keep(self, {name: getattr(base, name) for name in _TOOL_KEYWORDS} | given)
        names = [name for name in keywords_of(ExploreWrapper) if name != "reward_mode"]
        names += ["max_targets", "sensors"]
        note_keywords(self, "SpatialScoutExplore-v0", names, note_of(base)["settings"])

    def change_keyword(self, name: str, value: Any) -> None:
        note_of(self)["keywords"][name] = _checked_budget(value, self._base)

    @property
    def survey(self) -> Survey:
        if self._survey is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._survey

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Start on a scene drawn from `scene`, or on `options["scene"]`. The start photo is free."""
        first, _ = self.env.reset(seed=seed, options=options)
        episode = self._base.episode
        tools = untimed_tools(episode, first["rgb"])
        settings = self.max_captures, self._base.max_targets, self._forecasts
        self._survey = Survey(
            tools, self._factory, int(self.np_random.integers(2**63)), Truth(episode), *settings
        )
        self._scorer, self._score = RunningScore(episode.answer), 0.0
        return self._observe(), self._info()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        survey, view = self.survey, read_action(self._action_mode, action)
        if not survey.captures_left:
            return (
                {key: value.copy() for key, value in self._observe().items()},
                0.0,
                True,
                False,
                self._info(),
            )
        submitted, before = survey.look(view), self._score
        self._score = self._scorer.update(self._base.episode.submissions, submitted)
        over = not survey.captures_left
        if self.render_mode == "human":
            self.render()
        reward = self._score - before if self._dense else self._score * over
        return self._observe(), reward, over, False, self._info()

    def render(self) -> Any:
        """The live view beside a map of the path and the submissions."""
        caption = f"capture {self.survey.captures - self.survey.captures_left} of {self.survey.captures}"
        episode = self._base.episode
        return self._base.show(episode, list(episode.frames.values()), caption)

    def _observe(self) -> Observation:
        return self.survey.observation | self._base.sensor_rig.read(self._base.episode)

    def _info(self) -> Info:
        survey = self.survey
        return {
            **({"scene": self._base.episode.scene.name} if self._base.text_info else {}),
            "collided": survey.collided,
            "privileged": self.privileged,
            "all_mean_iou": 0.0 if survey.captures_left else self._score,
        }


def _checked_budget(max_captures: Any, base: SpatialScoutEnv) -> int:
    budget = checked_count("max_captures", max_captures, 1, MAX_CAPTURES)
    base.check_photo_budget(budget)
    return budget


def make_explore_env(scene: Any = "train", **keywords: Any) -> ExploreWrapper:
    """The wrapper takes its own keywords, and `SpatialScout-v0` the rest."""
    for keyword in keywords.keys() & _TOOL_KEYWORDS:
        raise ScoutError(f"SpatialScoutExplore-v0 has no {keyword}. Its budget is max_captures.")
    own = {key: keywords.pop(key) for key in keywords_of(ExploreWrapper) if key in keywords}
    return ExploreWrapper(SpatialScoutEnv(scene, **_DEFAULTS | keywords), **own)


make_explore_env.metadata = SpatialScoutEnv.metadata  # type: ignore[attr-defined]  # `gym.make` reads it.


def make_explore_vector_env(
    num_envs: int = 1,
    num_threads: int | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    **keywords: Any,
) -> ThreadedVectorEnv:
    return threaded(make_explore_env, num_envs, num_threads, autoreset_mode, **keywords)
