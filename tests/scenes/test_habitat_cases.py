"""Placement, against boxes and depth images that habitat-sim itself gave."""

import json
import math

import numpy as np
import pytest

from scout_gym import list_scenes, load_scene
from scout_gym.render import Rasterizer
from scout_gym.scenes.transforms import Y_UP_TO_WORLD
from scout_gym.world.camera import Intrinsics, Pose
from tests.support import DATA

FOLDER = DATA / "habitat"
CASES = json.loads((FOLDER / "expected.json").read_text())["cases"]
TO_WORLD = Y_UP_TO_WORLD[:3, :3]
# Where habitat-sim does not do what the file says, and we do.
QUIRKS = {
    ("c09_name_resolution", 0): "`chair` finds `armchair`",
    ("c09_name_resolution", 2): "`chair.object_config.json` finds `armchair`",
    ("c11_shared_asset_frame", 1): "a mesh keeps the `up` of the first config that used it",
    ("c15_articulated_quirks", 1): "a joint's name is ignored",
    ("c15_articulated_quirks", 2): "a position written as an integer is dropped",
}

pytestmark = pytest.mark.filterwarnings("ignore:No template is called 'lam'")


def load(name):
    return load_scene(FOLDER / "scenes" / f"{name}.scene_instance.json", camera_start=(0, -3, 1, 90, 0))


def box_error_m(instance, expected):
    box = np.sort(np.array([expected["aabb_min"], expected["aabb_max"]]) @ TO_WORLD.T, axis=0)
    return np.abs(instance.box - box).max()


@pytest.mark.parametrize("name", CASES)
def test_boxes_are_habitat_sims(name):
    scene, case = load(name), CASES[name]
    assert box_error_m(scene.instances[0], case["stage"]) < 1e-4
    entries = [one for one in case["objects"] + case["articulated_objects"] if one.get("visible", True)]
    assert [t.id for t in scene.targets] == [f"{one['template_name']}-{one['index']}" for one in entries]
    for target, entry in zip(scene.targets, entries, strict=True):
        assert (box_error_m(target, entry) < 1e-4) == ((name, entry["index"]) not in QUIRKS), target.id


def test_in_the_quirks_the_file_is_believed():
    names = load("c09_name_resolution").targets
    assert [target.category for target in names[:3]] == ["chair"] * 3
    by_name, by_place = load("c15_articulated_quirks").targets[1:3]
    np.testing.assert_allclose(by_name.box + np.array([1.6, 0, 0]), by_place.box, atol=1e-6)
    shut = load("c14_articulated").targets[0]
    assert np.ptp(by_name.box, axis=0)[1] > np.ptp(shut.box, axis=0)[1] + 0.03  # The door is ajar.


@pytest.mark.parametrize("name", [name for name in CASES if "depth" in CASES[name]])
def test_depth_images_are_habitat_sims(name):
    shot = CASES[name]["depth"]
    theirs = np.load(FOLDER / shot["file"])
    focal_px = theirs.shape[1] / 2 / math.tan(math.radians(shot["hfov_deg"]) / 2)

    camera = TO_WORLD @ np.array(shot["cam_to_world"])[:3]
    pose = Pose.looking_at(camera[:, 3], camera[:, 3] - camera[:, 2])
    ours = Rasterizer(load(name), Intrinsics(*theirs.shape[::-1], focal_px)).labels(pose).depth
    assert (theirs > 0).mean() > 0.5
    assert (np.abs(ours - theirs) < 1e-3).mean() > 0.999


def test_habitat_sims_own_test_data_set_loads(outside_cases):
    (reference,) = list_scenes(outside_cases / "habitat_sim_test_assets")
    scene = load_scene(reference)
    assert [target.id for target in scene.targets] == ["dataset_test_object1-0", "dataset_test_object2-1"]
    np.testing.assert_allclose(scene.targets[1].centre, (0.3, -0.5, 0.4), atol=1e-3)


def test_replicacads_flats_load_with_their_lexicon_and_furniture(outside_cases):
    folder = outside_cases / "paper/data/assets/scene_datasets/replica_cad_dataset"
    flats = [reference for reference in list_scenes(folder) if "/apt_" in reference]
    assert len(flats) == 6
    for reference in flats:
        assert len(load_scene(reference, camera_start=(0, 0, 1.45, 0, -12)).targets) == 40
    whole = load_scene(flats[0], camera_start=(0, 0, 1.45, 0, -12), target_count=500)
    found = {one.id: (one.category, one.group, one.role) for one in whole.instances}
    assert found["objects/frl_apartment_bike_01-1"] == ("bike", "bike", "target")
    assert found["kitchenCupboard_01-115"] == ("kitchenCupboard_01", "kitchenCupboard", "target")
    assert found["door2-118"] == ("door2", "door", "structure")
