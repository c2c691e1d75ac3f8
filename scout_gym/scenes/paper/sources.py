"""The stage and objects of a published task: six are from ReplicaCAD, and 74 from the THOR family."""

import math
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from scout_gym.scenes.folder import DataFolder, LoadLog
from scout_gym.scenes.gltf.model import read_model
from scout_gym.scenes.habitat.data_set import read_mapping
from scout_gym.scenes.habitat.schema import read_scene_instance
from scout_gym.scenes.loaded_objects import LoadedObject, base_of
from scout_gym.scenes.paper.index import Index, PublishedTask
from scout_gym.scenes.transforms import IDENTITY, compose, turn
from scout_gym.scenes.urdf.robot import Urdf
from scout_gym.scenes.validation import Record, validated
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Mesh

# The published loader lifts an object clear of its support if it is movable and its id has one of these
# words. RAISED_LABELS are the movable labels that have one.
RAISED_M = 0.005
RAISED_WORDS = ("apple", "potato", "tomato", "lettuce", "soap", "sponge", "plate", "book")
RAISED_LABELS = frozenset(
    {"Book", "DishSponge", "Plate", "SoapBar", "SoapBottle", "SoapBottleFilled"}
    | {food + cut for food in ("Apple", "Lettuce", "Potato", "Tomato") for cut in ("", "Sliced")}
)
_UNKNOWN = "Undefined"


def _object(
    id: str, category: str, mesh: Callable[[bool], Mesh], to_scene: Array, is_labelled: bool = True
) -> LoadedObject:
    """With the group that the published loader gives it."""
    return LoadedObject(id, category, re.sub(r"_\d+$", "", category), mesh, to_scene, is_labelled)


def _scene_data(root: Path, name: str, log: LoadLog) -> DataFolder:
    """One scene data set in the download. It may be a link to a copy that the user already has."""
    return DataFolder(root / "assets" / "scene_datasets" / name, log)


class _ReplicaConfig(Record):
    render_asset: str


def replicacad_objects(
    index: Index, task: PublishedTask, log: LoadLog
) -> tuple[LoadedObject, list[LoadedObject]]:
    folder = _scene_data(index.root, "replica_cad_dataset", log)
    path = folder.find(f"configs/scenes/{task.source_scene}.scene_instance.json", f"The task {task.name}")
    source = read_scene_instance(path, folder)
    stage = folder.find(
        f"stages/{base_of(source.stage_instance.template_name)}.glb", f"{path}: stage_instance"
    )
    objects = []
    for number, placed in enumerate(source.object_instances):
        base = base_of(placed.template_name)
        config = folder.find(
            f"configs/objects/{base}.object_config.json", f"{path}: object_instances[{number}]"
        )
        asset = validated(_ReplicaConfig, folder.read_json(config), config).render_asset
        mesh = partial(read_model, folder.find(asset, f"{config}: render_asset", config.parent), folder)
        category = base.removeprefix("frl_apartment_")
        objects.append(_object(f"{placed.template_name}-{number}", category, mesh, placed.pose()))

    seen: Counter[str] = Counter()
    for number, placed in enumerate(source.articulated_object_instances):
        name = placed.template_name
        if "door" in name:
            continue
        urdf = folder.find_below("urdf", f"{name}.urdf", f"{path}: articulated_object_instances[{number}]")
        to_scene = placed.pose() @ compose(scale=placed.uniform_scale)
        objects.append(_object(f"{name}-{seen[name]}", name, partial(_furniture, urdf, folder), to_scene))
        seen[name] += 1
    return _object("stage", "stage", partial(read_model, stage, folder), IDENTITY), objects


def _furniture(path: Path, folder: DataFolder, textured: bool) -> Mesh:
    urdf = Urdf(path, folder)
    return urdf.mesh(urdf.link_poses(), textured)


class _ThorConfig(Record):
    semantic_id: int | None = None


def thor_objects(index: Index, task: PublishedTask, log: LoadLog) -> tuple[LoadedObject, list[LoadedObject]]:
    scenes = _scene_data(index.root, "ai2thor/ai2thor-hab", log)
    models = _scene_data(index.root, "ai2thor/ai2thorhab-uncompressed", log)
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
        label = labels.get(validated(_ThorConfig, models.read_json(config), config).semantic_id, _UNKNOWN)
        category = re.sub(r"_[0-9a-f]+$", "", base_of(template)) if label == _UNKNOWN else label
        name, to_scene = f"{template}_{number}", placed.pose()
        if label in RAISED_LABELS and any(word in name.lower() for word in RAISED_WORDS):
            to_scene = compose((0, RAISED_M, 0)) @ to_scene
        mesh = partial(read_model, models.find(f"assets/{template}.glb", field), models)
        objects.append(_object(name, category, mesh, to_scene, is_labelled=label != _UNKNOWN))
    stage = scenes.find(f"assets/{source.stage_instance.template_name}.glb", f"{path}: stage_instance")
    stage_to_scene = turn(1, -math.pi / 2) if task.builder == "ProcTHOR" else IDENTITY
    return _object("stage", "stage", partial(read_model, stage, scenes), stage_to_scene), objects
