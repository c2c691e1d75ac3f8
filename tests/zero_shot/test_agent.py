import json
import math

import numpy as np
import pytest

from benchmarks import zero_shot as benchmark
from scout_gym import Conditions, Episode, load_scene
from scout_gym.agents.registry import agent_class, is_privileged
from scout_gym.agents.zero_shot.agent import ZeroShotMapping
from scout_gym.agents.zero_shot.choosing import assign
from scout_gym.agents.zero_shot.stereo import StereoPilot, StereoShot
from scout_gym.agents.zero_shot.typical import typical_size, typical_sizes
from scout_gym.mapping.zero_shot.loading import DEFAULT_NETWORKS
from scout_gym.mapping.zero_shot.perception import ZeroShotDetector
from scout_gym.task.access import tools_for
from scout_gym.task.turns import Turns
from scout_gym.world.camera import Pose
from scout_gym.world.mesh import Material
from tests.honesty import assert_replays
from tests.support import cube, scene_of
from tests.zero_shot import stand_ins

RED, GREEN, BLUE = (Material(tuple(colour)) for colour in 0.03 + 0.9 * np.eye(3))
TILES = [
    cube(
        f"tile_{x}_{y}",
        (x, y, -0.05),
        (1, 1, 0.1),
        Material((0.3 + 0.4 * ((x + y) % 2),) * 3),
        role="structure",
    )
    for x in range(-2, 3)
    for y in range(-2, 3)
]
HOME = scene_of(
    *TILES,
    cube("ottoman_1", (1.4, 0.6, 0.2), (0.6, 0.5, 0.4), RED, "ottoman"),
    cube("ottoman_2", (-1.2, -1.0, 0.2), (0.6, 0.5, 0.4), RED, "ottoman"),
    cube("gizmo", (-0.8, 1.3, 0.15), 0.3, GREEN),
    cube("look-alike", (0.9, -1.2, 0.9), (0.15, 0.15, 1.8), RED, role="structure"),
    start=(0, 0, 1.45, 25, -12),
)


@pytest.fixture(scope="module", autouse=True)
def networks():
    with pytest.MonkeyPatch.context() as patch:
        stand_ins.install(patch.setattr)
        yield


def play(scene=HOME, resolution=160, conditions=None, **keywords):
    episode, records = Episode(scene, resolution, conditions=Conditions.named(conditions, **keywords)), []
    mapping = ZeroShotMapping(tools_for(Turns(episode, 100, records.append)), 0, DEFAULT_NETWORKS)
    mapping.play()
    assert episode.finished
    return episode, records, mapping


@pytest.fixture(scope="module")
def played(networks):
    return play()


def test_it_places_twins_and_an_unknown_name_and_passes_over_a_look_alike_of_the_wrong_size(played):
    episode, records, _ = played
    assert episode.score()["all_gt50"] == 1
    assert sum(r.call.name == "triangulate_observations" and not r.result.refused for r in records) == 3
    assert not is_privileged(agent_class("zero-shot"))


def test_it_finds_the_walls_direction_and_the_floor(played):
    mapping = played[2]
    (x, _, _), (y, _, _), _ = HOME.camera_start.camera_to_world @ mapping.pilot.level_to_task
    assert abs(math.remainder(math.degrees(math.atan2(y, x)), 90)) < 1
    assert mapping.home.floor_m == pytest.approx(-1.45, abs=0.05)


def test_a_process_with_only_json_and_images_and_none_of_our_models_makes_the_same_calls(played, tmp_path):
    setup = """
sys.modules["scout_gym.scenes.library"] = None
from scout_gym.agents.zero_shot.agent import ZeroShotAgent
from tests.zero_shot import stand_ins
stand_ins.install()
agent = ZeroShotAgent()
"""
    assert_replays(*played[:2], tmp_path, setup)


def test_it_walks_within_a_robots_budgets():
    episode, records, _ = play(conditions="robot", max_photos=41)
    assert episode.score()["all_gt0"] == 1
    assert not [r for r in records if r.result.refused and r.call.name != "triangulate_observations"]


@pytest.mark.parametrize(
    ("resolution", "limits"),
    [
        (16, {}),
        ((100, 60), {"max_photos": 12}),
        (64, {"max_photos": 0}),
        (64, {"max_path_m": 0.0, "max_photos": 20}),
    ],
)
def test_any_frame_size_or_budget_finishes(resolution, limits):
    episode = play(resolution=resolution, **limits)[0]
    assert len(episode.frames) <= 1 + limits.get("max_photos", 400)


def test_on_an_open_list_it_does_not_fill_the_spare_ids():
    episode = play(open_list=True, max_photos=41)[0]
    assert 2 <= len(episode.submissions) <= 5 and episode.score()["all_mean_iou"] > 0.25


@pytest.mark.parametrize("downward", [False, True])
def test_stereo_agrees_with_the_renderers_depth_even_when_positions_are_noisy(downward):
    episode = Episode(load_scene("val/2"), (512, 384), conditions=Conditions(pose_noise_m=0.1))
    (view,) = StereoPilot(tools_for(Turns(episode))).pairs(
        [StereoShot(Pose(0, 0, 0, 0, -25), 0.12, downward)]
    )
    columns, rows = view.pixels.astype(int).T
    true_m = episode.renderer.labels(episode.frames["frame_0001.png"]).depth[rows, columns]
    assert len(rows) > 1000 and np.median(np.abs(view.depths_m / true_m - 1)) < 0.005
    seen = view.points_m @ view.projection[:, :3].T + view.projection[:, 3]
    np.testing.assert_allclose(seen[:, :2] / seen[:, 2:], view.pixels, atol=1e-3)


def test_the_assignment_keeps_to_the_counts_and_gives_way_for_the_best_total():
    chances = np.array([[0.9, 0.8], [0.7, 0.1], [0.6, 0.1], [0.5, 0.0]])
    assert assign(chances, np.array([2, 1])) == [(0, 1), (1, 0), (2, 0)]


def test_a_name_takes_the_size_of_its_longest_known_ending():
    assert typical_size("old coffee table") == typical_size("coffee table") != typical_size("table")
    assert typical_size("beanbag") == typical_sizes()["bean bag"]
    assert typical_size("flux capacitor") is None


def test_the_detector_names_and_outlines_only_what_is_listed():
    scene = scene_of(cube("a", (3, 1, 0), 0.5, GREEN), cube("b", (3, -1, 0), 0.5, BLUE))
    episode = Episode(scene, 128)
    (found,) = ZeroShotDetector(["Gizmo_01", "ottoman"])("frame", episode.start_image)
    rows, columns = np.nonzero(episode.renderer.labels(scene.camera_start).ids == 0)
    assert found.category == "Gizmo_01"
    assert found.outline.min(axis=0) == pytest.approx((columns.min(), rows.min()), abs=2)
    assert found.outline.max(axis=0) == pytest.approx((columns.max(), rows.max()), abs=2)


def test_each_loss_is_laid_on_its_stage(played, monkeypatch):
    episode, _, mapping = played
    losses = benchmark.stage_losses(episode, mapping)
    assert losses["centring"] == pytest.approx(1 - episode.score()["all_mean_iou"], abs=0.02)
    monkeypatch.setattr(mapping, "chosen", list)
    assert benchmark.stage_losses(episode, mapping)["labelling"] == 1
    monkeypatch.setattr(mapping, "candidates", [])
    assert benchmark.stage_losses(episode, mapping)["joining"] == 1
    monkeypatch.setattr(mapping, "sightings", [])
    assert benchmark.stage_losses(episode, mapping)["finding"] == 1


def test_the_docs_tables_are_those_of_the_committed_results_whose_losses_add_up():
    results = json.loads(benchmark.RESULTS.read_text())
    assert benchmark.page(results) == benchmark.PAGE.read_text("utf-8")
    for home in (home for homes in results.values() for home in homes.values()):
        assert home["score"] + sum(home[stage] for stage in benchmark.STAGES) == pytest.approx(1, abs=1e-3)


def test_the_controls_table_has_only_the_suites_that_were_measured():
    figures = dict.fromkeys(benchmark.CONTROLS, 0.5)
    rows = benchmark.controls_table({"hard-val": {"100": figures}, "hard80": {"flat_07": figures}})
    assert rows.splitlines()[2:] == ["| `hard-val` | 0.50 | 0.50 | 0.50 | 0.50 | 0.50 |"]
