"""The process that holds habitat-sim: `python engine.py SOCKET FOLDER DEVICE`.

It may run in another environment than the package, so it imports nothing from it, and keeps to Python 3.9.
A request is a line of JSON, `[method, *arguments]`. Its reply is eight bytes of length, then that many bytes.
"""

from __future__ import annotations

import ctypes
import json
import math
import os
import shutil
import socket
import sys
from pathlib import Path
from typing import Any

import numpy as np

_GL_BLEND, _GL_SRC_ALPHA, _GL_ONE_MINUS_SRC_ALPHA, _GL_RENDERER = 0x0BE2, 0x0302, 0x0303, 0x1F01
# Objects cannot be hidden, only moved out of the frustum.
_HERE, _AWAY = (0.0, 0.0, 0.0), (0.0, 0.0, 1e8)


class Engine:
    """One simulator with an empty stage. `folder` becomes the working folder; `device` -1 is EGL's first."""

    def __init__(self, folder: str, device: int) -> None:
        os.environ.setdefault("HABITAT_SIM_LOG", "quiet")
        os.environ.setdefault("MAGNUM_LOG", "quiet")
        import habitat_sim
        import magnum

        self._habitat, self._magnum = habitat_sim, magnum
        # Lighting from an image, which no unlit material uses, takes 14 s to prepare on a CPU.
        os.chdir(folder)
        Path("data").mkdir(exist_ok=True)
        Path("data/default.pbr_config.json").write_text(
            '{"enable_ibl": false, "ibl_envmap_filename": "none"}'
        )

        settings, agent = habitat_sim.SimulatorConfiguration(), habitat_sim.AgentConfiguration()
        settings.scene_id, settings.gpu_device_id, settings.enable_physics = "NONE", device, False
        # A type of sensor can be added later only if the simulator starts with one.
        agent.sensor_specifications = [self._spec(kind, [1, 1, 1, 1, 2]) for kind in ("COLOR", "SEMANTIC")]
        self._sim = habitat_sim.Simulator(habitat_sim.Configuration(settings, [agent]))
        self._body = self._sim.get_agent(0).scene_node
        # Magnum's bindings lack the depth mask. These calls go to the library that habitat-sim links.
        self._gl = ctypes.CDLL(habitat_sim._ext.habitat_sim_bindings.__file__)
        self._gl.glBlendFunc(_GL_SRC_ALPHA, _GL_ONE_MINUS_SRC_ALPHA)
        self._gl.glGetString.restype = ctypes.c_char_p
        self._scenes: dict[int, Any] = {}
        self._sensors: dict[tuple[Any, ...], Any] = {}
        self._layers: dict[str, Any] = {}
        self._shown = -1

    def version(self) -> str:
        return f"habitat-sim {self._habitat.__version__}, {self._gl.glGetString(_GL_RENDERER).decode()}"

    def load(self, number: int, baked: dict[str, Any]) -> None:
        """Read a baked scene's files. habitat-sim never lets go of what it has read."""
        templates = self._sim.get_object_template_manager()
        for layer in baked["layers"].values():
            template = templates.create_new_template(layer["path"], False)
            template.render_asset_handle = template.collision_asset_handle = layer["path"]
            template.compute_COM_from_shape, template.com = False, self._magnum.Vector3()
            template.force_flat_shading, template.is_collidable = True, False
            layer["template"] = templates.register_template(template, layer["path"])
        self._scenes[number] = baked
        self._show(number)

    def colour(self, number: int, lens: list[float], eye: list[float]) -> Any:
        """(H, W, 4) uint8, in a buffer that the next call reuses.

        `lens` is width, height, focal length in pixels, near and far. `eye` is position, forward and up.
        """
        sensor = self._aimed("COLOR", number, lens, eye)
        background = self._magnum.Color4(*self._scenes[number]["background"], 1.0)
        sensor._sensor_object.specification().clear_color = background
        self._only("solid")
        sensor.draw_observation()
        for layer in ("overlay", "glass"):
            if layer in self._layers:
                self._only(layer)
                self._blend(sensor)
        return sensor.get_observation()

    def labels(self, number: int, lens: list[float], eye: list[float]) -> Any:
        """(2, H, W) int32: the bits of float32 depth, and ids."""
        sensors = [self._aimed(kind, number, lens, eye) for kind in ("DEPTH", "SEMANTIC")]
        self._only("solid", "glass")
        images = []
        for sensor in sensors:
            sensor.draw_observation()
            images.append(sensor.get_observation().view(np.int32))
        return np.stack([images[0], images[1] - 1])

    def _blend(self, sensor: Any) -> None:
        """Draw over the frame so far, leaving its depths alone."""
        self._gl.glEnable(_GL_BLEND)
        self._gl.glDepthMask(0)
        self._sim.renderer.draw(sensor._sensor_object.render_camera, self._sim.get_active_scene_graph())
        self._gl.glDepthMask(1)
        self._gl.glDisable(_GL_BLEND)

    def _show(self, number: int) -> None:
        if number == self._shown:
            return
        objects, before, self._layers = self._sim.get_rigid_object_manager(), self._layers, {}
        for name, layer in self._scenes[number]["layers"].items():
            self._layers[name] = placed = objects.add_object_by_template_id(
                layer["template"], light_setup_key=self._habitat.gfx.NO_LIGHT_KEY
            )
            for place, node in enumerate(placed.visual_scene_nodes[-len(layer["ids"]) :]):
                node.semantic_id = layer["ids"][place] + 1
        for placed in before.values():  # Last, or their shaders would be freed and compiled again.
            objects.remove_object_by_id(placed.object_id)
        self._shown = number

    def _only(self, *names: str) -> None:
        for name, placed in self._layers.items():
            wanted = self._magnum.Vector3(*(_HERE if name in names else _AWAY))
            if placed.translation != wanted:
                placed.translation = wanted

    def _aimed(self, kind: str, number: int, lens: list[float], eye: list[float]) -> Any:
        self._show(number)
        key = kind, *lens
        if key not in self._sensors:
            spec = self._spec(kind, lens)
            self._sim.add_sensor(spec)
            self._sensors[key] = self._sim._sensors[spec.uuid]
        position, forward, up = (self._magnum.Vector3(*eye[start : start + 3]) for start in (0, 3, 6))
        turn = self._magnum.Matrix3x3(self._magnum.math.cross(forward, up), up, -forward)
        self._body.translation, self._body.rotation = (
            position,
            self._magnum.Quaternion.from_matrix(turn).normalized(),
        )
        return self._sensors[key]

    def _spec(self, kind: str, lens: list[float]) -> Any:
        width, height, focal_px, near, far = lens
        spec = self._habitat.CameraSensorSpec()
        spec.uuid, spec.sensor_type = f"{kind} {lens}", getattr(self._habitat.SensorType, kind)
        spec.resolution, spec.position = [int(height), int(width)], self._magnum.Vector3()
        spec.hfov, spec.near, spec.far = math.degrees(2 * math.atan(width / 2 / focal_px)), near, far
        spec.channels = 4 if kind == "COLOR" else 1
        return spec


def _serve(line: socket.socket, folder: str, device: int) -> None:
    engine = Engine(folder, device)
    try:
        for request in line.makefile("rb"):
            method, *arguments = json.loads(request)
            result = getattr(engine, method)(*arguments)
            reply = result.tobytes() if isinstance(result, np.ndarray) else (result or "").encode()
            line.sendall(len(reply).to_bytes(8, "little"))
            line.sendall(reply)
    except ConnectionError:
        pass
    shutil.rmtree(folder, ignore_errors=True)  # Its owner has gone, perhaps without tidying up.
    os._exit(0)  # Some graphics drivers hang in their own clean-up.


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2], int(sys.argv[3]))
