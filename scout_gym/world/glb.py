"""The GLB container: lists of JSON items, and the arrays and images that they point at."""

import io
import json
import struct
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from PIL import Image

from scout_gym._version import __version__
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Texture, Wrap

Json = dict[str, Any]

GLB_MAGIC, JSON_CHUNK, BINARY_CHUNK = b"glTF", b"JSON", b"BIN\0"
DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
UNLIT = "KHR_materials_unlit"

_VERTICES, _INDICES = 34962, 34963
_COMPONENT_TYPES = {np.dtype(dtype): code for code, dtype in DTYPES.items()}
_TYPES = {width: name for name, width in WIDTHS.items()}
_WRAP_CODES = {wrap: code for code, wrap in WRAPS.items()}


class GlbFile:
    """A file being assembled. `filters` go into each sampler, and `compression` is that of its PNGs."""

    def __init__(self, filters: Json | None = None, compression: int = 3) -> None:
        self._filters, self._compression = filters or {}, compression
        self._lists: defaultdict[str, list[Json]] = defaultdict(list)
        self._known: dict[Hashable, int] = {}
        self._binary = bytearray()

    def add(self, kind: str, item: Json) -> int:
        """Append to one of the file's lists, and give the item's index."""
        self._lists[kind].append(item)
        return len(self._lists[kind]) - 1

    def to_bytes(self) -> bytes:
        tree = {
            "asset": {"version": "2.0", "generator": f"scout_gym {__version__}"},
            "scene": 0,
            **self._lists,
        }
        tree["buffers"] = [{"byteLength": len(self._binary)}]
        if any("extensions" in material for material in self._lists["materials"]):
            tree["extensionsUsed"] = [UNLIT]
        text = json.dumps(tree, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        header = struct.pack("<4sII", GLB_MAGIC, 2, 28 + len(text) + len(self._binary))
        chunks = ((JSON_CHUNK, text), (BINARY_CHUNK, self._binary))
        return header + b"".join(
            struct.pack("<I4s", len(content), kind) + content for kind, content in chunks
        )

    def once(self, kind: str, key: Hashable, describe: Callable[[], Json]) -> int:
        if (kind, key) not in self._known:
            self._known[kind, key] = self.add(kind, describe())
        return self._known[kind, key]

    def texture(self, texture: Texture) -> int:
        def describe() -> Json:
            png = io.BytesIO()
            opaque = texture.pixels[..., 3].min() == 255
            Image.fromarray(texture.pixels[..., :3] if opaque else texture.pixels).save(
                png, "PNG", compress_level=self._compression
            )
            image = self.add("images", {"bufferView": self._view(png.getvalue()), "mimeType": "image/png"})
            wraps = {"wrapS": _WRAP_CODES[texture.wrap[0]], "wrapT": _WRAP_CODES[texture.wrap[1]]}
            sampler = self.once("samplers", texture.wrap, lambda: wraps | self._filters)
            return {"source": image, "sampler": sampler}

        return self.once("textures", texture.digest, describe)

    def positions(self, positions: Array) -> int:
        stored = positions.astype("<f4")
        return self.accessor(stored, "<f4", min=stored.min(axis=0).tolist(), max=stored.max(axis=0).tolist())

    def indices(self, triangles: Array) -> int:
        return self.accessor(triangles.reshape(-1, 1), "<u2" if triangles.max() < 65534 else "<u4", _INDICES)

    def accessor(self, values: Array, dtype: str, target: int = _VERTICES, **more: Any) -> int:
        view = self._view(values.astype(dtype).tobytes(), target=target)
        form = {"componentType": _COMPONENT_TYPES[np.dtype(dtype)], "type": _TYPES[values.shape[1]]}
        return self.add("accessors", {"bufferView": view, "count": len(values), **form, **more})

    def _view(self, content: bytes, **more: Any) -> int:
        view = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(content), **more}
        self._binary += content + bytes(-len(content) % 4)
        return self.add("bufferViews", view)
