"""`SpatialScout-v0`."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, cast

import gymnasium
import numpy as np
import pydantic_core

from scout_gym.envs import codec
from scout_gym.envs.actions import ACTION_MODES, MultiDiscreteActions
from scout_gym.envs.keywords import keep, keyword_attributes, note_keywords, note_of, plain
from scout_gym.envs.observations import Memory, Observation, observation_space
from scout_gym.envs.overview import overview, top_down
from scout_gym.envs.pointing.actions import MARK, TRIANGULATE, PointingAction, PointingActions
from scout_gym.envs.pointing.memory import PointingMemory
from scout_gym.envs.pointing.observations import pointing_space
from scout_gym.envs.pointing.shaping import Shaping
from scout_gym.envs.scene_source import SCENE_KEYWORDS, SceneSource
from scout_gym.envs.sensors import Sensors
from scout_gym.envs.window import Window
from scout_gym.errors import SceneError, ScoutError, check_choice, checked_count
from scout_gym.render.backends import check_backend
from scout_gym.render.rasterizer import FrameQueue
from scout_gym.scenes.library import category_codes
from scout_gym.task.calls import Refusal, ToolCall, ToolResult, refusal
from scout_gym.task.conditions import Conditions, with_ids
from scout_gym.task.episode import Episode
from scout_gym.task.scoring import all_mean_iou
from scout_gym.task.tools import TOOL_NAMES
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics, Pose, Resolution
from scout_gym.world.limits import MAX_CAPTURES, MAX_TARGETS
from scout_gym.world.scene import Scene

Info = dict[str, Any]

_MOTIONS = ("set_camera_position", "move_camera", "rotate_camera")
_ACTION_MODES: dict[str, Any] = {**ACTION_MODES, "pointing": PointingActions}
# A saved model keeps these as settings of `scout run`, and is tested on scenes that the run chooses.
RUN_SETTINGS = ("resolution", "antialias", "backend", "fov_deg", "target_count", "distractors")
_NOT_FOR_A_MODEL = ("scene", "camera_start", "data", "scale", "up", "conditions", "reward_mode", "text_info")
PLAY = "_episode"
"""A private option of `reset`: play this episode, which a run has made, in place of a new one."""


@keyword_attributes()
class SpatialScoutEnv(gymnasium.Env[Observation, Any]):
    """Fly a camera through a home and submit the centre of every listed object. One step is one tool call.

    Actions: an element of `action_space`, whose first number picks one of the ten tools, or a
    `ToolCall`, which runs exactly. A refused call is a result like any other, and uses a step.

    Observations: the latest frame, the pose, and what the tools have returned, as fixed-size numbers.

    Reward: 0 until the end, then the all-target mean IoU. With `reward_mode="dense"`, each change of
    that figure; this leaks ground truth, so it is for training only. "shaped" also pays for good
    marks and estimates, and takes that back on the last step.

    End: `finish_mapping`, or the last of `max_steps`. Both are `terminated`, and pay alike.

    `scene`, `camera_start`, `target_count` and `distractors` are attributes that a curriculum can set
    for the next reset. `docs/env.md` gives every action element and observation key.

    Args:
        scene: a suite, a reference, a list of them, a `Scene`, or a function that is given `np_random`
            and returns one of those. Each reset draws one.
        resolution: the side of a square frame, or (width, height), in pixels.
        max_steps: the budget of steps.
        max_targets: the rows of the observation's tables. A scene with more targets is refused.
        max_frames: how many of the latest frames an action can point into.
        action_mode: "multidiscrete", "dict" or "pointing", which is the one to train on
            (`docs/pointing.md`).
        reward_mode: "sparse", "dense" or, with pointing, "shaped".
        auto_capture: take a photo after each move or turn, in the same step.
        render_mode: None, "rgb_array", "top_down" or "human".
        camera_start, target_count, data, distractors, scale, up: as for `load_scene`. With
            `camera_start="random"`, each episode has a new start.
        backend, antialias, fov_deg: as for `Episode`.
        sensors: any of "depth" and "semantic", to observe beside `rgb`. They make a policy privileged.
        text_info: False leaves the strings out of `info`, for libraries that turn it into tensors.
        conditions: "robot", or a `Conditions`. The keywords below add to it.
        collisions, pose_noise_m, pose_noise_deg, withhold_radius: as for `Conditions`.
        max_rise_m, max_photos, max_path_m, drift_m, drift_deg, open_list: as for `Conditions`.
    """

    metadata = {"render_modes": ["rgb_array", "human", "top_down"], "render_fps": 10}  # noqa: RUF012
    changeable = (*SCENE_KEYWORDS, "max_steps")
    keywords: tuple[str, ...]

    def __init__(
        self,
        scene: Any = "train",
        *,
        resolution: Resolution = 128,
        max_steps: int = 500,
        max_targets: int = 40,
        max_frames: int = 128,
        action_mode: str = "multidiscrete",
        reward_mode: str = "sparse",
        auto_capture: bool = False,
        render_mode: str | None = None,
        camera_start: Any = None,
        target_count: int | None = None,
        data: Any = None,
        distractors: bool = False,
        backend: str = "raster",
        antialias: bool = True,
        collisions: bool = False,
        pose_noise_m: float = 0.0,
        pose_noise_deg: float = 0.0,
        withhold_radius: bool = False,
        scale: float | None = None,
        up: str | None = None,
        max_rise_m: float | None = None,
        max_photos: int | None = None,
        max_path_m: float | None = None,
        drift_m: float = 0.0,
        drift_deg: float = 0.0,
        open_list: bool = False,
        conditions: str | Conditions | None = None,
        fov_deg: float | None = None,
        sensors: Sequence[str] = (),
        text_info: bool = True,
    ) -> None:
        given = dict(locals())
        check_choice("action_mode", action_mode, _ACTION_MODES)
        check_choice("reward_mode", reward_mode, ("sparse", "dense", "shaped"))
        self._pointing, self._shaped = action_mode == "pointing", reward_mode == "shaped"
        if self._shaped and not self._pointing:
            raise ScoutError('reward_mode="shaped" pays for marks, so it needs action_mode="pointing".')
        check_choice("render_mode", render_mode, (None, *SpatialScoutEnv.metadata["render_modes"]))
        check_choice("text_info", text_info, (True, False))
        check_backend(backend)
        self.max_steps = checked_count("max_steps", max_steps, 1, 10**9)
        self.max_targets = checked_count("max_targets", max_targets, 1, MAX_TARGETS)
        self.max_frames = checked_count("max_frames", max_frames, 2, MAX_CAPTURES + 1)
        self.render_mode = render_mode
        self._dense, self._auto_capture = reward_mode != "sparse", auto_capture
        self.sensor_rig, self.text_info = Sensors(sensors), text_info
        self.sensors, self.privileged = self.sensor_rig.names, bool(self.sensor_rig)
        self.episode_options: dict[str, Any] = {
            "resolution": resolution,
            "backend": backend,
            "antialias": antialias,
            "fov_deg": fov_deg,
            "conditions": Conditions.named(
                conditions,
                collisions=collisions,
                pose_noise_m=pose_noise_m,
                pose_noise_deg=pose_noise_deg,
                withhold_radius=withhold_radius,
                max_rise_m=max_rise_m,
                max_photos=max_photos,
                max_path_m=max_path_m,
                drift_m=drift_m,
                drift_deg=drift_deg,
                open_list=open_list,
            ),
        }
        self._source = SceneSource(
            scene, data, camera_start=camera_start, target_count=target_count, distractors=distractors,
            scale=scale, up=up,
        )  # fmt: skip

        sizes = Intrinsics.of(resolution, fov_deg), self.max_targets, self.max_frames
        self._actions = _ACTION_MODES[action_mode](*sizes)
        self.action_space = self._actions.space
        space = pointing_space(*sizes[:2]) if self._pointing else observation_space(*sizes)
        self.observation_space = self.sensor_rig.added_to(space)  # type: ignore[assignment]
        self._window = Window(self.metadata["render_fps"])
        self._episode: Episode | None = None
        self._keep_keywords(given)

    def _keep_keywords(self, given: Info) -> None:
        conditions = asdict(self.episode_options["conditions"])
        keep(self, given | conditions)
        settings = plain({name: given[name] for name in RUN_SETTINGS} | conditions)
        others = [name for name in self.keywords if name not in (*settings, *_NOT_FOR_A_MODEL)]
        note_keywords(self, "SpatialScout-v0", others, settings)

    def change_keyword(self, name: str, value: Any) -> None:
        """What setting one of the `changeable` attributes does. A bad value raises, and changes nothing."""
        if name == "max_steps":
            checked_count(name, value, 1, 10**9)
        else:
            self._source = self._source.changed(name, value)
        for noted in (note_of(self)["settings"], note_of(self)["keywords"]):
            if name in noted:
                noted[name] = plain(value)

    @property
    def episode(self) -> Episode:
        """The running episode. It holds ground truth, so it is for harnesses and not for policies."""
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._episode

    def new_episode(self, *, seed: int | None = None, options: Info | None = None, **changes: Any) -> Episode:
        """Seed, draw a scene and start an episode on it, with `changes` to this env's `Episode` keywords."""
        super().reset(seed=seed)
        options = options or {}
        if PLAY in options:
            return options[PLAY]
        if unknown := options.keys() - {"scene"}:
            raise ScoutError(f"reset has no option {unknown.pop()!r}; the only one is 'scene'.")
        scene = self.draw_scene(self.np_random, *options.values())
        if self.episode_options["conditions"].noisy:
            changes.setdefault("seed", int(self.np_random.integers(2**63)))
        return Episode(scene, **self.episode_options | changes)

    def check_photo_budget(self, captures: int) -> None:
        """For an env that takes a fixed number of photos, whose last would otherwise be stale."""
        if (most := self.episode_options["conditions"].max_photos) is not None and most < captures:
            raise ScoutError(f"max_photos is {most}, so max_captures cannot be {captures}. Lower it.")

    def draw_scene(self, rng: np.random.Generator, *scene: Any) -> Scene:
        """From this env's `scene`, or from the one that is given, with this env's scene keywords."""
        return self._source.draw(rng, *scene)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Start on a scene drawn from `scene`, or on `options["scene"]`. The info lists the entities."""
        episode = self.new_episode(seed=seed, options=options)
        listing = episode.call("list_entities")
        rows = with_ids(listing.data, self.max_targets)
        if rows["count"] > self.max_targets:
            raise SceneError(
                f"{episode.scene.name} has {rows['count']} targets, but max_targets is "
                f"{self.max_targets}. Raise max_targets, or keep the nearest with target_count."
            )
        vocabulary = category_codes()
        codes = [vocabulary.get(entity["category"].lower(), 0) for entity in rows["entities"]]
        known = rows, episode.start_image, episode.start_pose, codes, self.max_targets
        self._memory = (
            PointingMemory(*known, self.max_steps) if self._pointing else Memory(*known, self.max_frames)
        )
        self._shaping = Shaping(episode, self._memory.ids) if self._shaped else None
        self._potential = 0.0
        self._episode, self._path = episode, [episode.world_pose]
        self._steps, self._paid, self._over = 0, 0.0, False
        return self._report("", listing)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        return self.step_with(action, None)

    def step_with(self, action: Any, queue: FrameQueue | None) -> tuple[Observation, float, bool, bool, Info]:
        """`step`. With a queue, a new photo is blank until that is drawn, and `rgb` is not a copy."""
        episode = self.episode
        name, result = self._act(action, queue)
        reward = 0.0
        if not self._over:
            self._steps += 1
            self._over = episode.finished or self._steps >= self.max_steps
            if self._over or (self._dense and result.data.get("accepted")):
                score = all_mean_iou(episode.answer, episode.submissions)
                reward, self._paid = score - self._paid, score
            if self._shaping:
                potential = 0.0 if self._over else self._shaping.potential
                reward, self._potential = reward + potential - self._potential, potential
        observation, info = self._report(name, result, share_frame=queue is not None)
        return observation, reward, self._over, False, info

    def encode(self, call: ToolCall) -> list[Any]:
        """The actions nearest to a call, to be stepped next, in order. A submission needs one per id."""
        episode = self.episode
        if self._pointing:
            raise ScoutError("A pointing action holds no coordinates. Step the ToolCall itself.")
        return [self._actions.write(action) for action in codec.encode(call, self._memory, episode)]

    def action_masks(self) -> Array:
        """Flags for MaskablePPO, which rule out padding, frames not yet taken and missing triangulations."""
        if not isinstance(self._actions, MultiDiscreteActions | PointingActions):
            raise ScoutError('action_masks needs action_mode="multidiscrete" or "pointing".')
        frames = len(self.episode.frames)
        if isinstance(self._actions, PointingActions):
            return self._actions.masks(cast(PointingMemory, self._memory).allowed())
        return self._actions.masks(len(self._memory.ids), frames, bool(self._memory.triangulated))

    def render(self) -> Image | None:
        """The live view beside a map of the path and the submissions, or the home from above."""
        return self.show(self.episode, self._path, f"step {self._steps} of {self.max_steps}")

    def show(
        self,
        episode: Episode,
        path: Sequence[Pose],
        caption: str,
        finish: Callable[[Image], Image] = np.asarray,
    ) -> Image | None:
        """`render`, for an env that calls the episode itself, and so has its own path and count."""
        if self.render_mode is None:
            gymnasium.logger.warn('render() draws nothing without a render_mode, such as "rgb_array".')
            return None
        if self.render_mode == "top_down":
            return top_down(episode, path, caption)
        image = finish(overview(episode, path, caption, self.episode_options["backend"]))
        if self.render_mode == "rgb_array":
            return image
        self._window.show(image)
        return None

    def close(self) -> None:
        self._window.close()

    def _act(self, action: Any, queue: FrameQueue | None) -> tuple[str, ToolResult]:
        if isinstance(action, ToolCall):
            name = action.name if isinstance(action.name, str) else ""
        else:
            action = self._actions.read(action)
            name = TOOL_NAMES[action.tool]
        try:
            if self._over:
                raise Refusal("The episode is over. Call reset().")
            call = action if isinstance(action, ToolCall) else self._decode(action)
        except Refusal as cause:
            return name, refusal(str(cause))
        result = self._call(call.name, call.arguments, queue)
        if isinstance(action, PointingAction) and isinstance(self._memory, PointingMemory):
            self._memory.note_action(action, result)
            if self._shaping and action.tool in (MARK, TRIANGULATE):
                self._shaping.update(self._memory, action.entity - 1)
        if name in _MOTIONS and not result.refused:
            self._path.append(self.episode.world_pose)
            if self._auto_capture:
                capture = self._call("capture_image", {}, queue)
                if capture.refused:
                    result.data["error"] = f"The camera moved, but took no photo. {capture.data['error']}"
                else:
                    result.data["frame"] = capture.data["frame"]
        return name, result

    def _decode(self, action: Any) -> ToolCall:
        memory = self._memory
        return memory.call_for(action) if isinstance(memory, PointingMemory) else codec.decode(action, memory)

    def _call(self, name: str, arguments: Any, queue: FrameQueue | None) -> ToolResult:
        result = self.episode.call_with(name, arguments, queue)
        if not result.refused:
            self._memory.note(name, result)
            if name == "submit_positions":
                self._memory.note_submissions(self.episode.submissions)
        return result

    def _report(self, name: str, result: ToolResult, share_frame: bool = False) -> tuple[Observation, Info]:
        if self.render_mode == "human":
            self.render()
        data, episode = result.data, self.episode
        failed = bool(
            "error" in data or data.get("rejected_outside_radius") or data.get("rejected_unknown_ids")
        )
        info = {
            **({"scene": episode.scene.name, "tool_result": _as_json(data)} if self.text_info else {}),
            "refused": "error" in data,
            "finished": episode.finished,
            "all_mean_iou": self._paid if self._over else 0.0,
        }
        observation = self._memory.observe(name, failed, 1 - self._steps / self.max_steps, share_frame)
        if self.privileged:
            observation, info["privileged"] = observation | self.sensor_rig.read(episode), True
        return observation, info


def _as_json(data: Info) -> str:
    try:
        return pydantic_core.to_json(data).decode()  # Formats floats ten times faster than `json`.
    except ValueError:  # An agent's id with half of a surrogate pair.
        return json.dumps(data)
