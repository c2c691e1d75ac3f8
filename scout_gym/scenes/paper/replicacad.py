"""The six ReplicaCAD tasks."""

from collections import Counter
from functools import partial
from pathlib import Path

from scout_gym.scenes.folder import DataFolder, Reading
from scout_gym.scenes.gltf.model import read_model
from scout_gym.scenes.paper.index import Index, Task
from scout_gym.scenes.paper.pieces import Pieces, piece, scene_data
from scout_gym.scenes.pieces import base_of
from scout_gym.scenes.scene_instance import read_scene_instance
from scout_gym.scenes.transforms import IDENTITY, compose
from scout_gym.scenes.urdf.robot import Urdf
from scout_gym.scenes.validation import Record, validated
from scout_gym.world.mesh import Mesh


class _ObjectConfig(Record):
    render_asset: str


def replicacad_pieces(index: Index, task: Task, reading: Reading) -> Pieces:
    folder = scene_data(index.root, "replica_cad_dataset", reading)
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
        asset = validated(_ObjectConfig, folder.read_json(config), config).render_asset
        mesh = partial(read_model, folder.find(asset, f"{config}: render_asset", config.parent), folder)
        category = base.removeprefix("frl_apartment_")
        objects.append(piece(f"{placed.template_name}-{number}", category, mesh, placed.pose()))

    seen: Counter[str] = Counter()
    for number, placed in enumerate(source.articulated_object_instances):
        name = placed.template_name
        if "door" in name:
            continue
        urdf = folder.find_below("urdf", f"{name}.urdf", f"{path}: articulated_object_instances[{number}]")
        to_scene = placed.pose() @ compose(scale=placed.uniform_scale)
        objects.append(piece(f"{name}-{seen[name]}", name, partial(_furniture, urdf, folder), to_scene))
        seen[name] += 1
    return Pieces(piece("stage", "stage", partial(read_model, stage, folder), IDENTITY), objects)


def _furniture(path: Path, folder: DataFolder, textured: bool) -> Mesh:
    urdf = Urdf(path, folder)
    return urdf.mesh(urdf.link_poses(), textured)
