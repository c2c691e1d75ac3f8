"""One attempt at one scene. Every env, agent loop and server is an adapter on this class."""

import math
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np

from scout_gym.errors import SceneError, ScoutError, did_you_mean
from scout_gym.render import make_renderer
from scout_gym.render.rasterizer import FrameQueue
from scout_gym.task import scoring
from scout_gym.task.calls import Json, Refusal, ToolResult, brief, checked_arguments, frame_name, refusal
from scout_gym.task.collisions import stopping_place
from scout_gym.task.conditions import PUBLISHED, Conditions, carried, open_category
from scout_gym.task.tools import MAX_MOVE_M, MAX_TURN_DEG, RADIUS_SLACK_M, TOOL_NAMES
from scout_gym.task.triangulation import ROUNDING_M, triangulate
from scout_gym.world.arrays import Image, Vec3
from scout_gym.world.camera import FAR_M, NEAR_M, Intrinsics, Pose, Resolution, camera_axes, clamp_pitch
from scout_gym.world.limits import MAX_CAPTURES
from scout_gym.world.scene import Scene

_NO_ARGUMENTS: Any = object()
_METHODS = {name: sys.intern("_" + name) for name in TOOL_NAMES}


class Episode:
    """The ten tools on a scene.

    Give agents the results of `call` and nothing else: `scene` and `score` are ground truth.
    An episode can be pickled or deep-copied at any point, and goes on identically.

    Args:
        scene: from `load_scene`.
        resolution: the side of a square frame, or (width, height), in pixels.
        backend: the renderer, "raster" or "habitat".
        antialias: average four samples a pixel.
        conditions: what makes the task harder than the published one; nothing by default.
        seed: of the pose noise and the drift.
        fov_deg: the vertical field of view, from 10 to 150; by default the published 57.3.
    """

    def __init__(
        self,
        scene: Scene,
        resolution: Resolution = 512,
        *,
        backend: str = "raster",
        antialias: bool = True,
        conditions: Conditions = PUBLISHED,
        seed: int = 0,
        fov_deg: float | None = None,
    ) -> None:
        if not isinstance(scene, Scene):
            raise ScoutError(f"An Episode needs a Scene, not {brief(scene)}. Call load_scene first.")
        if not scene.targets:
            raise SceneError(f"{scene.name} has no targets, so there is nothing to map.")
        if not isinstance(conditions, Conditions):
            raise ScoutError(f"conditions must be a scout_gym.Conditions, not {brief(conditions)}.")
        self.scene, self.conditions = scene, conditions
        self.told_radius_m = conditions.told_radius_m(scene.target_radius_m)
        self.intrinsics = Intrinsics.of(resolution, fov_deg)
        self.renderer = make_renderer(backend, scene, self.intrinsics, antialias)
        self.finished = False
        self._pose = self._told_pose = scene.camera_start  # The start defines the frame, so it has no error.
        self._odometry, self._path_left_m = self._pose, conditions.max_path_m
        self._noise = np.random.default_rng(seed) if conditions.noisy else None
        self._reporter = _PoseReporter(scene.camera_start)
        self._frames = {frame_name(0): self._pose}  # Poses, not pixels: a frame can be drawn again.
        self._told_frames = dict(self._frames)
        self._described: dict[str, Json] = {}  # Of those, the ones that a ray has needed.
        self._names = frozenset(t.category if conditions.open_list else t.id for t in scene.targets)
        self._submissions: dict[str, Vec3] = {}

    def call(self, name: str, arguments: Any = _NO_ARGUMENTS) -> ToolResult:
        """Run a tool. Whatever is passed, this returns; a refusal changes nothing."""
        return self.call_with(name, arguments, None)

    def call_with(self, name: str, arguments: Any, queue: FrameQueue | None) -> ToolResult:
        """`call`, for a vector env. With a queue, a photo may be blank until that is drawn."""
        try:
            if self.finished:
                raise Refusal("The task is over: finish_mapping has been called.")
            checked = checked_arguments(name, {} if arguments is _NO_ARGUMENTS else arguments)
            data = getattr(self, _METHODS[name])(**checked)
        except Refusal as cause:
            return refusal(str(cause))
        if name != "capture_image":
            return ToolResult(data, None)
        renderer, pose = self.renderer, self._pose
        image = renderer.rgb(pose) if queue is None else queue.rgb(renderer, pose)
        # Only now, so that a renderer's failure uses up no frame.
        self._frames[data["frame"]], self._told_frames[data["frame"]] = pose, self._told_pose
        return ToolResult(data, image)

    def score(self) -> dict[str, Any]:
        """The figures for what has been submitted so far. For harnesses, never for agents."""
        return {**scoring.figures(scoring.tally(self.answer, self._submissions)), "finished": self.finished}

    @property
    def start_image(self) -> Image:
        """Frame 0, as a (height, width, 3) uint8 RGB array."""
        return self.renderer.rgb(self.scene.camera_start)

    @property
    def start_pose(self) -> Json:
        """Frame 0's pose, as the tools report it."""
        return self._reporter.describe(self.scene.camera_start)

    @property
    def world_pose(self) -> Pose:
        return self._pose

    @property
    def frames(self) -> Mapping[str, Pose]:
        """Each frame's world pose, by name, oldest first."""
        return MappingProxyType(self._frames)

    @property
    def submissions(self) -> Mapping[str, Vec3]:
        return MappingProxyType(self._submissions)

    @cached_property
    def answer(self) -> scoring.Answer:
        return scoring.Answer.of(self.scene, self.conditions.open_list)

    # The tools. Their arguments have been checked against the schemas in `tools.py`.

    def _get_camera_pose(self) -> Json:
        return self._reporter.describe(self._told_pose)

    def _get_camera_intrinsics(self) -> Json:
        width, height, focal = self.intrinsics.width, self.intrinsics.height, self.intrinsics.focal_px
        cx, cy = width / 2, height / 2
        matrix = [[focal, 0.0, cx], [0.0, focal, cy], [0.0, 0.0, 1.0]]
        lens = {"K": matrix, "fx": focal, "fy": focal, "cx": cx, "cy": cy}
        return {"width": width, "height": height, **lens, "near_m": NEAR_M, "far_m": FAR_M}

    def _set_camera_position(self, x: float, y: float, z: float) -> Json:
        goal = self._reporter.to_world(x, y, z)
        # Going to the true point would hand the agent a perfect fix.
        return self._go_to(*(carried(goal, self._odometry, self._pose) if self.conditions.drifts else goal))

    def _move_camera(self, forward: float, right: float, up: float) -> Json:
        length_m = math.hypot(forward, right, up)
        if length_m > MAX_MOVE_M + ROUNDING_M:
            raise Refusal(
                f"That step is {length_m:.4g} m long, and the limit is {MAX_MOVE_M:g} m. "
                "Take several steps, or use set_camera_position."
            )
        x, y, z, yaw_deg, _ = self._pose
        cos, sin = math.cos(math.radians(yaw_deg)), math.sin(math.radians(yaw_deg))
        return self._go_to(x + forward * cos + right * sin, y + forward * sin - right * cos, z + up)

    def _rotate_camera(self, yaw_deg: float, pitch_deg: float) -> Json:
        if abs(yaw_deg) > MAX_TURN_DEG or abs(pitch_deg) > MAX_TURN_DEG:
            raise Refusal(f"yaw_deg and pitch_deg must each be from -{MAX_TURN_DEG:g} to {MAX_TURN_DEG:g}.")
        x, y, z, yaw, pitch = self._pose
        return self._take(Pose(x, y, z, math.remainder(yaw + yaw_deg, 360), clamp_pitch(pitch + pitch_deg)))

    def _capture_image(self) -> Json:
        budget = self.conditions.max_photos
        most = MAX_CAPTURES if budget is None else int(budget)
        if (left := most - len(self._frames)) < 0:
            raise Refusal(f"You have used all {most:,} captures. Work from the frames that you have.")
        name = frame_name(len(self._frames))
        size, pose = self.intrinsics, self._reporter.describe(self._told_pose)
        result = {"frame": name, "width": size.width, "height": size.height, "pose": pose}
        return result if budget is None else result | {"photos_left": left}

    def _list_entities(self) -> Json:
        if self.conditions.open_list:
            return {"categories": sorted(self._names), "target_radius_m": self.told_radius_m}
        entities = [{"id": t.id, "category": t.category, "group": t.group} for t in self.scene.targets]
        return {"entities": entities, "count": len(entities), "target_radius_m": self.told_radius_m}

    def _triangulate_observations(self, id: str, observations: list[Json]) -> Json:
        if not self._is_id(id):
            if self.conditions.open_list:
                raise Refusal(
                    f"{brief(id)} is no id. Use a listed category and a number, such as {min(self._names)}_1."
                )
            hint = did_you_mean(id, sorted(self._names))
            raise Refusal(f"There is no entity {brief(id)}.{hint} list_entities gives the ids.")
        rays = [self.ray(seen["frame"], seen["pixel_xy"]) for seen in observations]
        fix = triangulate(*zip(*rays, strict=True))
        return {
            "id": id,
            "xyz_m": list(fix.point),
            "ray_rms_m": fix.ray_rms_m,
            "ray_distances_m": fix.ray_distances_m,
            "max_parallax_deg": fix.max_parallax_deg,
            "caution": fix.caution(self.told_radius_m),
            "observation_count": len(observations),
        }

    def _submit_positions(self, predictions: list[Json]) -> Json:
        radius_m = self.told_radius_m
        latest, unknown, outside = {entry["id"]: entry["xyz_m"] for entry in predictions}, [], []
        for id, (x, y, z) in latest.items():
            if not self._is_id(id):
                unknown.append(id)
            elif math.hypot(x, y, z) > radius_m + RADIUS_SLACK_M:
                outside.append(id)
            else:
                self._submissions[id] = x, y, z
        return {
            "accepted": len(latest) - len(unknown) - len(outside),
            "rejected_unknown_ids": unknown,
            "rejected_outside_radius": outside,
            "target_radius_m": radius_m,
            "submitted_total": len(self._submissions),
            "entity_total": self._told_total,
        }

    def _finish_mapping(self) -> Json:
        self.finished = True
        return {"finished": True, "submitted": len(self._submissions), "total": self._told_total}

    def _is_id(self, id: str) -> bool:
        return (open_category(id) if self.conditions.open_list else id) in self._names

    @property
    def _told_total(self) -> int | None:
        return None if self.conditions.open_list else len(self._names)

    # Geometry. Poses are kept in the world frame and reported in the task frame.

    def ray(self, frame: str, pixel_xy: Sequence[float]) -> tuple[Vec3, Vec3]:
        """The origin and unit direction of a pixel's ray in the task frame. Raises Refusal."""
        if frame not in self._frames:
            span = f"{frame_name(0)} to {frame_name(len(self._frames) - 1)}"
            raise Refusal(f"There is no frame {brief(frame)}; you have {span}.")
        (u, v), size = pixel_xy, self.intrinsics
        if not (0 <= u < size.width and 0 <= v < size.height):
            raise Refusal(
                f"Pixel [{u:g}, {v:g}] is outside {frame}: 0 <= u < {size.width} and 0 <= v < {size.height}."
            )
        if frame not in self._described:
            self._described[frame] = self._reporter.describe(self._told_frames[frame])
        pose = self._described[frame]
        (x, y, z), ((a, b, c), (d, e, f), (g, h, i)) = pose["xyz_m"], pose["camera_to_task_rotation"]
        w, u, v = size.focal_px, size.width / 2 - u, size.height / 2 - v
        length = math.hypot(w, u, v)
        w, u, v = w / length, u / length, v / length
        return (x, y, z), (a * w + b * u + c * v, d * w + e * u + f * v, g * w + h * u + i * v)

    def _go_to(self, x: float, y: float, z: float) -> Json:
        pose, conditions, left_m = self._pose, self.conditions, self._path_left_m
        self._check_bound(x, y, z)
        if left_m == 0:
            raise Refusal(f"You have travelled all {conditions.max_path_m:g} m. You can still turn and look.")
        top_m = (
            math.inf if conditions.max_rise_m is None else self.scene.camera_start.z + conditions.max_rise_m
        )
        place = x, y, min(z, top_m)
        stop = stopping_place(self.scene, pose[:3], place) if conditions.collisions else None
        place = stop or place
        if left_m is not None:
            path_m = math.dist(pose[:3], place)
            if path_m > left_m:
                x, y, z = (a + (b - a) * left_m / path_m for a, b in zip(pose[:3], place, strict=True))
                place, stop = (x, y, z), None
            self._path_left_m = max(left_m - path_m, 0.0)
        result = self._take(Pose(*place, pose.yaw_deg, pose.pitch_deg))
        if conditions.collisions or top_m < math.inf:
            result["collided"] = stop is not None or z > top_m + ROUNDING_M
        if self._path_left_m is not None:
            result["path_left_m"] = round(self._path_left_m, 2)
        return result

    def _check_bound(self, x: float, y: float, z: float) -> None:
        scene = self.scene
        if scene.reach_m is None:
            bound_m = scene.world_bound_m
            if not (abs(x) <= bound_m and abs(y) <= bound_m and abs(z) <= bound_m):
                raise Refusal(
                    f"That place is out of bounds: world coordinates stay within +-{bound_m:g} m. "
                    "Stay nearer the start."
                )
        elif not math.dist((x, y, z), scene.camera_start[:3]) <= scene.reach_m:
            raise Refusal(f"That place is out of bounds. Stay within {scene.reach_m:g} m of the start.")

    def _take(self, pose: Pose) -> Json:
        """The error is drawn once for each motion, so asking again cannot average it away."""
        told, conditions = pose, self.conditions
        if self._noise is not None:
            if conditions.drifts:
                told = self._odometry = conditions.drifted(self._odometry, self._pose, pose, self._noise)
            if conditions.jitters:
                told = conditions.disturbed(told, self._noise)
        self._pose, self._told_pose = pose, told
        return self._reporter.describe(told)


class _PoseReporter:
    """Poses as the tools report them: in the task frame, which is the start camera's.

    This runs on most steps, so it is written out in plain floats: on 3x3 matrices NumPy is ten times slower.
    It keeps the last rotation that it worked out, since a move or a capture reports it again.
    """

    def __init__(self, start: Pose) -> None:
        self._origin, self._axes = (start.x, start.y, start.z), start.axes()
        self._yaw_deg = self._pitch_deg = math.nan
        self._rotation: tuple[Vec3, Vec3, Vec3] = self._axes

    def to_world(self, x: float, y: float, z: float) -> Vec3:
        (ox, oy, oz), ((ax, ay, az), (bx, by, bz), (cx, cy, cz)) = self._origin, self._axes
        return ox + x * ax + y * bx + z * cx, oy + x * ay + y * by + z * cy, oz + x * az + y * bz + z * cz

    def describe(self, pose: Pose) -> Json:
        """Every list in the result is new, so an agent may change it."""
        x, y, z, yaw_deg, pitch_deg = pose
        (ox, oy, oz), ((ax, ay, az), (bx, by, bz), (cx, cy, cz)) = self._origin, self._axes
        if yaw_deg != self._yaw_deg or pitch_deg != self._pitch_deg:
            (fx, fy, fz), (lx, ly, _), (ux, uy, uz) = camera_axes(yaw_deg, pitch_deg)
            self._rotation = (
                (ax * fx + ay * fy + az * fz, ax * lx + ay * ly, ax * ux + ay * uy + az * uz),
                (bx * fx + by * fy + bz * fz, bx * lx + by * ly, bx * ux + by * uy + bz * uz),
                (cx * fx + cy * fy + cz * fz, cx * lx + cy * ly, cx * ux + cy * uy + cz * uz),
            )
            self._yaw_deg, self._pitch_deg = yaw_deg, pitch_deg
        first, second, third = self._rotation
        x, y, z = x - ox, y - oy, z - oz
        return {
            "xyz_m": [ax * x + ay * y + az * z, bx * x + by * y + bz * z, cx * x + cy * y + cz * z],
            "camera_to_task_rotation": [[*first], [*second], [*third]],
            "axes": "+x forward, +y left, +z up, of the start camera",
            "units": "metres",
        }
