"""The pictures that `render()` returns: the live view beside the agent's own map, or the home from above."""

import math
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from scout_gym.render import make_renderer
from scout_gym.scenes.pictures.plan import floor_plan
from scout_gym.task.episode import Episode
from scout_gym.task.tools import RADIUS_SLACK_M
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics, Pose

PANEL_PX = 384
PLAN_PX = 512

_PAPER, _GRID, _INK = (24, 27, 33), (44, 49, 58), (214, 219, 228)
_PATH, _FRAME, _SUBMISSION = (96, 165, 250), (70, 100, 140), (251, 191, 36)
_ROUTE, _TARGET, _GUESS = (37, 99, 235), (22, 140, 70), (234, 88, 12)  # On the plan's light paper.
_CAPTION_PX = 32
_floor_plan = lru_cache(maxsize=32)(floor_plan)  # One for each env of a vector env that is being filmed.


def overview(episode: Episode, path: Sequence[Pose], caption: str, backend: str) -> Image:
    """`path` is every world pose so far. The view is from its last, shaped like the frames."""
    lens = episode.intrinsics
    width = min(max(2 * round(PANEL_PX / 2 * lens.width / lens.height), 16), 2048)
    panel = Intrinsics(width, PANEL_PX, lens.focal_px * PANEL_PX / lens.height)
    view = make_renderer(backend, episode.scene, panel, True).rgb(path[-1])
    return np.hstack([view, _map(episode, path, caption)])


def top_down(episode: Episode, path: Sequence[Pose], caption: str) -> Image:
    """The floor plan with the true boxes, under the path, the photos and the submissions."""
    scene, plan = episode.scene, _floor_plan(episode.scene, PLAN_PX, PLAN_PX - _CAPTION_PX)
    image = plan.image.copy()

    def spots(world_m: Array | Sequence[Sequence[float]]) -> Array:
        return np.rint(plan.pixels(world_m).clip(-1e5, 1e5)).astype(np.int32)

    def wedge(pose: Pose, length_px: float) -> Array:
        return spots([pose[:3], *_wedge_tips(pose, episode.intrinsics, length_px / plan.px_per_m)])

    for target in scene.targets:
        cv2.rectangle(image, *spots(target.box).tolist(), _TARGET, 1)
    cv2.polylines(image, [wedge(pose, 10) for pose in episode.frames.values()], True, _ROUTE, 1, cv2.LINE_AA)
    cv2.polylines(image, [spots([pose[:3] for pose in path])], False, _ROUTE, 2, cv2.LINE_AA)
    for xyz_m in episode.submissions.values():
        centre = spots(scene.camera_start.to_world(xyz_m)).tolist()
        cv2.circle(image, centre, 4, (255, 255, 255), -1, cv2.LINE_AA)
        cv2.circle(image, centre, 3, _GUESS, -1, cv2.LINE_AA)
    cv2.fillPoly(image, [wedge(path[-1], 26)], _ROUTE, cv2.LINE_AA)

    strip = np.full((_CAPTION_PX, PLAN_PX, 3), _PAPER, np.uint8)
    text = f"{caption}, {len(episode.submissions)} of {len(scene.targets)} submitted"
    cv2.putText(strip, text, (8, 21), cv2.FONT_HERSHEY_SIMPLEX, 0.5, _INK, 1, cv2.LINE_AA)
    return np.vstack([image, strip])


def _wedge_tips(pose: Pose, lens: Intrinsics, length_m: float) -> Array:
    """(2, 3) world points, at the two sides of what a camera sees."""
    angles = np.radians(pose.yaw_deg) + np.array([-1, 1]) * math.atan(lens.width / 2 / lens.focal_px)
    return pose.position + np.c_[np.cos(angles), np.sin(angles), [0, 0]] * length_m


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
        tips = _wedge_tips(pose, episode.intrinsics, length_px / px_per_m)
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
