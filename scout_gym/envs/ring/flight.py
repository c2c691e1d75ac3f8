"""A move and the ring's poses, as kernels. Each line does what `RingSurvey` and the tools do, in their order.

That order matters: the mapper breaks ties by the last bit of a pose.
"""

import math
from typing import NamedTuple

import numpy as np

from scout_gym._jit import inline
from scout_gym._jit.devices import parallel
from scout_gym._jit.memory import Record
from scout_gym._jit.vectors import Triple, dot, first3, minus, plus, row_of, scaled, turned, turned_back
from scout_gym.envs.ring import rules as columns
from scout_gym.envs.ring.records import State
from scout_gym.render.cuda.records import World
from scout_gym.render.cuda.tracing import HALF, NOTHING, ONE, ZERO, miss_at, trace
from scout_gym.task.collisions import fly
from scout_gym.world.arrays import Array

_HALF_TURN_DEG, _TURN_DEG, _NO_FLIGHT_M = np.array([180, 360, 1e-6], np.float32)


class Arrivals(NamedTuple):
    """A row for each order, and in the first two, one for each of its photos."""

    scenes: Array
    cameras: Array
    pose: Array
    status: Array


class CpuFlights(NamedTuple):
    state: State
    arrivals: Arrivals
    scene_addresses: Array


class GpuFlights(NamedTuple):
    state: State
    arrivals: Arrivals
    world: World


@inline
def _wrapped(angle_deg: float) -> float:
    """`math.remainder` by a turn, for up to one and a half."""
    if abs(angle_deg) <= _HALF_TURN_DEG:
        return angle_deg
    return angle_deg - math.copysign(_TURN_DEG, angle_deg)


@inline
def _aim(order: Record, episode: Record, home: Record) -> tuple[Triple, bool]:
    """Turn, and return the goal in the world, and whether the camera may go there."""
    if order.starts:
        episode.place[0] = episode.place[1] = episode.heading_deg = episode.paid = ZERO
        return first3(home.origin), True
    episode.heading_deg = _wrapped(episode.heading_deg + order.bearing_deg)
    heading = math.radians(episode.heading_deg)
    x = episode.place[0] + order.length_m * math.cos(heading)
    y = episode.place[1] + order.length_m * math.sin(heading)
    task, goal = turned(home.level_to_task, (x, y, x - x)), first3(home.origin)
    for axis in range(3):
        goal = plus(goal, scaled(row_of(home.task_axes, axis), task[axis]))
    is_out = max(abs(goal[0]), abs(goal[1]), abs(goal[2])) > home.bound_m
    if math.hypot(x, y) > home.reach_m if home.reach_m else is_out:
        return first3(episode.position), False
    return goal, True


@inline
def _arrive(item: int, state: State, out: Arrivals, position: Triple, collided: bool) -> None:
    rules, order = state.rules[0], state.orders[item]
    episode, home = state.episodes[order.env], state.homes[order.home]
    yaw_deg = home.yaw_deg
    if not order.starts:
        yaw_deg = _wrapped(episode.yaw_deg + _wrapped(order.bearing_deg - rules.spacing_deg))
    for photo in range(item * rules.cameras, (item + 1) * rules.cameras):
        out.scenes[photo], episode.yaw_deg = order.home, yaw_deg
        out.cameras[photo, 3], out.cameras[photo, 4] = yaw_deg, home.pitch_deg
        for axis in range(3):
            out.cameras[photo, axis] = episode.position[axis] = position[axis]
        yaw_deg = _wrapped(yaw_deg - rules.spacing_deg)

    task = turned(home.task_axes, minus(position, first3(home.origin)))
    x, y, _ = turned_back(home.level_to_task, task)
    flown_m = math.hypot(x - episode.place[0], y - episode.place[1])
    episode.place[0], episode.place[1], heading = x, y, math.radians(episode.heading_deg)
    pose, status = out.pose[item], out.status[item]
    pose[0], pose[1], pose[2] = task
    # The first photo's quaternion: undo the start's pitch, turn by the heading, and apply the ring's pitch.
    undone, applied = math.radians(home.start_pitch_deg) * HALF, math.radians(home.pitch_deg) * HALF
    cos, sin = math.cos(heading * HALF), math.sin(heading * HALF)
    pose[3], pose[4] = cos * math.cos(undone - applied), sin * math.sin(undone + applied)
    pose[5], pose[6] = cos * math.sin(undone - applied), sin * math.cos(undone + applied)
    status[columns.PHOTOS_LEFT], status[columns.COLLIDED] = order.share_left, ONE if collided else ZERO
    status[columns.FLOWN] = min(flown_m / rules.longest_m, ONE)
    status[columns.RADIUS] = home.radius_m / rules.length_scale_m
    status[columns.TARGETS] = np.float32(home.target_count) / rules.target_scale
    status[columns.FORWARD], status[columns.LEFT] = x / rules.length_scale_m, y / rules.length_scale_m
    status[columns.COS_HEADING], status[columns.SIN_HEADING] = math.cos(heading), math.sin(heading)


@parallel(compiles="the batched env's flights")
def fly_on_cpu(item: int, stack: Array, data: CpuFlights) -> None:
    state = data.state
    rules, order = state.rules[0], state.orders[item]
    episode = state.episodes[order.env]
    goal, allowed = _aim(order, episode, state.homes[order.home])
    stopped = False
    if rules.collisions and not order.starts:
        stopped, goal = fly(
            data.scene_addresses[order.home], first3(episode.position), goal, rules.clearance_m
        )
    _arrive(item, state, data.arrivals, goal, stopped or not allowed)


@parallel(compiles="the batched env's flights")
def fly_on_gpu(item: int, stack: Array, data: GpuFlights) -> None:
    """The same, with the ray caster's trees in place of the rasterizer's clusters."""
    state = data.state
    rules, order = state.rules[0], state.orders[item]
    episode = state.episodes[order.env]
    goal, allowed = _aim(order, episode, state.homes[order.home])
    start, stopped = first3(episode.position), False
    course = minus(goal, start)
    length_m = math.sqrt(dot(course, course))
    if rules.collisions and not order.starts and length_m > _NO_FLIGHT_M:
        scene, direction = data.world.scenes[order.home], scaled(course, ONE / length_m)
        hit = trace(
            data.world, scene, start, direction, miss_at(ZERO), length_m + rules.clearance_m, True, stack
        )
        if hit.instance != NOTHING:
            stopped, goal = True, plus(start, scaled(direction, max(hit.distance - rules.clearance_m, ZERO)))
    _arrive(item, state, data.arrivals, goal, stopped or not allowed)
