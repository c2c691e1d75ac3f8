from dataclasses import replace

import numpy as np
import pytest

from scout_gym.agents.vision.alignment import Placer
from scout_gym.agents.vision.candidates import Candidate, RayMap
from scout_gym.agents.vision.templates import PhotoPyramid
from scout_gym.mapping.vision.detector import Sightings, VisionDetector
from scout_gym.render import Rasterizer
from scout_gym.scenes.library import catalogue, load_mesh
from scout_gym.task.scoring import box_iou
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.lighting import Lighting
from scout_gym.world.scene import Instance
from tests.support import scene_of

LENS = Intrinsics(512, 512)
EYES_M = [(2, 0.3, 1.4), (0.2, -2, 1.8), (-1.5, -1.2, 1.0), (-0.5, 1.9, 1.5)]


def place(shown, believed, yaw_deg):
    """A model that is photographed, and the placement of another from a centre that is a tenth off."""
    matrix = np.eye(4)
    matrix[:3, :3] = Pose(0, 0, 0, yaw_deg, 0).camera_to_world
    thing = Instance("thing", load_mesh(shown), matrix)
    renderer = Rasterizer(replace(scene_of(thing), lighting=Lighting(background=(0.4, 0.5, 0.4))), LENS)
    poses = [Pose.looking_at(eye_m, (0.2, 0.1, 0.3)) for eye_m in EYES_M]
    placer = Placer([PhotoPyramid(pose, renderer.rgb(pose)) for pose in poses])
    diagonal_m, frames, ones = np.linalg.norm(catalogue()[shown].size_m), np.arange(4), np.ones(4)
    guess_m = thing.centre + diagonal_m * np.array([0.07, -0.06, 0.04])
    candidate = Candidate("thing", guess_m, diagonal_m, {believed: 1.0}, frames, frames, ones, ones)
    placement = placer.finely(candidate, placer.roughly(candidate))
    return placement, box_iou(thing.box, placer.box_m(placement))


@pytest.mark.parametrize(("model", "yaw_deg"), [("chair_1", 90), ("chair_1", 215), ("toaster_1", 40)])
def test_alignment_recovers_the_box_and_the_yaw(model, yaw_deg):
    placement, iou = place(model, model, yaw_deg)
    assert iou > 0.85
    assert abs(placement.yaw_deg - yaw_deg) <= 6


def test_the_wrong_model_agrees_much_less():
    assert (
        place("toaster_1", "kettle_1", 0)[0].agreement < 0.6 * place("toaster_1", "toaster_1", 0)[0].agreement
    )


def test_rays_tell_twins_apart_despite_wrong_ranges_and_a_false_sighting():
    detector, rng = VisionDetector(["toaster"]), np.random.default_rng(0)
    rays, chances = RayMap(detector, {"toaster": 2}, LENS), np.eye(len(detector.models))[[0, 0, 0]]
    twins_m = np.array([(0, 0, 0.9), (0.4, 0.1, 0.9)])
    diagonal_m = np.linalg.norm(catalogue()[detector.models[0]].size_m)
    for pose in (Pose.looking_at(eye_m, twins_m[0]) for eye_m in EYES_M):
        ahead_m = pose.to_camera([*twins_m, rng.uniform(-0.8, 0.8, 3)])
        spans_px = LENS.focal_px * diagonal_m / ahead_m[:, 0] * rng.uniform(0.85, 1.15, 3)
        rays.add(
            pose, Sightings(LENS.project(ahead_m), spans_px, np.full(3, 0.04), np.ones(3), None, chances)
        )
    best = sorted(rays.candidates(), key=lambda c: -c.votes.sum())[:2]
    assert sorted(c.centre_m.tolist() for c in best) == pytest.approx(twins_m, abs=0.01)
    assert [sorted(c.frames) for c in best] == [[0, 1, 2, 3]] * 2
