"""A task's published `ground_truth.json`, which names its targets and checks our placement."""

from pathlib import Path

import numpy as np
from pydantic import Field

from scout_gym.errors import SceneError
from scout_gym.scenes.folder import DataFolder, Reading
from scout_gym.scenes.paper.index import Index, Task
from scout_gym.scenes.validation import Record, Triple, validated
from scout_gym.world.scene import Instance

WARN_ABOVE_M = 0.001
REFUSE_ABOVE_M = 0.02


class _TrueObject(Record):
    id: str
    bbox_world_min_m: Triple
    bbox_world_max_m: Triple


class _TruthFile(Record):
    objects: tuple[_TrueObject, ...] = Field(min_length=1)


class Truth:
    def __init__(self, path: Path, folder: DataFolder) -> None:
        self._path, self._reading = path, folder.reading
        objects = validated(_TruthFile, folder.read_json(path), path).objects
        self.boxes = {true.id: np.array([true.bbox_world_min_m, true.bbox_world_max_m]) for true in objects}

    def check(self, task: Task, objects: list[Instance]) -> None:
        """Warn of each small difference from the published boxes, and refuse a large one."""
        ours = {instance.id: instance for instance in objects}
        way_out = "The scene files are not the published ones; download them again."
        for name, box in self.boxes.items():
            if name not in ours:
                raise SceneError(f"{self._path} lists {name!r}, which the scene lacks. {way_out}")
            off_m = float(np.abs(ours[name].box - box).max())
            finding = f"{task.name}: the box of {name!r} is {1000 * off_m:.1f} mm from the published one"
            if off_m > REFUSE_ABOVE_M:
                raise SceneError(f"{finding} in {self._path}. {way_out}")
            if off_m > WARN_ABOVE_M:
                self._reading.warn(f"{finding}.")


def find_truth(index: Index, task: Task, reading: Reading) -> Truth | None:
    """The index's own paths may be stale, so the file is searched for."""
    folder = DataFolder(index.root / "benchmark", reading)
    reading.watch(folder.root / task.batch / task.name / "ground_truth.json")
    found = [path for path in folder.root.rglob("ground_truth.json") if path.parent.name == task.name]
    if not found:
        return None
    best = min(found, key=lambda path: (path.parent.parent.name != task.batch, len(path.parts), path))
    return Truth(folder.find(str(best.relative_to(folder.root)), f"The task {task.name}"), folder)
