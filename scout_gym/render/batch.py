"""Many scenes and poses in, one array out."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from scout_gym._jit.devices import Device, choose_device
from scout_gym.errors import ScoutError, check_choice
from scout_gym.render.interface import Frames
from scout_gym.render.rasterizer import BatchRasterizer
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics, Resolution
from scout_gym.world.scene import Scene

if TYPE_CHECKING:
    from scout_gym.render.cuda.caster import RayCaster

_MAX_COORDINATE = 1e9  # As for `camera_start`.


def batch_backend(device: Device, intrinsics: Intrinsics, antialias: bool) -> "BatchRasterizer | RayCaster":
    if device.name == "cpu":
        return BatchRasterizer(intrinsics, antialias, device.threads)
    from scout_gym.render.cuda.caster import RayCaster

    return RayCaster(intrinsics, antialias, device)


class BatchRenderer:
    """Draws many poses in many scenes in one call, on CPU threads or on a GPU.

    On the CPU its frames are those of `Episode`, bit for bit, and it does not hold the GIL.

    Args:
        scenes: from `load_scene`. Meshes and textures that they share are stored once.
        resolution: the side of a square frame, or (width, height), in pixels.
        antialias: average four samples a pixel. Depth and ids always come from pixel centres.
        device: `"cpu"`, or `"cuda"` or `"cuda:N"` with the `cuda` extra.
        num_threads: on the CPU; by default one for each core.
    """

    def __init__(
        self,
        scenes: Iterable[Scene],
        resolution: Resolution = 64,
        antialias: bool = False,
        device: Any = "cpu",
        *,
        num_threads: int | None = None,
    ) -> None:
        self.scenes = tuple(scenes) if isinstance(scenes, Iterable) else (scenes,)
        if not self.scenes or not all(isinstance(scene, Scene) for scene in self.scenes):
            raise ScoutError(f"scenes must be a list of scenes from load_scene, not {scenes!r:.200}.")
        check_choice("antialias", antialias, (True, False))
        intrinsics, self._device = Intrinsics.of(resolution), choose_device(device, num_threads)
        self._settings = resolution, antialias, self._device
        self._backend = batch_backend(self._device, intrinsics, bool(antialias))
        self._backend.add(self.scenes)

    def __reduce__(self) -> tuple[Any, ...]:
        return BatchRenderer, (self.scenes, *self._settings)  # Addresses must not travel.

    def render(self, scene_indices: Any, poses: Any, *, depth: bool = False, ids: bool = False) -> Frames:
        """Draw a frame for each pose, and return `rgb`, `depth` and `ids`, each with a row a frame.

        Args:
            scene_indices: (N,) positions in `scenes`, as a list, an array or a tensor.
            poses: (N, 5) rows of `x, y, z, yaw_deg, pitch_deg` in the world frame, like `camera_start`.
            depth: also give metres along the view axis, which are 0 where nothing is hit.
            ids: also give positions in `Scene.instances`, which are -1 where nothing is hit.
        """
        device = self._device
        indices, rows = self._checked_indices(scene_indices), self._checked_poses(poses)
        if len(indices) != len(rows):
            raise ScoutError(f"There are {len(indices)} scene_indices, but {len(rows)} poses.")
        if device.real is np.float32:  # A GPU's sine is accurate only within half a turn.
            rows[:, 3:] -= 360 * np.rint(rows[:, 3:] / 360)
        on_device = device.from_host(indices), device.from_host(rows.astype(device.real, copy=False))
        return self._backend.render(*on_device, depth=bool(depth), ids=bool(ids))

    def _checked_indices(self, scene_indices: Any) -> Array:
        indices = self._device.numbers(scene_indices, "scene_indices")
        if indices.ndim != 1 or not len(indices) or indices.dtype.kind not in "iu":
            raise ScoutError(
                f"scene_indices must be one or more whole numbers, not {indices.dtype} {indices.shape}."
            )
        if len(wrong := indices[(indices < 0) | (indices >= len(self.scenes))]):
            raise ScoutError(
                f"scene_indices holds {wrong[0]}, but the scenes are 0 to {len(self.scenes) - 1}."
            )
        return indices.astype(np.int32)

    def _checked_poses(self, poses: Any) -> Array:
        rows = self._device.numbers(poses, "poses")
        if rows.ndim != 2 or rows.shape[1] != 5:
            raise ScoutError(
                f"poses must be N rows of x, y, z, yaw_deg, pitch_deg, not of shape {rows.shape}."
            )
        if len(wrong := np.flatnonzero(~(np.abs(rows) < _MAX_COORDINATE).all(axis=1))):
            raise ScoutError(
                f"Pose {wrong[0]} is {rows[wrong[0]].tolist()}, but a pose is five finite numbers."
            )
        return np.array(rows, np.float64, order="C")
