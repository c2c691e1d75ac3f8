"""The 74 tasks from iTHOR, RoboTHOR, ArchitecTHOR and ProcTHOR."""

import math
import re
from functools import partial

from scout_gym.scenes.folder import Reading
from scout_gym.scenes.gltf.model import read_model
from scout_gym.scenes.habitat.labels import read_mapping
from scout_gym.scenes.paper.index import Index, Task
from scout_gym.scenes.paper.pieces import Pieces, piece, scene_data
from scout_gym.scenes.pieces import base_of
from scout_gym.scenes.scene_instance import read_scene_instance
from scout_gym.scenes.transforms import IDENTITY, compose, turn
from scout_gym.scenes.validation import Record, validated

# The published loader lifts an object clear of its support if it is movable and its id has one of these
# words. RAISED_LABELS are the movable labels that have one.
RAISED_M = 0.005
RAISED_WORDS = ("apple", "potato", "tomato", "lettuce", "soap", "sponge", "plate", "book")
RAISED_LABELS = frozenset(
    {"Book", "DishSponge", "Plate", "SoapBar", "SoapBottle", "SoapBottleFilled"}
    | {food + cut for food in ("Apple", "Lettuce", "Potato", "Tomato") for cut in ("", "Sliced")}
)
_UNKNOWN = "Undefined"


class _ObjectConfig(Record):
    semantic_id: int | None = None


def thor_pieces(index: Index, task: Task, reading: Reading) -> Pieces:
    scenes = scene_data(index.root, "ai2thor/ai2thor-hab", reading)
    models = scene_data(index.root, "ai2thor/ai2thorhab-uncompressed", reading)
    named_by = f"The task {task.name}"
    path = scenes.find_below(
        f"configs/scenes/{task.builder}", f"{task.source_scene}.scene_instance.json", named_by
    )
    source = read_scene_instance(path, scenes)
    labels = read_mapping(scenes.find("configs/object_semantic_id_mapping.json", named_by), scenes)
    objects = []
    for number, placed in enumerate(source.object_instances):
        template, field = placed.template_name, f"{path}: object_instances[{number}]"
        config = models.find(f"configs/{template}.object_config.json", field)
        label = labels.get(validated(_ObjectConfig, models.read_json(config), config).semantic_id, _UNKNOWN)
        category = re.sub(r"_[0-9a-f]+$", "", base_of(template)) if label == _UNKNOWN else label
        name, to_scene = f"{template}_{number}", placed.pose()
        if label in RAISED_LABELS and any(word in name.lower() for word in RAISED_WORDS):
            to_scene = compose((0, RAISED_M, 0)) @ to_scene
        mesh = partial(read_model, models.find(f"assets/{template}.glb", field), models)
        objects.append(piece(name, category, mesh, to_scene, is_labelled=label != _UNKNOWN))
    stage = scenes.find(f"assets/{source.stage_instance.template_name}.glb", f"{path}: stage_instance")
    stage_to_scene = turn(1, -math.pi / 2) if task.builder == "ProcTHOR" else IDENTITY
    return Pieces(piece("stage", "stage", partial(read_model, stage, scenes), stage_to_scene), objects)
