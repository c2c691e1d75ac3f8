import json
import shutil

import numpy as np
import pytest

from scout_gym.errors import SceneError, SceneWarning
from scout_gym.scenes.references import list_scenes, load_scene
from tests.scenes.paper_files import START, URDF, write_download, write_json

REPLICACAD = "assets/scene_datasets/replica_cad_dataset"


@pytest.fixture
def data(tmp_path):
    return write_download(tmp_path / "Spatial Scöut [1]")


def labels(scene):
    return [(target.id, target.category, target.group) for target in scene.targets]


@pytest.mark.parametrize("number", range(3))
def test_replicacad_tasks_match_the_published_engine(outside_cases, number):
    expected = json.loads((outside_cases / f"paper/expected/replicacad_apt_{number}.json").read_text())
    scene = load_scene(f"paper80/replicacad_apt_{number}", data=outside_cases / "paper/data")
    assert (scene.name, scene.warnings) == (f"paper80/{expected['task']}", ())
    assert list(scene.camera_start) == expected["camera_start"]
    assert labels(scene) == [(t["id"], t["category"], t["group"]) for t in expected["targets"]]
    boxes = [(t["bbox_world_min_m"], t["bbox_world_max_m"]) for t in expected["targets"]]
    np.testing.assert_allclose([target.box for target in scene.targets], boxes, rtol=0, atol=1e-4)
    assert scene.target_radius_m == pytest.approx(expected["target_radius_m"], abs=1e-4)


def test_all_six_replicacad_tasks_load(outside_cases):
    data = outside_cases / "paper/data"
    assert [len(load_scene(name, data=data).targets) for name in list_scenes("paper80", data=data)] == [
        40
    ] * 6


def test_thor_targets_are_labelled_first_then_nearest_and_listed_in_file_order(data):
    assert labels(load_scene("paper80/ithor", data=data)) == [
        ("objects/Apple_1_0", "Apple", "Apple"),
        ("objects/Gizmo_3fa9_1", "Gizmo", "Gizmo"),
        ("objects/Bookcase_2_2", "Shelving_2", "Shelving"),
        ("objects/Apple_1_4", "Apple", "Apple"),
    ]
    scene = load_scene("paper80/ithor", data=data, distractors=True)
    assert [(i.id, i.category) for i in scene.instances if i.role == "distractor"] == [
        ("objects/Widget_12_3", "Widget")
    ]


def test_thor_objects_are_not_scaled_and_only_movable_ones_are_raised(data):
    apple, _, bookcase, _ = load_scene("paper80/ithor", data=data).targets
    np.testing.assert_allclose(apple.box, [[2.5, -0.5, 0.505], [3.5, 0.5, 1.505]], atol=1e-9)
    np.testing.assert_allclose(bookcase.centre, [2, 0, 1], atol=1e-9)


def test_a_procthor_stage_turns_and_its_objects_do_not(data):
    plain, turned = (load_scene(f"paper80/{name}", data=data) for name in ("ithor", "procthor"))
    np.testing.assert_allclose(plain.instances[0].centre, [5, 0, 0], atol=1e-9)
    np.testing.assert_allclose(turned.instances[0].centre, [0, -5, 0], atol=1e-9)
    np.testing.assert_array_equal(turned.targets[0].box, plain.targets[0].box)


def test_furniture_is_joined_at_zero_and_scaled_and_doors_are_skipped(data):
    scene = load_scene("paper80/replica", data=data)
    assert labels(scene) == [
        ("objects/frl_apartment_cup_02-0", "cup_02", "cup"),
        ("chest_01-0", "chest_01", "chest"),
        ("chest_01-1", "chest_01", "chest"),
    ]
    whole = np.array([[-0.5, -3.5, 0], [0.5, -2.5, 2]])
    np.testing.assert_allclose([target.box for target in scene.targets[1:]], [whole, whole / 2], atol=1e-6)


def test_a_new_start_keeps_the_published_targets_unless_a_count_is_given(data):
    far = [9, 0, 1, 0, 0]
    assert labels(load_scene("paper80/procthor", data=data, camera_start=far)) == labels(
        load_scene("paper80/procthor", data=data, camera_start=START)
    )
    (nearest,) = load_scene("paper80/procthor", data=data, camera_start=far, target_count=1).targets
    assert nearest.id == "objects/Apple_1_4"


def write_truth(data, name="objects/Widget_12_3", off_m=0.0):
    true = {"id": name, "bbox_world_min_m": [-0.5, -2.5, 0.5], "bbox_world_max_m": [0.5, -1.5, 1.5 + off_m]}
    write_json(data / "benchmark/moved/here/ithor/ground_truth.json", {"objects": [true]})
    index = json.loads((data / "benchmark/prepared_80_index.json").read_text())
    index["scenes"][0]["target_count"] = 1
    write_json(data / "benchmark/prepared_80_index.json", index)


def test_ground_truth_names_the_targets(data):
    write_truth(data, off_m=0.0009)
    scene = load_scene("paper80/ithor", data=data)
    assert ([target.id for target in scene.targets], scene.warnings) == (["objects/Widget_12_3"], ())


def test_a_small_difference_from_ground_truth_marks_the_scene(data):
    write_truth(data, off_m=0.005)
    with pytest.warns(SceneWarning, match=r"Widget_12_3' is 5.0 mm"):
        assert len(load_scene("paper80/ithor", data=data).warnings) == 1


@pytest.mark.parametrize(("change", "cause"), [({"off_m": 0.021}, "21.0 mm"), ({"name": "ghost"}, "'ghost'")])
def test_a_large_difference_is_refused(data, change, cause):
    write_truth(data, **change)
    with pytest.raises(SceneError, match=cause):
        load_scene("paper80/ithor", data=data)


@pytest.mark.parametrize("level", [".", "..", "benchmark", "benchmark/prepared_80_index.json", REPLICACAD])
def test_any_level_of_the_download_will_do(data, level, monkeypatch):
    monkeypatch.setenv("SCOUT_DATA", str(data / level))
    assert list_scenes("paper80") == ["paper80/ithor", "paper80/procthor", "paper80/replica"]
    assert len(load_scene("paper80/replica").targets) == 3


def test_the_hugging_face_cache_with_its_links_loads(data, tmp_path):
    cache = tmp_path / "hub" / "datasets--jessezhaoxizhang--SpatialScout"
    snapshot = shutil.copytree(data, cache / "snapshots" / "abc123")
    (cache / "blobs").mkdir()
    for number, path in enumerate([path for path in snapshot.rglob("*") if path.is_file()]):
        path.symlink_to(path.rename(cache / "blobs" / str(number)))
    for name in ("paper80/ithor", "paper80/replica"):
        assert load_scene(name, data=tmp_path / "hub").digest == load_scene(name, data=data).digest


def test_without_the_data_the_error_says_where_to_get_it(tmp_path, monkeypatch):
    monkeypatch.delenv("SCOUT_DATA", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", "/no/such/cache")  # Whoever runs the tests may have a download.
    for data in (None, tmp_path, tmp_path / "absent"):
        with pytest.raises(SceneError, match=r"jessezhaoxizhang/SpatialScout.*SCOUT_DATA"):
            load_scene("paper80/ithor", data=data)


def test_an_unknown_task_suggests_near_names(data):
    with pytest.raises(SceneError, match="Did you mean 'procthor'"):
        load_scene("paper80/proctor", data=data)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_load_alike(data, encoding):
    names = list_scenes("paper80", data=data)
    digests = [load_scene(name, data=data).digest for name in names]
    for path in [*data.rglob("*.json"), *data.rglob("*.urdf")]:
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert [load_scene(name, data=data).digest for name in names] == digests


CONFIG, CHEST = "configs/objects/frl_apartment_cup_02.object_config.json", "urdf/chests/chest_01.urdf"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("objects/cup.glb", None, r"render_asset needs .*cup.glb"),
        ("objects/cup.glb", "glTF", r"cup.glb: it is truncated"),
        (CONFIG, "{}", r"object_config.json: render_asset is missing"),
        (
            CONFIG,
            '{"render_asset": "../../../ai2thor/ai2thor-hab/assets/stages/Plan.glb"}',
            "outside its folder",
        ),
        (CHEST, None, r"articulated_object_instances\[1\] needs 'chest_01.urdf'"),
        (CHEST, URDF[:-20], r"chest_01.urdf: it is not valid XML"),
        (CHEST, URDF.replace('"0 0 3"', '"0 3"'), r"xyz in joint 'slide'"),
        (CHEST, URDF.replace('parent link="root"', 'parent link="drawer"'), "cycle"),
        (CHEST, URDF.replace('parent link="root"', 'parent link="rot"'), "parent of joint 'slide' is 'rot'"),
        (CHEST, URDF.replace("<robot", '<!DOCTYPE r [<!ENTITY a "b">]><robot'), "entities"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_file_that_goes_bad_is_noticed_and_named(data, name, content, cause):
    load_scene("paper80/replica", data=data)
    path = data / REPLICACAD / name
    path.unlink()
    if content is not None:
        path.write_text(content)
    with pytest.raises(SceneError, match=cause):
        load_scene("paper80/replica", data=data)
