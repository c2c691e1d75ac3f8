"""The `habitat` backend's renderer, and the one engine that all of a process's renderers share."""

import atexit
import os
import threading
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakSet

import cv2
import numpy as np

from scout_gym.render.habitat.baking import bake
from scout_gym.render.habitat.process import EngineProcess
from scout_gym.render.interface import Labels
from scout_gym.world.arrays import Image
from scout_gym.world.camera import FAR_M, NEAR_M, Intrinsics, Pose
from scout_gym.world.scene import Scene

# habitat-sim frees no mesh or texture, so it is restarted once it holds this much of scenes that are over.
MAX_IDLE_BYTES = 2**28


class HabitatRenderer:
    """Draws a scene with habitat-sim. Threads may share one, and take turns.

    `antialias` averages 2x2 samples a pixel in `rgb`. Labels always come from pixel centres.
    """

    def __init__(self, scene: Scene, intrinsics: Intrinsics, *, antialias: bool = True) -> None:
        self.scene, self.intrinsics, self.antialias = scene, intrinsics, antialias
        engine_version()  # If it cannot start, say so here and not in the middle of an episode.

    def rgb(self, pose: Pose) -> Image:
        """(H, W, 3) uint8."""
        width, height, samples = self.intrinsics.width, self.intrinsics.height, 2 if self.antialias else 1
        reply = _host.draw(self, "colour", self.intrinsics.scaled(samples), pose)
        image = np.frombuffer(reply, np.uint8).reshape(height * samples, width * samples, 4)
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA) if self.antialias else image
        return cv2.cvtColor(image, cv2.COLOR_RGBA2RGB)

    def labels(self, pose: Pose) -> Labels:
        reply = _host.draw(self, "labels", self.intrinsics, pose)
        depth, ids = np.frombuffer(reply, np.int32).reshape(2, self.intrinsics.height, self.intrinsics.width)
        return Labels(depth.view(np.float32), ids)


def engine_version() -> str:
    """Start habitat-sim if need be, and name its version and its device."""
    with _host.lock:
        return _host.running().version


def lens_of(intrinsics: Intrinsics) -> list[float]:
    return [intrinsics.width, intrinsics.height, intrinsics.focal_px, NEAR_M, FAR_M]


def eye_of(pose: Pose) -> list[float]:
    forward, _, up = pose.axes()
    return [*map(float, pose[:3]), *forward, *up]


class _Loaded(NamedTuple):
    number: int
    size_bytes: int


class _Host:
    """The engine, and the scenes in it. An engine that has failed is replaced on the next call."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._engine: EngineProcess | None = None
        self._users: WeakSet[HabitatRenderer] = WeakSet()
        self._loaded: WeakKeyDictionary[Scene, _Loaded] = WeakKeyDictionary()
        self._sizes_bytes: list[int] = []

    def running(self) -> EngineProcess:
        if self._engine is None or not self._engine.is_running:
            self._engine, self._sizes_bytes = EngineProcess.start(), []
            self._loaded.clear()
        return self._engine

    def draw(self, user: HabitatRenderer, method: str, intrinsics: Intrinsics, pose: Pose) -> bytearray:
        with self.lock:
            self._users.add(user)
            self.running()
            loaded = self._loaded.get(user.scene) or self._load(user.scene)
            return self.running().call(method, loaded.number, lens_of(intrinsics), eye_of(pose))

    def close(self) -> None:
        if self._engine and self._engine.is_running:
            self._engine.close()

    def after_fork(self) -> None:
        self.lock = threading.Lock()  # Another thread may have held it.
        if self._engine:
            self._engine.abandon()

    def _load(self, scene: Scene) -> _Loaded:
        in_use = {self._loaded[user.scene] for user in self._users if user.scene in self._loaded}
        if sum(self._sizes_bytes) - sum(loaded.size_bytes for loaded in in_use) > MAX_IDLE_BYTES:
            self.close()
        engine, number = self.running(), len(self._sizes_bytes)
        baked = bake(scene, engine.folder / f"scene_{number}")
        files = [Path(layer["path"]) for layer in baked["layers"].values()]
        self._sizes_bytes.append(sum(file.stat().st_size for file in files))
        engine.call("load", number, baked)
        return self._loaded.setdefault(scene, _Loaded(number, self._sizes_bytes[number]))


_host = _Host()
atexit.register(_host.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_host.after_fork)
