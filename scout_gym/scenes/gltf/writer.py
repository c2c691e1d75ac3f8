"""Assembling a GLB file from meshes and materials, each stored once."""

import io
import json
import struct
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from PIL import Image

from scout_gym._version import __version__
from scout_gym.scenes.gltf.accessors import DTYPES, WIDTHS
from scout_gym.scenes.gltf.colour import to_linear
from scout_gym.scenes.gltf.document import BINARY_CHUNK, GLB_MAGIC, JSON_CHUNK
from scout_gym.scenes.gltf.extras import KEY
from scout_gym.scenes.gltf.textures import WRAPS
from scout_gym.scenes.transforms import unit
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Material, Mesh, Texture

Json = dict[str, Any]

_VERTICES, _INDICES = 34962, 34963
_COMPONENT_TYPES = {np.dtype(dtype): code for code, dtype in DTYPES.items()}
_TYPES = {width: name for name, width in WIDTHS.items()}
_WRAP_CODES = {wrap: code for code, wrap in WRAPS.items()}
_ALPHA_MODES = {"opaque": "OPAQUE", "mask": "MASK", "blend": "BLEND", "overlay": "BLEND"}
_UNLIT = "KHR_materials_unlit"


class GlbWriter:
    def __init__(self) -> None:
        self._lists: defaultdict[str, list[Json]] = defaultdict(list)
        self._known: dict[Hashable, int] = {}
        self._shapes: dict[Hashable, Json] = {}
        self._binary = bytearray()

    def add(self, kind: str, item: Json) -> int:
        """Append to one of the file's lists, and give the item's index."""
        self._lists[kind].append(item)
        return len(self._lists[kind]) - 1

    def mesh(self, mesh: Mesh, materials: tuple[Material, ...], name: str) -> int:
        def describe() -> Json:
            primitives = [
                {**self._shape(mesh, slot, materials[slot]), "material": self._material(materials[slot])}
                for slot in np.unique(mesh.material_of).tolist()
            ]
            return {"name": name, "primitives": primitives}

        return self._once("meshes", (mesh, materials), describe)

    def to_bytes(self) -> bytes:
        tree = {
            "asset": {"version": "2.0", "generator": f"scout_gym {__version__}"},
            "scene": 0,
            **self._lists,
        }
        tree["buffers"] = [{"byteLength": len(self._binary)}]
        if any("extensions" in material for material in self._lists["materials"]):
            tree["extensionsUsed"] = [_UNLIT]
        text = json.dumps(tree, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        header = struct.pack("<4sII", GLB_MAGIC, 2, 28 + len(text) + len(self._binary))
        chunks = ((JSON_CHUNK, text), (BINARY_CHUNK, self._binary))
        return header + b"".join(
            struct.pack("<I4s", len(content), kind) + content for kind, content in chunks
        )

    def _once(self, kind: str, key: Hashable, describe: Callable[[], Json]) -> int:
        if (kind, key) not in self._known:
            self._known[kind, key] = self.add(kind, describe())
        return self._known[kind, key]

    def _shape(self, mesh: Mesh, slot: int, material: Material) -> Json:
        """The triangles that have one material. A repainted copy of the mesh shares them."""
        key = mesh, slot, material.texture is not None
        if key not in self._shapes:
            rows, corners = np.unique(mesh.triangles[mesh.material_of == slot].ravel(), return_inverse=True)
            positions, colours = mesh.positions[rows], mesh.colours[rows]
            normals = unit(mesh.normals[rows].astype(float))
            normals[np.linalg.norm(normals, axis=1) < 0.5] = 0, 0, 1  # glTF allows unit normals only.
            bounds = {"min": positions.min(axis=0).tolist(), "max": positions.max(axis=0).tolist()}
            attributes = {"POSITION": self._accessor(positions, "<f4", **bounds)}
            attributes["NORMAL"] = self._accessor(normals, "<f4")
            if material.texture:
                attributes["TEXCOORD_0"] = self._accessor(mesh.uvs[rows], "<f4")
            if colours.min() < 255:
                # Eight bits of linear light would merge the dark shades.
                linear = np.hstack([to_linear(colours[:, :3] / 255), colours[:, 3:] / 255])
                attributes["COLOR_0"] = self._accessor(np.rint(linear * 65535), "<u2", normalized=True)
            indices = self._accessor(corners[:, None], "<u2" if len(rows) < 65535 else "<u4", _INDICES)
            self._shapes[key] = {"attributes": attributes, "indices": indices}
        return self._shapes[key]

    def _material(self, material: Material) -> int:
        def describe() -> Json:
            factor = [*to_linear(material.colour).tolist(), float(np.clip(material.opacity, 0, 1))]
            surface: Json = {"baseColorFactor": factor, "metallicFactor": 0}
            if texture := material.texture:
                surface["baseColorTexture"] = {"index": self._texture(texture)}
            entry: Json = {"name": material.name, "pbrMetallicRoughness": surface}
            entry |= {
                "alphaMode": _ALPHA_MODES[material.alpha_mode],
                "doubleSided": bool(material.double_sided),
            }
            if material.alpha_mode == "mask":
                entry["alphaCutoff"] = max(0.0, float(material.alpha_cutoff))
            if material.unlit:
                entry["extensions"] = {_UNLIT: {}}
            ours: Json = {"alpha_mode": "overlay"} if material.alpha_mode == "overlay" else {}
            if max(material.colour) > 1:
                ours["colour"] = list(map(float, material.colour))
            return entry | ({"extras": {KEY: ours}} if ours else {})

        return self._once("materials", material, describe)

    def _texture(self, texture: Texture) -> int:
        def describe() -> Json:
            png = io.BytesIO()
            opaque = texture.pixels[..., 3].min() == 255
            Image.fromarray(texture.pixels[..., :3] if opaque else texture.pixels).save(
                png, "PNG", compress_level=3
            )
            image = self.add("images", {"bufferView": self._view(png.getvalue()), "mimeType": "image/png"})
            wraps = {"wrapS": _WRAP_CODES[texture.wrap[0]], "wrapT": _WRAP_CODES[texture.wrap[1]]}
            return {"source": image, "sampler": self._once("samplers", texture.wrap, lambda: wraps)}

        return self._once("textures", texture.digest, describe)

    def _accessor(self, values: Array, dtype: str, target: int = _VERTICES, **more: Any) -> int:
        view = self._view(values.astype(dtype).tobytes(), target=target)
        form = {"componentType": _COMPONENT_TYPES[np.dtype(dtype)], "type": _TYPES[values.shape[1]]}
        return self.add("accessors", {"bufferView": view, "count": len(values), **form, **more})

    def _view(self, content: bytes, **more: Any) -> int:
        view = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(content), **more}
        self._binary += content + bytes(-len(content) % 4)
        return self.add("bufferViews", view)
