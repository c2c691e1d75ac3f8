import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from scout_gym import load_scene
from scout_gym.render import Rasterizer
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.mesh import Material, Mesh, Texture
from scout_gym.world.scene import Instance
from tests.render.reference import RayCaster
from tests.support import scene_of


def poses_in(scene, rng, count):
    """The start, then views of targets from near and far, some from inside furniture or walls."""
    yield scene.camera_start
    for _ in range(count - 1):
        centre = scene.targets[rng.integers(len(scene.targets))].centre
        yield Pose.looking_at(centre + rng.normal(size=3) * rng.choice([0.2, 0.6, 1.5]) + (0, 0, 0.3), centre)


def assert_labels_agree(scene, size, views=6):
    caster, renderer = RayCaster(scene), Rasterizer(scene, Intrinsics(*size))
    for pose in poses_in(scene, np.random.default_rng(0), views):
        _, depth, ids = caster.render(pose, *size)
        ours = renderer.labels(pose)
        assert np.mean((ours.ids == ids) & (np.abs(ours.depth - depth) < 1e-3)) >= 0.995, pose


@pytest.mark.parametrize(("number", "size"), [(0, (128, 128)), (1, (161, 97)), (2, (64, 64)), (3, (50, 203))])
def test_depth_and_ids_agree_on_homes(number, size):
    assert_labels_agree(load_scene(f"val/{number}", distractors=True), size)


def test_depth_and_ids_agree_on_a_replicacad_task(outside_cases):
    assert_labels_agree(
        load_scene("paper80/replicacad_apt_0", data=outside_cases / "paper" / "data"), (160, 160)
    )


def jumble(material, seed):
    """Turned, stretched and mirrored balls on a floor. Textures are magnified, so mip levels play no part."""
    rng, ball = np.random.default_rng(seed), trimesh.creation.icosphere(2)
    colours = rng.integers(128, 256, (len(ball.vertices), 4))
    mesh = Mesh(ball.vertices, ball.faces, [material], uvs=ball.vertices[:, :2] * 0.9 + 0.5, colours=colours)
    floor = Mesh([(-40, -40, -1), (40, -40, -1), (0, 60, -1)], [(0, 1, 2)], [Material((0.5, 0.6, 0.7))])
    instances = [Instance("floor", floor, role="structure")]
    for number in range(3):
        matrix = np.eye(4)
        matrix[:3, :3] = (
            Rotation.random(random_state=rng).as_matrix() * rng.uniform(0.5, 0.9, 3) * (-1) ** number
        )
        matrix[:3, 3] = 2 + 1.9 * number, rng.uniform(-0.6, 0.6) * (1 + number), 0
        instances.append(Instance(str(number), mesh, matrix))
    return scene_of(*instances, start=(0, 0, 0.3, 2, -8))


_NOISE = np.random.default_rng(1).integers(0, 256, (3, 5, 4))
MATERIALS = {
    "smooth": Material((0.9, 0.5, 0.2)),
    "unlit": Material((0.9, 0.5, 0.2), unlit=True),
    "repeat": Material(texture=Texture(_NOISE)),
    "clamp and mirror": Material(texture=Texture(_NOISE, ("clamp", "mirror"))),
    "mirror and clamp": Material(texture=Texture(_NOISE, ("mirror", "clamp"))),
    "cut-out": Material(texture=Texture(_NOISE), alpha_mode="mask", alpha_cutoff=0.35),
    "double-sided": Material(
        texture=Texture(_NOISE), alpha_mode="mask", alpha_cutoff=0.35, double_sided=True
    ),
    "glass": Material((0.3, 0.6, 1.0), opacity=0.5, alpha_mode="blend"),
    "textured glass": Material(texture=Texture(_NOISE), alpha_mode="blend"),
}


@pytest.mark.parametrize("name", MATERIALS)
def test_colour_agrees(name):
    scene = jumble(MATERIALS[name], seed=len(name))
    colour, _, ids = RayCaster(scene).render(scene.camera_start, 150, 120)
    renderer = Rasterizer(scene, Intrinsics(150, 120), antialias=False)
    assert np.mean(ids > 0) > 0.05
    assert np.mean(np.abs(renderer.rgb(scene.camera_start) - colour).max(axis=2) <= 3) > 0.985
    assert np.mean(renderer.labels(scene.camera_start).ids == ids) >= 0.995


def test_a_whole_home_looks_the_same_apart_from_mip_maps():
    scene = load_scene("val/2")
    colour, _, _ = RayCaster(scene).render(scene.camera_start, 256, 256)
    ours = Rasterizer(scene, Intrinsics(256, 256), antialias=False).rgb(scene.camera_start)
    assert np.abs(ours - colour).mean() < 2
