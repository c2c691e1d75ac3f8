"""The habitat backend on the real habitat-sim. `SCOUT_HABITAT_PYTHON` may name a python that has it."""

import json
import multiprocessing
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import gymnasium
import numpy as np
import pytest

from scout_gym import Episode, ScoutError, load_scene
from scout_gym.render import make_renderer
from scout_gym.render.habitat import process, renderer
from scout_gym.world.camera import Intrinsics
from scout_gym.world.lighting import Lighting
from scout_gym.world.mesh import Material
from tests.support import ROOM, cube, python, scene_of
from tests.task.test_tools import TRACE, assert_follows_the_trace

try:
    process.habitat_python()
except ScoutError:
    pytest.skip("needs habitat-sim; see docs/habitat.md", allow_module_level=True)

LENS = Intrinsics(256, 192)
LEAST_OBJECT_PX = 100
# Of 255, in each channel of an object's mean. OpenGL takes coarser mip levels for slanted surfaces, which
# shows on small leaves.
COLOUR_TOLERANCE, MEDIAN_COLOUR_TOLERANCE = 20, 1


def both(scene, lens=LENS, antialias=False):
    return [make_renderer(backend, scene, lens, antialias) for backend in ("raster", "habitat")]


def compare(scene):
    """Over six headings from the start: the worst frame's share of equal depths and of equal ids, and each
    object's colour error."""
    ours, theirs = both(scene)
    shares, errors, ids = [], [], []
    for turn_deg in range(0, 360, 60):
        pose = scene.camera_start._replace(yaw_deg=scene.camera_start.yaw_deg + turn_deg)
        a, b = ours.labels(pose), theirs.labels(pose)
        shares.append([(np.abs(a.depth - b.depth) <= 0.001 * a.depth).mean(), (a.ids == b.ids).mean()])
        errors.append(theirs.rgb(pose).astype(float) - ours.rgb(pose))
        ids.append(a.ids)
    errors, ids = np.array(errors), np.array(ids)
    seen = [n for n in range(len(scene.instances)) if (ids == n).sum() >= LEAST_OBJECT_PX]
    return *np.min(shares, axis=0), {n: np.abs(errors[ids == n].mean(axis=0)).max() for n in seen}


def assert_agrees(scene):
    depth_share, id_share, colour_errors = compare(scene)
    assert depth_share >= 0.99 and id_share >= 0.99
    assert len(colour_errors) >= 10
    assert max(colour_errors.values()) <= COLOUR_TOLERANCE
    assert np.median(list(colour_errors.values())) <= MEDIAN_COLOUR_TOLERANCE


@pytest.mark.parametrize("number", range(10))
def test_a_home_looks_as_it_does_on_our_renderer(number):
    assert_agrees(load_scene(f"val/{number}", distractors=True))


def test_a_replicacad_task_looks_as_it_does_on_our_renderer(outside_cases):
    assert_agrees(load_scene("paper80/replicacad_apt_0", data=outside_cases / "paper" / "data"))


def test_the_tools_give_the_independent_traces_results_and_reward():
    episode = Episode(load_scene(ROOM, camera_start=TRACE["camera_start"]), backend="habitat")
    for id, (u, v) in TRACE["centres_in_first_frame"].items():
        assert episode.start_image[int(v), int(u)].argmax() == ["red", "green", "blue"].index(
            id.split("_")[0]
        )
    assert_follows_the_trace(episode)


@pytest.mark.parametrize("antialias", [False, True])
def test_glass_overlays_mirroring_and_the_background_are_drawn(antialias):
    glass = Material((0.0, 0.0, 1.0), opacity=0.4, alpha_mode="blend")
    scene = scene_of(
        cube("glass", (2, 0.3, 0), 0.6, glass),
        cube("shadow", (2, -0.4, 0.2), 0.5, replace(glass, colour=(0.0, 0.0, 0.0), alpha_mode="overlay")),
        cube("mirrored", (4, 0, 0), (-1, 2, 1), Material((0.9, 0.8, 0.1))),
    )
    scene = replace(scene, lighting=Lighting(background=(0.2, 0.6, 0.4)))
    ours, theirs = both(scene, Intrinsics(101, 67), antialias)
    pose = scene.camera_start
    assert (np.abs(theirs.rgb(pose).astype(int) - ours.rgb(pose)).max(axis=2) <= 3).mean() > 0.99
    assert (theirs.labels(pose).ids == ours.labels(pose).ids).mean() > 0.99
    assert set(np.unique(theirs.labels(pose).ids)) == {-1, 0, 2}


def box(colour):
    scene = scene_of(cube("box", (3, 0, 0), material=Material(colour, unlit=True)))
    return make_renderer("habitat", scene, Intrinsics(16, 16), False)


def middle(one):
    return one.rgb(one.scene.camera_start)[8, 8].tolist()


def test_threads_share_it_with_scenes_of_their_own():
    boxes = [box((1.0, 0.0, 0.0)), box((0.0, 1.0, 0.0))] * 8
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(middle, boxes)) == [[255, 0, 0], [0, 255, 0]] * 8


def test_a_forked_child_and_its_parent_both_go_on():
    red = box((1.0, 0.0, 0.0))
    middle(red)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(middle, [red]).get(300) == [255, 0, 0]
    assert middle(red) == middle(pickle.loads(pickle.dumps(red))) == [255, 0, 0]


def test_a_crash_is_an_error_and_the_next_frame_is_drawn():
    red = box((1.0, 0.0, 0.0))
    renderer._host.running()._process.kill()
    with pytest.raises(ScoutError, match=r"killed by signal 9.*can be repeated"):
        middle(red)
    assert middle(red) == [255, 0, 0]


def test_it_restarts_to_forget_scenes_that_are_over(monkeypatch):
    red, green = box((1.0, 0.0, 0.0)), box((0.0, 1.0, 0.0))
    renderer._host.close()
    monkeypatch.setattr(renderer, "MAX_IDLE_BYTES", 0)
    engine = renderer._host.running()
    assert [middle(red), middle(green)] == [[255, 0, 0], [0, 255, 0]] and engine.is_running
    del green
    assert middle(box((0.0, 0.0, 1.0))) == [0, 0, 255]
    assert not engine.is_running and not engine.folder.exists()
    assert middle(red) == [255, 0, 0]


def test_a_device_that_is_not_there_is_an_error(monkeypatch):
    monkeypatch.setenv(process.DEVICE_VARIABLE, "99")
    with pytest.raises(ScoutError, match="found no device"):
        process.EngineProcess.start()


def test_the_vector_env_gives_our_renderers_results():
    def rollout(backend):
        keywords = {"scene": ["val/0", "val/1"], "resolution": 64, "auto_capture": True}
        envs = gymnasium.make_vec("SpatialScout-v0", 3, backend=backend, **keywords)
        envs.reset(seed=0)
        envs.action_space.seed(0)
        steps = [envs.step(envs.action_space.sample()) for _ in range(12)]
        envs.close()
        return [step[4]["tool_result"].tolist() for step in steps], np.array(
            [s[0]["rgb"] for s in steps], int
        )

    (results, frames), (their_results, their_frames) = rollout("raster"), rollout("habitat")
    assert results == their_results
    assert 0 < np.abs(frames - their_frames).mean() < 2


def test_a_run_records_its_backend_and_is_reported_without_it(tmp_path):
    scout, options = "from scout_gym.cli import main; main()", ("--resolution", 64, "--out", tmp_path / "run")
    python(scout, "run", "--scene", ROOM, "--agent", "sweep", "--backend", "habitat", *options)
    assert json.loads((tmp_path / "run" / "run.json").read_text())["settings"]["backend"] == "habitat"
    elsewhere = {**os.environ, process.PYTHON_VARIABLE: "absent"}
    python(scout, "report", tmp_path / "run", "-o", tmp_path / "report.html", env=elsewhere)
    assert "habitat" in (tmp_path / "report.html").read_text()
