"""SAPIEN, the original benchmark's engine, on Vulkan with its unlit one-pass shaders and no physics.

Hiding what is out of view makes it record its commands again, which costs more than it saves.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import sapien

from benchmarks.contestants.parts import solid_parts_of
from benchmarks.contestants.renderer import Renderer
from benchmarks.views import Views
from scout_gym.render.parts import Part, merged
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import FAR_M, NEAR_M, VERTICAL_FOV_RAD, Pose
from scout_gym.world.mesh import Texture
from scout_gym.world.scene import Scene


class Loaded(NamedTuple):
    scene: Any
    cameras: dict[int, Any]


class Sapien(Renderer[Loaded]):
    def __init__(self, workloads: dict[str, Views]) -> None:
        sapien.render.set_camera_shader_dir("trivial")
        sapien.render.set_global_config(max_num_materials=20_000, max_num_textures=20_000)
        sapien.render.set_picture_format("Color", "r8g8b8a8unorm")
        self._device = sapien.Device("cpu")
        self._textures: dict[Texture, Any] = {}
        super().__init__(workloads)

    def version(self) -> str:
        return f"sapien {sapien.__version__}, lavapipe"

    def load(self, scene: Scene) -> Loaded:
        world = sapien.Scene([sapien.render.RenderSystem(self._device)])
        # These shaders show a texture or else a colour, so parts that share one can share a draw call.
        groups: dict[Any, list[Part]] = {}
        for part in solid_parts_of(scene):
            groups.setdefault(part.material.texture or part.material.colour, []).append(
                part.with_back_faces()
            )
        body = sapien.render.RenderBodyComponent()
        for parts in groups.values():
            body.attach(self._shape(merged(parts)))
        world.add_entity(sapien.Entity().add_component(body))
        return Loaded(world, {})

    def select(self, scene: Loaded, size_px: int) -> None:
        if size_px not in scene.cameras:
            lens = size_px, size_px, VERTICAL_FOV_RAD, NEAR_M, FAR_M
            scene.cameras[size_px] = scene.scene.add_camera(str(size_px), *lens)
        self._scene, self._camera = scene.scene, scene.cameras[size_px]

    def rgb(self, pose: Pose) -> Image:
        yaw, dip = math.radians(pose.yaw_deg) / 2, math.radians(-pose.pitch_deg) / 2
        cy, sy, cd, sd = math.cos(yaw), math.sin(yaw), math.cos(dip), math.sin(dip)
        self._camera.entity.pose = sapien.Pose(pose[:3], (cy * cd, -sy * sd, cy * sd, sy * cd))
        self._scene.update_render()
        self._camera.take_picture()
        return self._camera.get_picture("Color")[..., :3]

    def depth(self, pose: Pose) -> Array:
        self.rgb(pose)
        return -self._camera.get_picture("Position")[..., 2]

    def _shape(self, part: Part) -> Any:
        material = sapien.render.RenderMaterial(base_color=[*part.colours[:, :3].mean(axis=0).clip(0, 1), 1])
        if texture := part.material.texture:
            if texture not in self._textures:
                levels = max(texture.pixels.shape[:2]).bit_length()
                self._textures[texture] = sapien.render.RenderTexture2D(
                    texture.pixels.copy(), "R8G8B8A8Unorm", levels
                )
            material.base_color_texture = self._textures[texture]
        triangles = part.triangles.astype(np.uint32)
        return sapien.render.RenderShapeTriangleMesh(
            part.positions, triangles, part.normals, part.uvs, material
        )
