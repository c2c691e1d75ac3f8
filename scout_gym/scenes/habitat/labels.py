"""What a data set calls its semantic ids."""

from pathlib import Path

from scout_gym.scenes.folder import DataFolder
from scout_gym.scenes.habitat.data_set import NEARBY, DataSet
from scout_gym.scenes.validation import Record, validated

Labels = dict[int | None, str]

_MAPPING = "semantic_id_mapping.json"
_NO_LABEL = ("", "unknown", "undefined")


class _Class(Record):
    id: int
    name: str


class _Lexicon(Record):
    classes: tuple[_Class, ...] = ()


class _Mapping(Record):
    ids: dict[str, int]


def read_mapping(path: Path, folder: DataFolder) -> Labels:
    """ai2thor-hab's form: one object, from name to id."""
    ids = validated(_Mapping, {"ids": folder.read_json(path)}, path).ids
    return {number: label for label, number in ids.items()}


def read_labels(data_set: DataSet, descriptor: str) -> Labels:
    """From the descriptor that the scene names, or else the first lexicon or mapping near the root."""
    folder = data_set.folder
    named = data_set.config.semantic_scene_descriptor_instances.get(descriptor)
    named_by = f"{data_set.path or folder.root}: semantic_scene_descriptor_instances"
    if isinstance(named, str) and named.endswith(".json"):
        if not folder.exists(named, named_by):
            folder.reading.warn(f"The data set's lexicon {named!r} is missing, so categories may differ.")
        elif labels := _read(folder.find(named, named_by), folder):
            return labels
    for pattern in NEARBY:
        for suffix in ("semantic_lexicon.json", _MAPPING):
            for name in data_set.search(f"{pattern}/*{suffix}", suffix):
                return _read(folder.find(name, f"The data set {folder.root}"), folder)
    return {}


def _read(path: Path, folder: DataFolder) -> Labels:
    if path.name.endswith(_MAPPING):
        labels = read_mapping(path, folder)
    else:
        labels = {one.id: one.name for one in validated(_Lexicon, folder.read_json(path), path).classes}
    return {number: name for number, name in labels.items() if name.strip().lower() not in _NO_LABEL}
