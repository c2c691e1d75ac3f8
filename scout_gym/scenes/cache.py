"""A bounded cache of things built from files, which forgets one when any of its files changes."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

from scout_gym.scenes.folder import LoadLog
from scout_gym.world.mesh import Mesh

T = TypeVar("T")


class FileCache(Generic[T]):
    """The most recently used values. The newest is kept whatever its size."""

    def __init__(self, max_entries: int, max_bytes: int) -> None:
        self._max_entries, self._max_bytes = max_entries, max_bytes
        self._entries: OrderedDict[Hashable, tuple[T, LoadLog, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> tuple[T, LoadLog] | None:
        with self._lock:
            entry = self._entries.get(key)
            if entry is None:
                return None
            self._entries.move_to_end(key)
        return entry[:2] if entry[1].is_current() else None

    def put(self, key: Hashable, value: T, log: LoadLog, size_bytes: int) -> None:
        with self._lock:
            self._entries[key] = value, log, size_bytes
            self._entries.move_to_end(key)
            total = sum(entry[2] for entry in self._entries.values())
            while len(self._entries) > 1 and (
                len(self._entries) > self._max_entries or total > self._max_bytes
            ):
                total -= self._entries.popitem(last=False)[1][2]


def bytes_of(meshes: Iterable[Mesh]) -> int:
    """The memory that meshes and their textures hold, counting what they share once."""
    distinct = set(meshes)
    textures = {material.texture for mesh in distinct for material in mesh.materials}
    arrays = [texture.pixels for texture in textures if texture]
    for mesh in distinct:
        arrays += [mesh.positions, mesh.triangles, mesh.material_of, mesh.normals, mesh.uvs, mesh.colours]
    return sum(array.nbytes for array in arrays)
