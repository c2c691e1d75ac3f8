from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_gym import Episode, SceneError, ScoutError
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.hashing import spelled
from scout_gym.world.lighting import Lighting, Sun
from scout_gym.world.mesh import Material, Mesh
from scout_gym.world.scene import Instance, Scene
from tests.support import cube, scene_of

coordinates = st.floats(-15, 15)
poses = st.builds(Pose, coordinates, coordinates, coordinates, st.floats(-360, 360), st.floats(-85, 85))
sides = st.integers(16, 2048)
TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


@given(poses, sides, sides, st.floats(0, 1), st.floats(0, 1), st.floats(0.02, 90))
def test_a_point_on_a_pixels_ray_projects_to_that_pixel(pose, width, height, across, down, depth):
    lens, pixel = Intrinsics(width, height), (across * width, down * height)
    point = pose.to_world(lens.rays(pixel) * depth)
    assert lens.project(pose.to_camera(point)) == pytest.approx(pixel, abs=1e-6)


@given(poses)
def test_a_camera_has_no_roll_and_faces_what_it_looks_at(pose):
    rotation = pose.camera_to_world
    np.testing.assert_allclose(rotation.T @ rotation, np.eye(3), atol=1e-12)
    assert (np.linalg.det(rotation), rotation[2, 1]) == pytest.approx((1, 0))
    aimed = Pose.looking_at(pose.position, pose.to_world((3, 0, 0)))
    np.testing.assert_allclose(aimed.camera_to_world, rotation, atol=1e-9)


@pytest.mark.parametrize(
    "start", [(0, 0, 0, 0), (0, 0, 0, 0, 90), (0, 0, np.nan, 0, 0), (True, 0, 0, 0, 0), "01234"]
)
def test_a_bad_start_is_refused(start):
    with pytest.raises(ScoutError, match="camera_start"):
        Pose.parse(start)


@pytest.mark.parametrize("resolution", [15, 2049, 64.5, "64", (64,), (64, 8), None, True])
def test_a_bad_resolution_is_refused(resolution):
    with pytest.raises(ScoutError, match="16 to 2048"):
        Intrinsics.of(resolution)


@pytest.mark.parametrize(
    "fault",
    [
        {"triangles": [(0, 1, 3)]},
        {"triangles": [(0, 1, -1)]},
        {"positions": [(0, 0, np.inf), *TRIANGLE[1:]]},
        {"material_of": [1]},
        {"uvs": [(0, 0)]},
    ],
)
def test_a_malformed_mesh_never_reaches_the_renderer(fault):
    with pytest.raises(SceneError, match=next(iter(fault))):
        Mesh(**{"positions": TRIANGLE, "triangles": [(0, 1, 2)]} | fault)


def test_scenes_past_the_limits_or_without_targets_are_refused():
    with pytest.raises(SceneError, match="501 targets"):
        scene_of(*(cube(str(number), (0, 0, 0)) for number in range(501)))
    large = Mesh(TRIANGLE, [(0, 1, 2)] * 100_000)
    with pytest.raises(SceneError, match="20,100,000 triangles"):
        scene_of(*(Instance(str(number), large) for number in range(201)))
    with pytest.raises(SceneError, match="several targets"):
        scene_of(cube("a", (0, 0, 0)), cube("a", (1, 0, 0)))
    with pytest.raises(SceneError, match="no targets"):
        Episode(scene_of(cube("a", (0, 0, 0), role="structure")))


def test_the_world_bound_widens_only_for_a_scene_that_does_not_fit():
    assert scene_of(cube("a", (14, 0, 0))).world_bound_m == 15
    assert scene_of(cube("a", (0, -40, 0))).world_bound_m > 41


def test_the_hash_follows_whatever_changes_the_task():
    variants = [
        scene_of(cube("a", (1, 0, 0))),
        scene_of(cube("b", (1, 0, 0))),
        scene_of(cube("a", (1.0001, 0, 0))),
        scene_of(cube("a", (1, 0, 0), material=Material((0, 0, 1)))),
        scene_of(cube("a", (1, 0, 0)), start=(0, 0, 0, 1, 0)),
    ]
    assert len({scene.digest for scene in variants}) == len(variants)
    assert variants[0].digest == scene_of(cube("a", (1, 0, 0))).digest


def test_a_new_field_or_another_repr_does_not_move_a_digest():
    @dataclass(frozen=True)
    class SoftSun(Sun):
        softness: float = 0.0

    @dataclass(frozen=True)
    class Exposed(Lighting):
        exposure: float = 1.0

    mesh = Mesh(TRIANGLE, [(0, 1, 2)])
    sun = (1.0, 0.0, 0.5), (0.3, 0.3, 0.3)
    scene = Scene("one", (Instance("l'\u00e9t\u00e9", mesh),), (0, 0, 1, 0, 0), Lighting(suns=(Sun(*sun),)))
    later = replace(scene, lighting=Exposed(suns=(SoftSun(*sun),)))
    assert scene.digest == later.digest == "d422da5d62da2ecd0abb7997e7253624f137eaf930ded2dd6aaed8291555ee7e"
    assert replace(scene, lighting=Lighting(suns=())).digest != scene.digest


plain = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.text("'\"\\\n a")


@given(st.recursive(plain, lambda inner: st.lists(inner) | st.lists(inner).map(tuple), max_leaves=6))
def test_digests_spell_values_as_the_first_release_did(value):
    assert spelled(value) == repr(value)
