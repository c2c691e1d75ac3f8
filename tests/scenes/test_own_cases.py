"""A small scene for each way in which real exports failed. Each one's expected.json says what should hold."""

import re
from collections import Counter

import numpy as np
import pytest

from scout_gym import Episode, Tools, Truth
from scout_gym.agents.sweep import SweepAgent
from scout_gym.render import Rasterizer
from scout_gym.world.camera import Intrinsics, Pose
from tests.scenes.own_files import assert_has_boxes, case, categories, quietly

LENS = Intrinsics(64, 64)


@pytest.mark.parametrize(
    "name",
    ["compressed_a", "compressed_c", "formats_a", "groups_a", "mesh_names_a", "shell_names_a", "storeys_a"],
)
def test_the_objects_are_found_with_no_options_and_no_warnings(name):
    path, expected = case(name)
    scene = quietly(path)
    assert_has_boxes(scene, expected["targets"], expected.get("tolerance_m", 1e-5))
    assert scene.warnings == ()


@pytest.mark.parametrize("name", ["colour_emissive_a", "colour_sheen_a", "colour_specgloss_a"])
def test_a_black_base_shows_the_materials_colour(name):
    path, expected = case(name)
    scene = quietly(path)
    (thing,) = scene.targets
    pose, camera = Pose.looking_at(scene.camera_start.position, thing.centre), Rasterizer(scene, LENS)
    mean = camera.rgb(pose)[camera.labels(pose)[1] == scene.instances.index(thing)].mean(axis=0)
    wanted = expected["colour"]["approximate_srgb"]
    assert mean @ wanted / np.linalg.norm(mean) / np.linalg.norm(wanted) > 0.97 and mean.max() > 100


def test_copies_are_twins():
    path, expected = case("copy_names_a")
    scene = quietly(path)
    assert Counter(categories(scene)) == expected["categories"] and scene.twin_count == 3


@pytest.mark.parametrize(
    ("name", "advice"),
    [("flat_target_a", "no thickness.*poster.*Solidify"), ("one_mesh_a", "no separate objects.*Split it")],
)
def test_a_scene_that_makes_a_poor_task_says_what_to_do(name, advice):
    (warning,) = quietly(case(name)[0]).warnings
    assert re.search(advice, warning)


def test_what_a_kept_target_rests_on_is_kept():
    path, expected = case("floating_a")
    scene = quietly(path, **expected["load"])
    assert categories(scene) == ["kettle", "bin"]
    assert [i.id for i in scene.instances if i.role == "distractor"] == [expected["rests_on"]["kettle"]]


def test_target_count_removes_no_structure():
    path, expected = case("shell_names_a")
    scene = quietly(path, target_count=2)
    assert len(scene.targets) == 2 and sum(i.role == "structure" for i in scene.instances) == 6
    np.testing.assert_allclose(scene.box, expected["with_target_count"]["scene_box"], atol=1e-5)


def test_the_start_is_inside_a_closed_room_at_half_scale():
    path, expected = case("start_outside_a")
    scene = quietly(path)
    low, high = expected["start_within"]
    assert (low < scene.camera_start.position).all() and (scene.camera_start.position < high).all()
    ids = np.unique(Rasterizer(scene, LENS).labels(scene.camera_start)[1])
    assert sum(scene.instances[number].role == "target" for number in ids) >= 2


def test_sweep_covers_both_storeys():
    path, expected = case("storeys_a")
    episode = Episode(quietly(path), 128)
    SweepAgent().run(
        Tools(
            episode.start_image,
            episode.start_pose,
            lambda calls: [episode.call(call.name, call.arguments) for call in calls],
        ),
        0,
        Truth(episode),
    )
    assert episode.score()["coverage"] >= expected["sweep_coverage_at_least"]


@pytest.mark.parametrize(
    ("name", "option", "advice"),
    [("units_a", {"scale": 0.01}, "--scale 0.01"), ("z_up_a", {"up": "z"}, "--up=z")],
)
def test_a_warning_proposes_the_option_that_gives_the_true_boxes(name, option, advice):
    path, expected = case(name)
    assert advice in quietly(path).warnings[0]
    scene = quietly(path, **option)
    assert_has_boxes(scene, expected["targets"])
    assert scene.warnings == ()


def test_a_house_that_others_made_needs_no_options(outside_cases):
    scene = quietly(outside_cases / "aws_small_house" / "small_house.glb")
    roles = {instance.id: instance.role for instance in scene.instances}
    assert roles["HouseWallB_01_001"] == roles["FloorB_01_001"] == "structure"
    counts = Counter(categories(scene))
    assert (counts["chair"], counts["air_conditioner"], counts["tv"], counts["tv_cabinet"]) == (8, 2, 2, 1)
    assert all(re.fullmatch("[a-z]{2,}(_[a-z]{3,})?", category) for category in counts)
    assert scene.warnings == ()
