"""A pilot that finds the walls' direction from above, and then flies in a frame that runs along them."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from scout_gym.agents.planning.footprint import Footprint
from scout_gym.agents.planning.pilot import Pilot
from scout_gym.task.access import Tools
from scout_gym.task.calls import ToolResult
from scout_gym.world.arrays import Image
from scout_gym.world.camera import Intrinsics, Pose

_BLACK = 4
_LEAST_EDGE_PX = 12


class WallPilot(Pilot):
    """Scored boxes run along the world's axes, which no tool gives, but the roof's edges do."""

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self.captures: list[ToolResult] = []

    def photograph(self, poses: Sequence[Pose]) -> list[ToolResult]:
        captures = super().photograph(poses)
        self.captures += captures
        return captures

    def survey(self, most_photos: int) -> Footprint:
        """Turn the level frame to the walls, and return the home's footprint in it."""
        radius_m = self.listing["target_radius_m"]
        surveyed, footprint = Footprint(radius_m), Footprint(radius_m)
        surveyed.survey(self, most_photos)
        aerial = [(self.level_pose(c.data["pose"]), c.image) for c in self.captures if c.image is not None]
        yaw = wall_yaw_rad(aerial)
        turn = np.array([[math.cos(yaw), -math.sin(yaw), 0], [math.sin(yaw), math.cos(yaw), 0], [0, 0, 1]])
        self.level_to_task = self.level_to_task @ turn
        self._pose = self._pose._replace(yaw_deg=self._pose.yaw_deg - math.degrees(yaw))
        footprint.indoors &= surveyed.indoors.ravel()[surveyed.cells(footprint.points_m @ turn[:2, :2].T)]
        return footprint


def wall_yaw_rad(aerial: Sequence[tuple[Pose, Image]]) -> float:
    """The direction, up to a quarter turn, of most of the roof's outline; 0 if there is none."""
    spans = []
    for pose, image in aerial:
        lens = Intrinsics(image.shape[1], image.shape[0])
        roof = (image.max(axis=2) > _BLACK).astype(np.uint8)
        for contour in cv2.findContours(roof, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            corners = cv2.approxPolyDP(contour, 1.5, True)[:, 0] + 0.5
            for ends in np.stack([corners, np.roll(corners, 1, axis=0)], axis=1):
                on_border = (ends < 1).all(axis=0) | (ends > (lens.width - 1, lens.height - 1)).all(axis=0)
                if math.dist(*ends) >= _LEAST_EDGE_PX and not on_border.any():
                    rays = lens.rays(ends) @ pose.camera_to_world.T
                    level = rays[:, :2] / rays[:, 2:]
                    spans.append(complex(*(level[1] - level[0])))
    if not spans:
        return 0.0
    quartered, weights = np.exp(4j * np.angle(spans)), np.abs(spans) ** 2
    alike = np.abs(quartered[:, None] - quartered) < 0.2
    return float(np.angle((alike[(alike @ weights).argmax()] * weights) @ quartered)) / 4
