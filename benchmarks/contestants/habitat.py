"""habitat-sim in this process, with unlit shaders, its own frustum culling, and no physics.

The scene is baked as for `backend="habitat"`, but drawn in one pass: no contact shadows, and glass is solid.
"""

import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.contestants.renderer import Renderer
from benchmarks.views import Views
from scout_gym.render.habitat.baking import bake
from scout_gym.render.habitat.engine import Engine
from scout_gym.render.habitat.renderer import eye_of, lens_of
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.mesh import Material
from scout_gym.world.scene import Scene


class Habitat(Renderer[int]):
    def __init__(self, workloads: dict[str, Views]) -> None:
        self._count, here = 0, Path.cwd()
        with tempfile.TemporaryDirectory() as folder, chdir(here):
            self._engine, self._folder = Engine(folder, device=-1), Path(folder)
            super().__init__(workloads)

    def version(self) -> str:
        return self._engine.version()

    def load(self, scene: Scene) -> int:
        self._count += 1
        instances = [replace(one, materials=tuple(map(_solid, one.materials))) for one in scene.instances]
        baked = bake(replace(scene, instances=tuple(instances)), self._folder / str(self._count))
        baked["layers"].pop("overlay", None)
        self._engine.load(self._count, baked)
        return self._count

    def select(self, scene: int, size_px: int) -> None:
        self._scene, self._lens = scene, lens_of(Intrinsics(size_px, size_px))

    def rgb(self, pose: Pose) -> Image:
        return self._engine.colour(self._scene, self._lens, eye_of(pose))[..., :3]

    def depth(self, pose: Pose) -> Array:
        return self._engine.labels(self._scene, self._lens, eye_of(pose))[0].view(np.float32)


def _solid(material: Material) -> Material:
    return material if material.alpha_mode == "overlay" else replace(material, alpha_mode="opaque")
