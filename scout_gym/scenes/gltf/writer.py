"""Assembling a GLB file from meshes and materials, each stored once."""

from collections.abc import Hashable

import numpy as np

from scout_gym.scenes.gltf.colour import to_linear
from scout_gym.scenes.gltf.extras import KEY
from scout_gym.world.glb import UNLIT, GlbFile, Json
from scout_gym.world.joining import unit
from scout_gym.world.mesh import Material, Mesh

_ALPHA_MODES = {"opaque": "OPAQUE", "mask": "MASK", "blend": "BLEND", "overlay": "BLEND"}


class GlbWriter(GlbFile):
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
