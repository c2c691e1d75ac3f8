"""The picture that `render()` returns: the live view beside a map of what the agent itself did."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from scout_gym.render import make_renderer
from scout_gym.task.episode import Episode
from scout_gym.task.tools import RADIUS_SLACK_M
from scout_gym.world.arrays import Image
from scout_gym.world.camera import VERTICAL_FOV_RAD, Intrinsics, Pose

PANEL_PX = 384

_PAPER, _GRID, _INK = (24, 27, 33), (44, 49, 58), (214, 219, 228)
_PATH, _FRAME, _SUBMISSION = (96, 165, 250), (70, 100, 140), (251, 191, 36)


def overview(episode: Episode, path: Sequence[Pose], caption: str, backend: str) -> Image:
    """`path` is every world pose so far. The view is from its last, shaped like the frames."""
    width = min(max(2 * round(PANEL_PX / 2 * episode.intrinsics.width / episode.intrinsics.height), 16), 2048)
    view = make_renderer(backend, episode.scene, Intrinsics(width, PANEL_PX), True).rgb(path[-1])
    return np.hstack([view, _map(episode, path, caption)])


def _map(episode: Episode, path: Sequence[Pose], caption: str) -> Image:
    """Seen from above, with the start in the middle and its heading up. It shows no floor plan."""
    start, radius_m = episode.scene.camera_start, episode.told_radius_m
    level = start._replace(pitch_deg=0.0)
    reach_m = max(radius_m + 2 * RADIUS_SLACK_M, *(math.dist(p[:2], start[:2]) + 0.5 for p in path))
    px_per_m = PANEL_PX / 2 / reach_m
    image = np.full((PANEL_PX, PANEL_PX, 3), _PAPER, np.uint8)

    def spot(world_m: Sequence[float]) -> tuple[int, int]:
        forward, left, _ = level.to_camera(world_m[:3])
        return round(PANEL_PX / 2 - left * px_per_m), round(PANEL_PX / 2 - forward * px_per_m)

    def wedge(pose: Pose, length_px: float, colour: tuple[int, int, int]) -> None:
        angles = np.radians(pose.yaw_deg) + np.array([-0.5, 0.5]) * VERTICAL_FOV_RAD
        tips = pose.position + np.c_[np.cos(angles), np.sin(angles), [0, 0]] * length_px / px_per_m
        cv2.polylines(image, [np.array([spot(pose), *map(spot, tips)])], True, colour, 1, cv2.LINE_AA)

    ring_m = 10 ** max(math.ceil(math.log10(reach_m / 20)), 0)
    for ring in range(1, int(1.5 * reach_m / ring_m) + 1):
        cv2.circle(image, spot(start), round(ring * ring_m * px_per_m), _GRID, 1, cv2.LINE_AA)
    cv2.circle(image, spot(start), round(radius_m * px_per_m), _FRAME, 1, cv2.LINE_AA)
    for pose in episode.frames.values():
        wedge(pose, 10, _FRAME)
    cv2.polylines(image, [np.array([spot(pose) for pose in path])], False, _PATH, 1, cv2.LINE_AA)
    for xyz_m in episode.submissions.values():
        cv2.circle(image, spot(start.to_world(xyz_m).tolist()), 3, _SUBMISSION, -1, cv2.LINE_AA)
    wedge(path[-1], 28, _INK)

    submitted = f"{len(episode.submissions)} of {len(episode.scene.targets)} submitted"
    for text, row in ((caption, 18), (f"{submitted}, rings {ring_m} m apart", PANEL_PX - 10)):
        cv2.putText(image, text, (8, row), cv2.FONT_HERSHEY_SIMPLEX, 0.45, _INK, 1, cv2.LINE_AA)
    return image
