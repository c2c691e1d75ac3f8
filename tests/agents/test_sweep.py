import dataclasses

import numpy as np
import pytest

from scout_gym import Episode, load_scene
from scout_gym.agents.planning.footprint import Footprint
from scout_gym.agents.sweep import SweepAgent, sweep
from scout_gym.mapping import MaskDetector
from scout_gym.mapping.pilot import Pilot
from scout_gym.render import Labels
from scout_gym.task.access import Truth, tools_for
from scout_gym.task.turns import Turns
from scout_gym.world.camera import Pose
from tests.support import cube, scene_of


def play(scene, seed=0, resolution=192, truth=Truth):
    episode, records = Episode(scene, resolution, antialias=False), []
    turns = Turns(episode, 100, records.append)
    SweepAgent().run(tools_for(turns), seed, truth(episode))
    return episode, records


@pytest.fixture(scope="module")
def flat():
    return next(s for n in range(200) if len((s := load_scene(f"train/{n}")).layout["rooms"]) >= 5)


@pytest.fixture(scope="module")
def played(flat):
    return play(flat)


def test_sweep_maps_a_large_flat_within_the_budgets(played):
    episode, records = played
    assert episode.finished
    assert episode.score()["all_mean_iou"] == pytest.approx(0.788, abs=0.05)
    assert len(episode.frames) <= 101
    assert sum(r.call.name == "triangulate_observations" and not r.result.refused for r in records) >= 25


def test_sweep_visits_every_room_and_stays_indoors(flat, played):
    places = np.array([pose[:2] for pose in played[0].frames.values() if pose.z < 3])
    boxes = np.array([room["box"] for room in flat.layout["rooms"]])[:, None]
    inside = ((places > boxes[..., :2] - 0.1) & (places < boxes[..., 2:] + 0.1)).all(axis=2)
    assert inside.any(axis=1).all()
    assert inside.any(axis=0).mean() > 0.9


def test_permuting_instance_ids_and_hiding_depth_leave_the_calls_unchanged(flat, played):
    order = np.random.default_rng(0).permutation(len(flat.instances))

    class Permuted(Truth):
        scene = dataclasses.replace(
            flat, instances=[dataclasses.replace(flat.instances[n], model_to_world=np.eye(4)) for n in order]
        )

        def labels(self, frame):
            return Labels(None, np.append(np.argsort(order), -1).astype(np.int32)[super().labels(frame).ids])

    assert [r.call for r in play(flat, truth=Permuted)[1]] == [r.call for r in played[1]]


def test_another_seed_takes_other_photos(flat, played):
    assert list(play(flat, seed=1)[0].frames.values()) != list(played[0].frames.values())


@pytest.mark.parametrize("start", [(0, 0, 1.45, 30, -12), (0, 0, 1.45, -100, 40), (13, -13, 14.9, 0, 0)])
def test_sweep_copes_with_any_start_and_no_walls_or_floor(start):
    offsets = [(1.5, 0.5, -0.6), (-1, 1, -1), (0.2, -1.6, -0.8)]
    boxes = [
        cube(f"box_{n}", np.add(start[:3], offset), 0.4, group="box") for n, offset in enumerate(offsets)
    ]
    assert play(scene_of(*boxes, start=start), resolution=128)[0].score()["all_mean_iou"] > 0.7


@pytest.mark.parametrize("captures", [0, 1, 9])
def test_a_small_budget_of_captures_is_kept(flat, captures):
    episode = Episode(flat, 64)
    sweep(tools_for(Turns(episode)), MaskDetector(Truth(episode)), 0, captures)
    assert (len(episode.frames), episode.finished) == (captures + 1, True)


def test_a_detector_that_sees_nothing_submits_nothing(flat):
    episode = Episode(flat, 32)
    sweep(tools_for(Turns(episode)), lambda frame, image: [], 0, 12)
    assert (episode.finished, dict(episode.submissions)) == (True, {})


def test_the_footprint_matches_the_floor_plan(flat):
    footprint = Footprint(flat.target_radius_m)
    footprint.survey(Pilot(tools_for(Turns(Episode(flat, 256)))), 100)
    level_start = Pose(*flat.camera_start[:4], 0.0)
    places = level_start.to_world(np.pad(footprint.points_m, ((0, 0), (0, 0), (0, 1))))[..., None, :2]
    boxes = np.array([room["box"] for room in flat.layout["rooms"]])
    true = ((places > boxes[:, :2]) & (places < boxes[:, 2:])).all(axis=-1).any(axis=-1)
    assert (true & footprint.indoors).sum() / (true | footprint.indoors).sum() > 0.8


def test_sweep_maps_a_published_task(outside_cases):
    scene = load_scene("paper80/replicacad_apt_0", data=outside_cases / "paper" / "data")
    assert play(scene, resolution=256)[0].score()["all_mean_iou"] == pytest.approx(0.818, abs=0.05)
