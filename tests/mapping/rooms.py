"""Boxes in empty space, photographed from chosen places."""

import math

import numpy as np

from scout_gym import Episode
from scout_gym.mapping import Mapper, MaskDetector
from scout_gym.task.access import Truth
from scout_gym.world.camera import Pose
from tests.support import cube, scene_of

START = (0.3, -0.2, 1.45, 27.0, -12.0)
"""Tilted, and askew to the boxes, as real starts are."""


class Shoot:
    def __init__(self, *instances, resolution=256, noise_px=0.5):
        self.episode = episode = Episode(scene_of(*instances, start=START), resolution, antialias=False)
        self.detector = MaskDetector(Truth(episode))
        up = episode.call("move_camera", {"forward": 0, "right": 0, "up": 1}).data["xyz_m"]
        listing, lens = episode.call("list_entities").data, episode.call("get_camera_intrinsics").data
        self.mapper = Mapper(listing, lens, up, noise_px)

    def capture(self, position, point):
        episode, wanted = self.episode, Pose.looking_at(position, point)
        here = episode.world_pose
        episode.call(
            "set_camera_position", dict(zip("xyz", Pose(*START).to_camera(position).tolist(), strict=True))
        )
        yaw_deg = math.remainder(wanted.yaw_deg - here.yaw_deg, 360)
        episode.call("rotate_camera", {"yaw_deg": yaw_deg, "pitch_deg": wanted.pitch_deg - here.pitch_deg})
        result = episode.call("capture_image")
        return result.data, self.detector(result.data["frame"], result.image)

    def look(self, position, point, spoil=lambda detections: detections):
        capture, detections = self.capture(position, point)
        self.mapper.add(capture, spoil(detections))

    def circle(self, point, count=8, radius_m=2.5, **options):
        for number in range(count):
            angle = 0.2 + 2 * math.pi * number / count
            offset = radius_m * math.cos(angle), radius_m * math.sin(angle), 0.3 + 0.5 * (number % 3)
            self.look(np.add(point, offset), point, **options)

    def errors_m(self, refine=False):
        """For each target, the distance to the nearest estimate."""
        estimates = self.mapper.estimates(refine)
        centres_m = Pose(*START).to_world(estimates.centres_m[estimates.views > 0])
        return np.array(
            [np.linalg.norm(centres_m - t.centre, axis=1).min() for t in self.episode.scene.targets]
        )


def twins(count=4):
    return [cube(f"mug_{n}", (2, 0.4 * n - 0.6, 0.8), 0.15, group="mug") for n in range(count)]
