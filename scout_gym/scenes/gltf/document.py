"""A `.glb` or `.gltf` file: its checked JSON, and the bytes that the JSON points at."""

import base64
import importlib
import struct
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import TypeVar
from urllib.parse import unquote, unquote_to_bytes

from scout_gym._files import parse_json
from scout_gym.errors import SceneError, install_extra
from scout_gym.scenes.folder import MAX_FILE_BYTES, MAX_TEXT_BYTES, DataFolder
from scout_gym.scenes.gltf import schema
from scout_gym.scenes.validation import validated
from scout_gym.world.glb import BINARY_CHUNK, GLB_MAGIC, JSON_CHUNK

T = TypeVar("T")

MAX_NODES = 200_000
# Extensions that are either read, or change neither shape nor base colour.
_HARMLESS = (
    *("KHR_materials_", "KHR_lights_", "EXT_lights_", "KHR_animation_", "KHR_xmp", "KHR_mesh_quantization"),
    *schema.TextureExtensions.model_fields,
    *schema.TextureUseExtensions.model_fields,
    *schema.NodeExtensions.model_fields,
    *schema.PrimitiveExtensions.model_fields,
    *schema.BufferViewExtensions.model_fields,
)
_AGAIN = "Download or export it again."


def meshes_library(name: str, path: Path, needed_since: str) -> ModuleType:
    """A module of the `meshes` extra."""
    try:
        return importlib.import_module(name)
    except ImportError:
        raise SceneError(
            f"{path}: {needed_since}, which needs the meshes extra: {install_extra('meshes')}."
        ) from None


class Document:
    """One open file. Buffers are read when first needed. `content` stands in for that of the file."""

    def __init__(self, path: Path, folder: DataFolder, content: bytes | None = None) -> None:
        self.path, self.folder = path, folder
        self._buffers: dict[int, memoryview] = {}
        self._unpacked: dict[int, memoryview] = {}
        self._files: dict[Path, bytes] = {}
        text, self._binary = self._split(content or folder.read_bytes(path))
        if len(text) > MAX_TEXT_BYTES:
            raise self.error(f"its JSON is over the limit of {MAX_TEXT_BYTES:,} bytes", "Export it as .glb.")
        tree = parse_json(text, path, SceneError)
        asset = tree.get("asset") if isinstance(tree, dict) else None
        if not isinstance(asset, dict) or not str(asset.get("version")).startswith("2"):
            raise self.error("it is not glTF 2.0 (see asset.version)", "Export it as glTF 2.0.")
        if isinstance(tree.get("nodes"), list) and len(tree["nodes"]) > MAX_NODES:
            raise self.error(f"it has more than the limit of {MAX_NODES:,} nodes", "Join its small parts.")
        self.gltf = validated(schema.Gltf, tree, path)
        for extension in self.gltf.extensionsRequired:
            if not extension.startswith(_HARMLESS):
                raise self.error(
                    f"it requires the extension {extension!r:.80}", "Export it again without that."
                )
        packed = filter(None, map(self._meshopt, self.gltf.bufferViews))
        if (size := sum(view.count * view.byteStride for view in packed)) > MAX_FILE_BYTES:
            raise self.error(
                f"it unpacks to {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}", "Decimate its meshes."
            )

    def error(self, cause: str, way_out: str = _AGAIN) -> SceneError:
        return SceneError(f"{self.path}: {cause}. {way_out}")

    def item(self, items: Sequence[T], index: int, kind: str) -> T:
        """`items[index]`, where `kind` is the list's name in the file."""
        if index >= len(items):
            raise self.error(f"it refers to {kind}[{index}], but has {len(items)} {kind}")
        return items[index]

    def view(self, index: int) -> memoryview:
        """The bytes of a buffer view, unpacked if meshopt packed them."""
        stored, packed = self.stored(index), self._meshopt(self.gltf.bufferViews[index])
        if packed and index not in self._unpacked:
            meshopt = meshes_library("meshopt", self.path, "its meshes are meshopt-compressed")
            try:
                rows = meshopt.decode_gltf_buffer(
                    stored, packed.count, packed.byteStride, packed.mode, packed.filter
                )
            except (ValueError, RuntimeError):
                raise self.error(f"the meshopt data of bufferViews[{index}] is damaged") from None
            self._unpacked[index] = memoryview(rows.tobytes())
        return self._unpacked.get(index, stored)

    def stored(self, index: int) -> memoryview:
        """The bytes that the file holds for a buffer view."""
        plain = self.item(self.gltf.bufferViews, index, "bufferViews")
        view = self._meshopt(plain) or plain
        buffer, end = self._buffer(view.buffer), view.byteOffset + view.byteLength
        if end > len(buffer):
            uri = self.gltf.buffers[view.buffer].uri
            file = f" ({uri})" if uri and not uri.startswith("data:") else ""
            raise self.error(
                f"buffers[{view.buffer}]{file} is truncated: it has {len(buffer):,} bytes, "
                f"and bufferViews[{index}] needs {end:,}"
            )
        return buffer[view.byteOffset : end]

    def read_uri(self, uri: str, field: str) -> bytes:
        """The content of a data URI, or of a file in this one's folder."""
        if uri[:5].lower() == "data:":
            header, _, payload = uri.partition(",")
            try:
                content = unquote_to_bytes(payload)
                return base64.b64decode(content + b"==") if header.endswith(";base64") else content
            except ValueError:
                raise self.error(f"{field} is a damaged data URI") from None
        named_by = f"{self.path}: {field}"
        # Some exporters do not escape a `%` that is part of the file's name.
        literal = "%" in uri and self.folder.exists(uri, named_by, self.path.parent)
        path = self.folder.find(uri if literal else unquote(uri), named_by, self.path.parent)
        if path not in self._files:
            left = MAX_FILE_BYTES - sum(map(len, self._files.values()))
            self._files[path] = self.folder.read_bytes(path, left)
        return self._files[path]

    def _meshopt(self, view: schema.BufferView) -> schema.Meshopt | None:
        """How a view is packed, unless the file also has it plain."""
        packed = view.extensions.EXT_meshopt_compression or view.extensions.KHR_meshopt_compression
        if packed is None or view.buffer == packed.buffer:
            return packed
        uri = self.item(self.gltf.buffers, view.buffer, "buffers").uri
        is_required = any("meshopt" in name for name in self.gltf.extensionsRequired)
        return packed if is_required or (uri is None and view.buffer) else None

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            uri = self.item(self.gltf.buffers, index, "buffers").uri
            if uri is not None:
                self._buffers[index] = memoryview(self.read_uri(uri, f"buffers[{index}].uri"))
            elif index == 0 and self._binary is not None:
                self._buffers[index] = self._binary
            else:
                raise self.error(f"buffers[{index}] has no data")
        return self._buffers[index]

    def _split(self, content: bytes) -> tuple[bytes, memoryview | None]:
        """The JSON and the binary chunk. The content decides the format, since files get renamed."""
        if not content.startswith(GLB_MAGIC[: len(content)]):
            if b"{" not in content[:4096] or content.lstrip()[:1] == b"<":
                raise self.error(f"it is not a glTF file: it starts with {content[:16]!r}")
            return content, None
        length = int.from_bytes(content[8:12], "little")
        if len(content) < max(length, 20):
            raise self.error(f"it is truncated: it has {len(content):,} of {max(length, 20):,} bytes")
        if content[4] != 2:
            raise self.error(f"it is GLB version {content[4]}", "Export it as glTF 2.0.")
        chunks: dict[bytes, memoryview] = {}
        start = 12
        while start + 8 <= length and len(chunks) < 2:
            size, kind = struct.unpack_from("<I4s", content, start)
            if start + 8 + size > len(content):
                raise self.error("it is truncated or damaged: a chunk runs past its end")
            if kind in chunks:
                break
            chunks[kind] = memoryview(content)[start + 8 : start + 8 + size]
            start += 8 + size
        if JSON_CHUNK not in chunks:
            raise self.error("it is damaged: it has no JSON chunk")
        return bytes(chunks[JSON_CHUNK]).rstrip(b"\0"), chunks.get(BINARY_CHUNK)
