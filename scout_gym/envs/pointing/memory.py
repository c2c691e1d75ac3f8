"""From pointing actions to tool calls, and from their results to observations.

All of it is worked out from the agent's own actions and the tools' results, so no ground truth can reach a
policy. Places are kept in the task frame. Bearings and heights are level, as a person would take them.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from scout_gym.envs.observations import LIMIT_M, Memory, Observation
from scout_gym.envs.pointing import actions as act
from scout_gym.envs.pointing.actions import NO_ENTITY, PointingAction
from scout_gym.envs.pointing.observations import KEPT_MARKS, SHARED_KEYS
from scout_gym.envs.pointing.observations import EntityColumn as Column
from scout_gym.task.calls import Json, Refusal, ToolCall, ToolResult, frame_name
from scout_gym.task.tools import TOOL_NAMES
from scout_gym.task.triangulation import MIN_BASELINE_M
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import NEAR_M, START_PITCH_DEG, Pose

GUESSED_DEPTH_M = 1.5  # Of an entity that has a mark and no estimate: about that of the nearest objects.
_FAR_OFF_SIDES = 4  # An anchor's pixel is clipped to this many photos' widths from the middle.


class Mark(NamedTuple):
    frame: str
    pixel_xy: tuple[float, float]
    origin_m: Array
    direction: Array


@dataclass
class _Marking:
    """An entity's marks since its last restart, and what has come of them."""

    first: Mark
    marks: deque[Mark] = field(default_factory=lambda: deque(maxlen=KEPT_MARKS))
    estimate_m: Array | None = None
    untriangulated: bool = True


def _level_to_task(start_pitch_deg: float) -> Array:
    return Pose(0, 0, 0, 0, start_pitch_deg).camera_to_world.T


class PointingMemory(Memory):
    """An entity's anchor is its estimate, or else a point on the ray of its newest mark."""

    def __init__(
        self,
        listing: Json,
        start_image: Image,
        start_pose: Json,
        category_codes: Sequence[int],
        max_targets: int,
        max_steps: int,
    ) -> None:
        super().__init__(listing, start_image, start_pose, category_codes, max_targets, 1)
        self.attempts: dict[int, _Marking] = {}
        """By slot, which is an action's entity less 1."""
        self._max_steps = max_steps
        self._camera = self._photo = start_pose
        self._frame = frame_name(0)
        self._lens: Json = {}
        # The published start's tilt is assumed until a turn has shown the vertical.
        self._level_to_task, self._knows_vertical = _level_to_task(START_PITCH_DEG), False

        self._table = np.zeros((max_targets, len(Column)), np.float32)
        self._table[: len(self.ids), Column.LISTED] = 1
        self._marks = np.zeros((max_targets, KEPT_MARKS, 7), np.float32)
        self._anchors_m, self._has_baseline = np.zeros((max_targets, 3)), np.zeros(max_targets, bool)
        self._photo_is_current = self._at_station = True
        self._station, self._view = (0, 0), (0, act.PITCHES_DEG.index(-15))
        self._tools = deque([-1, -1], maxlen=2)

    # Actions to calls.

    def call_for(self, action: PointingAction) -> ToolCall:
        """Raises Refusal if the action names something that is not there."""
        arguments: Json = {}
        if action.tool == act.MARK:
            self._slot(action)
        elif action.tool == act.PLACE:
            arguments = dict(zip("xyz", self._place_m(action).tolist(), strict=True))
        elif action.tool == act.MOVE:
            arguments = {name: act.STEPS_M[getattr(action, name)] for name in ("forward", "right", "up")}
        elif action.tool == act.ROTATE:
            arguments = self._turn(action)
        elif action.tool == act.TRIANGULATE:
            slot = self._marked_slot(action)
            marks = list(self.attempts[slot].marks)[-act.MARK_COUNTS[action.marks] :]
            seen = [{"frame": mark.frame, "pixel_xy": list(mark.pixel_xy)} for mark in marks]
            arguments = {"id": self.ids[slot], "observations": seen}
        elif action.tool == act.SUBMIT:
            slot = self._marked_slot(action)
            if (estimate_m := self.attempts[slot].estimate_m) is None:
                raise Refusal(
                    f"{self.ids[slot]!r} has not been triangulated, so there is no point to submit."
                )
            offset_m = [act.OFFSETS_M[n] for n in (action.offset_x, action.offset_y, action.offset_z)]
            xyz_m = (estimate_m + self._level_to_task @ offset_m).tolist()
            arguments = {"predictions": [{"id": self.ids[slot], "xyz_m": xyz_m}]}
        return ToolCall(TOOL_NAMES[action.tool], arguments)

    def _slot(self, action: PointingAction) -> int:
        if not 1 <= action.entity <= len(self.ids):
            raise Refusal(f"This action needs an entity from 1 to {len(self.ids)}, not {action.entity}.")
        return action.entity - 1

    def _marked_slot(self, action: PointingAction) -> int:
        if (slot := self._slot(action)) not in self.attempts:
            raise Refusal(f"{self.ids[slot]!r} has no mark yet. Point at it in a photo first.")
        return slot

    def _place_m(self, action: PointingAction) -> Array:
        """Bearing 0 is the start's heading or, from an entity, the side from which it was first marked."""
        anchor_m, bearing_deg = np.zeros(3), float(act.HEADINGS_DEG[action.bearing])
        if action.entity != NO_ENTITY:
            slot = self._marked_slot(action)
            anchor_m = self._anchors_m[slot]
            bearing_deg += self._angles_deg(-self.attempts[slot].first.direction)[0]
        away = Pose(0, 0, 0, bearing_deg, act.ELEVATIONS_DEG[action.elevation]).axes()[0]
        return anchor_m + act.DISTANCES_M[action.distance] * (self._level_to_task @ away)

    def _turn(self, action: PointingAction) -> Json:
        goal: tuple[float, float] = act.HEADINGS_DEG[action.heading], act.PITCHES_DEG[action.pitch]
        if action.entity != NO_ENTITY:
            goal = self._angles_deg(self._anchors_m[self._marked_slot(action)] - self._camera["xyz_m"])
        yaw_deg, pitch_deg = self._angles_deg([row[0] for row in self._camera["camera_to_task_rotation"]])
        return {"yaw_deg": math.remainder(goal[0] - yaw_deg, 360), "pitch_deg": goal[1] - pitch_deg}

    def _angles_deg(self, direction: Any) -> tuple[float, float]:
        """The level heading and the pitch of a direction in the task frame."""
        x, y, z = (direction @ self._level_to_task).tolist()
        return math.degrees(math.atan2(y, x)), math.degrees(math.atan2(z, math.hypot(x, y)))

    # Results.

    def note(self, name: str, result: ToolResult) -> None:
        """Take in the result of a call that was not refused, whether an action or a `ToolCall` made it."""
        super().note(name, result)
        data = result.data
        if name == "get_camera_intrinsics":
            self._lens = data
        elif name == "capture_image":
            self._frame, self._photo, self._photo_is_current = data["frame"], data["pose"], True
            self._table[list(self.attempts), Column.PHOTOS_SINCE_MARK] += 1
            self._project_anchors()
        elif name == "triangulate_observations" and self.slots.get(data["id"]) in self.attempts:
            slot = self.slots[data["id"]]
            self.attempts[slot].estimate_m = self._anchors_m[slot] = np.array(data["xyz_m"])
            figures = 1, *data["xyz_m"], data["ray_rms_m"], data["max_parallax_deg"]
            self._table[slot, Column.ESTIMATED : Column.PARALLAX_DEG + 1] = figures
            self._table[slot, Column.ESTIMATE_SUBMITTED] = 0
            self._project_anchors()
        elif name in ("set_camera_position", "move_camera", "rotate_camera"):
            self._camera, self._photo_is_current = data, False
            self._at_station &= name == "rotate_camera"
            # The camera never rolls, so its left is level. After a turn, that gives the vertical.
            (_, left_x, _), _, (_, left_z, _) = data["camera_to_task_rotation"]
            if not self._knows_vertical and left_x and math.hypot(left_x, left_z) > 0.2:
                self._level_to_task = _level_to_task(math.degrees(math.atan(-left_z / left_x)))
                self._knows_vertical = True

    def note_action(self, action: PointingAction, result: ToolResult) -> None:
        """After `note`, and for a refused call too."""
        slot, table = action.entity - 1, self._table
        self._tools.append(action.tool)
        if action.tool == act.MARK and not result.refused:
            self._mark(slot, action)
        if action.tool in (act.MARK, act.PLACE, act.ROTATE, act.TRIANGULATE, act.SUBMIT):
            table[:, Column.IN_FOCUS] = 0
            if slot in self.attempts:
                table[slot, Column.IN_FOCUS] = 1
        if action.tool in (act.PLACE, act.MOVE):
            table[:, Column.VIEWPOINTS] += table[:, Column.IN_FOCUS]
        if action.tool == act.TRIANGULATE and slot in self.attempts:
            self.attempts[slot].untriangulated = False
        elif action.tool == act.SUBMIT and not result.refused:
            table[slot, Column.ESTIMATE_SUBMITTED] = 1  # Even if it was rejected, as it would be again.
        elif action.tool == act.PLACE and action.entity == NO_ENTITY:
            self._station, self._at_station = (action.bearing, action.distance), True
        elif action.tool == act.ROTATE and action.entity == NO_ENTITY:
            self._view = action.heading, action.pitch

    def _mark(self, slot: int, action: PointingAction) -> None:
        (u, v), lens, row = (action.u + 0.5, action.v + 0.5), self._lens, self._table[slot]
        ray = np.array(self._photo["camera_to_task_rotation"]) @ (lens["fx"], lens["cx"] - u, lens["cy"] - v)
        mark = Mark(self._frame, (u, v), np.array(self._photo["xyz_m"]), ray / np.linalg.norm(ray))
        if action.restart or slot not in self.attempts:
            self.attempts[slot] = _Marking(mark)
            row[Column.ATTEMPTS] += 1
            row[Column.MARKS : Column.PARALLAX_DEG + 1] = row[Column.ESTIMATE_SUBMITTED] = 0
        attempt = self.attempts[slot]
        if attempt.marks and attempt.marks[-1].frame == mark.frame:  # A photo holds one mark of an entity.
            attempt.marks.pop()
            row[Column.MARKS] -= 1
        attempt.marks.append(mark)
        attempt.untriangulated = True
        row[Column.MARKS] += 1
        row[Column.PHOTOS_SINCE_MARK] = 0
        self._marks[slot] = 0
        for age, kept in enumerate(reversed(attempt.marks)):
            self._marks[slot, age] = 1, *kept.origin_m, *kept.direction
        gaps_m = (math.dist(mark.origin_m, kept.origin_m) for kept in attempt.marks)
        self._has_baseline[slot] = max(gaps_m) >= MIN_BASELINE_M
        if attempt.estimate_m is None:
            self._anchors_m[slot] = mark.origin_m + GUESSED_DEPTH_M * mark.direction
        self._project_anchors()

    def _project_anchors(self) -> None:
        """Into the latest photo."""
        if not (slots := list(self.attempts)):
            return
        lens, anchors_m = self._lens, self._anchors_m[slots]
        seen_m = (anchors_m - self._photo["xyz_m"]) @ self._photo["camera_to_task_rotation"]
        reach_px = _FAR_OFF_SIDES * lens["width"]
        off_px = (lens["fx"] * seen_m[:, 1:] / seen_m[:, :1].clip(min=NEAR_M)).clip(-reach_px, reach_px)
        self._table[slots, Column.ANCHOR_AHEAD :] = np.column_stack(
            [
                seen_m[:, 0] > NEAR_M,
                (lens["cx"], lens["cy"]) - off_px,
                np.linalg.norm(seen_m, axis=1),
                anchors_m @ self._level_to_task[:, 2],
            ]
        )

    # Observations.

    def allowed(self) -> Array:
        """(tools, 1 + max_targets) whether a tool is of any use with no entity, and with each entity."""
        table = self._table
        allowed = np.zeros((len(TOOL_NAMES), 1 + len(table)), bool)
        allowed[[act.GET_POSE, act.PLACE, act.MOVE, act.ROTATE, act.LIST], NO_ENTITY] = True
        allowed[act.CAPTURE, NO_ENTITY] = not self._photo_is_current
        allowed[act.FINISH, NO_ENTITY] = self._submissions[:, 0].any()
        marked = table[:, Column.MARKS] > 0
        allowed[act.MARK, 1:] = np.where(marked, table[:, Column.PHOTOS_SINCE_MARK], table[:, Column.LISTED])
        allowed[act.PLACE, 1:] = allowed[act.ROTATE, 1:] = marked
        for slot, attempt in self.attempts.items():
            allowed[act.TRIANGULATE, 1 + slot] = attempt.untriangulated and self._has_baseline[slot]
        allowed[act.SUBMIT, 1:] = table[:, Column.ESTIMATED] > table[:, Column.ESTIMATE_SUBMITTED]
        return allowed

    def observe(self, tool: str, failed: bool, steps_left: float, share_frame: bool) -> Observation:
        usual = super().observe(tool, failed, steps_left, share_frame)
        self._table[:, Column.SUBMITTED] = self._submissions[:, 0]
        flags = self._photo_is_current, self._at_station
        status = round(steps_left * self._max_steps), *flags, *self._station, *self._view, self._tools[0]
        tables = {"entities": self._table, "marks": self._marks, "status": np.array(status, np.float32)}
        return (
            {key: usual[key] for key in SHARED_KEYS}
            | {key: numbers.ravel().clip(-LIMIT_M, LIMIT_M) for key, numbers in tables.items()}
            | {"action_mask": self.allowed().ravel().astype(np.int8)}
        )
