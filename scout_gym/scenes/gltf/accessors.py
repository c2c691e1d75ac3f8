"""Arrays out of accessors: interleaved, sparse, normalised or all three."""

import numpy as np

from scout_gym.scenes.gltf import schema
from scout_gym.scenes.gltf.document import Document
from scout_gym.world.arrays import Array
from scout_gym.world.glb import DTYPES, WIDTHS


def count_of(document: Document, index: int) -> int:
    return document.item(document.gltf.accessors, index, "accessors").count


def read_accessor(document: Document, index: int, rows: Array, *types: str) -> Array:
    """Some rows of an accessor, which must be of one of `types`. Normalised integers become floats.

    Reading by row keeps memory to what is drawn, whatever count the file claims, and however many
    primitives share one large accessor.
    """
    accessor = document.item(document.gltf.accessors, index, "accessors")
    if accessor.type not in types:
        raise document.error(f"accessors[{index}] is {accessor.type!r:.20} where {types[0]} is needed")
    if len(rows) and rows.max() >= accessor.count:
        raise document.error(
            f"an index is out of range: accessors[{index}] has {accessor.count:,} elements, "
            f"and element {rows.max():,} is needed"
        )
    dtype, width = np.dtype(DTYPES[accessor.componentType]), WIDTHS[accessor.type]
    if accessor.bufferView is None:
        values = np.zeros((len(rows), width), dtype)
    else:
        place = schema.SparseValues(bufferView=accessor.bufferView, byteOffset=accessor.byteOffset)
        values = _strided(document, index, place, dtype, (accessor.count, width))[rows]
    if (sparse := accessor.sparse) and sparse.count:
        index_type = np.dtype(DTYPES[sparse.indices.componentType])
        changed = _strided(document, index, sparse.indices, index_type, (sparse.count, 1))[:, 0]
        if changed.max() >= accessor.count:
            raise document.error(f"a sparse index of accessors[{index}] is out of range")
        order = np.argsort(changed, kind="stable")
        slots = order[np.searchsorted(changed[order], rows).clip(max=sparse.count - 1)]
        hit = changed[slots] == rows
        values[hit] = _strided(document, index, sparse.values, dtype, (sparse.count, width))[slots[hit]]
    return as_fractions(values) if accessor.normalized else values


def as_fractions(values: Array) -> Array:
    """Integers as fractions of their type's largest value. Floats stay as they are."""
    if values.dtype.kind == "f":
        return values
    return np.maximum(values / np.iinfo(values.dtype).max, -1.0)


def _strided(
    document: Document, index: int, place: schema.SparseValues, dtype: np.dtype, shape: tuple[int, int]
) -> Array:
    content = document.view(place.bufferView)
    row_bytes = dtype.itemsize * shape[1]
    stride = document.gltf.bufferViews[place.bufferView].byteStride or row_bytes
    if not shape[0]:
        return np.zeros(shape, dtype)
    if stride < row_bytes or place.byteOffset + stride * (shape[0] - 1) + row_bytes > len(content):
        raise document.error(f"accessors[{index}] does not fit in bufferViews[{place.bufferView}]")
    return np.ndarray(shape, dtype, content, place.byteOffset, (stride, dtype.itemsize))
