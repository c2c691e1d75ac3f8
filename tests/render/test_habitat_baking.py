"""What the habitat backend does without habitat-sim: baking a scene, and saying what is missing."""

import sys
from dataclasses import replace

import gymnasium
import numpy as np
import pytest

from scout_gym import Episode, ScoutError
from scout_gym.render import Rasterizer
from scout_gym.render.habitat import process
from scout_gym.render.habitat.baking import bake
from scout_gym.scenes.folder import DataFolder, LoadLog
from scout_gym.scenes.gltf.model import read_model
from scout_gym.world.camera import Intrinsics
from scout_gym.world.mesh import Material, Mesh, Texture
from scout_gym.world.scene import Instance
from tests.support import cube, scene_of


def stencil(wrap, mode="mask", double_sided=False):
    """A square that fills the view from the origin, with a lopsided hole in each tile of its texture."""
    v, u = np.mgrid[:64, :48]
    pixels = np.full((64, 48, 4), 255, np.uint8)
    pixels[(u - 14) ** 2 + (v - 40) ** 2 < 18**2, 3] = 0
    material = Material(texture=Texture(pixels, wrap), alpha_mode=mode, double_sided=double_sided)
    corners = np.array([[2, 1, -1], [2, -1, -1], [2, -1, 1], [2, 1, 1]])
    return Instance("stencil", Mesh(corners, [[0, 1, 2], [0, 2, 3]], [material], uvs=corners[:, 1:] + 0.4))


def depth_of(instance, start=(0, 0, 0, 0, 0)):
    scene = scene_of(instance, start=start)
    return Rasterizer(scene, Intrinsics(128, 128)).labels(scene.camera_start).depth


def solid_layer(instance, folder):
    baked = bake(scene_of(instance), folder / "scene")
    mesh = read_model(folder / "scene_solid.glb", DataFolder(folder, LoadLog()))
    assert {material.alpha_mode for material in mesh.materials} == {"opaque"}
    assert baked["layers"]["solid"]["ids"] == [0]
    return Instance("baked", mesh)


@pytest.mark.parametrize("wrap", [("repeat", "repeat"), ("mirror", "clamp"), ("clamp", "mirror")])
def test_a_mask_is_cut_into_the_triangles(tmp_path, wrap):
    masked = depth_of(stencil(wrap)) > 0
    assert 0.3 < masked.mean() < 0.8
    assert (masked == (depth_of(solid_layer(stencil(wrap), tmp_path)) > 0)).mean() > 0.98


@pytest.mark.parametrize("double_sided", [False, True])
def test_only_a_double_sided_material_has_a_back(tmp_path, double_sided):
    baked = solid_layer(stencil(("repeat", "repeat"), "opaque", double_sided), tmp_path)
    assert depth_of(baked, (4, 0, 0, 180, 0)).any() == double_sided


def test_what_is_see_through_goes_into_layers_of_its_own(tmp_path):
    glass = Material(opacity=0.3, alpha_mode="blend")
    looks = [glass, Material(), replace(glass, alpha_mode="overlay"), replace(glass, opacity=0.0)]
    scene = scene_of(*(cube(str(n), (3, n, 0), material=look) for n, look in enumerate(looks)))
    layers = bake(scene, tmp_path / "scene")["layers"]
    assert {name: layer["ids"] for name, layer in layers.items()} == {
        "glass": [0],
        "solid": [1],
        "overlay": [2],
    }


def test_without_habitat_sim_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.delenv(process.PYTHON_VARIABLE, raising=False)
    monkeypatch.setitem(sys.modules, "habitat_sim", None)
    with pytest.raises(ScoutError, match=r"not installed.*aihabitat"):
        gymnasium.make("SpatialScout-v0", backend="habitat")
    with pytest.raises(ScoutError, match=r"not installed.*aihabitat"):
        Episode(scene_of(cube("box", (3, 0, 0))), backend="habitat")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "not a program"),
        (
            "echo \"ModuleNotFoundError: No module named 'habitat_sim'\"; exit 1",
            "has no habitat-sim.*aihabitat",
        ),
        ("echo 'libGL is missing'; exit 3", r"status 3 \(libGL is missing\)"),
        ("exec sleep 60", "did not answer"),
    ],
)
def test_a_python_that_cannot_serve_is_named_and_leaves_nothing_behind(tmp_path, monkeypatch, script, cause):
    python, scratch = tmp_path / "python", tmp_path / "scratch"
    if script:
        python.write_text(f"#!/bin/sh\n{script}\n")
        python.chmod(0o755)
    scratch.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    monkeypatch.setattr(process, "ANSWER_WITHIN_S", 0.1 if "answer" in cause else 60)
    monkeypatch.setenv(process.PYTHON_VARIABLE, str(python))
    with pytest.raises(ScoutError, match=cause):
        process.EngineProcess.start()
    assert not list(scratch.iterdir())
