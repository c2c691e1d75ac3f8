"""A whole file as one mesh, for data sets that keep one object a file."""

import gc
from pathlib import Path

import numpy as np

from scout_gym.errors import SceneError
from scout_gym.scenes.cache import FileCache, bytes_of
from scout_gym.scenes.folder import DataFolder, LoadLog
from scout_gym.scenes.gltf.converters import CONVERTERS
from scout_gym.scenes.gltf.document import Document
from scout_gym.scenes.gltf.nodes import NodeTree
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Mesh

_models: FileCache[tuple[Mesh, Array]] = FileCache(max_entries=1024, max_bytes=2**29)


def read_model(path: Path, folder: DataFolder, textured: bool = True) -> Mesh:
    """The mesh in the file's own frame. Scenes that use one file share one mesh.

    Leave out `textured` for an object that is only measured: images take most of the time and memory.
    """
    return _read(path, folder, textured)[0]


def read_loose_box(path: Path, folder: DataFolder) -> Array:
    """`NodeTree.loose_box` of a file."""
    return _read(path, folder, textured=False)[1]


def find_model(name: str, named_by: str, base: Path, folder: DataFolder) -> Path:
    """`DataFolder.find`, for a mesh."""
    path = folder.find(name, named_by, base)
    if path.suffix.lower() not in (".glb", ".gltf", *CONVERTERS):
        raise SceneError(f"{named_by} names {path}, and only glTF, OBJ and PLY meshes are read. Convert it.")
    return path


def open_model(path: Path, folder: DataFolder) -> Document:
    """A glTF file, or an OBJ or PLY file as one."""
    convert = CONVERTERS.get(path.suffix.lower())
    collecting = gc.isenabled()
    gc.disable()  # Parsing makes millions of objects and no cycles. Sweeping them nearly doubles its time.
    try:
        return Document(path, folder, convert(path, folder) if convert else None)
    finally:
        if collecting:
            gc.enable()


def _read(path: Path, folder: DataFolder, textured: bool) -> tuple[Mesh, Array]:
    key = path, folder.root, textured, folder.log.reading
    found = _models.get(key)
    if found is None:
        log = LoadLog(folder.log.reading)
        with np.errstate(all="ignore"):  # What overflows is refused by name.
            tree = NodeTree(open_model(path, DataFolder(folder.root, log)), textured)
            found = (tree.joined([tree.mesh_of(tree.roots)]), tree.loose_box()), log
        _models.put(key, *found, bytes_of(found[0][:1]))
    folder.log.include(found[1])
    return found[0]
