"""A tiny Habitat data set that uses every kind of file. Every model is a unit cube."""

from tests.scenes.gltf_files import cubes
from tests.scenes.paper_files import write_json

START = (0, 0, 1.45, 0, -12)
CONFIG, SCENE = "home.scene_dataset_config.json", "scenes/flat.scene_instance.json"
CUP, CHEST, LEXICON = "objects/a/cup_02.object_config.json", "urdf/chest_1.urdf", "names.json"
URDF = """<?xml version="1.0"?>
<robot name="chest">
  <material name="red"><color rgba="1 0 0 1"/></material>
  <link name="root">
    <inertial><origin xyz="0 0 0"/></inertial>
    <visual><geometry><box size="1 2 1"/></geometry><material name="red"/></visual>
  </link>
  <link name="drawer"><visual><geometry><mesh filename="../cube.glb"/></geometry></visual></link>
  <link name="knob"><visual><geometry><cylinder radius="0.1" length="3"/></geometry></visual></link>
  <joint name="slide" type="prismatic"><parent link="root"/><child link="drawer"/><axis xyz="1 0 0"/></joint>
  <joint name="ball" type="spherical"><parent link="root"/><child link="knob"/></joint>
</robot>
"""


def write_data_set(root):
    cubes("part").save(root / "cube.glb")
    variant = {"original_file": CUP, "template_handle": "tall_cup", "attributes": {"scale": [1, 3, 1]}}
    config = {
        "stages": {"paths": {".json": ["stages", "../elsewhere"]}},
        "objects": {
            "default_attributes": {"scale": [0.5, 0.5, 0.5]},
            "paths": {".json": ["objects/*"]},
            "configs": [variant],
        },
        "articulated_objects": {"paths": {".urdf": ["urdf"]}},
        "scene_instances": {
            "default_attributes": {"semantic_scene_instance": "map"},
            "paths": {".json": ["scenes"]},
        },
        "semantic_scene_descriptor_instances": {"map": LEXICON},
    }
    scene = {
        "stage_instance": {"template_name": "stages/hall"},
        "object_instances": [
            {"template_name": "cup_02", "translation": [2, 1, 0], "rotation": [1, 0, 0, 0]},
            {"template_name": "tall_cup", "translation": [3, 1, 0], "translation_origin": "asset_local"},
            {"template_name": "vase_7", "translation": [4, 1, 0], "non_uniform_scale": [1, 1, 1]},
        ],
        "articulated_object_instances": [
            {"template_name": "chest_1", "uniform_scale": 1, "initial_joint_pose": [0, 0, 0, 1, 2.0]}
        ],
    }
    files = {
        CONFIG: config,
        SCENE: scene,
        LEXICON: {"classes": [{"id": 0, "name": "unknown"}, {"id": 5, "name": "mug"}]},
        CUP: {"render_asset": "../../cube.glb", "semantic_id": 5, "COM": [0, 0, 0], "up": [0, 1, 0]},
        "objects/b/vase_7.object_config.json": {"render_asset": "../../cube.glb", "semantic_id": 0},
        "stages/hall.stage_config.json": {"render_asset": "../cube.glb", "scale": [20, 0.1, 20]},
        "urdf/chest_1.ao_config.json": {"uniform_scale": 1},
    }
    for name, content in files.items():
        write_json(root / name, content)
    (root / CHEST).write_text(URDF)
    return root
