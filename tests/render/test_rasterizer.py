import copy
import gc
import hashlib
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from scout_gym import load_scene
from scout_gym.render import Rasterizer, packing
from scout_gym.render.rasterizer import ZoomRasterizer
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.mesh import Material, Mesh, Texture
from scout_gym.world.scene import Instance
from tests.support import cube, placed, scene_of

AHEAD = Pose(0, 0, 0, 0, 0)


def screen(material, x=2.0, repeats=1):
    """A square of 4 m that faces the camera."""
    corners = [(x, 2, -2), (x, -2, -2), (x, -2, 2), (x, 2, 2)]
    uvs = np.array([(0, 1), (1, 1), (1, 0), (0, 0)]) * repeats
    return Instance(f"screen at {x}", Mesh(corners, [(0, 1, 2), (0, 2, 3)], [material], uvs=uvs))


def renderer_of(*instances, size=(32, 32), antialias=False):
    return Rasterizer(scene_of(*instances), Intrinsics(*size), antialias=antialias)


@pytest.mark.parametrize(("focal_px", "side_px"), [(4, 8), (10, 20)])
def test_a_zoom_scales_the_photo_and_the_labels(focal_px, side_px):
    white = screen(Material(texture=Texture(np.full((4, 4, 3), 255)), unlit=True))
    renderer = ZoomRasterizer(scene_of(white), Intrinsics(32, 32))
    renderer.zoom(focal_px)
    assert (
        (renderer.labels(AHEAD).ids == 0).sum()
        == (renderer.rgb(AHEAD) == 255).all(axis=2).sum()
        == side_px**2
    )


def test_a_texture_is_upright_and_not_mirrored():
    quarters = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (9, 9, 9)]]).repeat(4, 0).repeat(4, 1)
    image = renderer_of(screen(Material(texture=Texture(quarters), unlit=True))).rgb(AHEAD)
    assert image[::31, ::31].tolist() == quarters[::7, ::7].tolist()


def test_a_fine_pattern_is_averaged_by_its_mip_maps():
    board = Texture(np.dstack([np.indices((64, 64)).sum(axis=0) % 2 * 255] * 3))
    image = renderer_of(screen(Material(texture=board, unlit=True), repeats=7)).rgb(AHEAD)
    assert np.abs(image - 127.5).max() < 2


def test_anti_aliasing_is_the_mean_of_a_frame_twice_the_size_and_leaves_labels_alone():
    scene, start = load_scene("val/2"), load_scene("val/2").camera_start
    smooth, sharp = (Rasterizer(scene, Intrinsics(64, 48), antialias=on) for on in (True, False))
    large = Rasterizer(scene, Intrinsics(128, 96), antialias=False).rgb(start)
    assert np.abs(smooth.rgb(start) - large.reshape(48, 2, 64, 2, 3).mean(axis=(1, 3))).max() <= 0.5
    assert (smooth.rgb(start) != sharp.rgb(start)).any()
    np.testing.assert_array_equal(smooth.labels(start), sharp.labels(start))


def test_an_overlay_changes_colour_alone():
    wall = screen(Material((1, 1, 1), unlit=True))
    shadow = screen(Material((0, 0, 0), opacity=0.25, alpha_mode="overlay"), x=1.999)
    assert np.unique(renderer_of(wall, shadow).rgb(AHEAD)).tolist() == [191]
    np.testing.assert_array_equal(renderer_of(wall, shadow).labels(AHEAD), renderer_of(wall).labels(AHEAD))


@pytest.mark.parametrize(
    ("x", "seen"), [(0.009, False), (0.011, True), (99, True), (101, False), (-1, False)]
)
def test_only_what_lies_between_the_near_and_far_planes_is_drawn(x, seen):
    depth, ids = renderer_of(screen(Material(double_sided=True), x), size=(129, 129)).labels(AHEAD)
    assert (ids[64, 64], depth[64, 64]) == ((0, pytest.approx(x, rel=1e-5)) if seen else (-1, 0))


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.integers(16, 200), st.integers(16, 200))
def test_a_closed_surface_has_no_cracks_from_inside(seed, width, height):
    rng, ball = np.random.default_rng(seed), trimesh.creation.icosphere(int(seed % 5))
    inside = Instance("ball", Mesh(ball.vertices, ball.faces[:, ::-1]), placed(size=rng.uniform(1, 30, 3)))
    pose = Pose(*rng.uniform(-0.4, 0.4, 3), rng.uniform(-180, 180), rng.uniform(-85, 85))
    assert (renderer_of(inside, size=(width, height)).labels(pose).ids == 0).all()


@settings(max_examples=60)
@given(
    st.integers(0, 2**32), st.sampled_from([1e-30, 1e-4, 1, 1e4, 1e30]), st.sampled_from([0, 1, 1e9, 1e38])
)
def test_wild_geometry_draws_the_same_twice_and_gives_valid_labels(seed, size, uv_size):
    rng = np.random.default_rng(seed)
    mode = ["opaque", "mask", "blend", "overlay"][seed % 4]
    material = Material(texture=Texture(rng.integers(0, 256, (5, 3, 4))), alpha_mode=mode, double_sided=True)
    positions, uvs = rng.integers(-2, 3, (12, 3)) * size, rng.uniform(-1, 1, (12, 2)) * uv_size
    mesh = Mesh(positions, rng.integers(0, 12, (70, 3)), [material], uvs=uvs, normals=np.zeros((12, 3)))
    renderer = renderer_of(Instance("wild", mesh, placed(size=rng.integers(-1, 3, 3))), size=(33, 17))
    first, (depth, ids) = renderer.rgb(AHEAD), renderer.labels(AHEAD)
    assert set(np.unique(ids)) <= {-1, 0}
    assert ((depth == 0) == (ids == -1)).all()
    assert 0 <= depth.min() <= depth.max() <= 100
    np.testing.assert_array_equal(renderer.rgb(AHEAD), first)


def test_a_scene_far_from_the_origin_looks_the_same():
    near = renderer_of(cube("a", (3, 0.2, 0.1)), size=(96, 96)).labels(AHEAD)
    far = renderer_of(cube("a", (1e6 + 3, 0.2, 0.1)), size=(96, 96)).labels(AHEAD._replace(x=1e6))
    np.testing.assert_allclose(far.depth, near.depth, atol=1e-5)


def test_the_largest_frame_renders():
    image = renderer_of(cube("a", (3, 0, 0)), size=(2048, 2048), antialias=True).rgb(AHEAD)
    assert np.count_nonzero(image[..., 0]) == pytest.approx((2048 / 2 / np.tan(0.5) / 2.5) ** 2, rel=0.01)


def test_moving_or_repainting_an_instance_packs_no_mesh_again():
    box = cube("a", (3, 0, 0))
    changed = replace(box, model_to_world=placed((5, 0, 0)), materials=(Material((0, 1, 0), unlit=True),))
    before, after = renderer_of(box), renderer_of(changed)
    assert after.rgb(AHEAD)[16, 16].tolist() == [0, 255, 0]
    assert after.labels(AHEAD).depth[16, 16] == pytest.approx(4.5)
    addresses = [packing.pack_scene(r.scene).instances["clusters"].tolist() for r in (before, after)]
    assert addresses[0] == addresses[1]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda renderer: pickle.loads(pickle.dumps(renderer))])
def test_a_copy_outlives_its_original(duplicate):
    renderer = renderer_of(
        screen(Material(texture=Texture(np.random.default_rng(0).integers(0, 256, (9, 9, 3)))))
    )
    expected, twin = renderer.rgb(AHEAD), duplicate(renderer)
    del renderer
    gc.collect()
    np.testing.assert_array_equal(twin.rgb(AHEAD), expected)


def frames_digest(number):
    """test_packaging.py also runs its source in another process, on a CPU without vector extensions."""
    scene, content = load_scene(f"val/{number % 3}"), hashlib.sha256()
    renderer = Rasterizer(scene, Intrinsics(64 + 31 * number, 96), antialias=number % 2)
    for yaw in range(0, 360, 40):
        pose = scene.camera_start._replace(yaw_deg=yaw)
        content.update(b"".join(array.tobytes() for array in (renderer.rgb(pose), *renderer.labels(pose))))
    return content.hexdigest()


def test_frames_are_the_same_in_any_thread():
    numbers = list(range(4)) * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(frames_digest, numbers)) == [frames_digest(number) for number in numbers]
