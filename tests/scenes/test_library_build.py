"""The build's steps, on shapes whose answers are known."""

import numpy as np
import pytest

from scout_gym.errors import ScoutError
from scout_gym.scenes.library import OPEN_CLEARANCE_M
from scout_gym.scenes.library._format import decode
from scripts.library.index import extend_vocabulary
from scripts.library.made.shapes import WHITE, ball, box, lathe, panel
from scripts.library.package import open_package
from scripts.library.recipes import Recipe
from scripts.library.soup import join, unit
from tests.support import need_embree

need_embree()
from scripts.library.bake import bake  # noqa: E402


def baked(soup, name="thing_1"):
    model, data = bake(Recipe(name), soup)
    return model, decode(data).mesh


def shelf_unit():
    """1 m wide, with boards whose tops are at 0.1, 0.5 and 0.9 m."""
    boards = [box(0.96, 0.3, 0.02, WHITE).moved(z=z) for z in (0.08, 0.48, 0.88)]
    sides = [box(0.02, 0.3, 0.9, WHITE).moved(x=x) for x in (-0.49, 0.49)]
    return join(*boards, *sides)


def test_the_same_input_gives_the_same_bytes():
    assert bake(Recipe("shelves_1"), shelf_unit()) == bake(Recipe("shelves_1"), shelf_unit())


def test_a_jumbled_solid_comes_out_facing_outwards_and_round():
    soup = ball(0.1, WHITE)
    _, mesh = baked(soup.flipped(np.random.default_rng(0).random(len(soup)) < 0.8))
    assert (mesh.normals * unit(mesh.positions - (0, 0, 0.1))).sum(axis=1).min() > 0.98
    assert not mesh.materials[0].double_sided


def test_a_box_stays_flat_and_an_open_shade_gets_two_sides():
    assert np.abs(baked(box(1, 2, 3, WHITE))[1].normals).max(axis=1).min() == 1
    assert baked(lathe([(0.2, 0), (0.1, 0.2)], WHITE))[1].materials[0].double_sided


def test_a_panel_with_buried_corners_stays_bright():
    posts = [box(0.06, 0.06, 1.1, WHITE).moved(x=x) for x in (-0.5, 0.5)]
    _, mesh = baked(join(panel(1, 1, WHITE).moved(z=0.05), *posts))
    corners = np.abs(mesh.positions[:, 1]) < 1e-3
    assert corners.sum() == 4 and mesh.colours[corners, 0].min() > 225


def test_a_covered_shelf_is_darker_than_the_top():
    _, mesh = baked(shelf_unit())
    top, covered = (
        (mesh.normals[:, 2] > 0.9) & np.isclose(mesh.positions[:, 2], z, atol=1e-3) for z in (0.9, 0.5)
    )
    assert mesh.colours[covered, 0].mean() < mesh.colours[top, 0].mean() - 10


def test_shelves_are_found_unless_a_door_hides_them():
    surfaces = sorted(baked(shelf_unit(), "shelves_1")[0].surfaces, key=lambda surface: surface.z_m)
    found = [(surface.z_m, surface.clearance_m) for surface in surfaces]
    assert np.allclose(found, [(0.1, 0.38), (0.5, 0.38), (0.9, OPEN_CLEARANCE_M)], atol=2e-3)
    assert 0.46 < surfaces[0].x_max <= 0.48
    closed, _ = baked(join(shelf_unit(), box(1, 0.02, 0.9, WHITE).moved(y=-0.16)), "shelves_1")
    assert [surface.z_m for surface in closed.surfaces] == [0.9]


def test_simplifying_keeps_the_shape_and_drops_what_is_hidden():
    pytest.importorskip("meshoptimizer", reason="needs the library extra")
    from scripts.library.simplify import simplified

    soup = simplified(join(ball(0.1, WHITE, 96), ball(0.05, WHITE).moved(z=0.05)))
    radii = np.linalg.norm(soup.corners.mean(axis=1) - (0, 0, 0.1), axis=1)
    assert len(soup) < 1300 and radii.min() > 0.097


def test_a_concave_face_keeps_its_area_and_its_winding():
    pytest.importorskip("mapbox_earcut", reason="needs the library extra")
    from scout_gym.scenes.wavefront import parse_obj

    points = "".join(f"v {x} {y} 0\n" for x, y in [(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)])
    a, b, c = parse_obj(f"{points}l 1 2\nf 1 2 3 -3 -2 -1\n").corners.swapaxes(0, 1)
    areas = np.cross(b - a, c - a)[:, 2] / 2
    assert areas.min() >= 0 and areas.sum() == 3


def test_the_vocabulary_only_grows_at_its_end(tmp_path):
    extend_vocabulary(tmp_path / "categories.txt", ["sofa", "retired"], ["sofa", "bed", "anvil"])
    assert (tmp_path / "categories.txt").read_text().split() == ["sofa", "retired", "anvil", "bed"]


def test_another_package_is_refused_with_the_way_to_get_the_right_one(tmp_path):
    (tmp_path / "cut.deb").write_bytes(b"!<arch>\ndebian-bin")
    for path, cause in [(tmp_path, "does not hold"), (tmp_path / "cut.deb", "Cannot read")]:
        with pytest.raises(ScoutError, match=f"{cause}.*apt-get download"):
            open_package(path)
    (tmp_path / "BlendSwap-CC-0.sh3f").write_bytes(b"another version")
    with pytest.raises(ScoutError, match="is not that of version"):
        open_package(tmp_path)
