"""The walls' direction. Scored boxes run along the world's axes, which no tool gives, but the roof does."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from scout_gym.agents.planning.footprint import BLACK, Footprint
from scout_gym.mapping.pilot import Capture, Pilot
from scout_gym.world.camera import Intrinsics, Pose

# Chosen by hand on `train` and `val` homes.
_STRAIGHT_PX, _LEAST_EDGE_PX = 1.5, 12  # How far an edge of the roof may bend, and how short it may be.
_PARALLEL_RAD = 0.05  # Edges this near to parallel or square vote together.


def face_the_walls(pilot: Pilot, budget: int) -> tuple[Footprint, int]:
    """Turn the pilot's frame to the walls. Returns the home's footprint in it, and the captures spent."""
    radius_m = pilot.listing["target_radius_m"]
    surveyed, footprint = Footprint(radius_m), Footprint(radius_m)
    aerial = surveyed.survey(pilot, budget)
    pilot.turn_frame(yaw_deg := _wall_yaw_deg(aerial, pilot.lens))
    turn = Pose(0, 0, 0, yaw_deg, 0).camera_to_world[:2, :2]
    footprint.indoors &= surveyed.indoors.ravel()[surveyed.cells(footprint.points_m @ turn.T)]
    return footprint, len(aerial)


def _wall_yaw_deg(aerial: Sequence[Capture], lens: Intrinsics) -> float:
    """The direction, up to a quarter turn, of most of the roof's outline; 0 if there is none."""
    spans = []
    for _, image, pose, _ in aerial:
        roof = (image.max(axis=2) > BLACK).astype(np.uint8)
        for contour in cv2.findContours(roof, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            corners = cv2.approxPolyDP(contour, _STRAIGHT_PX, True)[:, 0] + 0.5
            for ends in np.stack([corners, np.roll(corners, 1, axis=0)], axis=1):
                on_border = (ends < 1).all(axis=0) | (ends > (lens.width - 1, lens.height - 1)).all(axis=0)
                if math.dist(*ends) >= _LEAST_EDGE_PX and not on_border.any():
                    rays = lens.rays(ends) @ pose.camera_to_world.T
                    level = rays[:, :2] / rays[:, 2:]
                    spans.append(complex(*(level[1] - level[0])))
    if not spans:
        return 0.0
    quartered, weights = np.exp(4j * np.angle(spans)), np.abs(spans) ** 2
    alike = np.abs(quartered[:, None] - quartered) < 4 * _PARALLEL_RAD
    return math.degrees(np.angle((alike[(alike @ weights).argmax()] * weights) @ quartered)) / 4
