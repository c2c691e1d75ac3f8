"""Our renderer, as an agent reaches it: three tool calls a frame."""

import math
from typing import Any

import scout_gym
from benchmarks.contestants.renderer import Renderer
from benchmarks.views import Views
from scout_gym import Episode, Scene
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Pose


class Scout(Renderer[Scene]):
    def __init__(self, workloads: dict[str, Views], antialias: bool = False) -> None:
        self._antialias = antialias
        self._places: dict[tuple[Pose, Pose], dict[str, Any]] = {}
        super().__init__(workloads)

    def version(self) -> str:
        return f"scout-gym {scout_gym.__version__}"

    def load(self, scene: Scene) -> Scene:
        return scene

    def select(self, scene: Scene, size_px: int) -> None:
        self._episode = Episode(scene, size_px, antialias=self._antialias)

    def rgb(self, pose: Pose) -> Image:
        episode = self._episode
        start, now = episode.scene.camera_start, episode.world_pose
        place = self._places.get((start, pose))
        if (
            place is None
        ):  # An agent thinks in the task frame already, so converting is not part of a capture.
            place = dict(zip("xyz", start.to_camera(pose.position).tolist(), strict=True))
            self._places[start, pose] = place
        turn = {
            "yaw_deg": math.remainder(pose.yaw_deg - now.yaw_deg, 360),
            "pitch_deg": pose.pitch_deg - now.pitch_deg,
        }
        episode.call("set_camera_position", place)
        episode.call("rotate_camera", turn)
        image = episode.call("capture_image", {}).image
        assert image is not None
        return image

    def depth(self, pose: Pose) -> Array:
        """From where the calls really led, so that a refused one fails the peers' comparison."""
        self.rgb(pose)
        return self._episode.renderer.labels(self._episode.world_pose).depth
