"""Ways to begin a question: a view of a home as it is, or props set out on its floor or on a table."""

import math
from collections.abc import Sequence
from itertools import combinations
from random import Random

import numpy as np
from numpy.typing import ArrayLike

from scout_gym.scenes import library
from scout_gym.scenes.homes.builder.quads import placement
from scout_gym.scenes.homes.layout import look_of
from scout_gym.tracks.draw.questions.photo import LabelledPhoto, need
from scout_gym.tracks.draw.questions.spec import Prop
from scout_gym.tracks.draw.questions.stage import StagedHome
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Pose

SMALL_THINGS = [
    "mug",
    "apple",
    "banana",
    "wine_bottle",
    "teapot",
    "rubber_duck",
    "alarm_clock",
    "puzzle_cube",
    "hamburger",
    "toy_car",
    "teddy_bear",
    "milk_carton",
    "candle",
    "cupcake",
]
_TABLES = ("dining_table", "desk", "coffee_table", "kitchen_island")
_WALL_CLEARANCE_M = 0.3  # Between a camera and the walls.
_CRAMPED_M = 0.8  # A view is refused if much of it is nearer than this.


def room_at(stage: StagedHome, xy_m: ArrayLike, margin_m: float = 0.0) -> int | None:
    point = np.asarray(xy_m)[:2]
    for number, room in enumerate(stage.layout["rooms"]):
        if (point - room["box"][:2] >= margin_m).all() and (room["box"][2:] - point >= margin_m).all():
            return number
    return None


def is_free(stage: StagedHome, position_m: Array, margin_m: float = 0.15) -> bool:
    """Whether a camera can be there."""
    inside = (
        ((t.box_min - margin_m < position_m) & (position_m < t.box_max + margin_m)).all()
        for t in stage.things.values()
    )
    return room_at(stage, position_m, _WALL_CLEARANCE_M / 2) is not None and not any(inside)


def viewpoint(stage: StagedHome, rng: Random, room: int | None = None, turn_deg: float = 40) -> Pose:
    """Someone standing in a room, and facing its middle give or take `turn_deg`."""
    rooms = stage.layout["rooms"]
    box = np.reshape((rng.choice(rooms) if room is None else rooms[room])["box"], (2, 2))
    x, y = (rng.uniform(low + _WALL_CLEARANCE_M, high - _WALL_CLEARANCE_M) for low, high in box.T)
    middle = Pose.looking_at((x, y, 0), (*box.mean(axis=0), 0))
    pose = Pose(
        x, y, rng.uniform(1.35, 1.6), middle.yaw_deg + rng.uniform(-turn_deg, turn_deg), -rng.uniform(10, 24)
    )
    need(is_free(stage, pose.position))
    return pose


def open_view(stage: StagedHome, pose: Pose) -> LabelledPhoto:
    """With several things in it, and nothing up against the lens."""
    photo = LabelledPhoto(stage, pose)
    need(np.mean(photo.depth_m < _CRAMPED_M) < 0.03 and sum(n > 300 for n in photo.pixels.values()) >= 4)
    return photo


def ahead(pose: Pose, forward_m: float, left_m: float) -> Array:
    """The point on the floor."""
    return pose._replace(z=0, pitch_deg=0).to_world((forward_m, left_m, 0))


def any_model(rng: Random, category: str) -> str:
    return rng.choice(library.models_of(category)).name


def prop(model: str, position_m: ArrayLike, yaw_deg: float, scale: float = 1.0) -> Prop:
    pose = [*np.asarray(position_m).round(3).tolist(), round(yaw_deg % 360, 1)]
    return Prop(model=model, pose=pose, scale=round(scale, 3))


def radius_m(of: Prop) -> float:
    return math.hypot(*library.catalogue()[of.model].size_m[:2]) / 2 * of.scale


def on_floor(stage: StagedHome, pose: Pose, props: Sequence[Prop]) -> LabelledPhoto:
    """Whatever stands where the props go, or in front of them, is taken out."""
    room, hidden = room_at(stage, pose.position), set()
    for each in props:
        need(room_at(stage, each.pose, radius_m(each)) == room)
        line_m = np.linspace(pose.position, each.pose[:3], 12)[5:, :2]
        for id, placed in stage.placed.items():
            low, high = stage.things[id].box
            gaps_m = np.linalg.norm(line_m - line_m.clip(low[:2], high[:2]), axis=1)
            if placed["on"] in ("floor", "wall") and low[2] < 1 and gaps_m.min() < radius_m(each) + 0.05:
                hidden.add(id)
    return showing(stage.changed(hidden, props), pose)


def showing(stage: StagedHome, pose: Pose) -> LabelledPhoto:
    """A view in which every prop is plain to see."""
    photo = LabelledPhoto(stage, pose)
    need(np.mean(photo.depth_m < _CRAMPED_M / 2) < 0.01)
    need(all(photo.is_clear(f"prop{n}", 0.93, 350) for n in range(len(stage.props))))
    return photo


def are_apart(props: Sequence[Prop], gap_m: float = 0.02) -> bool:
    return all(
        math.dist(a.pose[:2], b.pose[:2]) > radius_m(a) + radius_m(b) + gap_m
        for a, b in combinations(props, 2)
    )


class Table:
    """A table of the home, with every small thing in the home cleared away, and a camera over one long side.

    Its own frame has the middle of its top as origin, +x to the camera's right and +y away from the camera.
    """

    def __init__(self, stage: StagedHome, rng: Random, pitch_deg: tuple[float, float] = (28, 42)) -> None:
        tables = [placed for placed in stage.placed.values() if placed["category"] in _TABLES]
        need(tables)
        table = rng.choice(tables)
        top = library.catalogue()[look_of(stage.layout, table)["model"]].surfaces[0]
        self.half_m = np.array([top.x_max - top.x_min, top.y_max - top.y_min]) / 2
        need(top.clearance_m == library.OPEN_CLEARANCE_M and (self.half_m > (0.42, 0.22)).all())
        middle = (top.x_min + top.x_max) / 2, (top.y_min + top.y_max) / 2, top.z_m
        self._to_world = placement(*table["pose"]) @ placement(*middle, rng.choice((0, 180)))
        self.half_m = np.minimum(self.half_m, (0.5, 0.36))
        self.stage = stage.changed(
            i for i, placed in stage.placed.items() if placed["on"] not in ("floor", "wall")
        )

        reach_m, pitch = self.half_m[0] * rng.uniform(2.4, 2.7), math.radians(rng.uniform(*pitch_deg))
        eye_m = self.world(rng.uniform(-0.15, 0.15), -reach_m * math.cos(pitch), reach_m * math.sin(pitch))
        need(is_free(self.stage, eye_m) and room_at(stage, eye_m) == table["room"])
        self.pose = Pose.looking_at(eye_m, self.world(0, 0, 0.03))

    def world(self, x: float, y: float, z: float = 0.0) -> Array:
        return (self._to_world @ (x, y, z, 1))[:3]
