"""MuJoCo's OpenGL renderer on EGL, with no physics, shadows or multisampling, and culling added."""

from typing import Any, NamedTuple

import mujoco
import numpy as np

from benchmarks.contestants.draw_list import reach_m
from benchmarks.contestants.parts import solid_parts_of
from benchmarks.contestants.renderer import Renderer
from benchmarks.views import Views
from scout_gym.render.parts import Part
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import FAR_M, NEAR_M, VERTICAL_FOV_RAD, Pose
from scout_gym.world.mesh import Texture
from scout_gym.world.scene import Scene

_MAX_SIZE_PX = 512
_SHOWN_GROUP, _HIDDEN_GROUP = 0, 5


class Loaded(NamedTuple):
    model: Any
    data: Any
    context: Any
    scene: Any
    boxes: Array


class MuJoCo(Renderer[Loaded]):
    def __init__(self, workloads: dict[str, Views]) -> None:
        self._gl = mujoco.GLContext(_MAX_SIZE_PX, _MAX_SIZE_PX)
        self._gl.make_current()
        self._camera, self._options = mujoco.MjvCamera(), mujoco.MjvOption()
        self._camera.distance = 1.0
        super().__init__(workloads)

    def version(self) -> str:
        return f"mujoco {mujoco.__version__}"

    def load(self, scene: Scene) -> Loaded:
        parts = solid_parts_of(scene)
        spec = mujoco.MjSpec()
        spec.stat.extent = 1.0
        spec.visual.map.znear, spec.visual.map.zfar = NEAR_M, FAR_M
        spec.visual.global_.fovy = np.degrees(VERTICAL_FOV_RAD)
        spec.visual.quality.offsamples = spec.visual.quality.shadowsize = 0
        headlight = spec.visual.headlight
        headlight.ambient, headlight.diffuse, headlight.specular = [0.8] * 3, [0.3] * 3, [0] * 3
        textures: dict[Texture, str] = {}
        for number, part in enumerate(parts):
            _add_part(spec, str(number), part, textures)
        model = spec.compile()
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        drawn = mujoco.MjvScene(model, len(parts) + 1)
        for flag in ("SHADOW", "REFLECTION", "SKYBOX", "HAZE"):
            drawn.flags[getattr(mujoco.mjtRndFlag, f"mjRND_{flag}")] = False
        context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        return Loaded(model, data, context, drawn, np.array([part.box for part in parts]))

    def select(self, scene: Loaded, size_px: int) -> None:
        mujoco.mjr_resizeOffscreen(size_px, size_px, scene.context)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, scene.context)
        self._scene, self._size = scene, (size_px, size_px)
        self._viewport = mujoco.MjrRect(0, 0, size_px, size_px)

    def rgb(self, pose: Pose) -> Image:
        model, data, context, drawn, boxes = self._scene
        camera = np.array((pose[:3], *pose.axes()))
        model.geom_group[:] = np.where(reach_m(boxes, camera) < 0, _HIDDEN_GROUP, _SHOWN_GROUP)
        self._camera.lookat = camera[0] + camera[1]
        self._camera.azimuth, self._camera.elevation = pose.yaw_deg, pose.pitch_deg
        mujoco.mjv_updateScene(
            model, data, self._options, None, self._camera, mujoco.mjtCatBit.mjCAT_STATIC, drawn
        )
        mujoco.mjr_render(self._viewport, drawn, context)
        pixels = np.empty((*self._size, 3), np.uint8)
        mujoco.mjr_readPixels(pixels, None, self._viewport, context)
        return pixels[::-1]

    def depth(self, pose: Pose) -> Array:
        self.rgb(pose)
        stored = np.empty(self._size, np.float32)
        mujoco.mjr_readPixels(None, stored, self._viewport, self._scene.context)
        depth_m = FAR_M * NEAR_M / (FAR_M - stored.astype(float) * (FAR_M - NEAR_M))
        return np.where(stored < 1, depth_m, 0)[::-1]


def _add_part(spec: Any, name: str, part: Part, textures: dict[Texture, str]) -> None:
    triangles = part.with_back_faces().triangles.ravel()
    # MuJoCo refuses a mesh of three vertices, so the first is given twice.
    mesh = spec.add_mesh(name=name, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
    positions = np.vstack([part.positions, part.positions[:1]])
    mesh.uservert, mesh.userface = positions.ravel(), triangles
    mesh.usernormal = np.vstack([part.normals, part.normals[:1]]).ravel()
    material = spec.add_material(
        name=name, rgba=[*part.colours[:, :3].mean(axis=0).clip(0, 1), 1], specular=0
    )
    if texture := part.material.texture:
        mesh.usertexcoord = np.vstack([part.uvs, part.uvs[:1]]).ravel()
        if texture not in textures:
            textures[texture] = name
            height, width, _ = texture.pixels.shape
            image = spec.add_texture(
                name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=width, height=height
            )
            image.data = texture.pixels[..., :3].tobytes()
        material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = textures[texture]
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, material=name, contype=0, conaffinity=0, mass=0
    )
