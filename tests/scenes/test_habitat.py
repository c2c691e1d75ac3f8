"""Habitat data sets: names, templates, folders as suites, and errors."""

import json
import shutil

import gymnasium
import numpy as np
import pytest

from scout_gym import list_scenes, load_scene
from scout_gym.errors import SceneError, SceneWarning
from tests.scenes.habitat_files import CHEST, CONFIG, CUP, LEXICON, SCENE, START, URDF, write_data_set
from tests.scenes.paper_files import write_json


@pytest.fixture
def root(tmp_path):
    return write_data_set(tmp_path / "mes scènes [1]")


def load(root, **keywords):
    return load_scene(root / SCENE, camera_start=START, **keywords)


def edit(path, *place, to):
    parent = tree = json.loads(path.read_text())
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = to
    write_json(path, tree)


def sizes(scene):
    return [np.ptp(target.box, axis=0).round(4).tolist() for target in scene.targets]


def test_categories_come_from_the_lexicon_or_else_the_template(root):
    assert [(t.id, t.category, t.group) for t in load(root).targets] == [
        ("cup_02-0", "mug", "mug"),
        ("tall_cup-1", "mug", "mug"),
        ("vase_7-2", "vase_7", "vase"),
        ("chest_1-3", "chest_1", "chest"),
    ]


def test_a_mapping_serves_as_well_and_a_door_is_structure(root):
    edit(root / CONFIG, "semantic_scene_descriptor_instances", to={})
    write_json(root / "configs/object_semantic_id_mapping.json", {"Door": 0, "Cup": 5})
    found = [(one.category, one.role) for one in load(root).instances[1:4]]
    assert found == [("Cup", "target"), ("Cup", "target"), ("Door", "structure")]


def test_a_missing_lexicon_is_a_warning(root):
    (root / LEXICON).unlink()
    with pytest.warns(SceneWarning, match="names.json"):
        assert load(root).targets[0].category == "cup_02"


def test_defaults_variants_and_joints_shape_the_objects(root):
    assert sizes(load(root)) == [[0.5, 0.5, 0.5], [1, 1, 3], [0.5, 0.5, 0.5], [3, 3, 2]]
    assert load(root).targets[3].materials[0].colour == (1, 0, 0)
    half = 0.5**0.5  # The ball joint stands the cylinder up.
    edit(root / SCENE, "articulated_object_instances", 0, "initial_joint_pose", to=[half, 0, 0, half])
    assert sizes(load(root))[3] == [1, 1, 3]


def test_a_default_may_name_each_configs_own_mesh(root):
    edit(
        root / CONFIG,
        "objects",
        "default_attributes",
        "render_asset",
        to="%%CONFIG_NAME_AS_ASSET_FILENAME%%.glb",
    )
    write_json(root / "objects/b/vase_7.object_config.json", {})
    shutil.copy(root / "cube.glb", root / "objects/b/vase_7.glb")
    assert sizes(load(root))[2] == [0.5, 0.5, 0.5]


def test_of_several_configs_the_one_that_lists_the_scene_is_used(root):
    write_json(
        root / "another.scene_dataset_config.json", {"scene_instances": {"paths": {".json": ["other"]}}}
    )
    assert len(load(root).targets) == 4


def test_without_a_data_set_config_templates_are_found_nearby(root):
    (root / CONFIG).unlink()
    edit(root / SCENE, "object_instances", 1, "template_name", to="vase_7")
    assert sizes(load(root)) == [[1, 1, 1]] * 3 + [[3, 3, 2]]


def test_the_nearest_forty_are_targets_unless_told_otherwise(root):
    row = [{"template_name": "cup_02", "translation": [60 - n, 1, 0]} for n in range(50)]
    write_json(root / SCENE, {"object_instances": row})
    assert [target.id for target in load(root).targets] == [f"cup_02-{n}" for n in range(10, 50)]
    assert len(load(root).instances) == 40
    assert len(load(root, target_count=45).targets) == 45
    assert [one.role for one in load(root, distractors=True).instances].count("distractor") == 10


def test_a_folder_is_a_suite_without_its_bare_stages(root, monkeypatch):
    shutil.copy(root / SCENE, root / "scenes/attic.scene_instance.json")
    write_json(root / "scenes/empty.scene_instance.json", {"stage_instance": {"template_name": "hall"}})
    monkeypatch.chdir(root)
    assert list_scenes("scenes/") == ["scenes/attic.scene_instance.json", SCENE]
    assert list_scenes(root) == [str(root / "scenes/attic.scene_instance.json"), str(root / SCENE)]
    env = gymnasium.make("SpatialScout-v0", scene="scenes", resolution=16, camera_start=START)
    assert len({env.reset(seed=seed)[1]["scene"] for seed in range(8)}) == 2
    with pytest.raises(SceneError, match="is a folder"):
        load_scene("scenes")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_load_alike(root, encoding):
    digest = load(root).digest
    edit(root / CUP, "render_asset", to="..\\..\\cube.glb")
    for path in [*root.rglob("*.json"), root / CHEST]:
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert load(root).digest == digest


FIRST = "object_instances", 0
VARIANT = "objects", "configs", 0


@pytest.mark.parametrize(
    ("name", "place", "value", "cause"),
    [
        (CUP, ["render_asset"], "cup.glb", r"cup_02.object_config.json: render_asset needs .*cup.glb"),
        (CUP, ["render_asset"], "", r"cup_02.object_config.json: render_asset is missing"),
        (CUP, ["render_asset"], f"../../{LEXICON}", r"render_asset names .*only glTF, OBJ and PLY"),
        (CUP, ["render_asset"], "../../../cube.glb", r"config.json: render_asset .* outside its folder"),
        (CUP, ["scale"], [1, 2], r"cup_02.object_config.json: scale\[2\] is missing"),
        (SCENE, [*FIRST, "template_name"], "cup_20", r"\[0\].template_name is 'cup_20'.*mean 'cup_02'"),
        (SCENE, [*FIRST, "template_name"], "../cup", r"\[0\].template_name .* outside its folder"),
        (SCENE, [*FIRST, "translation"], "left", r"instance.json: object_instances\[0\].translation is"),
        (SCENE, [*FIRST, "translation"], [1e9, 0, 0], r"instance.json: object_instances\[0\] reaches over"),
        (SCENE, ["stage_instance", "template_name"], "barn", r"stage_instance.*'../elsewhere' leads outside"),
        (CONFIG, [*VARIANT, "original_file"], "tall_cup", r"objects.configs\[0\].original_file .* cycle"),
        (CONFIG, ["objects", "paths"], [], r"dataset_config.json: objects.paths is"),
        (CONFIG, ["semantic_scene_descriptor_instances", "map"], "../a.json", r"instances .* outside"),
        (LEXICON, ["classes", 1, "id"], "five", r"names.json: classes\[1\].id is 'five'"),
    ],
    ids=lambda value: str(value)[-16:],
)
def test_a_bad_field_is_noticed_and_named(root, name, place, value, cause):
    load(root)
    edit(root / name, *place, to=value)
    with pytest.raises(SceneError, match=cause):
        load(root)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (SCENE, '{"object_instances": [', r"flat.scene_instance.json is not valid JSON"),
        (SCENE, "{}", r"flat.scene_instance.json: it has no targets"),
        (CONFIG, "[]", r"dataset_config.json: the top level is"),
        (CHEST, URDF[:-20], r"chest_1.urdf: it is not valid XML"),
        (CHEST, URDF.replace('"root"/><child link="knob"', '"knob"/><child link="knob"'), r"urdf: .* cycle"),
        (CHEST, URDF.replace("../cube", "cube"), r"urdf: the filename in the visual of link 'drawer' needs"),
        (CHEST, URDF.replace('xyz="1 0 0"', 'xyz="x"'), r"urdf: xyz in the axis of joint 'slide'"),
        (CHEST, URDF.replace("spherical", "floating"), r"urdf: joint 'ball' cannot be posed"),
    ],
    ids=lambda value: str(value)[-16:],
)
def test_a_bad_file_is_noticed_and_named(root, name, content, cause):
    load(root)
    (root / name).write_text(content)
    with pytest.raises(SceneError, match=cause):
        load(root)


def test_a_link_that_leaves_the_data_set_is_refused(root):
    outside = shutil.move(root / CUP, root.parent / "cup.json")
    (root / CUP).symlink_to(outside)
    with pytest.raises(SceneError, match="outside its folder"):
        load(root)
