"""Which sightings show the same object.

No choice is final. Tracks compete for all their category's sightings, at most one a frame, and a track
with more support bids higher. A sighting that no strong track explains is paired with earlier ones to
propose a new track. So two twins that were once taken for one object come apart with a third view.
"""

import math

import numpy as np

from scout_gym._jit import kernel
from scout_gym.mapping.kernels.records import ALL_TERMS, MOST_MEMBERS, NONE, QUICK_TERMS, Record
from scout_gym.mapping.kernels.shapes import USUAL_ROUNDNESS, fit, match
from scout_gym.world.arrays import Array

TRIAL, BEST, FIRST_TRACK = np.arange(3)
"""The first two records hold proposals."""
_LEAST_SCORE = 0.1
_HALF_STRENGTH_SUPPORT = 1.5
_PLACED_HOLD, _FIRM_HOLD = 0.3, 0.5
_NEW_TRACK_COST = 0.1
_MOST_PARTNERS = 5
_VIEWPOINT_M = 0.1
_USUAL_DEPTH_M = 2.0
_LEAST_PARALLAX_SINE = 0.03
_PASSES = 3
_FIRST_STEPS, _UPDATE_STEPS = np.int64(3), np.int64(2)


@kernel
def _bid(score: float, support: float) -> float:
    return math.sqrt(score) * support / (support + _HALF_STRENGTH_SUPPORT)


@kernel
def _gather(tracks: Array, number: int, sightings: Array, latest: int, state: Record) -> tuple[float, bool]:
    """Put in `state.members` what a track can win. Returns the gain in hold, and whether that is a change."""
    track, members, scores = tracks[number], state.members, state.scores
    count, index = 0, latest
    while index != NONE and count < MOST_MEMBERS:
        score = match(track, sightings[index], state)
        if score > _LEAST_SCORE:
            same_frame = count > 0 and sightings[members[count - 1]].frame == sightings[index].frame
            if not same_frame or score > scores[count - 1]:
                count += not same_frame
                members[count - 1], scores[count - 1] = index, score
        index = sightings[index].earlier
    gain, changed = 0.0, track.stale
    for _ in range(2):  # Its strength depends on what it wins, and the reverse.
        support, kept, gain = _support(sightings, state, count), 0, 0.0
        for member in range(count):
            sighting = sightings[members[member]]
            margin = _bid(scores[member], support) - sighting.hold
            if margin > 0 or sighting.track == number:
                members[kept], scores[kept] = members[member], scores[member]
                kept, gain = kept + 1, gain + margin
        count = kept
    for member in range(count):
        changed |= sightings[members[member]].track != number
    state.member_count = count
    return gain, changed or count != track.views


@kernel
def _support(sightings: Array, state: Record, count: int) -> float:
    support = 0.0
    for member in range(count):
        here, before = sightings[state.members[member]], sightings[state.members[max(member - 1, 0)]]
        moved_m = 0.0
        for i in range(3):
            moved_m += abs(here.origin[i] - before.origin[i])
        support += state.scores[member] * (1.0 if member == 0 or moved_m > _VIEWPOINT_M else 0.2)
    return support


@kernel
def _commit(tracks: Array, number: int, sightings: Array, latest: int, state: Record) -> None:
    """Give a track `state.members`, and no others."""
    track, index = tracks[number], latest
    while index != NONE:
        if sightings[index].track == number:
            sightings[index].track, sightings[index].hold = NONE, 0.0
        index = sightings[index].earlier
    track.views, track.support = state.member_count, _support(sightings, state, state.member_count)
    track.stale = False
    for member in range(state.member_count):
        sighting = sightings[state.members[member]]
        if sighting.track != NONE:
            tracks[sighting.track].stale = True
        sighting.track, sighting.hold = number, _bid(state.scores[member], track.support)
    if track.views == 0:
        track.category = NONE


@kernel
def settle(tracks: Array, category: int, sightings: Array, latest: int, state: Record) -> None:
    """Let a category's tracks take and lose sightings, and fit those that did."""
    for attempt in range(_PASSES):
        for number in range(FIRST_TRACK, state.track_count):
            track = tracks[number]
            if track.category == category and (attempt == 0 or track.stale):
                _, changed = _gather(tracks, number, sightings, latest, state)
                if changed:
                    _commit(tracks, number, sightings, latest, state)
                    if track.views > 0:
                        fit(track, sightings, state, QUICK_TERMS, _UPDATE_STEPS)


@kernel
def _start(track: Record, sighting: Record, depth_m: float) -> None:
    track.category, track.views = sighting.category, 0
    for i in range(ALL_TERMS):
        track.shape[i] = USUAL_ROUNDNESS if i < QUICK_TERMS else 0.0
    for i in range(3):
        track.shape[i] = track.anchor[i] = sighting.origin[i] + depth_m * sighting.ray[i]
        track.shape[3 + i] = 0.8 * sighting.spread * depth_m + 1e-3


@kernel
def _crossing(a: Record, b: Record, state: Record) -> float:
    """The depth along `a` at which it could be the same object as `b`, or 0."""
    cosine = along_a = along_b = 0.0
    for i in range(3):
        cosine += a.ray[i] * b.ray[i]
        along_a += (b.origin[i] - a.origin[i]) * a.ray[i]
        along_b += (b.origin[i] - a.origin[i]) * b.ray[i]
    if 1 - cosine * cosine < _LEAST_PARALLAX_SINE**2:
        return 0.0
    depth_a = (along_a - cosine * along_b) / (1 - cosine * cosine)
    depth_b = cosine * depth_a - along_b
    miss = distance = 0.0
    for i in range(3):
        point = a.origin[i] + depth_a * a.ray[i]
        miss += (point - b.origin[i] - depth_b * b.ray[i]) ** 2
        distance += point * point
    allowed_m = (
        a.spread * depth_a + b.spread * depth_b + (depth_a + depth_b) * state.noise_px / state.focal_px
    )
    possible = min(depth_a, depth_b) > 0.2 and miss < allowed_m**2 and distance < (state.radius_m + 0.5) ** 2
    return depth_a if possible else 0.0


@kernel
def propose(tracks: Array, index: int, sightings: Array, latest: int, state: Record) -> bool:
    """Start a track through a sighting, if that explains the category better. Returns whether it did."""
    sighting, trial = sightings[index], tracks[TRIAL]
    if sighting.hold > _FIRM_HOLD:
        return False
    best_gain, partners, other = _NEW_TRACK_COST, 0, sighting.earlier
    while other != NONE and partners < _MOST_PARTNERS:
        partner = sightings[other]
        # Its own track is no news, unless that has still to find its depth.
        known = partner.track == sighting.track != NONE and sighting.hold > _PLACED_HOLD
        depth_m = 0.0 if known or partner.frame == sighting.frame else _crossing(sighting, partner, state)
        if depth_m > 0:
            partners += 1
            _start(trial, sighting, depth_m)
            state.member_count, state.members[0], state.members[1] = 2, index, other
            for _ in range(2):
                fit(trial, sightings, state, QUICK_TERMS, _FIRST_STEPS)
                gain, _ = _gather(tracks, TRIAL, sightings, latest, state)
                if gain > best_gain and state.member_count > 1:
                    best_gain, tracks[BEST] = gain, trial
                if state.member_count < 3:
                    break
        other = partner.earlier
    if best_gain > _NEW_TRACK_COST:
        _gather(tracks, BEST, sightings, latest, state)
    elif sighting.track == NONE:
        _start(tracks[BEST], sighting, min(_USUAL_DEPTH_M, state.radius_m))
        state.member_count, state.members[0], state.scores[0] = 1, index, 0.5 * sighting.confidence
    else:
        return False
    number = FIRST_TRACK
    while number < state.track_count and tracks[number].category != NONE:
        number += 1
    state.track_count = max(state.track_count, number + 1)
    tracks[number] = tracks[BEST]
    _commit(tracks, number, sightings, latest, state)
    fit(tracks[number], sightings, state, QUICK_TERMS, _FIRST_STEPS)
    return True
