import numpy as np
import pytest

from scout_gym import Conditions, Episode
from scout_gym.mapping.pilot import Pilot
from scout_gym.task.access import tools_for
from scout_gym.task.turns import Turns
from scout_gym.world.camera import Pose
from scout_gym.world.limits import MAX_CAPTURES
from tests.support import cube, scene_of


def piloted(pitch_deg=-12, seed=0, **conditions):
    scene = scene_of(cube("box", (1, 5, 1.5)), start=(1, 2, 1.5, 90, pitch_deg))
    episode = Episode(scene, 16, conditions=Conditions(**conditions), seed=seed)
    return episode, Pilot(tools_for(Turns(episode)))


@pytest.mark.parametrize("pitch_deg", [-85, -12, 0, 40])
def test_the_vertical_is_exact_under_the_most_noise(pitch_deg):
    for seed in range(20):
        episode, pilot = piloted(pitch_deg, seed, pose_noise_m=1.0, pose_noise_deg=10.0)
        level_to_world = episode.scene.camera_start.camera_to_world @ pilot.level_to_task
        assert level_to_world == pytest.approx(Pose(0, 0, 0, 90, 0).camera_to_world, abs=1e-12)
        assert episode.world_pose == pytest.approx(episode.scene.camera_start)


def test_photos_are_taken_where_they_were_asked_for_in_a_turned_frame_too():
    episode, pilot = piloted()
    poses = [Pose(1, 0.5, -0.2, 170, 30), Pose(-2, 0, 0.4, -170, -60)]
    assert np.array([capture.pose for capture in pilot.photograph(poses)]) == pytest.approx(np.array(poses))
    assert episode.world_pose == pytest.approx((1, 0, 1.9, -80, -60))
    pilot.turn_frame(-90)
    assert pilot.step((1, 1, 0), 30, 5).pose == pytest.approx((1, 1, 0, -50, 5))
    assert episode.world_pose == pytest.approx((2, 3, 1.5, -50, 5))


def test_errors_of_heading_do_not_add_up():
    episode, pilot = piloted(pose_noise_deg=2.0)
    errors_deg = []
    for _ in range(90):
        pilot.photograph([Pose(0, 0, 0, 0, 0)])
        errors_deg.append(episode.world_pose.yaw_deg - 90)
    assert np.sqrt(np.mean(np.square(errors_deg))) == pytest.approx(2, rel=0.25)


def test_a_flight_is_blocked_by_a_refusal_or_a_collision_and_not_by_noise():
    _, pilot = piloted(collisions=True, pose_noise_m=0.5)
    free, through_the_box, out_of_bounds = (Pose(x, 0, 0, 0, 0) for x in (1, 4, 1000))
    captures = pilot.photograph([free, through_the_box, out_of_bounds])
    assert [capture.blocked for capture in captures] == [False, True, True]


def test_a_capture_that_is_refused_is_left_out():
    episode, pilot = piloted()
    for _ in range(MAX_CAPTURES - 1):
        episode.call("capture_image")
    assert len(pilot.photograph([Pose(0, 0, 0, 0, 0)] * 2)) == 1
    assert pilot.step((0, 0, 0), 0, 0) is None
