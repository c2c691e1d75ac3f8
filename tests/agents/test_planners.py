import numpy as np
import pytest

from scout_gym import Conditions, Episode, load_scene
from scout_gym.agents import sweep
from scout_gym.agents.planning.footprint import Footprint, WallGrid
from scout_gym.agents.planning.search import ViewSearch
from scout_gym.agents.vision import planner
from scout_gym.agents.vision.candidates import Candidate
from scout_gym.agents.vision.model_map import ModelMap
from scout_gym.agents.vision.walls import face_the_walls
from scout_gym.mapping import Mapper, MaskDetector
from scout_gym.mapping.pilot import Pilot
from scout_gym.mapping.vision.detector import VisionDetector
from scout_gym.task.access import Truth, tools_for
from scout_gym.task.turns import Turns
from scout_gym.world.camera import Intrinsics, Pose
from tests.support import cube, scene_of

LENS = Intrinsics(128, 128)
NOISE = Conditions(pose_noise_m=0.1, pose_noise_deg=2.0)
both_conditions = pytest.mark.parametrize("conditions", [Conditions(), NOISE], ids=["exact", "noisy"])


def frames(pose, point_m):
    ahead_m = pose.to_camera(point_m)
    return bool(ahead_m[0] > 0 and (np.abs(LENS.project(ahead_m) - 64) < 64).all())


def piloted(scene, conditions):
    episode = Episode(scene, 128, conditions=conditions)
    return episode, Pilot(tools_for(Turns(episode)))


@pytest.mark.parametrize("settings", [sweep._SEARCH, planner._SEARCH], ids=["sweep", "vision"])
def test_the_search_takes_the_worthiest_view_first_and_then_what_is_left(settings):
    search = ViewSearch(settings, Footprint(2.0), LENS, np.random.default_rng(0))
    eyes_m = search.draw_eyes(lambda eyes_m: eyes_m[:, 0] > 2)
    assert (eyes_m[:, 0] <= 2).all()
    points_m, worth = np.array([(9, 0, 0), (-9, 0, 0), (-9, 0.2, 0)]), np.tile([3.0, 2, 2], (len(eyes_m), 1))

    def spend(worth, eye, covered):
        worth[:, covered] = 0

    views = search.best_views(eyes_m, points_m, worth, 2, spend)
    assert [[frames(view, point_m) for point_m in points_m] for view in views] == [[0, 1, 1], [1, 0, 0]]


def test_a_line_that_was_blocked_becomes_less_likely_and_a_clear_one_more():
    walls, eyes_m, objects_m = WallGrid(Footprint(4.0)), np.zeros((2, 3)), np.array([(3, 0, 0), (0, 3, 0)])
    before = walls.chances(eyes_m[:1], objects_m)[0]
    walls.learn(eyes_m, objects_m, np.array([True, False]))
    clear, blocked = walls.chances(eyes_m[:1], objects_m)[0] / before
    assert clear > 2 and blocked < 0.5


@both_conditions
def test_sweep_plans_a_second_sight_from_another_side(conditions):
    centre_m = np.array([2, 0, -0.3])
    episode, pilot = piloted(scene_of(cube("box", centre_m, 0.5)), conditions)
    mapper, detect = Mapper(pilot.listing, pilot.intrinsics, pilot.up), MaskDetector(Truth(episode))
    for data, image, _, _ in [pilot.start(), *pilot.photograph([Pose(0, 0.6, 0, -15, 0)])]:
        mapper.add(data, detect(data["frame"], image))
    for seed in range(5):
        (view,) = sweep.SweepPlanner(pilot, Footprint(3.0), mapper, np.random.default_rng(seed)).next_views(1)
        ray = centre_m - view.position
        assert frames(view, centre_m)
        assert abs(ray[0]) < 0.9 * np.linalg.norm(ray)


@both_conditions
def test_vision_searches_first_and_later_goes_back_to_a_doubtful_candidate(conditions):
    _, pilot = piloted(scene_of(cube("toaster", (2, 0, -0.5))), conditions)
    model_map, one = ModelMap(VisionDetector(["toaster"]), ["toaster"], LENS), np.ones(1)
    model_map.add(pilot.photograph([Pose(0, 0, 0, 0, 0)])[0])
    doubtful = Candidate(
        "toaster", np.array([2, 0, -0.5]), 0.4, {}, np.array([0]), np.array([0]), one / 3, one / 3
    )
    model_map.shortlist = lambda: ([doubtful], [])

    def share_of_looks(progress):
        planners = (
            planner.VisionPlanner(model_map, Footprint(4.0), np.random.default_rng(n)) for n in range(8)
        )
        return np.mean([frames(each.next_views(1, progress)[0], doubtful.centre_m) for each in planners])

    assert share_of_looks(0.0) < 0.5
    assert share_of_looks(1.0) == 1


def test_the_survey_from_above_finds_the_same_home_under_pose_noise():
    areas_m2 = []
    for conditions in (Conditions(), NOISE):
        footprint, _ = face_the_walls(piloted(load_scene("val/0"), conditions)[1], 100)
        areas_m2.append(footprint.indoors.sum() * footprint.cell_m**2)
    assert areas_m2[1] == pytest.approx(areas_m2[0], rel=0.15)
