"""The shipped library keeps the promises that homes and stored runs rely on."""

import hashlib
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from scout_gym.errors import SceneError
from scout_gym.render import Rasterizer
from scout_gym.scenes import library
from scout_gym.scenes.library._catalogue import DATA
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.scene import Instance, Scene
from scripts.library.makers.design import MAKERS
from scripts.library.recipes import read_recipes
from scripts.library.supports import SUPPORTS
from tests.support import need_embree

MODELS = list(library.catalogue().values())
RELEASED = Path(__file__).parents[1] / "data" / "library" / "released.txt"


def caster_of(mesh):
    need_embree()
    from scripts.library.rays import Caster

    return Caster(mesh.positions[mesh.triangles])


def test_there_are_enough_real_models_in_little_space():
    real = [library.catalogue()[recipe.name] for recipe in read_recipes()]
    assert len({recipe.source for recipe in read_recipes()}) >= 250
    assert len({model.category for model in real}) >= 150
    assert sum(file.stat().st_size for file in DATA.rglob("*") if file.is_file()) <= 16e6


def test_released_files_never_change():
    shipped = {entry.name: entry.digest[:12] for entry in (*MODELS, *library.finishes().values())}
    released = dict(line.split() for line in RELEASED.read_text().splitlines())
    assert {name: shipped.get(name) for name in released} == released


def test_edition_1_never_changes():
    first = library.edition(1)
    assert (len(first.models), len(first.categories), len(first.finishes)) == (481, 272, 22)
    names = " ".join([*(m.name for group in first.categories.values() for m in group), *first.finishes])
    assert hashlib.sha256(names.encode()).hexdigest().startswith("13bbe6c5549983b1")


def test_edition_2_never_changes():
    splits = [library.edition(f"2_{split}") for split in ("train", "val", "test")]
    digests = "".join(model.digest for split in splits for model in split.models.values())
    assert hashlib.sha256(digests.encode()).hexdigest().startswith("d95215626784776d")


def test_a_maker_draws_the_same_model_from_one_seed_and_another_from_the_next():
    for maker in MAKERS:
        (recipe, first), (_, second), *_ = maker.designs()
        soup, shipped = maker.make(first), library.catalogue()[recipe.name]
        assert soup.size_m == pytest.approx(shipped.size_m, abs=2e-4) and shipped.style == recipe.style
        assert not np.array_equal(soup.corners, maker.make(second).corners), recipe.name


def test_category_codes_never_move_and_cover_every_model():
    codes = library.category_codes()
    first_release = "".join(f"{name}\n" for name in list(codes)[:272])
    assert hashlib.sha256(first_release.encode()).hexdigest().startswith("4eed66d4eb54a431")
    assert list(codes.values()) == list(range(1, len(codes) + 1))
    assert {name for model in MODELS for name in (model.category, *model.contains)} <= codes.keys()


def test_every_real_model_is_credited():
    lines = (DATA / "CREDITS.md").read_text(encoding="utf-8").splitlines()
    rows = {cells[0]: cells for cells in (line.strip("| ").split(" | ") for line in lines)}
    for recipe in read_recipes():
        _, title, source, creator, licence, changes = rows[recipe.name]
        assert title and creator and (source, changes) == (recipe.source, "modified")
        assert "https://creativecommons.org/" in licence
        assert ("CC0" in licence) == (source.startswith("blendswap-cc-0/") and "winchester" not in source)
        assert ("eTeks and Scopia" in creator) == source.startswith("scopia/")
        assert ("Jennifer Legaz" in creator) == source.startswith("katorlegaz/")


def test_every_mesh_is_as_the_catalogue_says():
    assert {file.stem for file in (DATA / "models").iterdir()} == library.catalogue().keys()
    for model in MODELS:
        mesh, (width, depth, height) = library.load_mesh(model.name), model.size_m
        box = [mesh.positions.min(axis=0), mesh.positions.max(axis=0)]
        expected = [(-width / 2, -depth / 2, 0), (width / 2, depth / 2, height)]
        assert np.allclose(box, expected, atol=3e-5), model.name
        assert len(mesh.triangles) == model.triangle_count <= 3000, model.name
        assert len(np.unique(mesh.triangles)) == len(mesh.positions), model.name
        assert np.allclose(np.linalg.norm(mesh.normals, axis=1), 1, atol=1e-5), model.name
        assert mesh.colours[:, :3].min() > 100 and mesh.colours[:, :3].max() > 230, model.name


def test_no_model_has_holes_where_back_faces_are_culled():
    for model in MODELS:
        mesh, centre = library.load_mesh(model.name), np.array([0, 0, model.size_m[2] / 2])
        offsets = np.array([(0.5, -0.9, 0.4), (-0.7, 0.6, 0.6)]) * np.linalg.norm(model.size_m)
        poses = [Pose.looking_at(centre + offset, centre) for offset in offsets]
        depths = []
        for materials in ((), tuple(replace(material, double_sided=True) for material in mesh.materials)):
            scene = Scene("one", (Instance("it", mesh, materials=materials),), poses[0])
            renderer = Rasterizer(scene, Intrinsics(64, 64))
            depths.append(np.array([renderer.labels(pose).depth for pose in poses]))
        culled, whole = depths
        assert (np.abs(culled - whole) > 0.004).sum() < 0.02 * (whole > 0).sum(), model.name


def test_surfaces_carry_things_and_leave_them_room():
    rng = np.random.default_rng(0)
    for model in MODELS:
        if not model.surfaces:
            continue
        mesh, support = library.load_mesh(model.name), SUPPORTS[model.category]
        caster, slack_m = caster_of(mesh), support.unevenness_m + 0.004
        for surface in model.surfaces:
            z_m = surface.z_m + slack_m
            low, high = (surface.x_min, surface.y_min, z_m), (surface.x_max, surface.y_max, z_m)
            points = rng.uniform(low, high, (200, 3))
            free = caster.distances_m(points, (0, 0, 1)) > surface.clearance_m - 2 * slack_m
            held = caster.distances_m(points, (0, 0, -1)) < 2 * slack_m
            assert free.mean() > 0.97, (model.name, surface)
            least = {"stove": 0.1, "cooktop": 0.1, "chair": 0.7}.get(model.category, 0.8)  # Bars and slats.
            assert held.mean() > least, (model.name, surface)


@pytest.mark.parametrize(
    ("category", "low_m", "high_m"),
    [("dining_table", 0.68, 0.8), ("desk", 0.68, 0.8), ("base_cabinet", 0.8, 0.92), ("sofa", 0.3, 0.55)],
)
def test_the_largest_surface_is_at_the_usual_height(category, low_m, high_m):
    for model in library.models_of(category):
        assert low_m <= model.surfaces[0].z_m <= high_m, model.name


def test_seats_face_minus_y():
    rng = np.random.default_rng(0)
    for category in ("armchair", "chair", "office_chair", "sofa", "toilet"):
        for model in library.models_of(category):
            mesh, (width, _, height) = library.load_mesh(model.name), model.size_m
            in_front = rng.uniform((-width / 5, -1, 0.75 * height), (width / 5, -1, height), (100, 3))
            to_backrest_m = caster_of(mesh).distances_m(in_front, (0, 1, 0))
            assert 1 < np.median(to_backrest_m[to_backrest_m < np.inf]) < 2, model.name


def test_a_tint_repaints_the_body_and_nothing_else():
    for model in MODELS:
        own, tinted = (
            library.load_mesh(model.name).materials,
            library.tinted_materials(model.name, (1, 0.5, 0)),
        )
        changed = [(old, new) for old, new in zip(own, tinted, strict=True) if new is not old]
        assert bool(changed) == model.tintable, model.name
        for old, new in changed:
            assert min(old.colour) > 0.9 and new.colour == (old.colour[0], old.colour[1] / 2, 0)


def test_a_shadow_lies_under_its_model_and_fades_out():
    for model in MODELS:
        alpha = library.shadow_texture(model.name).pixels[..., 3]
        assert alpha.any() and not alpha[[0, -1]].any() and not alpha[:, [0, -1]].any(), model.name
    # This lamp's foot is at the back, and this pan's bowl is on the left.
    assert library.shadow_texture("floor_lamp_4").pixels[..., 3].sum(axis=1).argmax() > 16
    assert library.shadow_texture("frying_pan_1").pixels[..., 3].sum(axis=0).argmax() < 16


def test_finishes_are_light_and_tile_without_a_seam():
    kinds = {finish.kind for finish in library.finishes().values()}
    assert kinds == {"wood", "tile", "carpet", "stone", "paint", "wallpaper", "brick"}
    for name in library.finishes():
        grey = library.load_finish(name).pixels[..., :3].mean(axis=2)
        assert grey.mean() > 110, name
        for axis in (0, 1):
            steps = np.abs(grey - np.roll(grey, 1, axis)).mean(axis=1 - axis)
            assert steps[0] <= 1.25 * steps[1:].max() + 0.5, name


def test_meshes_and_textures_are_shared():
    for load, name in [
        (library.load_mesh, "mug_1"),
        (library.shadow_texture, "mug_1"),
        (library.load_finish, "marble"),
    ]:
        assert load(name) is load(name)


@pytest.mark.parametrize(
    ("call", "typo", "meant"),
    [
        (library.load_mesh, "kettel_1", "kettle_1"),
        (library.models_of, "sofas", "sofa"),
        (library.load_finish, "marbel", "marble"),
    ],
)
def test_an_unknown_name_suggests_near_ones(call, typo, meant):
    with pytest.raises(SceneError, match=f"Did you mean '{meant}'"):
        call(typo)


def test_loading_a_model_imports_nothing_heavy():
    code = (
        "import sys; from scout_gym.scenes import library; library.load_mesh('painting_1');"
        "print(*{'scipy', 'trimesh', 'pydantic', 'torch', 'cv2', 'numba'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
