import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scout_gym import load_scene
from scout_gym.scenes.pictures.plan import floor_plan
from tests.support import ROOM, cube, scene_of


def test_list_describes_each_home(scout):
    rows = json.loads(scout("scenes", "list", "--json").out)
    scene = load_scene(rows[5]["name"])
    assert len(rows) == 80
    assert rows[5] == {
        "name": scene.name,
        "type": scene.kind,
        "targets": len(scene.targets),
        "twins": scene.twin_count,
        "radius_m": scene.target_radius_m,
    }
    assert "3140" in scout("scenes", "list").out
    assert scout("scenes", "list", "train").status == 2


@pytest.mark.parametrize("reference", ["val/0", ROOM])
def test_show_draws_a_plan_and_views(scout, reference):
    assert scout("scenes", "show", reference, "-o", "new/plan.png").status == 0
    left, right = np.array_split(np.array(Image.open("new/plan.png")), 2, axis=1)
    assert min(left.std(), right.std()) > 15


def test_the_plan_shows_an_object_where_it_says_and_looks_through_the_roof():
    roof = cube("roof", (0, 0, 3), (9, 9, 0.1), role="structure")
    plan = floor_plan(scene_of(cube("a", (2, 1, 0.5), 0.4), roof, start=(0, 0, 1.45, 0, 0)), 300, 200)
    rows, columns = np.nonzero((plan.image == (255, 0, 0)).all(axis=2))
    assert plan.pixels((2, 1)) == pytest.approx((columns.mean() + 0.5, rows.mean() + 0.5), abs=1)
    assert np.ptp(columns) + 1 == pytest.approx(0.4 * plan.px_per_m, abs=2)


def test_an_export_loads_back_with_the_same_targets_and_start(scout):
    assert scout("scenes", "export", "val/1", "-o", "home.glb").status == 0
    home, copy = load_scene("val/1"), load_scene("home.glb")
    assert copy.camera_start == pytest.approx(home.camera_start)
    assert [t.id for t in copy.targets] == [t.id for t in home.targets]
    np.testing.assert_allclose([t.box for t in copy.targets], [t.box for t in home.targets], atol=1e-5)


def test_an_output_never_overwrites_its_source_or_a_file_of_another_kind(scout):
    shutil.copy(ROOM, "room.glb")
    assert scout("scenes", "export", "room.glb", "-o", "./room.glb").status == 2
    assert scout("scenes", "show", "room.glb", "-o", "room.glb").status == 2
    assert Path("room.glb").read_bytes() == Path(ROOM).read_bytes()


def test_doctor_checks_the_renderer_and_the_data_folder(scout, monkeypatch):
    monkeypatch.setenv("SCOUT_DATA", "absent")
    done = scout("doctor", "--json")
    checks = {check["name"]: check for check in json.loads(done.out)}
    assert done.status == 0
    assert checks["renderer"]["ok"]
    assert checks["numba"]["ok"]
    assert not checks["paper80"]["ok"]
    assert "absent" in checks["paper80"]["detail"]


def test_doctor_fails_when_the_renderer_does(scout, monkeypatch):
    monkeypatch.setattr("scout_gym.render.rasterizer.Rasterizer.rgb", lambda *_: 1 / 0)
    done = scout("doctor")
    assert done.status == 1
    assert "ZeroDivisionError" in done.out
