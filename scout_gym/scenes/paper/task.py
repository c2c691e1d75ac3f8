"""One published task as a scene."""

import os

from scout_gym.errors import SceneError
from scout_gym.scenes.folder import Reading
from scout_gym.scenes.paper.index import read_index
from scout_gym.scenes.paper.replicacad import replicacad_pieces
from scout_gym.scenes.paper.thor import thor_pieces
from scout_gym.scenes.paper.truth import find_truth
from scout_gym.scenes.selection import Options, distance_m
from scout_gym.world.camera import Pose
from scout_gym.world.scene import Scene


def load_task(name: str, data: str | os.PathLike[str] | None, options: Options, reading: Reading) -> Scene:
    """A task that the index lists. Its targets are the published ones unless `target_count` is given."""
    index = read_index(data, reading)
    task = index.tasks[name]
    stage, pieces = (replicacad_pieces if task.builder == "ReplicaCAD" else thor_pieces)(index, task, reading)
    if not pieces:
        raise SceneError(f"paper80/{name} has no targets: {task.source_scene} is empty. Download it again.")
    measured = [piece.instance(textured=options.distractors) for piece in pieces]
    truth = find_truth(index, task, reading)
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
            (not p.is_labelled, distance_m(m, centre), p.id) for p, m in zip(pieces, measured, strict=True)
        ]
        kept = {rank[-1] for rank in sorted(ranks)[:count]}
    if len(kept) < task.target_count and not options.target_count:
        reading.warn(f"{name} has {len(kept)} targets, where the index says {task.target_count}.")

    instances = [stage.instance("structure")]
    for piece in pieces:
        if piece.id in kept or options.distractors:
            instances.append(piece.instance("target" if piece.id in kept else "distractor"))
    kind = task.type or task.builder
    return Scene(f"paper80/{name}", tuple(instances), start, kind=kind, warnings=tuple(reading.warnings))
