import numpy as np
import pytest

from scout_gym.errors import SceneError, SceneWarning
from scout_gym.render import Rasterizer
from scout_gym.world.camera import Intrinsics
from tests.scenes.gltf_files import File, cubes


def ids(instances):
    return [instance.id for instance in instances]


def test_the_category_is_the_name_less_its_number(tmp_path):
    expected = {"chair_2": "chair", "Chair.001": "chair", "lamp_3.002": "lamp", "Mug (4)": "mug", "TV2": "tv"}
    expected |= {"3d_printer": "3d_printer", "canapé 1": "canapé", "shelf_1_2": "shelf"}
    targets = cubes(*expected).load(tmp_path).targets
    assert {target.id: target.category for target in targets} == expected
    assert all(target.group == target.category for target in targets)


def test_names_that_look_alike_are_alike(tmp_path):
    targets = cubes("canapé 1", "canape\u0301\u00a02", " canapé 3\0").load(tmp_path).targets
    assert [(target.id, target.group) for target in targets] == [(f"canapé {n}", "canapé") for n in (1, 2, 3)]


def test_a_buildings_parts_are_structure_and_things_named_after_them_are_not(tmp_path):
    structure = ["Floor", "WALLS", "wall_3", "ceiling", "Stage.001", "doors", "Window 2"]
    objects = ["FloorLamp", "wall_cabinet", "doormat"]
    scene = cubes(*structure, *objects).load(tmp_path)
    assert ids(scene.targets) == objects
    assert [instance.id for instance in scene.instances if instance.role == "structure"] == structure


def test_repeated_names_get_a_suffix_that_no_node_has(tmp_path):
    targets = cubes("cup", "cup", "cup_2", "cup").load(tmp_path).targets
    assert ids(targets) == ["cup", "cup_3", "cup_2", "cup_4"]
    assert {target.group for target in targets} == {"cup"}


def test_extras_override_the_name(tmp_path):
    file = cubes("door", "pillar", "Cube.004", "Cube.005", "vase")
    stated = [
        {"target": 1},
        {"target": False},
        {"category": "stool", "group": "seat"},
        {"category": "wall"},
        "note",
    ]
    for node, extras in zip(file.tree["nodes"], stated, strict=True):
        node["extras"] = extras
    scene = file.load(tmp_path)
    labels = [(target.id, target.category, target.group) for target in scene.targets]
    assert labels == [("door", "door", "door"), ("Cube.004", "stool", "seat"), ("vase", "vase", "vase")]
    assert len(scene.instances) == 5


def test_wrappers_are_looked_through_and_children_belong_to_their_object(tmp_path):
    file = File()
    cube = file.mesh()
    leg = file.node("leg", root=False, mesh=cube, translation=[0, -1, 0])
    objects = [
        file.node("table", root=False, mesh=cube, children=[leg]),
        file.node("cup", root=False, mesh=cube),
    ]
    inner = file.node("RootNode", root=False, children=objects, scale=[2, 2, 2])
    file.node("Sketchfab_model", children=[inner], translation=[0, 10, 0])
    file.node("Camera")
    table, cup = file.load(tmp_path).instances
    assert ids([table, cup]) == ["table", "cup"]
    np.testing.assert_allclose(table.box, [[-1, -1, 7], [1, 1, 11]])


def test_unnamed_nodes_are_structure_or_are_looked_through(tmp_path):
    file = cubes(None)
    file.node(mesh=0, children=[file.node("cup", root=False, mesh=0, translation=[5, 0, 0])])
    scene = file.load(tmp_path)
    assert [(i.role, i.box_max[0]) for i in scene.instances] == [("structure", 0.5)] * 2 + [("target", 5.5)]


def test_a_file_without_scenes_shows_its_parentless_nodes(tmp_path):
    file = cubes("a", "b")
    del file.tree["scenes"]
    assert ids(file.load(tmp_path).targets) == ["a", "b"]


@pytest.mark.parametrize("distractors", [False, True])
def test_target_count_keeps_the_nearest_in_file_order(tmp_path, distractors):
    file = cubes("floor", "a", "b", "c", "d")
    scene = file.load(tmp_path, camera_start=(7.5, -2, 0, 90, 0), target_count=2, distractors=distractors)
    assert ids(scene.targets) == ["c", "d"]
    others = [(i.id, i.role) for i in scene.instances if i.role != "target"]
    assert others == [("floor", "structure")] + [("a", "distractor"), ("b", "distractor")] * distractors


def test_too_many_targets_are_refused_until_target_count_is_given(tmp_path):
    file = cubes(*["cup"] * 501)
    with pytest.raises(SceneError, match=r"501 targets.*target_count"):
        file.load(tmp_path)
    assert len(file.load(tmp_path, target_count=7).targets) == 7


def test_a_scene_in_millimetres_gets_a_warning(tmp_path):
    file = File()
    file.node("sofa", mesh=file.mesh(), translation=[3000, 400, 0], scale=[2000, 800, 900])
    with pytest.warns(SceneWarning, match="glTF is in metres"):
        file.load(tmp_path)


def seen_from_start(scene):
    depth, numbers = Rasterizer(scene, Intrinsics(128, 128)).labels(scene.camera_start)
    return {scene.instances[n].id for n in np.unique(numbers[numbers >= 0])}, depth[numbers >= 0].min()


@pytest.mark.parametrize("floor_name", ["floor", "Slab"])
def test_the_chosen_start_is_in_the_room_at_eye_height_facing_the_objects(tmp_path, floor_name):
    file, floor_m = File(), 7.0
    cube = file.mesh()

    def block(name, x, y, height, size):
        file.node(
            name, mesh=cube, translation=[x + 20, floor_m + height, -y], scale=[size[0], size[2], size[1]]
        )

    block(floor_name, 0, 0, -0.1, (5, 5, 0.2))
    for side in (-2.5, 2.5):
        block("wall", side, 0, 1.3, (0.2, 5, 2.6))
        block("wall", 0, side, 1.3, (5, 0.2, 2.6))
    block("wardrobe", 0, 0, 1, (1.2, 1.2, 2))
    for place in (-1, 0, 1):
        block("stool", 2, place, 0.25, (0.4, 0.4, 0.5))
    scene = file.load(tmp_path, camera_start=None)
    x, y, z, _, pitch_deg = scene.camera_start
    assert 0.6 < max(abs(x - 20), abs(y)) < 2.4
    assert (z, pitch_deg) == pytest.approx((floor_m + 1.45, -12), abs=0.01)
    seen, nearest_m = seen_from_start(scene)
    assert len(seen & set(ids(scene.targets))) >= 3 and nearest_m > 0.25
    assert file.load(tmp_path, camera_start=None).camera_start == scene.camera_start


@pytest.mark.parametrize("size_m", [0.03, 1, 25])
def test_a_lone_object_of_any_size_is_in_view(tmp_path, size_m):
    file = File()
    file.node("thing", mesh=file.mesh(), scale=[size_m] * 3)
    scene = file.load(tmp_path, camera_start=None)
    assert seen_from_start(scene)[0] == {"thing"}
    assert np.abs(scene.camera_start.position).max() > size_m / 2
