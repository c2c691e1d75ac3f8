import errno
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh

from scout_gym.errors import SceneError
from scout_gym.render import Rasterizer
from scout_gym.scenes.export import export_glb
from scout_gym.scenes.references import load_scene
from scout_gym.scenes.transforms import compose
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.lighting import Lighting, Sun
from scout_gym.world.mesh import Material, Mesh, Texture
from scout_gym.world.scene import Instance, Scene
from tests.scenes.gltf_files import CUBE, CUBE_INDICES, QUAD, QUAD_INDICES, QUAD_UVS, four_colours

STORED = Path(__file__).parents[1] / "data" / "scenes" / "export_v1.glb"


def sample_scene():
    """What `export_v1.glb` holds: every role and alpha mode, with names that the rules would misread."""
    shades = np.full((8, 4), 255)
    shades[:, :3] = np.linspace(1, 255, 8)[:, None]
    paints = [Material((0.8, 0.3, 0.1)), Material((1.2, 1.1, 0.2), unlit=True)]
    cube = Mesh(CUBE, CUBE_INDICES.reshape(-1, 3), paints, material_of=np.arange(12) // 6, colours=shades)
    picture = Texture(np.dstack([four_colours(), np.tri(16) * 200]), ("clamp", "mirror"))
    quad = Mesh(QUAD, QUAD_INDICES.reshape(-1, 3), uvs=QUAD_UVS)
    sheared, upright = compose((3, 2, 1), (0, 0, 1, 3), (-1, 1, 1)), (1, 0, 0, 1)
    sheared[0, 2] = 0.4
    glass = (Material((0.2, 0.4, 1), opacity=0.4, alpha_mode="blend"),) * 2
    shadow = (Material((0, 0, 0), picture, alpha_mode="overlay"),)
    leaf = (Material(texture=picture, alpha_mode="mask", alpha_cutoff=0.3, double_sided=True),)
    instances = (
        Instance("ground", quad, compose(scale=(5, 5, 1)), "structure"),
        Instance("door", cube, compose((3, 0, 0.5)), "target", "toy door", "toys"),
        Instance("shadow", quad, compose((2.5, 0, 0.002)), "structure", "shadow", materials=shadow),
        Instance("crate_é", cube, sheared, "target", "crate_7", "crate", materials=tuple(paints[::-1])),
        Instance("jar", cube, compose((2, -1, 0.5), scale=0.6), "distractor", "jar", "jar", glass),
        Instance("a plant", quad, compose((4, -2, 1), upright), "target", "plant", "plant", leaf),
    )
    lighting = Lighting(
        (0.6, 0.6, 0.7), (0.3, 0.3, 0.2), (Sun((-1, 0.2, 1), (0.4, 0.4, 0.3)),), (0.1, 0.2, 0.3)
    )
    return Scene("sample", instances, Pose(-1, 0.1, 1.45, 3, -12), lighting, kind="yard")


def assert_same(loaded, scene):
    def labels(of):
        return [(i.id, i.role, i.category, i.group) for i in of.instances]

    assert labels(loaded) == labels(scene) and loaded.reach_m == scene.reach_m
    assert (loaded.camera_start, loaded.lighting, loaded.kind) == (
        scene.camera_start,
        scene.lighting,
        scene.kind,
    )
    np.testing.assert_allclose([i.box for i in loaded.instances], [i.box for i in scene.instances], atol=1e-6)
    ours, theirs = (Rasterizer(each, Intrinsics(128, 128)) for each in (scene, loaded))
    for turn_deg in (0, 25, 180):
        pose = scene.camera_start._replace(yaw_deg=scene.camera_start.yaw_deg + turn_deg)
        assert (np.abs(ours.rgb(pose).astype(int) - theirs.rgb(pose)) > 2).mean() < 0.001
        assert (ours.labels(pose).ids != theirs.labels(pose).ids).mean() < 0.001


def test_an_export_loads_back_the_same(tmp_path):
    export_glb(sample_scene(), tmp_path / "new folder" / "é.glb")
    assert_same(load_scene(tmp_path / "new folder" / "é.glb"), sample_scene())


def test_the_stored_export_of_version_1_still_loads():
    assert_same(load_scene(STORED), sample_scene())


@pytest.mark.parametrize("reference", ["val/0", "val/1", "hard80/bathroom_01"])
def test_a_generated_home_loads_back_the_same(tmp_path, reference):
    home = load_scene(reference, distractors=True)
    export_glb(home, tmp_path / "home.glb")
    assert_same(load_scene(tmp_path / "home.glb"), home)


def test_the_cameras_reach_is_scaled_with_the_scene_and_must_be_positive(tmp_path):
    export_glb(replace(sample_scene(), reach_m=12), tmp_path / "a.glb")
    assert load_scene(tmp_path / "a.glb", scale=0.5).reach_m == 6
    export_glb(replace(sample_scene(), reach_m=-1), tmp_path / "b.glb")
    with pytest.raises(SceneError, match="reach_m is -1"):
        load_scene(tmp_path / "b.glb")


def test_trimesh_finds_the_same_shapes_with_y_up(tmp_path):
    scene = sample_scene()
    export_glb(scene, tmp_path / "a.glb")
    theirs = trimesh.load_scene(tmp_path / "a.glb", process=False).to_mesh()
    x, y, z = theirs.vertices.T
    assert len(theirs.faces) == scene.triangle_count
    np.testing.assert_allclose([np.min([x, -z, y], axis=1), np.max([x, -z, y], axis=1)], scene.box, atol=1e-6)


@pytest.mark.filterwarnings("ignore::scout_gym.errors.SceneWarning")
def test_an_export_keeps_the_marks_on_a_scene(tmp_path):
    export_glb(replace(sample_scene(), warnings=("A box is off.",)), tmp_path / "a.glb")
    assert load_scene(tmp_path / "a.glb").warnings == ("A box is off.",)


def test_a_full_disk_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "a.glb"
    path.write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SceneError, match=r"a\.glb cannot be written: No space"):
        export_glb(sample_scene(), path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"earlier"


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(SceneError, match=r"must end in \.glb"):
        export_glb(sample_scene(), tmp_path / "a.obj")
