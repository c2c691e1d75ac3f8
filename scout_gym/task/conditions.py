"""Harder conditions: a real robot is given less than the published task gives."""

import math
import numbers
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scout_gym.errors import ScoutError
from scout_gym.world.camera import Pose, clamp_pitch
from scout_gym.world.limits import MAX_CAPTURES, MAX_TARGETS

MAX_NOISE_M, MAX_NOISE_DEG = 1.0, 10.0
LOOSE_RADIUS_M = 15.0
_MAX_LENGTH_M = 1e6
_DEG_PER_M = 90.0  # A quarter turn costs the heading as much as a metre of travel does.


def checked_amount(keyword: str, value: Any, most: float) -> float:
    if not isinstance(value, numbers.Real) or isinstance(value, bool) or not 0 <= float(value) <= most:
        raise ScoutError(f"{keyword} must be a number from 0 to {most:g}, not {value!r}.")
    return float(value)


@dataclass(frozen=True)
class Conditions:
    """Ways to make an episode harder. The defaults are the published task.

    Attributes:
        collisions: a move goes in a straight line, and stops short of the first surface.
        pose_noise_m, pose_noise_deg: standard deviations of each reported coordinate, and of yaw and pitch.
        withhold_radius: the tools give a loose bound in place of the target radius.
        max_rise_m: the camera gets no higher than this above its start.
        max_photos: the budget of photos. The start photo is free.
        max_path_m: the budget of metres flown.
        drift_m, drift_deg: odometry's error after one metre, in each coordinate and in yaw. It is a random
            walk, so it grows with the square root of the path.
        open_list: the tools give categories but no ids or counts, and a false submission costs score.
    """

    collisions: bool = False
    pose_noise_m: float = 0.0
    pose_noise_deg: float = 0.0
    withhold_radius: bool = False
    max_rise_m: float | None = None
    max_photos: int | None = None
    max_path_m: float | None = None
    drift_m: float = 0.0
    drift_deg: float = 0.0
    open_list: bool = False

    def __post_init__(self) -> None:
        for keyword in ("collisions", "withhold_radius", "open_list"):
            if not isinstance(value := getattr(self, keyword), bool | np.bool_):
                raise ScoutError(f"{keyword} must be True or False, not {value!r}.")
        for keyword in ("pose_noise_m", "drift_m"):
            checked_amount(keyword, getattr(self, keyword), MAX_NOISE_M)
        for keyword in ("pose_noise_deg", "drift_deg"):
            checked_amount(keyword, getattr(self, keyword), MAX_NOISE_DEG)
        for keyword, most in (
            ("max_rise_m", _MAX_LENGTH_M),
            ("max_path_m", _MAX_LENGTH_M),
            ("max_photos", MAX_CAPTURES),
        ):
            if (value := getattr(self, keyword)) is not None:
                checked_amount(keyword, value, most)
        if not isinstance(self.max_photos, numbers.Integral | None):
            raise ScoutError(f"max_photos must be a whole number, not {self.max_photos!r}.")

    @classmethod
    def named(cls, name: "str | Conditions | None", **keywords: Any) -> "Conditions":
        """The conditions called `robot` or `published`, with the keywords that are off their defaults."""
        cls(**keywords)
        base = PRESETS.get(name) if isinstance(name, str) else PUBLISHED if name is None else name
        if not isinstance(base, Conditions):
            raise ScoutError(f"conditions must be one of {', '.join(PRESETS)}, not {name!r:.80}.")
        return replace(
            base, **{key: value for key, value in keywords.items() if value != getattr(PUBLISHED, key)}
        )

    @property
    def drifts(self) -> bool:
        return bool(self.drift_m or self.drift_deg)

    @property
    def jitters(self) -> bool:
        return bool(self.pose_noise_m or self.pose_noise_deg)

    @property
    def noisy(self) -> bool:
        return self.jitters or self.drifts

    def notices(self) -> list[str]:
        """What a model must be told, since the prompt describes the published task."""
        rules = {
            "the camera does not pass through things: every move and jump goes in a straight line, stops "
            "short of what is in the way, and says so with `collided`.": self.collisions,
            f"each reported pose has random errors of about {self.pose_noise_m:g} m and "
            f"{self.pose_noise_deg:g} degrees.": self.jitters,
            "target_radius_m is only a loose bound.": self.withhold_radius,
            f"the camera gets no higher than {self.max_rise_m or 0:g} m above its start. A move to a higher "
            "place ends at that height, and says so with `collided`.": self.max_rise_m is not None,
            f"you may take {self.max_photos} photos. Each reports `photos_left`.": self.max_photos
            is not None,
            f"the camera may travel {self.max_path_m or 0:g} m in all, jumps included. Each move reports "
            "`path_left_m`. Turning is free.": self.max_path_m is not None,
            f"poses come from odometry, whose error adds up: about {self.drift_m:g} m and {self.drift_deg:g} "
            "degrees after one metre, and ten times that after a hundred. set_camera_position goes to where "
            "the odometry puts the point. The score uses the true task frame.": self.drifts,
            "list_entities gives categories, but no ids or counts. Find every object of each category, and "
            "give it an id of your own: the category, an underscore and a number from 1, such as mug_1. A "
            "submission that overlaps no object of its category lowers the score as much as a missed "
            "object does, so do not guess.": self.open_list,
        }
        return [f"In this run {rule}" for rule, applies in rules.items() if applies]

    def told_radius_m(self, radius_m: float) -> float:
        """A withheld radius is still a true bound, so that prompts and agents need no second case."""
        if not self.withhold_radius:
            return radius_m
        return LOOSE_RADIUS_M * max(math.ceil(radius_m / LOOSE_RADIUS_M), 1)

    def disturbed(self, pose: Pose, rng: np.random.Generator) -> Pose:
        spreads = [self.pose_noise_m] * 3 + [self.pose_noise_deg] * 2
        x, y, z, yaw_deg, pitch_deg = (rng.standard_normal(5) * spreads + pose).tolist()
        return Pose(x, y, z, yaw_deg, clamp_pitch(pitch_deg))

    def drifted(self, odometry: Pose, before: Pose, after: Pose, rng: np.random.Generator) -> Pose:
        """The odometry's pose after a true motion. Gravity keeps its pitch exact."""
        path_m, turn_deg = (
            math.dist(before[:3], after[:3]),
            math.remainder(after.yaw_deg - before.yaw_deg, 360),
        )
        spreads = [self.drift_m * math.sqrt(path_m)] * 3
        spreads.append(self.drift_deg * math.sqrt(path_m + abs(turn_deg) / _DEG_PER_M))
        reckoned = *carried(after[:3], before, odometry), odometry.yaw_deg + turn_deg
        x, y, z, yaw_deg = (rng.standard_normal(4) * spreads + reckoned).tolist()
        return Pose(x, y, z, yaw_deg, after.pitch_deg)


def carried(point: tuple[float, ...], source: Pose, goal: Pose) -> tuple[float, float, float]:
    """The point that lies to `goal` as `point` lies to `source`, going by their positions and headings."""
    angle = math.radians(goal.yaw_deg - source.yaw_deg)
    cos, sin, dx, dy = math.cos(angle), math.sin(angle), point[0] - source.x, point[1] - source.y
    return goal.x + cos * dx - sin * dy, goal.y + sin * dx + cos * dy, goal.z + point[2] - source.z


def open_category(id: str) -> str | None:
    """The category in an id that an agent has made up for an open list, or None if it is not of that form."""
    category, _, number = id.rpartition("_")
    return category if number in _ID_NUMBERS else None


def with_ids(listing: dict[str, Any], count: int | None = None) -> dict[str, Any]:
    """A result of `list_entities` that has ids. An open list gets `count`, and at least one a category."""
    if "entities" in listing:
        return listing
    names = listing["categories"]
    count = max(len(names), min(count or _IDS_PER_CATEGORY * len(names), MAX_TARGETS))
    slots = sorted((names[n % len(names)], n // len(names) + 1) for n in range(count))
    entities = [{"id": f"{name}_{number}", "category": name, "group": name} for name, number in slots]
    return {**listing, "entities": entities, "count": count}


_ID_NUMBERS = frozenset(str(number) for number in range(1, MAX_TARGETS + 1))
_IDS_PER_CATEGORY = 6  # Few homes have more objects of one listed category.

PUBLISHED = Conditions()
PRESETS = {
    "published": PUBLISHED,
    # The camera tops out at 1.8 m. The path is about five crossings of the largest home. The drift is that
    # of good visual-inertial odometry: 5 cm and half a degree after the whole path. All were set by hand.
    "robot": Conditions(
        collisions=True,
        withhold_radius=True,
        max_rise_m=0.35,
        max_photos=100,
        max_path_m=100.0,
        drift_m=0.005,
        drift_deg=0.05,
    ),
}
