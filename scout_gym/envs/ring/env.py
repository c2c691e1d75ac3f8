"""`SpatialScoutExplore-v1`, one episode at a time."""

from collections.abc import Mapping
from typing import Any

import cv2
import gymnasium
import numpy as np

from scout_gym.envs.keywords import keep, keyword_attributes, keywords_of, note_keywords, note_of
from scout_gym.envs.observations import Observation
from scout_gym.envs.ring.rules import Ring
from scout_gym.envs.ring.survey import RingSurvey
from scout_gym.envs.scene_source import SCENE_KEYWORDS
from scout_gym.envs.scout import Info, SpatialScoutEnv
from scout_gym.errors import ScoutError, check_choice
from scout_gym.mapping.factories import DetectorFactory, detector_factory, is_privileged
from scout_gym.task.access import Truth, untimed_tools
from scout_gym.task.episode import Episode
from scout_gym.task.running_score import RunningScore
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics
from scout_gym.world.scene import Scene

_DEFAULTS: dict[str, Any] = {"resolution": 64, "antialias": False, "collisions": True, "text_info": False}
_TOOL_KEYWORDS = ("max_steps", "max_frames", "max_targets", "auto_capture")
_VECTOR_KEYWORDS = ("device", "num_threads", "pool_size", "episodes_per_home")


@keyword_attributes(*keywords_of(SpatialScoutEnv))
class RingExploreEnv(gymnasium.Env[Observation, Any]):
    """Choose where to fly from a ring of photos. A mapper locates the objects and submits them.

    Actions: a bearing from the present heading, and a length. The camera turns, flies until it arrives or
    meets something, and takes a photo in each of `cameras` directions.

    Observations: `rgb`, the ring as one strip; `pose`; and nine numbers of `status`. There is no map.

    Reward: each change of the all-target mean IoU, so that an episode's rewards add up to its score.

    End: when `max_captures` has no room for another ring, as `terminated`. The first ring counts.

    Args:
        scene: as for `SpatialScout-v0`, whose keywords for scenes, frames, sensors and conditions apply
            too. Here `resolution` is 64, `collisions` are on, and `antialias` and `text_info` are off.
        cameras: the photos in a ring, evenly spaced, the first straight ahead and the rest clockwise.
        max_captures: the budget of photos.
        action_mode: `"discrete"` for 24 bearings of 3 lengths, or `"continuous"` for two numbers.
        reward_mode: `"dense"`, or `"sparse"` for the whole score at the end.
        labels: put the ring's `depth` and `mask` in the info, as ground truth for auxiliary losses.
        detector: what finds objects for the mapper. The default reads instance masks, and is privileged.
        detector_options: for a detector that is chosen by name.
    """

    metadata = {"render_modes": ["rgb_array", "human", "top_down"], "render_fps": 2}  # noqa: RUF012
    changeable = SCENE_KEYWORDS
    keywords: tuple[str, ...]

    def __init__(
        self,
        scene: Any = "train",
        *,
        cameras: int = Ring.cameras,
        max_captures: int = Ring.max_captures,
        action_mode: str = Ring.action_mode,
        reward_mode: str = "dense",
        labels: bool = False,
        detector: str | DetectorFactory = "mask",
        detector_options: Mapping[str, Any] | None = None,
        **keywords: Any,
    ) -> None:
        given = dict(locals())
        for keyword in keywords.keys() & _TOOL_KEYWORDS:
            raise ScoutError(f"SpatialScoutExplore-v1 has no {keyword}. Its budget is max_captures.")
        for keyword in [
            *keywords.keys() & _VECTOR_KEYWORDS,
            *['reward_mode="proxy"'] * (reward_mode == "proxy"),
        ]:
            raise ScoutError(f"{keyword} is for the vector env. Use gymnasium.make_vec, or leave it out.")
        check_choice("reward_mode", reward_mode, ("dense", "sparse"))
        check_choice("labels", labels, (True, False))
        self.ring, self._dense, self._labels = (
            Ring(cameras, max_captures, action_mode),
            reward_mode == "dense",
            labels,
        )
        self.factory = detector_factory(detector, detector_options)
        self.base = SpatialScoutEnv(scene, **_DEFAULTS | keywords)
        self.base.check_photo_budget(max_captures)
        self.privileged = is_privileged(self.factory) or self.base.privileged
        self.action_space = self.ring.action_space()
        size = Intrinsics.of(self.base.episode_options["resolution"])
        self.observation_space = self.base.sensor_rig.added_to(self.ring.observation_space(size))  # type: ignore[assignment]
        self._episode: Episode | None = None
        keep(self, {name: getattr(self.base, name) for name in self.base.keywords} | given)
        names = "cameras", "max_captures", "action_mode", "detector", "detector_options", "sensors"
        note_keywords(self, "SpatialScoutExplore-v1", names, note_of(self.base)["settings"])

    def change_keyword(self, name: str, value: Any) -> None:
        setattr(self.base, name, value)

    @property
    def render_mode(self) -> str | None:
        return self.base.render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self.base.render_mode = mode

    @property
    def episode(self) -> Episode:
        """The running episode. It holds ground truth, so it is for harnesses and not for policies."""
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._episode

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Take the first ring in a scene drawn from `scene`, or from `options["scene"]`."""
        super().reset(seed=seed)
        self.base.np_random = self.np_random
        self._episode = episode = self.base.new_episode(options=options)
        detector_seed = int(self.np_random.integers(2**63))
        self._survey = RingSurvey(
            untimed_tools(episode), self.factory, detector_seed, Truth(episode), self.ring
        )
        self._scorer, self._score = RunningScore(episode.answer), 0.0
        self._scorer.update(episode.submissions, self._survey.submitted)  # The first step pays for these.
        return self._report()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        episode, move = self.episode, self.ring.moves(np.asarray(action))
        survey, reward = self._survey, 0.0
        if survey.steps_left:
            survey.step(*move.tolist())
            before, self._score = self._score, self._scorer.update(episode.submissions, survey.submitted)
            reward = self._score - before if self._dense else self._score * (not survey.steps_left)
        observation, info = self._report()
        return observation, reward, not survey.steps_left, False, info

    def render(self) -> Image | None:
        """The ring as the policy sees it, over the view ahead and a map of the path and the submissions."""
        episode, survey = self.episode, self._survey
        poses = list(episode.frames.values())
        caption = f"photo {len(poses) - 1} of {self.ring.max_captures}"

        def with_ring(picture: Image) -> Image:
            strip, width = survey.observation["rgb"], picture.shape[1]
            height = min(2 * round(width * strip.shape[0] / strip.shape[1] / 2), picture.shape[0])
            return np.vstack(
                [cv2.resize(strip, (width, max(height, 2)), interpolation=cv2.INTER_NEAREST), picture]
            )

        return self.base.show(episode, poses[: len(poses) - self.ring.cameras + 1], caption, with_ring)

    def close(self) -> None:
        self.base.close()

    def _report(self) -> tuple[Observation, Info]:
        episode, survey = self.episode, self._survey
        if self.render_mode == "human":
            self.render()
        info: Info = {
            **({"scene": episode.scene.name} if self.base.text_info else {}),
            "collided": survey.collided,
            "privileged": self.privileged,
            "all_mean_iou": 0.0 if survey.steps_left else self._score,
        }
        if self._labels:
            depths, ids = zip(*map(Truth(episode).labels, survey.frames), strict=True)
            numbers = np.append(target_numbers(episode.scene), np.int32(-1))  # The last is for no instance.
            info |= {"depth": np.hstack(depths), "mask": numbers[np.hstack(ids)]}
        observation = {key: value.copy() for key, value in survey.observation.items()}
        return observation | self.base.sensor_rig.read(episode, survey.frames), info


def target_numbers(scene: Scene) -> Array:
    """Each instance's position in `list_entities`, or -1."""
    is_target = np.array([instance.role == "target" for instance in scene.instances])
    return np.where(is_target, np.cumsum(is_target) - 1, -1).astype(np.int32)
