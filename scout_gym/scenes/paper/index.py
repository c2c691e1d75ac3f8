"""Finding the published data set, and the tasks that its index lists."""

import os
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from scout_gym.errors import SceneError
from scout_gym.scenes.cache import FileCache
from scout_gym.scenes.folder import DataFolder, LoadLog, absolute, stamp_of
from scout_gym.scenes.validation import Number, Record, validated
from scout_gym.world.camera import MAX_PITCH_DEG
from scout_gym.world.limits import MAX_TARGETS

INDEX_FILE = "prepared_80_index.json"
DATA_SET = "jessezhaoxizhang/SpatialScout"
_WAY_OUT = (
    f"`scout data download` fetches the Hugging Face data set {DATA_SET}. If you have it, name its folder "
    "with data=, --data or SCOUT_DATA."
)
# Where the download lies below a folder that holds it: plainly, or in the Hugging Face cache.
_BELOW = ("*", "snapshots/*", "*SpatialScout/snapshots/*", "hub/*SpatialScout/snapshots/*")

Pitch = Annotated[float, Field(ge=-MAX_PITCH_DEG, le=MAX_PITCH_DEG)]


class PublishedTask(Record):
    name: str = Field(pattern=r"^\w[\w .-]*$", max_length=200)  # It also names a folder in a run.
    batch: str = ""
    builder: Literal["ReplicaCAD", "iTHOR", "RoboTHOR", "ArchitecTHOR", "ProcTHOR"]
    source_scene: str
    type: str = ""
    target_count: int = Field(ge=1, le=MAX_TARGETS)
    camera_start: tuple[Number, Number, Number, Number, Pitch]


class _IndexFile(Record):
    scenes: tuple[PublishedTask, ...] = Field(min_length=1)


class Index(NamedTuple):
    root: Path
    tasks: dict[str, PublishedTask]

    @property
    def path(self) -> Path:
        return self.root / "benchmark" / INDEX_FILE


_indexes: FileCache[Index] = FileCache(max_entries=4, max_bytes=0)


def cache_folder() -> Path:
    """Where `scout data download` puts the data set."""
    return absolute(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "scout_gym" / "paper80"


def default_data() -> str | None:
    """`$SCOUT_DATA`, or else the cache if it holds a download."""
    return os.environ.get("SCOUT_DATA") or (str(cache_folder()) if _has_index(cache_folder()) else None)


def task_names(data: str | os.PathLike[str] | None) -> list[str]:
    return list(read_index(data, LoadLog()).tasks)


def read_index(data: str | os.PathLike[str] | None, log: LoadLog) -> Index:
    """The index of the download at or near `data`, or else of the default one."""
    data = default_data() if data is None else data
    if not data:
        raise SceneError(f"paper80 needs the published scene files. {_WAY_OUT}")
    root = _find_root(absolute(data))
    found = _indexes.get(root)
    if found is None:
        folder, index = DataFolder(root, LoadLog()), Index(root, {})
        for task in validated(_IndexFile, folder.read_json(index.path), index.path).scenes:
            if index.tasks.setdefault(task.name, task) is not task:
                raise SceneError(f"{index.path} lists {task.name!r} twice. Download it again.")
        found = index, folder.log
        _indexes.put(root, *found, size_bytes=0)
    log.include(found[1])
    return found[0]


def _find_root(given: Path) -> Path:
    """The folder that holds `benchmark/` and `assets/`, given it, one inside it, or one that holds it."""
    if stamp_of(str(given)) is None:
        raise SceneError(f"The data folder {given} does not exist. {_WAY_OUT}")
    above = [part.parent for part in (given, *given.parents) if part.name in ("benchmark", "assets")]
    for root in (given, *above):
        if _has_index(root):
            return root
    below = sorted({root for pattern in _BELOW for root in given.glob(pattern) if _has_index(root)})
    if len(below) > 1:
        raise SceneError(f"{given} holds several downloads. Name one: {', '.join(map(str, below))}.")
    if not below:
        raise SceneError(f"There is no benchmark/{INDEX_FILE} in {given}. {_WAY_OUT}")
    return below[0]


def _has_index(root: Path) -> bool:
    return stamp_of(str(root / "benchmark" / INDEX_FILE)) is not None
