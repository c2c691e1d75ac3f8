"""The shape model, and its fit to sightings.

A shape is a box with rounded and cut edges. Its reach along any direction is nearly linear in its terms,
and each plane of a sighting measures one such reach. So the fit finds the centre of the box, which is
what is scored, rather than the middle of what can be seen.
"""

import math

import numpy as np

from scout_gym._jit import inline, kernel
from scout_gym._jit.memory import add_scaled
from scout_gym.mapping.kernels.records import ALL_TERMS, BOX_PLANES, QUICK_PLANES, QUICK_TERMS, Record
from scout_gym.world.arrays import Array

USUAL_ROUNDNESS = 0.4
_ROUNDNESS_SIGMA = 0.5
_EDGE_SIGMA = 0.15
_LEAST_CUT = -0.3
_ANCHOR_SIGMA_M = 1.5
_SIZE_SIGMA = 0.8
_LEAST_HALF_M = 0.004
_NEAREST_M = 0.15
_QUICK_MISFIT, _FULL_MISFIT = 0.2, 0.07
"""What the terms cannot express, as a share of the depth of the corner that a plane faces."""
_FLAT_MISFIT = 0.01
_BEYOND_CUT, _BEYOND_CUT_SIGMA = 0.1, 0.2
_HIDDEN_SIGMAS = 0.8
_STRAY_SIGMAS = 2.5
_HIDDEN_SCORE, _CUT_SCORE = 0.7, 0.85
_MATCH_TOLERANCE = 0.35


@inline
def _overshoot(
    shape: Array, sighting: Record, plane: int, terms: int, slopes: Array
) -> tuple[float, float, float]:
    """How far a plane lies outside a shape; the box's reach; and the depth of the corner that it faces.

    `slopes` gets the rate at which each term closes that gap.
    """
    normals, origin = sighting.normals, sighting.origin
    nx, ny, nz = normals[plane, 0], normals[plane, 1], normals[plane, 2]
    x, y, z = shape[3] * abs(nx), shape[4] * abs(ny), shape[5] * abs(nz)
    level, box = math.sqrt(x * x + y * y), x + y + z
    slopes[6], slopes[7] = level - x - y, math.sqrt(level * level + z * z) - level - z
    reach = box + shape[6] * slopes[6] + shape[7] * slopes[7]
    if terms > QUICK_TERMS:
        for i in range(QUICK_TERMS, ALL_TERMS):
            slopes[i] = 0.0
        a, b, c = int(nx > 0), int(ny > 0), int(nz > 0)
        xy, xz, yz = QUICK_TERMS + 2 * a + b, QUICK_TERMS + 4 + 2 * a + c, QUICK_TERMS + 8 + 2 * b + c
        slopes[xy], slopes[xz], slopes[yz] = -min(x, y), -min(x, z), -min(y, z)
        reach += shape[xy] * slopes[xy] + shape[xz] * slopes[xz] + shape[yz] * slopes[yz]
    slopes[0], slopes[1], slopes[2] = nx, ny, nz
    slopes[3], slopes[4], slopes[5] = abs(nx) * reach / box, abs(ny) * reach / box, abs(nz) * reach / box
    gap_m = nx * (origin[0] - shape[0]) + ny * (origin[1] - shape[1]) + nz * (origin[2] - shape[2]) - reach
    return gap_m, box, box - max(x, max(y, z))


@inline
def depth_of(shape: Array, sighting: Record) -> float:
    depth_m = 0.0
    for i in range(3):
        depth_m += (shape[i] - sighting.origin[i]) * sighting.ray[i]
    return depth_m


@kernel
def match(track: Record, sighting: Record, state: Record) -> float:
    """From 0 to 1, how well a sighting suits a track. It may be partly hidden, but may not stick out."""
    depth_m, slopes, score = depth_of(track.shape, sighting), state.slopes, sighting.confidence
    if depth_m < _NEAREST_M:
        return 0.0
    for plane in range(BOX_PLANES):
        gap_m, box_m, _ = _overshoot(track.shape, sighting, plane, QUICK_TERMS, slopes)
        sharp = (_MATCH_TOLERANCE * box_m) ** 2 + (2 * state.noise_px * depth_m / state.focal_px) ** 2
        variance = sharp
        for i in range(6):
            for j in range(6):
                variance += slopes[i] * slopes[j] * track.covariance[i, j]
        fit = math.exp(-0.5 * gap_m * gap_m / variance) * math.sqrt(math.sqrt(sharp / variance))
        if sighting.cut[plane]:
            score *= _CUT_SCORE if gap_m < 0 else min(_CUT_SCORE, math.exp(-0.5 * gap_m * gap_m / variance))
        else:
            score *= max(fit, _HIDDEN_SCORE) if gap_m < 0 else fit
        if score < 0.01:
            return 0.0
    return score


@kernel
def fit(track: Record, sightings: Array, state: Record, terms: int, steps: np.int64) -> None:
    """Gauss-Newton steps towards `state.members`. Leaves the inverse of the normal matrix in `state`."""
    shape, matrix, gradient = track.shape, state.matrix, state.gradient
    for step in range(steps):
        for i in range(terms):
            gradient[i] = 0.0
            for j in range(terms):
                matrix[i, j] = 0.0
        usual_m, nearest_m = 0.0, 1e9
        for member in range(state.member_count):
            sighting = sightings[state.members[member]]
            depth_m = max(depth_of(shape, sighting), _NEAREST_M)
            usual_m, nearest_m = max(usual_m, sighting.spread * depth_m), min(nearest_m, depth_m)
            # Early steps forgive more, so that a poor start does not shut out the planes that would mend it.
            _add_planes(shape, sighting, state, terms, depth_m, 1.0 + 0.5 * (steps - 1 - step))
        for i in range(terms):
            if i < 3:
                mean, sigma = track.anchor[i], _ANCHOR_SIGMA_M
            elif i < 6:
                mean, sigma = 0.7 * usual_m, _SIZE_SIGMA * usual_m + _LEAST_HALF_M
            else:
                mean, sigma = (USUAL_ROUNDNESS, _ROUNDNESS_SIGMA) if i < QUICK_TERMS else (0.0, _EDGE_SIGMA)
            matrix[i, i] += 1 / sigma**2
            gradient[i] += (mean - shape[i]) / sigma**2
        _invert(matrix, terms)
        changes = state.slopes
        for i in range(terms):
            changes[i] = 0.0
            for j in range(terms):
                changes[i] += matrix[i, j] * gradient[j]
        share = min(
            1.0, 0.5 * nearest_m / (math.sqrt(changes[0] ** 2 + changes[1] ** 2 + changes[2] ** 2) + 1e-9)
        )
        for i in range(terms):
            value = shape[i] + share * changes[i]
            if i >= 6:
                value = min(max(value, _LEAST_CUT), 1.0)
            elif i >= 3:
                value = max(value, max(0.4 * shape[i], _LEAST_HALF_M))
            shape[i] = value
    for i in range(QUICK_TERMS):
        for j in range(QUICK_TERMS):
            track.covariance[i, j] = matrix[i, j]


@kernel
def _add_planes(
    shape: Array, sighting: Record, state: Record, terms: int, depth_m: float, slack: float
) -> None:
    slopes, matrix, gradient = state.slopes, state.matrix, state.gradient
    misfit = _FULL_MISFIT if terms > QUICK_TERMS else _QUICK_MISFIT
    for plane in range(sighting.planes if terms > QUICK_TERMS else min(sighting.planes, QUICK_PLANES)):
        gap_m, box_m, corner_m = _overshoot(shape, sighting, plane, terms, slopes)
        variance = (state.noise_px * depth_m / state.focal_px) ** 2 + (misfit * corner_m) ** 2
        variance += (_FLAT_MISFIT * box_m) ** 2
        if sighting.cut[plane]:  # The object goes on for some way, which must not be taken as measured.
            gap_m += _BEYOND_CUT * box_m
            variance += (_BEYOND_CUT_SIGMA * box_m) ** 2
            if gap_m < 0:
                continue
        sigmas = gap_m / (slack * math.sqrt(variance))
        # A plane that falls short is probably the edge of something in front. One that is beyond is not.
        trust = (
            1 / (1 + (sigmas / _HIDDEN_SIGMAS) ** 2)
            if gap_m < 0
            else min(1.0, _STRAY_SIGMAS / (sigmas + 1e-9))
        )
        weight = sighting.confidence * trust / variance
        for i in range(3):  # The error is an angle. In metres, a point at the camera would fit every plane.
            slopes[i] += gap_m * sighting.ray[i] / depth_m
        for i in range(terms):
            pull = weight * slopes[i]
            if pull != 0:
                gradient[i] += pull * gap_m
                _add_row(matrix[i], pull, slopes, terms)


@inline
def _add_row(row: Array, factor: float, other: Array, terms: int) -> None:
    """Without a loop, whose end would be mispredicted. Both counts of terms are multiples of four."""
    add_scaled(row, factor, other, 0)
    add_scaled(row, factor, other, 4)
    if terms > QUICK_TERMS:
        add_scaled(row, factor, other, 8)
        add_scaled(row, factor, other, 12)
        add_scaled(row, factor, other, 16)


@kernel
def _invert(matrix: Array, size: int) -> None:
    """In place, by Gauss-Jordan. The priors make it positive definite, so it needs no pivoting."""
    for k in range(size):
        scale = 1 / matrix[k, k]
        matrix[k, k] = 1.0
        for j in range(size):
            matrix[k, j] *= scale
        for i in range(size):
            if i != k:
                factor = matrix[i, k]
                _add_row(matrix[i], -factor, matrix[k], size)
                matrix[i, k] = 0.0 - factor * scale
