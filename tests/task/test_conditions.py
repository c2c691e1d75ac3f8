import copy
import math

import numpy as np
import pytest
import trimesh

from scout_gym import Conditions, Episode, ScoutError, load_scene
from scout_gym.task import scoring
from scout_gym.task.collisions import CLEARANCE_M, stopping_place
from scout_gym.task.dialogue import opening
from scout_gym.task.running_score import RunningScore
from scout_gym.task.turns import Turns
from scout_gym.world.mesh import Material
from tests.support import cube, need_embree, scene_of

FORWARD = {"forward": 1, "right": 0, "up": 0}


def facing_a_cube(material=None, **conditions):
    return Episode(scene_of(cube("a", (2, 0, 0), material=material)), 32, conditions=Conditions(**conditions))


def test_the_published_task_passes_through_things_and_reports_no_more_than_before():
    result = facing_a_cube().call("set_camera_position", {"x": 4, "y": 0, "z": 0}).data
    assert result["xyz_m"] == [4, 0, 0]
    assert "collided" not in result


def test_moves_and_jumps_stop_short_of_a_surface_and_can_leave_again():
    episode = facing_a_cube(collisions=True)
    assert episode.call("move_camera", FORWARD).data["collided"] is False
    for call in (("move_camera", FORWARD), ("set_camera_position", {"x": 9, "y": 0, "z": 0})):
        result = episode.call(*call).data
        assert result["collided"] is True
        assert result["xyz_m"] == pytest.approx([1.5 - CLEARANCE_M, 0, 0])
    assert episode.call("move_camera", FORWARD | {"forward": 0}).data["collided"] is False
    assert episode.call("move_camera", FORWARD | {"forward": -1}).data["xyz_m"][0] == pytest.approx(0.25)


@pytest.mark.parametrize(("mode", "solid"), [("blend", True), ("overlay", False)])
def test_glass_is_solid_and_a_shadow_is_not(mode, solid):
    episode = facing_a_cube(Material(opacity=0.3, alpha_mode=mode), collisions=True)
    assert episode.call("set_camera_position", {"x": 4, "y": 0, "z": 0}).data["collided"] is solid


def test_stops_agree_with_another_ray_caster():
    need_embree()
    scene, rng = load_scene("val/0"), np.random.default_rng(0)
    solid = [i for i in scene.instances if all(m.alpha_mode != "overlay" for m in i.materials)]
    mesh = trimesh.util.concatenate(
        [trimesh.Trimesh(i.world_positions(), i.mesh.triangles, process=False) for i in solid]
    )
    start, directions = scene.camera_start.position, trimesh.unitize(rng.normal(size=(200, 3)))
    hits, rays, _ = mesh.ray.intersects_location(np.tile(start, (200, 1)), directions, multiple_hits=False)
    assert len(rays) == 200
    for hit, ray in zip(hits, rays, strict=True):
        stop = stopping_place(scene, start.tolist(), (start + 30 * directions[ray]).tolist())
        assert math.dist(stop, start) == pytest.approx(max(math.dist(hit, start) - CLEARANCE_M, 0), abs=2e-3)


def test_no_walk_leaves_a_home():
    scene, rng = load_scene("val/1"), np.random.default_rng(0)
    episode = Episode(scene, 16, conditions=Conditions(collisions=True))
    for goal in rng.uniform(-7, 7, (2000, 3)):
        episode.call("set_camera_position", dict(zip("xyz", goal, strict=True)))
        position = episode.world_pose.position
        assert (scene.box[0] < position).all() and (position < scene.box[1]).all()


def test_pose_noise_has_the_given_spread_and_cannot_be_averaged_away():
    episode, errors = facing_a_cube(pose_noise_m=0.05, pose_noise_deg=2), []
    assert episode.call("get_camera_pose").data == episode.start_pose
    for _ in range(1000):
        told = episode.call("set_camera_position", {"x": 0, "y": 1, "z": 0}).data
        assert told == episode.call("get_camera_pose").data
        _, left, up = np.degrees(np.array(told["camera_to_task_rotation"])[:, 0])
        errors.append([*np.subtract(told["xyz_m"], (0, 1, 0)), left, up])
    assert np.std(errors, axis=0) == pytest.approx([0.05] * 3 + [2] * 2, rel=0.1)
    assert episode.world_pose == (0, 1, 0, 0, 0)
    assert copy.deepcopy(episode).call("move_camera", FORWARD) == episode.call("move_camera", FORWARD)


def test_photos_come_from_the_true_pose_and_rays_from_the_reported_one():
    noisy, exact = facing_a_cube(pose_noise_m=0.2), facing_a_cube()
    for episode in (noisy, exact):
        episode.call("move_camera", {"forward": 0, "right": 0.4, "up": 0})
    capture = noisy.call("capture_image")
    np.testing.assert_array_equal(capture.image, exact.call("capture_image").image)
    origin, _ = noisy.ray(capture.data["frame"], (16, 16))
    assert list(origin) == capture.data["pose"]["xyz_m"] != [0, -0.4, 0]


def test_no_tool_gives_away_a_withheld_radius():
    def results(distance_m):
        scene = scene_of(cube("a", (distance_m, 0, 0)))
        episode = Episode(scene, 32, conditions=Conditions(withhold_radius=True))
        episode.call("move_camera", {"forward": 0, "right": 1, "up": 0})
        episode.call("capture_image")
        pixels = [{"frame": f"frame_000{n}.png", "pixel_xy": [u, 16]} for n, u in enumerate((16, 11))]
        calls = {
            "list_entities": {},
            "triangulate_observations": {"id": "a", "observations": pixels},
            "submit_positions": {"predictions": [{"id": "a", "xyz_m": [6, 0, 0]}]},
        }
        return [episode.call(*call).data for call in calls.items()]

    assert results(2) == results(9)
    assert results(2)[0]["target_radius_m"] == 15
    assert results(20)[0]["target_radius_m"] == 30


def test_a_model_is_told_of_the_conditions_and_only_then():
    assert "In this run" not in opening(Turns(facing_a_cube()))
    text = opening(Turns(facing_a_cube(collisions=True, pose_noise_m=0.02, withhold_radius=True)))
    assert all(words in text for words in ("collided", "0.02 m", "loose bound"))


@pytest.mark.parametrize(
    "keywords",
    [{"collisions": "no"}, {"pose_noise_m": -1}, {"pose_noise_deg": math.nan}, {"pose_noise_m": True}],
)
def test_a_bad_condition_is_refused_by_name(keywords):
    with pytest.raises(ScoutError, match=next(iter(keywords))):
        Conditions(**keywords)


def test_the_running_score_is_the_scorers_figure():
    scene, rng, submissions = load_scene("val/0"), np.random.default_rng(0), {}
    answer = scoring.Answer.of(scene)
    running = RunningScore(answer)
    for _ in range(150):
        target = rng.choice(scene.targets)
        twin = rng.choice([other for other in scene.targets if other.group == target.group])
        submissions[target.id] = scene.camera_start.to_camera(twin.centre + rng.normal(0, 0.03, 3)).tolist()
        score = running.update(submissions, [target.id])
        assert score == pytest.approx(scoring.all_mean_iou(answer, submissions), abs=1e-12)
    assert score > 0.2
