"""Any scene as one `.glb` file, which other tools open and `load_scene` reads back as the same task."""

import os
from collections.abc import Hashable
from typing import Any

import numpy as np

from scout_gym._files import write_atomic
from scout_gym.errors import SceneError
from scout_gym.scenes.folder import absolute
from scout_gym.scenes.gltf.colour import to_linear
from scout_gym.scenes.gltf.extras import FORMAT_VERSION, KEY
from scout_gym.scenes.transforms import Y_UP_TO_WORLD
from scout_gym.world.arrays import Array
from scout_gym.world.glb import UNLIT, GlbFile, Json
from scout_gym.world.mesh import Material, Mesh, join, unit
from scout_gym.world.scene import Instance, Scene

_ALPHA_MODES = {"opaque": "OPAQUE", "mask": "MASK", "blend": "BLEND", "overlay": "BLEND"}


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


def _node(writer: "GlbWriter", instance: Instance) -> Json:
    mesh, matrix = instance.mesh, Y_UP_TO_WORLD.T @ instance.model_to_world
    materials = instance.materials
    if not _is_scale_and_rotation(matrix[:3, :3]):
        # glTF forbids shear in a node, so it goes into the vertices.
        linear, shift = np.eye(4), np.eye(4)
        linear[:3, :3], shift[:3, 3] = matrix[:3, :3], matrix[:3, 3]
        mesh, matrix = join([(mesh.replaced(materials=materials), linear)]), shift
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
    } | ({"reach_m": float(scene.reach_m)} if scene.reach_m else {})


class GlbWriter(GlbFile):
    """Stores each mesh and material once."""

    def __init__(self) -> None:
        super().__init__()
        self._shapes: dict[Hashable, Json] = {}

    def mesh(self, mesh: Mesh, materials: tuple[Material, ...], name: str) -> int:
        def describe() -> Json:
            primitives = [
                {**self._shape(mesh, slot, materials[slot]), "material": self._material(materials[slot])}
                for slot in np.unique(mesh.material_of).tolist()
            ]
            return {"name": name, "primitives": primitives}

        return self.once("meshes", (mesh, materials), describe)

    def _shape(self, mesh: Mesh, slot: int, material: Material) -> Json:
        """The triangles that have one material. A repainted copy of the mesh shares them."""
        key = mesh, slot, material.texture is not None
        if key not in self._shapes:
            rows, corners = np.unique(mesh.triangles[mesh.material_of == slot].ravel(), return_inverse=True)
            positions, colours = mesh.positions[rows], mesh.colours[rows]
            normals = unit(mesh.normals[rows].astype(float))
            normals[np.linalg.norm(normals, axis=1) < 0.5] = 0, 0, 1  # glTF allows unit normals only.
            attributes = {"POSITION": self.positions(positions)}
            attributes["NORMAL"] = self.accessor(normals, "<f4")
            if material.texture:
                attributes["TEXCOORD_0"] = self.accessor(mesh.uvs[rows], "<f4")
            if colours.min() < 255:
                # Eight bits of linear light would merge the dark shades.
                linear = np.hstack([to_linear(colours[:, :3] / 255), colours[:, 3:] / 255])
                attributes["COLOR_0"] = self.accessor(np.rint(linear * 65535), "<u2", normalized=True)
            self._shapes[key] = {"attributes": attributes, "indices": self.indices(corners)}
        return self._shapes[key]

    def _material(self, material: Material) -> int:
        def describe() -> Json:
            factor = [*to_linear(material.colour).tolist(), float(np.clip(material.opacity, 0, 1))]
            surface: Json = {"baseColorFactor": factor, "metallicFactor": 0}
            if texture := material.texture:
                surface["baseColorTexture"] = {"index": self.texture(texture)}
            entry: Json = {"name": material.name, "pbrMetallicRoughness": surface}
            entry |= {
                "alphaMode": _ALPHA_MODES[material.alpha_mode],
                "doubleSided": bool(material.double_sided),
            }
            if material.alpha_mode == "mask":
                entry["alphaCutoff"] = max(0.0, float(material.alpha_cutoff))
            if material.unlit:
                entry["extensions"] = {UNLIT: {}}
            ours: Json = {"alpha_mode": "overlay"} if material.alpha_mode == "overlay" else {}
            if max(material.colour) > 1:
                ours["colour"] = list(map(float, material.colour))
            return entry | ({"extras": {KEY: ours}} if ours else {})

        return self.once("materials", material, describe)
