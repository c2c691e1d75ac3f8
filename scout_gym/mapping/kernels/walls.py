"""Which way the walls run. Scored boxes lie along the world's axes, and so the map frame must."""

import math

import numpy as np

from scout_gym._jit import kernel
from scout_gym._jit.exact import fused
from scout_gym.mapping.detection import OUTLINE_POINTS
from scout_gym.mapping.kernels.records import YAW_BINS, Record
from scout_gym.world.arrays import Array

_PEAK_BINS = 2  # To each side. Votes within this many degrees count towards a peak, the nearer ones more.
_LEAST_TURN_PX = 3.0  # Turning means fitting everything again, so it must show in the frames.


@kernel
def vote_on_yaw(sighting: Record, state: Record) -> None:
    """Long edges of furniture are mostly level and along the walls. Call this right after `place`."""
    rays, pixels = state.rays, sighting.pixels
    for k in range(OUTLINE_POINTS):
        j = (k + 1) % OUTLINE_POINTS
        du, dv = abs(pixels[k, 0] - pixels[j, 0]), abs(pixels[k, 1] - pixels[j, 1])
        from_side_px = state.width / 2 - abs(pixels[k, 0] - state.width / 2)
        from_end_px = state.height / 2 - abs(pixels[k, 1] - state.height / 2)
        if du + dv < 4 or du + from_side_px < 2 or dv + from_end_px < 2:
            continue
        nx = rays[k, 1] * rays[j, 2] - rays[k, 2] * rays[j, 1]
        ny = rays[k, 2] * rays[j, 0] - rays[k, 0] * rays[j, 2]
        nz = rays[k, 0] * rays[j, 1] - rays[k, 1] * rays[j, 0]
        # Upright edges have level normals, and edges at eye height have upright ones: neither tells.
        weight = abs(nz) * math.sqrt((nx * nx + ny * ny) / (nx * nx + ny * ny + nz * nz))
        turns = math.atan2(ny, nx) / (math.pi / 2) + 4
        state.yaw_votes[int(turns * YAW_BINS + 0.5) % YAW_BINS] += weight * sighting.confidence


@kernel
def face_the_walls(sightings: Array, tracks: Array, state: Record) -> bool:
    """Turn the map frame to the yaw with most votes. If it turns, all sightings must be placed again."""
    votes = state.yaw_votes
    bins = _winning_bin(votes)
    angle = bins / YAW_BINS * math.pi / 2
    if abs(angle) * state.focal_px < _LEAST_TURN_PX:
        return False
    for _ in range(bins % YAW_BINS):
        for number in range(1, YAW_BINS):
            votes[number - 1], votes[number] = votes[number], votes[number - 1]
    cos, sin = math.cos(angle), math.sin(angle)
    for row in range(3):
        _turn(state.axes[row], cos, sin)
    for index in range(state.sighting_count):
        _turn(sightings[index].origin, cos, sin)
        for row in range(3):
            _turn(sightings[index].axes[row], cos, sin)
    for number in range(state.track_count):
        _turn(tracks[number].anchor, cos, sin)
        _turn(tracks[number].shape, cos, sin)
        tracks[number].stale = True
    return True


@kernel
def _winning_bin(votes: Array) -> int:
    """The centre of the votes around the highest peak, from -45 to 45."""
    most, centre = -1.0, 0.0
    for peak in range(YAW_BINS):
        smoothed = total = moment = 0.0
        for offset in range(-_PEAK_BINS, _PEAK_BINS + 1):
            vote = votes[(peak + offset) % YAW_BINS]
            smoothed += vote * (_PEAK_BINS + 1 - abs(offset))
            total, moment = total + vote, moment + vote * offset
        if smoothed > most:
            most, centre = smoothed, peak + moment / max(total, 1e-9)
    return int(np.rint(centre - YAW_BINS * np.rint(centre / YAW_BINS)))


@kernel
def _turn(vector: Array, cos: float, sin: float) -> None:
    """Rounds as a BLAS matrix product does, on which the released explorer env's results rest."""
    x, y = vector[0], vector[1]
    vector[0], vector[1] = fused(y, sin, x * cos), fused(y, cos, x * -sin)
