"""Any scene as one `.glb` file, which other tools open and `load_scene` reads back as the same task."""

import os
from typing import Any

import numpy as np

from scout_gym._files import write_atomic
from scout_gym.errors import SceneError
from scout_gym.scenes.folder import absolute
from scout_gym.scenes.gltf.extras import FORMAT_VERSION, KEY
from scout_gym.scenes.gltf.writer import GlbWriter
from scout_gym.scenes.transforms import Y_UP_TO_WORLD
from scout_gym.world.arrays import Array
from scout_gym.world.glb import Json
from scout_gym.world.joining import join
from scout_gym.world.mesh import Mesh
from scout_gym.world.scene import Instance, Scene


def export_glb(scene: Scene, path: str | os.PathLike[str]) -> None:
    """Write `scene` to a `.glb` file, atomically: a failure leaves any earlier file as it was.

    Raises:
        SceneError: the path does not end in `.glb`, or cannot be written.
    """
    target = absolute(path)
    if target.suffix.lower() != ".glb":
        raise SceneError(f"{target} must end in .glb, the format of an export.")
    writer = GlbWriter()
    nodes = [writer.add("nodes", _node(writer, instance)) for instance in scene.instances]
    writer.add("scenes", {"name": scene.name, "nodes": nodes, "extras": {KEY: _scene_extras(scene)}})
    content = writer.to_bytes()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(target, content)
    except OSError as cause:
        raise SceneError(f"{target} cannot be written: {cause.strerror}. Choose another place.") from cause


def _node(writer: GlbWriter, instance: Instance) -> Json:
    mesh, matrix = instance.mesh, Y_UP_TO_WORLD.T @ instance.model_to_world
    materials = instance.materials
    if not _is_scale_and_rotation(matrix[:3, :3]):
        # glTF forbids shear in a node, so it goes into the vertices.
        linear, shift = np.eye(4), np.eye(4)
        linear[:3, :3], shift[:3, 3] = matrix[:3, :3], matrix[:3, 3]
        mesh, matrix = join([(_painted(instance), linear)]), shift
        materials = mesh.materials
    extras: Json = {
        "category": instance.category,
        "group": instance.group,
        "target": instance.role == "target",
    }
    if instance.role == "distractor":
        extras[KEY] = {"role": "distractor"}
    node = {"name": instance.id, "mesh": writer.mesh(mesh, materials, instance.category), "extras": extras}
    return node if np.array_equal(matrix, np.eye(4)) else node | {"matrix": matrix.T.ravel().tolist()}


def _painted(instance: Instance) -> Mesh:
    mesh = instance.mesh
    columns = {
        "material_of": mesh.material_of,
        "normals": mesh.normals,
        "uvs": mesh.uvs,
        "colours": mesh.colours,
    }
    return Mesh(mesh.positions, mesh.triangles, instance.materials, **columns)


def _is_scale_and_rotation(linear: Array) -> bool:
    lengths = np.linalg.norm(linear, axis=0)
    return bool(lengths.min() > 0) and np.allclose(
        (linear / lengths).T @ (linear / lengths), np.eye(3), atol=1e-6
    )


def _scene_extras(scene: Scene) -> Json:
    def floats(values: Any) -> list[float]:
        return [float(value) for value in values]

    light = scene.lighting
    lighting: Json = {name: floats(getattr(light, name)) for name in ("sky", "ground", "background")}
    lighting["suns"] = [{"towards": floats(sun.towards), "colour": floats(sun.colour)} for sun in light.suns]
    return {
        "version": FORMAT_VERSION,
        "camera_start": floats(scene.camera_start),
        "lighting": lighting,
        "kind": scene.kind,
        "warnings": list(scene.warnings),
    }
