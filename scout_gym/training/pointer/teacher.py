"""A privileged teacher for pointing mode. It knows where each object is in the latest photo, and no more.

It scans from a station until it sees an entity, marks it, steps aside and marks it again. It then circles
the estimate, marking it from close by, submits, and returns to the scan. It does not use its knowledge to
search, since a student could not copy that. Its choice depends on the observation and the photo's truth
alone, so it can say what to do in any state that a student reaches.
"""

import math
from typing import NamedTuple

import numpy as np

from scout_gym.envs.observations import Observation
from scout_gym.envs.pointing import actions as act
from scout_gym.envs.pointing.actions import PointingAction as Action
from scout_gym.envs.pointing.observations import EntityColumn as Column
from scout_gym.envs.pointing.observations import StatusColumn as Status
from scout_gym.errors import ScoutError
from scout_gym.task.episode import Episode
from scout_gym.world.arrays import Array

# Chosen by hand, on `train` homes. Lengths in pixels are for a photo 128 px high.
_VIEWS = [
    (act.HEADINGS_DEG.index(heading), act.PITCHES_DEG.index(pitch))
    for pitch, apart in ((-15, 45), (-60, 60), (30, 45))
    for heading in range(0, 360, apart)
]
_STATION_BEARINGS = [act.HEADINGS_DEG.index(deg) for deg in (0, 90, 180, 270, 45, 135, 225, 315)]
_STATION_SHARE, _STATION_MOST_M = 0.6, 2.8  # A station's distance, as a share of the target radius.
_VIEWPOINTS = (30, False), (-45, False), (45, False), (0, True), (-15, False), (-75, False), (75, False)
"""The bearing of each in turn, and whether it is steep."""
_SIDESTEPS_M = 0.3, -0.55
_CLOSE_SPAN_PX, _APPROACH, _FARTHEST_M = (
    64,
    0.45,
    2.0,
)  # The wanted diagonal; the least share of the distance.
_HIGH_M = 0.3  # Above the start, an object is looked at from below.
_MARKS_BY_STEPS = (40, 6), (20, 4), (0, 3)  # With so many steps left for each entity, so many marks.
_RESIDUAL_SHARE = 0.03  # Of the distance. Past it, a mark was wide, and more are made.
_LEAST_PIXELS, _MOST_ATTEMPTS = 20, 4
_ELSEWHERE_PX = 48, 24  # An object's edge so far from the anchor, guessed or estimated, is another object's.


class _Sighting(NamedTuple):
    target: int
    pixel_xy: Array
    span_px: float


class PointingTeacher:
    """From an observation of `episode` to an action."""

    def __init__(self, episode: Episode) -> None:
        if episode.conditions.open_list:
            raise ScoutError("The teacher needs the list's ids, so it cannot play with open_list.")
        self._episode, self._groups = episode, np.array(episode.answer.groups)
        self._instances = np.flatnonzero([instance.role == "target" for instance in episode.scene.instances])
        self._centres_m = episode.answer.boxes.mean(axis=1)
        self._diagonals_m = np.linalg.norm(np.ptp(episode.answer.boxes, axis=1), axis=1)
        self._zoom, self._frames = episode.intrinsics.height / 128, 0

    def __call__(self, observation: Observation) -> Array:
        self._table = observation["entities"].reshape(-1, len(Column))[: len(self._groups)]
        self._status, self._radius_m = observation["status"], float(observation["target_radius"][0])
        self._allowed = observation["action_mask"].reshape(act.FINISH + 1, -1) > 0
        called = np.flatnonzero(observation["last_call"][:-1])
        self._last = int(called[0]) if len(called) else None
        if self._last is None or self._last == act.LIST:  # It opens as the task's prompt suggests.
            return np.array(Action(act.LIST if self._last is None else act.GET_POSE))
        busy = np.flatnonzero(self._table[:, Column.IN_FOCUS] > self._table[:, Column.ESTIMATE_SUBMITTED])
        return np.array((self._pursue(int(busy[0])) if len(busy) else None) or self._search())

    # One entity.

    def _pursue(self, slot: int) -> Action | None:
        """None gives the attempt up."""
        row, entity = self._table[slot], slot + 1
        if self._last in (act.PLACE, act.MOVE):
            return Action(act.ROTATE, entity)
        if not self._status[Status.PHOTO_IS_CURRENT]:
            return Action(act.CAPTURE)
        if self._allowed[act.MARK, entity] and (mark := self._next_mark(slot)):
            return mark
        if self._allowed[act.TRIANGULATE, entity]:
            return Action(act.TRIANGULATE, entity, marks=act.MARK_COUNTS.index(3))
        tried, marks, misses = (
            int(row[n]) for n in (Column.VIEWPOINTS, Column.MARKS, Column.PHOTOS_SINCE_MARK)
        )
        if not row[Column.ESTIMATED]:
            hopeless = marks > 1 or tried >= len(_SIDESTEPS_M)
            return None if hopeless else Action(act.MOVE, right=act.STEPS_M.index(_SIDESTEPS_M[tried]))
        if marks == 2 and misses >= 3:
            return None
        steps_each = self._status[Status.STEPS_LEFT] / max((1 - self._table[:, Column.SUBMITTED]).sum(), 1)
        wanted = next(count for steps, count in _MARKS_BY_STEPS if steps_each >= steps)
        agree = row[Column.RESIDUAL_M] <= _RESIDUAL_SHARE * row[Column.ANCHOR_DISTANCE_M]
        if (marks >= wanted and agree) or tried > len(_VIEWPOINTS):
            return Action(act.SUBMIT, entity)
        return self._viewpoint(slot, *_VIEWPOINTS[tried - 1])

    def _next_mark(self, slot: int) -> Action | None:
        row = self._table[slot]
        anchor_px = row[Column.ANCHOR_U : Column.ANCHOR_V + 1]
        seen = min(self._free_sightings(slot), key=lambda s: math.dist(s.pixel_xy, anchor_px), default=None)
        if seen is None:
            return None
        gap_px = math.dist(seen.pixel_xy, anchor_px) - seen.span_px / 2
        elsewhere = gap_px > self._zoom * _ELSEWHERE_PX[int(row[Column.ESTIMATED])]
        return None if elsewhere and row[Column.ATTEMPTS] >= _MOST_ATTEMPTS else _mark(slot, seen, elsewhere)

    def _viewpoint(self, slot: int, bearing_deg: int, steep: bool) -> Action:
        row = self._table[slot]
        framed_m = self._diagonals_m[slot] * self._episode.intrinsics.focal_px / (self._zoom * _CLOSE_SPAN_PX)
        distance_m = min(max(framed_m, _APPROACH * row[Column.ANCHOR_DISTANCE_M]), _FARTHEST_M)
        elevation_deg = (60 if distance_m < 1.2 else 30) if steep else 15
        if row[Column.ANCHOR_HEIGHT_M] > _HIGH_M:
            elevation_deg = -30 if steep else 0
        bearing, elevation = (
            act.HEADINGS_DEG.index(bearing_deg % 360),
            act.ELEVATIONS_DEG.index(elevation_deg),
        )
        return Action(
            act.PLACE, slot + 1, bearing=bearing, elevation=elevation, distance=_nearest(distance_m)
        )

    # Between entities.

    def _search(self) -> Action:
        table, status = self._table, self._status
        open_slots = (table[:, Column.SUBMITTED] == 0) & (table[:, Column.ATTEMPTS] < _MOST_ATTEMPTS)
        can_finish = self._allowed[act.FINISH, act.NO_ENTITY]
        if can_finish and not open_slots.any():
            return Action(act.FINISH)
        if status[Status.PHOTO_IS_CURRENT]:
            slots = np.flatnonzero(open_slots & self._allowed[act.MARK, 1 : 1 + len(table)]).tolist()
            if found := [(slot, seen) for slot in slots for seen in self._free_sightings(slot)]:
                return _mark(*max(found, key=lambda pair: (pair[1].span_px, pair[0] == pair[1].target)), True)
        elif self._last != act.PLACE:
            return Action(act.CAPTURE)

        bearing, distance, *view = status[Status.STATION_BEARING : Status.VIEW_PITCH + 1].astype(int).tolist()
        if not status[Status.AT_STATION] or table[:, Column.IN_FOCUS].any():
            return Action(act.PLACE, bearing=bearing, distance=distance)
        place = _VIEWS.index(tuple(view)) if tuple(view) in _VIEWS else 0
        if self._last != act.PLACE and place == len(_VIEWS) - 1:
            later = _STATION_BEARINGS.index(bearing) + 1 if distance and bearing in _STATION_BEARINGS else 0
            if later == len(_STATION_BEARINGS) and can_finish:
                return Action(act.FINISH)
            distance = _nearest(min(_STATION_SHARE * self._radius_m, _STATION_MOST_M))
            return Action(
                act.PLACE, bearing=_STATION_BEARINGS[later % len(_STATION_BEARINGS)], distance=distance
            )
        # A view that has led to a submission may hold more, so it is taken again.
        again = self._last == act.PLACE and status[Status.TOOL_BEFORE_LAST] == act.SUBMIT
        heading, pitch = _VIEWS[(place + (not again)) % len(_VIEWS)]
        return Action(act.ROTATE, heading=heading, pitch=pitch)

    # The truth.

    def _free_sightings(self, slot: int) -> list[_Sighting]:
        """Of the objects in an entity's group, without those that a twin's submission lies in."""
        answer, submissions, taken = self._episode.answer, self._episode.submissions, set()
        members = np.flatnonzero(self._groups == self._groups[slot])
        for twin in members.tolist():
            if twin != slot and answer.ids[twin] in submissions:
                point_m = answer.task_to_world @ submissions[answer.ids[twin]] + answer.origin_m
                gaps = np.linalg.norm(self._centres_m[members] - point_m, axis=1) / self._diagonals_m[members]
                taken |= {int(members[gaps.argmin()])} if gaps.min() < 0.5 else set()
        return [seen for seen in self._sightings() if seen.target in members and seen.target not in taken]

    def _sightings(self) -> list[_Sighting]:
        """The objects that show in the latest photo, and have their centres in it."""
        episode, lens = self._episode, self._episode.intrinsics
        if self._frames != len(episode.frames):
            pose = list(episode.frames.values())[-1]
            areas = np.bincount(
                episode.renderer.labels(pose).ids.ravel() + 1, minlength=self._instances[-1] + 2
            )
            ahead_m = pose.to_camera(self._centres_m)
            shown = (areas[self._instances + 1] >= _LEAST_PIXELS * self._zoom**2) & (ahead_m[:, 0] > 0.05)
            self._frames, self._seen = len(episode.frames), []
            for target in np.flatnonzero(shown).tolist():
                (u, v), depth_m = lens.project(ahead_m[target]), ahead_m[target, 0]
                if 0 <= u < lens.width and 0 <= v < lens.height:
                    span_px = lens.focal_px * self._diagonals_m[target] / depth_m
                    self._seen.append(_Sighting(target, np.array([u, v]), span_px))
        return self._seen


def _mark(slot: int, seen: _Sighting, restart: bool) -> Action:
    u, v = seen.pixel_xy.astype(int).tolist()
    return Action(act.MARK, slot + 1, u, v, int(restart))


def _nearest(distance_m: float) -> int:
    return 1 + int(np.abs(np.log(np.array(act.DISTANCES_M[1:]) / distance_m)).argmin())
