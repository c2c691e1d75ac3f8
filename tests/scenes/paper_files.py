"""A tiny data set in the published layout. Every model is a unit cube."""

import json

from tests.scenes.gltf_files import File, cubes

START = [0, 0, 1.45, 0, -12]
THOR_OBJECTS = [  # template, semantic id, Y-up translation
    ("objects/Apple_1", 1, [3, 1, 0]),
    ("objects/Gizmo_3fa9", 0, [0, 1, 1]),
    ("objects/Bookcase_2", 2, [2, 1, 0]),
    ("objects/Widget_12", 77, [0, 1, 2]),
    ("objects/Apple_1", 1, [9, 1, 0]),
]
URDF = """<?xml version="1.0"?>
<robot name="chest">
  <link name="root"/>
  <link name="drawer"><visual>
    <origin xyz="1 0 0"/><geometry><mesh filename="cube.glb" scale="2, 1, 1"/></geometry>
  </visual></link>
  <joint name="slide" type="prismatic">
    <parent link="root"/><child link="drawer"/><origin xyz="0 0 3" rpy="1.5707963268 0 1.5707963268"/>
  </joint>
</robot>
"""


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=1))


def write_download(root):
    """Gives the tasks `ithor`, `procthor` and `replica`."""
    _write_thor(root / "assets/scene_datasets/ai2thor")
    _write_replicacad(root / "assets/scene_datasets/replica_cad_dataset")
    tasks = [("ithor", "iTHOR", 4), ("procthor", "ProcTHOR", 2), ("replica", "ReplicaCAD", 3)]
    common = {"batch": "first", "source_scene": "Plan", "camera_start": START}
    scenes = [
        {"name": name, "builder": builder, "target_count": count, **common} for name, builder, count in tasks
    ]
    write_json(root / "benchmark/prepared_80_index.json", {"scenes": scenes})
    return root


def _write_thor(folder):
    hab, models = folder / "ai2thor-hab", folder / "ai2thorhab-uncompressed"
    stage = File()
    stage.node("room", mesh=stage.mesh(), translation=[5, 0, 0])
    stage.save(hab / "assets/stages/Plan.glb")
    write_json(hab / "configs/object_semantic_id_mapping.json", {"Undefined": 0, "Apple": 1, "Shelving_2": 2})
    ignored = {"non_uniform_scale": [3, 3, 3], "uniform_scale": 2, "translation_origin": "COM"}
    placed = []
    for template, semantic_id, translation in THOR_OBJECTS:
        cubes("part").save(models / f"assets/{template}.glb")
        write_json(
            models / f"configs/{template}.object_config.json", {"semantic_id": semantic_id, "COM": [1, 1, 1]}
        )
        placed.append(
            {"template_name": template, "translation": translation, "rotation": [2, 0, 2, 0], **ignored}
        )
    scene = {"stage_instance": {"template_name": "stages/Plan"}, "object_instances": placed}
    for below in ("iTHOR", "ProcTHOR/a"):
        write_json(hab / f"configs/scenes/{below}/Plan.scene_instance.json", scene)


def _write_replicacad(folder):
    for name in ("stages/flat.glb", "objects/cup.glb", "urdf/chests/cube.glb"):
        cubes("part").save(folder / name)
    (folder / "urdf/chests/chest_01.urdf").write_text(URDF)
    config = {"render_asset": "../../objects/cup.glb"}
    write_json(folder / "configs/objects/frl_apartment_cup_02.object_config.json", config)
    furniture = [{"template_name": "chest_01", "uniform_scale": scale} for scale in (1, 0.5)]
    scene = {
        "stage_instance": {"template_name": "stages/flat"},
        "object_instances": [{"template_name": "objects/frl_apartment_cup_02", "translation": [1, 2, 3]}],
        "articulated_object_instances": [{"template_name": "door2"}, *furniture],
    }
    write_json(folder / "configs/scenes/Plan.scene_instance.json", scene)
