"""A primitive whose vertices and triangles are Draco-compressed."""

import io

from scout_gym.scenes.gltf import schema
from scout_gym.scenes.gltf.accessors import as_fractions
from scout_gym.scenes.gltf.document import Document, meshes_library
from scout_gym.world.arrays import Array
from scout_gym.world.glb import WIDTHS
from scout_gym.world.limits import MAX_TRIANGLES

_MESH_HEADER = b"DRACO\x02\x02\x01"  # Version 2.2, the only one that glTF allows, and a mesh.
_HAS_METADATA = 0x80
_MOST_METADATA = 10_000  # Entries. Exporters write a few, if any.


def draco_of(document: Document, primitive: schema.Primitive) -> schema.Draco | None:
    """How a primitive is compressed, unless the file also has it plain."""
    draco = primitive.extensions.KHR_draco_mesh_compression
    accessors, index = document.gltf.accessors, primitive.attributes["POSITION"]
    return draco if draco and document.item(accessors, index, "accessors").bufferView is None else None


def draco_triangle_count(document: Document, draco: schema.Draco) -> int:
    """From the stream's own header, which is what the decoder allocates by, whatever the accessors say."""
    stream = io.BytesIO(document.view(draco.bufferView))
    try:
        header = stream.read(11)
        if not header.startswith(_MESH_HEADER):
            raise ValueError
        if header[10] & _HAS_METADATA:
            _skip_metadata(stream)
        if header[8]:  # Edgebreaker, whose first byte is its traversal.
            stream.read(1)
            vertices, triangles = _varint(stream), _varint(stream)
        else:
            triangles, vertices = _varint(stream), _varint(stream)
    except (ValueError, IndexError):
        raise document.error(f"bufferViews[{draco.bufferView}] is damaged, or is no Draco 2.2 mesh") from None
    if vertices > 3 * MAX_TRIANGLES:
        raise document.error(
            f"it has {vertices:,} vertices, and the limit is {3 * MAX_TRIANGLES:,}", "Decimate it."
        )
    return triangles


class DracoMesh:
    """Decoded. `triangles` are (T, 3) rows of its attributes."""

    def __init__(self, document: Document, draco: schema.Draco) -> None:
        library = meshes_library("DracoPy", document.path, "its meshes are Draco-compressed")
        self._document, self.ids = document, draco.attributes
        self._damaged = document.error(f"the Draco data of bufferViews[{draco.bufferView}] is damaged")
        try:
            mesh = library.decode(bytes(document.view(draco.bufferView)))
            self._values = {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}
            self.triangles: Array = mesh.faces.astype("int64")
        except Exception as cause:  # The decoder's errors have no common type.
            raise self._damaged from cause

    def read(self, name: str, index: int, rows: Array, *types: str) -> Array:
        """As `read_accessor` would give the attribute `name`, whose accessor is `index`."""
        values = self._values.get(self.ids[name])
        if (
            values is None
            or values.shape[1:] not in [(WIDTHS[kind],) for kind in types]
            or rows.max() >= len(values)
        ):
            raise self._damaged
        accessor = self._document.item(self._document.gltf.accessors, index, "accessors")
        return as_fractions(values[rows]) if accessor.normalized else values[rows]


def _varint(stream: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 35, 7):
        byte = stream.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
    raise ValueError


def _skip_metadata(stream: io.BytesIO) -> None:
    """Each attribute's table follows its id, the file's comes last, and a nested table follows its name."""
    pending, left = ["file", *["id"] * min(_varint(stream), _MOST_METADATA)], _MOST_METADATA
    while pending:
        if (kind := pending.pop()) == "id":
            _varint(stream)
        elif kind == "name":
            stream.read(stream.read(1)[0])
        entries = _varint(stream)
        if (left := left - entries - 1) < 0:
            raise ValueError
        for _ in range(entries):
            stream.read(stream.read(1)[0])
            stream.read(_varint(stream))
        pending += ["name"] * min(_varint(stream), left + 1)
