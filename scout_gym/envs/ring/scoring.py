"""The real reward as one kernel: the mask detector, the mapper, submitting and the all-target mean IoU."""

import math
from typing import NamedTuple

import numpy as np

from scout_gym._jit import kernel
from scout_gym._jit.devices import parallel
from scout_gym._jit.exact import length
from scout_gym._jit.memory import Record, layout
from scout_gym._jit.vectors import Triple, dot, first3, minus, plus, row_of, scaled, turned, turned_back
from scout_gym.envs.ring.proxy import pay
from scout_gym.envs.ring.records import NONE, Payments, State
from scout_gym.mapping.detection import DIRECTIONS, EXACT_NOISE_PX, OUTLINE_POINTS
from scout_gym.mapping.kernels.loading import load_sighting
from scout_gym.mapping.kernels.outlines import trace
from scout_gym.mapping.kernels.update import MapMemory, add_sightings, refine_entities, start_map
from scout_gym.mapping.masks import LEAST_PIXELS
from scout_gym.world.arrays import Array
from scout_gym.world.camera import camera_axes

POSE = layout(rows=(float, (4, 3)))
SUBMISSION = layout(
    centre=(float, 3),  # In the world.
    made=np.bool_,
    # The Hungarian method's working memory. It counts rows and columns from 1, so it needs one record more.
    row_potential=float, column_potential=float, slack=float, row=int, previous=int, reached=np.bool_,
)  # fmt: skip
OUTLINE_SHAPE = OUTLINE_POINTS, 2

_camera_axes = kernel(camera_axes)


class Maps(NamedTuple):
    """From `memory` on, each array has a row for each env."""

    state: State
    cameras: Array
    ids: Array
    payments: Payments
    memory: MapMemory
    submissions: Array
    poses: Array
    wanted: Array
    places: Array
    found: Array
    outlines: Array


@kernel
def _start(data: Maps, env: int, home: Record, memory: MapMemory) -> None:
    rules, entities, state = data.state.rules[0], memory[3], memory[4][0]
    state.width, state.height, state.focal_px = rules.width, rules.height, rules.focal_px
    state.noise_px, state.radius_m = EXACT_NOISE_PX, home.radius_m
    for i in range(3):
        for j in range(3):
            state.axes[i, j] = home.level_to_task[i, j]
    for number in range(home.target_count):
        entities[number].category = data.state.targets[home.first_target + number].category
        data.submissions[env, number].made = False
    for number in range(home.instance_count):
        data.wanted[env, number] = data.state.marks[home.first_mark + number].category != NONE
    start_map(memory)


@kernel
def _describe_pose(pose: Array, camera: Array, home: Record) -> None:
    """As the tools report it: the rotation's rows, and then the position, in the task frame."""
    axes, offset_m = _camera_axes(camera[3], camera[4]), minus(first3(camera), first3(home.origin))
    for i in range(3):
        pose[3, i] = dot(row_of(home.task_axes, i), offset_m)
        for j in range(3):
            pose[i, j] = dot(row_of(home.task_axes, i), axes[j])


@kernel
def _detect(data: Maps, env: int, home: Record, ids: Array, memory: MapMemory) -> int:
    """Load a photo's detections after the map's sightings, and return how many there are."""
    sightings, state, found, outlines = memory[0], memory[4][0], data.found[env], data.outlines[env]
    places, count = data.places[env, : home.instance_count], 0
    # The mapper only asks whether two sightings share a frame, so any number that is new will do.
    frame = state.sighting_count
    for number in range(trace(ids, data.wanted[env], DIRECTIONS, places, found, outlines)):
        if found[number, 1] >= LEAST_PIXELS:
            sighting, count = sightings[state.sighting_count + count], count + 1
            sighting.category = data.state.marks[home.first_mark + found[number, 0]].category
            sighting.confidence, sighting.outlined = 1.0, True
            load_sighting(sighting, frame, data.poses[env].rows, state.axes, outlines[number])
    return count


@kernel
def _submit(submissions: Array, home: Record, entities: Array, map_axes: Array) -> None:
    """As `Submitter` does. An entity whose track has been lost keeps its last submission."""
    for number in range(len(entities)):
        if entities[number].views:
            task = turned(map_axes, first3(entities[number].centre))
            task = scaled(task, home.radius_m / length(task)) if length(task) > home.radius_m else task
            centre, submissions[number].made = submissions[number].centre, True
            centre[0], centre[1], centre[2] = plus(turned_back(home.task_axes, task), first3(home.origin))


@kernel
def _iou(centre: Triple, half_size: Array, target: Record) -> float:
    shared = own = true = 1.0
    for axis in range(3):
        a, b = half_size[axis], target.half_size[axis]
        shared *= max(min(a + b - abs(centre[axis] - target.centre[axis]), 2 * min(a, b)), 0.0)
        own, true = own * 2 * a, true * 2 * b
    return min(shared / (own + true - shared), 1.0) if shared > 0 else 0.0


@kernel
def _gain(submissions: Array, targets: Array, group: Array, row: int, column: int) -> float:
    """The IoU of one of a group's submissions with one of its targets, both counted from 1."""
    sent, true = group[row - 1].member, group[column - 1].member
    centre = first3(submissions[sent].centre)
    return _iou(centre, targets[sent].half_size, targets[true]) if submissions[sent].made else 0.0


@kernel
def best_matching(submissions: Array, targets: Array, group: Array) -> float:
    """The largest total IoU of a one-to-one matching, by the Hungarian method with potentials."""
    work, size = submissions, len(group)
    for n in range(size + 1):
        work[n].row_potential, work[n].column_potential, work[n].row = 0.0, 0.0, 0
    for new_row in range(1, size + 1):
        work[0].row, column = new_row, 0  # Column 0 holds the row that is still to be placed.
        for n in range(size + 1):
            work[n].slack, work[n].reached = math.inf, False
        while work[column].row:  # Grow a tree of tight edges until it reaches a free column.
            work[column].reached, row, least, nearest = True, work[column].row, math.inf, 0
            for n in range(1, size + 1):
                if not work[n].reached:
                    cost = -_gain(submissions, targets, group, row, n)
                    slack = cost - work[row].row_potential - work[n].column_potential
                    if slack < work[n].slack:
                        work[n].slack, work[n].previous = slack, column
                    if work[n].slack < least:
                        least, nearest = work[n].slack, n
            for n in range(size + 1):
                if work[n].reached:
                    work[work[n].row].row_potential += least
                    work[n].column_potential -= least
                else:
                    work[n].slack -= least
            column = nearest
        while column:  # Each row on the path moves one column along.
            work[column].row, column = work[work[column].previous].row, work[column].previous
    total = 0.0
    for n in range(1, size + 1):
        total += _gain(submissions, targets, group, work[n].row, n)
    return total


@parallel(compiles="the batched env's mapper")
def map_ring(item: int, stack: Array, data: Maps) -> None:
    state = data.state
    rules, order = state.rules[0], state.orders[item]
    env, home = np.int64(order.env), state.homes[order.home]
    sightings, tracks, categories, entities, states = data.memory
    own = entities[env, : home.target_count]
    memory = sightings[env], tracks[env], categories[env, : home.category_count], own, states[env : env + 1]
    if order.starts:
        _start(data, env, home, memory)
    for camera in range(rules.cameras):
        _describe_pose(data.poses[env].rows, data.cameras[item * rules.cameras + camera], home)
        ids = data.ids[item, :, camera * rules.width : (camera + 1) * rules.width]
        add_sightings(_detect(data, env, home, ids, memory), memory)
    if order.ends:
        refine_entities(memory)
    _submit(data.submissions[env], home, own, states[env].axes)

    targets, total, first = state.targets[home.first_target : home.first_target + home.target_count], 0.0, 0
    while first < len(targets):
        total += best_matching(data.submissions[env], targets, targets[first : targets[first].group_end])
        first = targets[first].group_end
    pay(item, state, data.payments, total / len(targets))
