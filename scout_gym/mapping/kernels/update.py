"""The entry point: take in a frame's sightings, and say which track is which entity."""

import math

import numba
import numpy as np

from scout_gym._jit import entry_point, kernel
from scout_gym.mapping.kernels import records
from scout_gym.mapping.kernels.planes import place
from scout_gym.mapping.kernels.records import ALL_TERMS, MOST_MEMBERS, NONE, Record
from scout_gym.mapping.kernels.shapes import fit
from scout_gym.mapping.kernels.tracks import BEST, FIRST_TRACK, propose, settle
from scout_gym.mapping.kernels.walls import face_the_walls, vote_on_yaw
from scout_gym.world.arrays import Array

MAP_LAYOUTS = records.SIGHTING, records.TRACK, records.CATEGORY, records.ENTITY, records.STATE
MapMemory = tuple[Array, Array, Array, Array, Array]
"""An array of each of those layouts, with one state. A sighting starts one track at most."""

START, ADD, REFINE = range(3)
# The walls' direction is looked at after this many sightings, and again whenever they have doubled.
_FIRST_YAW_CHECK, _YAW_CHECK_GROWTH = 8, 2
_REFINE_STEPS = np.int64(6)
_SAME_OBJECT_SHARE = 0.4


@kernel
def _overlap(a: Record, b: Record) -> float:
    """The share of the smaller box that is in the other. Thin boxes are padded, or they would always miss."""
    share, pad_m = 1.0, 0.15 * max(a.shape[3], max(a.shape[4], a.shape[5]))
    for i in range(3):
        half_a, half_b = a.shape[3 + i] + pad_m, b.shape[3 + i] + pad_m
        common_m = half_a + half_b - abs(a.shape[i] - b.shape[i])
        share *= min(max(common_m / (2 * min(half_a, half_b)), 0.0), 1.0)
    return share


@kernel
def _seen_together(sightings: Array, latest: int, a: int, b: int) -> bool:
    frame_a, frame_b, index = -1, -2, latest
    while index != NONE and frame_a != frame_b:
        sighting = sightings[index]
        frame_a = sighting.frame if sighting.track == a else frame_a
        frame_b = sighting.frame if sighting.track == b else frame_b
        index = sighting.earlier
    return frame_a == frame_b


@kernel
def _choose(
    entities: Array, category: int, tracks: Array, sightings: Array, latest: int, state: Record
) -> None:
    """Give a category's entities its best supported tracks, passing over second tracks of one object."""
    for slot in range(len(entities)):
        entity = entities[slot]
        if entity.category != category:
            continue
        entity.track, entity.views, most = NONE, 0, 0.0
        for number in range(FIRST_TRACK, state.track_count):
            track = tracks[number]
            free = track.category == category and track.support > most
            for earlier in range(slot if free else 0):
                taken = entities[earlier].track
                if entities[earlier].category == category and taken != NONE:
                    free &= taken != number and (
                        _overlap(tracks[taken], track) < _SAME_OBJECT_SHARE
                        or _seen_together(sightings, latest, taken, number)
                    )
            if free:
                entity.track, entity.views, most = number, track.views, track.support
        if entity.track != NONE:
            _describe(entity, tracks[entity.track])


@kernel
def _describe(entity: Record, track: Record) -> None:
    for i in range(3):
        entity.centre[i], entity.half_size[i] = track.shape[i], track.shape[3 + i]
        variance, shared = track.covariance[i, i] + track.covariance[3 + i, 3 + i], track.covariance[i, 3 + i]
        entity.face_sigma[0, i] = math.sqrt(max(variance - 2 * shared, 0.0))
        entity.face_sigma[1, i] = math.sqrt(max(variance + 2 * shared, 0.0))


@kernel
def _refine(entity: Record, tracks: Array, sightings: Array, latest: int, state: Record) -> None:
    """Fit all terms, on a copy: association goes on with the quick shape."""
    tracks[BEST], state.member_count, index = tracks[entity.track], 0, latest
    while index != NONE and state.member_count < MOST_MEMBERS:
        if sightings[index].track == entity.track:
            state.members[state.member_count] = index
            state.member_count += 1
        index = sightings[index].earlier
    if state.member_count > 0:
        fit(tracks[BEST], sightings, state, ALL_TERMS, _REFINE_STEPS)
        _describe(entity, tracks[BEST])


@kernel
def _track(first: int, fresh: bool, memory: MapMemory) -> None:
    """Place the sightings from `first` on, and settle their categories. `fresh` ones may start tracks."""
    sightings, tracks, categories, entities, states = memory
    state = states[0]
    for index in range(first, state.sighting_count):
        sighting = sightings[index]
        place(sighting, state)
        category = categories[sighting.category]
        category.touched = True
        if fresh:
            sighting.earlier, sighting.track, sighting.hold = category.latest, NONE, 0.0
            category.latest = index
            if sighting.outlined:
                vote_on_yaw(sighting, state)
    for code in range(len(categories)):
        category = categories[code]
        if category.touched:
            settle(tracks, code, sightings, category.latest, state)
            for index in range(first, state.sighting_count if fresh else first):
                if sightings[index].category == code and propose(
                    tracks, index, sightings, category.latest, state
                ):
                    settle(tracks, code, sightings, category.latest, state)
            _choose(entities, code, tracks, sightings, category.latest, state)
            category.touched, category.refined = False, False


@kernel
def start_map(memory: MapMemory) -> None:
    """Forget everything. The caller sets the lens, the radius, the axes and the entities' categories."""
    _, _, categories, entities, states = memory
    state = states[0]
    state.sighting_count, state.track_count, state.next_yaw_check = 0, FIRST_TRACK, _FIRST_YAW_CHECK
    for number in range(len(state.yaw_votes)):
        state.yaw_votes[number] = 0.0
    for code in range(len(categories)):
        categories[code].latest, categories[code].touched, categories[code].refined = NONE, False, False
    for slot in range(len(entities)):
        entities[slot].track, entities[slot].views = NONE, 0


@kernel
def add_sightings(count: int, memory: MapMemory) -> None:
    """Take in one frame's sightings, which have been loaded after the earlier ones."""
    sightings, tracks, _, _, states = memory
    state = states[0]
    first, fresh = state.sighting_count, count > 0
    state.sighting_count += count
    _track(first, fresh, memory)
    if fresh and state.sighting_count >= state.next_yaw_check:
        state.next_yaw_check = state.sighting_count * _YAW_CHECK_GROWTH
        if face_the_walls(sightings, tracks, state):
            _track(np.int64(0), not fresh, memory)


@kernel
def refine_entities(memory: MapMemory) -> None:
    sightings, tracks, categories, entities, states = memory
    for slot in range(len(entities)):
        entity = entities[slot]
        if entity.track != NONE and not categories[entity.category].refined:
            _refine(entity, tracks, sightings, categories[entity.category].latest, states[0])
    for code in range(len(categories)):
        categories[code].refined = True


@entry_point(
    numba.int64,
    numba.int64,
    *(numba.from_dtype(layout)[::1] for layout in MAP_LAYOUTS),
    compiles="the mapper",
)
def update_map(
    job: int, count: int, sightings: Array, tracks: Array, categories: Array, entities: Array, states: Array
) -> None:
    """START a map, ADD `count` sightings to it, or REFINE its entities."""
    memory = sightings, tracks, categories, entities, states
    if job == START:
        start_map(memory)
    elif job == ADD:
        add_sightings(count, memory)
    else:
        refine_entities(memory)
