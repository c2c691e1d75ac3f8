"""One published task as a scene, checked against its `ground_truth.json`."""

import os
from pathlib import Path

import numpy as np
from pydantic import Field

from scout_gym.errors import SceneError
from scout_gym.scenes.folder import DataFolder, LoadLog
from scout_gym.scenes.paper.index import Index, PublishedTask, read_index
from scout_gym.scenes.paper.sources import replicacad_objects, thor_objects
from scout_gym.scenes.selection import Options, distance_m
from scout_gym.scenes.validation import Record, Triple, validated
from scout_gym.world.camera import Pose
from scout_gym.world.scene import Instance, Scene

WARN_ABOVE_M = 0.001
REFUSE_ABOVE_M = 0.02


def load_task(name: str, data: str | os.PathLike[str] | None, options: Options, log: LoadLog) -> Scene:
    """A task that the index lists. Its targets are the published ones unless `target_count` is given."""
    index = read_index(data, log)
    task = index.tasks[name]
    stage, objects = (replicacad_objects if task.builder == "ReplicaCAD" else thor_objects)(index, task, log)
    if not objects:
        raise SceneError(f"paper80/{name} has no targets: {task.source_scene} is empty. Download it again.")
    measured = [loaded.instance(textured=options.distractors) for loaded in objects]
    truth = find_truth(index, task, log)
    if truth:
        truth.check(task, measured)

    published_start = Pose(*task.camera_start)
    start = options.camera_start or published_start
    centre, count = (
        (start, options.target_count) if options.target_count else (published_start, task.target_count)
    )
    if truth and (centre, count) == (published_start, task.target_count):
        # The last object in and the first one out can be a millimetre apart.
        kept = set(truth.boxes)
    else:
        ranks = [
            (not p.is_labelled, distance_m(m, centre), p.id) for p, m in zip(objects, measured, strict=True)
        ]
        kept = {rank[-1] for rank in sorted(ranks)[:count]}
    if len(kept) < task.target_count and not options.target_count:
        log.warn(f"{name} has {len(kept)} targets, where the index says {task.target_count}.")

    instances = [stage.instance("structure")]
    for loaded in objects:
        if loaded.id in kept or options.distractors:
            instances.append(loaded.instance("target" if loaded.id in kept else "distractor"))
    kind = task.type or task.builder
    return Scene(f"paper80/{name}", tuple(instances), start, kind=kind, warnings=tuple(log.warnings))


class _PublishedObject(Record):
    id: str
    bbox_world_min_m: Triple
    bbox_world_max_m: Triple


class _TruthFile(Record):
    objects: tuple[_PublishedObject, ...] = Field(min_length=1)


class PublishedBoxes:
    def __init__(self, path: Path, folder: DataFolder) -> None:
        self._path, self._log = path, folder.log
        objects = validated(_TruthFile, folder.read_json(path), path).objects
        self.boxes = {true.id: np.array([true.bbox_world_min_m, true.bbox_world_max_m]) for true in objects}

    def check(self, task: PublishedTask, objects: list[Instance]) -> None:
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
                self._log.warn(f"{finding}.")


def find_truth(index: Index, task: PublishedTask, log: LoadLog) -> PublishedBoxes | None:
    """The index's own paths may be stale, so the file is searched for."""
    folder = DataFolder(index.root / "benchmark", log)
    log.watch(folder.root / task.batch / task.name / "ground_truth.json")
    found = [path for path in folder.root.rglob("ground_truth.json") if path.parent.name == task.name]
    if not found:
        return None
    best = min(found, key=lambda path: (path.parent.parent.name != task.batch, len(path.parts), path))
    return PublishedBoxes(folder.find(str(best.relative_to(folder.root)), f"The task {task.name}"), folder)
