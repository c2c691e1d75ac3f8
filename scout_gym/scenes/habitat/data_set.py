"""The data set that a scene file belongs to: its search paths, and what it calls its semantic ids."""

import glob
import os
from pathlib import Path
from typing import NamedTuple

from scout_gym.scenes.folder import DataFolder, LoadLog, names_in_folder
from scout_gym.scenes.habitat.files import SCENE_SUFFIX
from scout_gym.scenes.habitat.schema import DataSetFile
from scout_gym.scenes.validation import Record, validated

DATA_SET_SUFFIX = ".scene_dataset_config.json"
NEARBY = (".", "*", "*/*")
Lexicon = dict[int | None, str]

_MAPPING = "semantic_id_mapping.json"
_NO_LABEL = ("", "unknown", "undefined")


class DataSet(NamedTuple):
    path: Path | None
    """None for a scene that has no `.scene_dataset_config.json` above it."""
    config: DataSetFile
    folder: DataFolder

    def inside(self, pattern: str) -> str | None:
        """A search path, relative to the root; None if it leads outside."""
        root, pattern = self.folder.root, pattern.replace("\\", "/")
        path = Path(os.path.normpath(root / pattern))
        return str(path.relative_to(root)) if path.is_relative_to(root) else None

    def search(self, pattern: str, suffix: str) -> list[str]:
        """The files with a suffix that a search path matches, or that are in a folder which it matches."""
        relative, root = self.inside(pattern), self.folder.root
        if relative is None or len(relative) > 512 or not relative.isprintable():
            return []
        found = []
        for match in sorted(glob.glob(relative, root_dir=root)):  # noqa: PTH207 (Path.glob recurses on **)
            names = [match, *(f"{match}/{name}".removeprefix("./") for name in names_in_folder(root / match))]
            found += [name for name in names if name.lower().endswith(suffix) and "/._" not in f"/{name}"]
        return found

    def lists(self, scene: Path) -> bool:
        paths = self.config.scene_instances.paths if self.config.scene_instances else {}
        name = str(scene.relative_to(self.folder.root))
        return any(name in self.search(one, SCENE_SUFFIX) for several in paths.values() for one in several)


def find_data_set(scene: Path, log: LoadLog) -> DataSet:
    """The nearest one in the folders above. Of several side by side, the first that lists the scene."""
    for root in scene.parents:
        paths = [
            root / name
            for name in names_in_folder(root)
            if name.endswith(DATA_SET_SUFFIX) and not name.startswith(".")
        ]
        if paths:
            folder = DataFolder(root, log)
            found = [DataSet(p, validated(DataSetFile, folder.read_json(p), p), folder) for p in paths]
            return next((one for one in found if len(found) == 1 or one.lists(scene)), found[0])
    root = scene.parent
    for usual in ("scenes", "configs"):
        root = root.parent if root.name == usual else root
    nearby = {"paths": {".json": NEARBY}}
    sections = {"stages": nearby, "objects": nearby, "articulated_objects": {"paths": {".urdf": NEARBY}}}
    return DataSet(None, DataSetFile.model_validate(sections), DataFolder(root, log))


class _Class(Record):
    id: int
    name: str


class _LexiconFile(Record):
    classes: tuple[_Class, ...] = ()


class _Mapping(Record):
    ids: dict[str, int]


def read_mapping(path: Path, folder: DataFolder) -> Lexicon:
    """ai2thor-hab's form: one object, from name to id."""
    ids = validated(_Mapping, {"ids": folder.read_json(path)}, path).ids
    return {number: label for label, number in ids.items()}


def read_labels(data_set: DataSet, descriptor: str) -> Lexicon:
    """From the descriptor that the scene names, or else the first lexicon or mapping near the root."""
    folder = data_set.folder
    named = data_set.config.semantic_scene_descriptor_instances.get(descriptor)
    named_by = f"{data_set.path or folder.root}: semantic_scene_descriptor_instances"
    if isinstance(named, str) and named.endswith(".json"):
        if not folder.exists(named, named_by):
            folder.log.warn(f"The data set's lexicon {named!r} is missing, so categories may differ.")
        elif labels := _read(folder.find(named, named_by), folder):
            return labels
    for pattern in NEARBY:
        for suffix in ("semantic_lexicon.json", _MAPPING):
            for name in data_set.search(f"{pattern}/*{suffix}", suffix):
                return _read(folder.find(name, f"The data set {folder.root}"), folder)
    return {}


def _read(path: Path, folder: DataFolder) -> Lexicon:
    if path.name.endswith(_MAPPING):
        labels = read_mapping(path, folder)
    else:
        labels = {one.id: one.name for one in validated(_LexiconFile, folder.read_json(path), path).classes}
    return {number: name for number, name in labels.items() if name.strip().lower() not in _NO_LABEL}
