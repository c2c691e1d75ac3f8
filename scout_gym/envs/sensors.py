"""`sensors=`: ground truth for each pixel of the observed photos. It makes a policy privileged."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from scout_gym.errors import ScoutError
from scout_gym.scenes.library import category_codes
from scout_gym.task.episode import Episode
from scout_gym.world.arrays import Array
from scout_gym.world.camera import FAR_M
from scout_gym.world.scene import Scene

SENSORS = ("depth", "semantic")
OTHER_OBJECT = 65535
"""In `semantic`, an object whose category the library does not know."""


def semantic_codes(scene: Scene) -> Array:
    """Each instance's value in `semantic`, and then a 0, which the id -1 of an empty pixel picks."""
    known = category_codes()
    codes = [
        0 if instance.role == "structure" else known.get(instance.category.lower(), OTHER_OBJECT)
        for instance in scene.instances
    ]
    return np.array([*codes, 0], np.int32)


class Sensors:
    """The observation keys that were asked for. With none, it is false and adds nothing."""

    def __init__(self, names: Any) -> None:
        given = () if names is None else [names] if isinstance(names, str) else names
        given = list(given) if isinstance(given, Iterable) else [given]
        if not all(isinstance(name, str) and name in SENSORS for name in given):
            raise ScoutError(f"sensors must be any of {SENSORS}, not {names!r:.200}.")
        self.names = tuple(name for name in SENSORS if name in given)
        self._latest: tuple[Episode, list[str], dict[str, Array]] | None = None

    def __bool__(self) -> bool:
        return bool(self.names)

    def added_to(self, space: spaces.Dict) -> spaces.Dict:
        if not self:
            return space
        shape: Any = space["rgb"].shape
        parts: dict[str, spaces.Space[Any]] = {
            "depth": spaces.Box(0.0, FAR_M, shape[:2], np.float32),
            "semantic": spaces.Box(0, OTHER_OBJECT, shape[:2], np.int32),
        }
        return spaces.Dict({**space.spaces, **{name: parts[name] for name in self.names}})

    def read(self, episode: Episode, frames: Sequence[str] = ()) -> dict[str, Array]:
        """New arrays for these frames side by side; by default for the latest frame."""
        if not self:
            return {}
        frames = list(frames or [next(reversed(episode.frames.keys()))])  # type: ignore[call-overload]
        if self._latest is None or self._latest[:2] != (episode, frames):  # Most tools take no photo.
            depths, ids = zip(
                *(episode.renderer.labels(episode.frames[name]) for name in frames), strict=True
            )
            images = {"depth": np.hstack(depths), "semantic": semantic_codes(episode.scene)[np.hstack(ids)]}
            self._latest = episode, frames, images
        return {name: self._latest[2][name].copy() for name in self.names}
