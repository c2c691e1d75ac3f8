"""Target masks, and the proxy reward that a GPU can afford.

Each side of the box around a target's pixels is a plane through the camera that touches the target. One
linear least-squares fit to all such planes gives its centre and size, and the proxy is the mean IoU of the
true boxes moved to those centres. It is told which twin is which, and roughly how large each target is, so
it is not a score. It rewards what the mapper needs: every target seen whole, from close by, from two sides.
"""

import math
from typing import NamedTuple

import numpy as np

from scout_gym._jit import inline, kernel
from scout_gym._jit.devices import parallel
from scout_gym._jit.memory import Record, layout
from scout_gym._jit.vectors import Triple, dot, first3, minus, row_of, scaled
from scout_gym.envs.ring.records import NONE, Payments, State
from scout_gym.render.cuda.tracing import HALF, ONE, TINY, ZERO
from scout_gym.world.arrays import Array
from scout_gym.world.camera import camera_axes

_TERMS = 6  # The centre's error, and the half size.
SIDES = layout(low=(np.int32, 2), high=(np.int32, 2))
"""The first column and row of a target's pixels in one photo, and those after its last."""
FIT = layout(
    equations=(np.float32, (_TERMS, _TERMS + 1)),  # The normal matrix, and its right-hand side.
    reduced=(np.float32, (_TERMS, _TERMS + 1)),  # Working memory.
    iou=np.float32,
)

# All were chosen by hand. The size is guessed wrongly on purpose, or a single photo would give the depth.
_START_SIGMA_M, _SIZE_GUESS, _SIZE_SIGMA, _LEAST_HALF_M = np.array([5.0, 1.25, 1.5, 0.005], np.float32)
_NEAREST_M = np.float32(0.5)  # From nearer than this, a pixel is not the main error.

_camera_axes = kernel(camera_axes)


class Masks(NamedTuple):
    state: State
    ids: Array
    sides: Array
    """(envs x cameras, targets)"""


class Fits(NamedTuple):
    state: State
    cameras: Array
    sides: Array
    fits: Array
    """(envs, targets)"""
    payments: Payments


@parallel(compiles="the batched env's masks")
def mask_photo(photo: int, stack: Array, data: Masks) -> None:
    """Replace a photo's instance ids with target numbers, and find each target's sides."""
    state, rules = data.state, data.state.rules[0]
    item, camera = divmod(photo, rules.cameras)
    home, sides = state.homes[state.orders[item].home], data.sides[photo]
    for target in range(home.target_count):
        sides[target].low[0], sides[target].low[1] = rules.width, rules.height
        sides[target].high[0] = sides[target].high[1] = 0
    for row in range(rules.height):
        ids = data.ids[item, row, camera * rules.width : (camera + 1) * rules.width]
        for column in range(rules.width):
            target = state.marks[home.first_mark + ids[column]].target if ids[column] >= 0 else NONE
            ids[column] = target
            if target != NONE:
                low, high = sides[target].low, sides[target].high
                low[0], low[1] = min(low[0], column), min(low[1], row)
                high[0], high[1] = max(high[0], column + 1), row + 1


@inline
def _add_plane(fit: Record, outward: Triple, offset_m: Triple, weight: np.float32) -> None:
    """A box's reach along the plane's normal, from its centre, ends at the camera's offset."""
    terms = outward[0], outward[1], outward[2], abs(outward[0]), abs(outward[1]), abs(outward[2])
    for i in range(_TERMS):
        for j in range(_TERMS):
            fit.equations[i, j] += weight * terms[i] * terms[j]
        fit.equations[i, _TERMS] += weight * terms[i] * dot(outward, offset_m)


@inline
def _start_fit(fit: Record, target: Record, home: Record) -> None:
    """Before any photo, a target is taken to be near the start."""
    for i in range(_TERMS):
        for j in range(_TERMS):
            fit.equations[i, j] = ZERO
        if i < 3:
            mean, sigma = home.origin[i] - target.centre[i], _START_SIGMA_M
        else:
            mean = max(target.half_size[i - 3], _LEAST_HALF_M) * _SIZE_GUESS
            sigma = mean * _SIZE_SIGMA
        fit.equations[i, i], fit.equations[i, _TERMS] = ONE / (sigma * sigma), mean / (sigma * sigma)
    fit.iou = ZERO


@inline
def _solved_iou(fit: Record, target: Record) -> np.float32:
    """By Gauss-Jordan. The priors make the matrix positive definite, so it needs no pivoting."""
    rows = fit.reduced
    for i in range(_TERMS):
        for j in range(_TERMS + 1):
            rows[i, j] = fit.equations[i, j]
    for k in range(_TERMS):
        for i in range(_TERMS):
            factor = ZERO if i == k else rows[i, k] / max(rows[k, k], TINY)
            for j in range(k, _TERMS + 1):
                rows[i, j] -= factor * rows[k, j]
    shared = ONE
    for axis in range(3):
        error_m = abs(rows[axis, _TERMS] / max(rows[axis, axis], TINY))
        missed = np.float32(error_m * HALF / max(target.half_size[axis], TINY))
        shared *= ONE - missed if missed < ONE else ZERO
    return shared / (ONE + ONE - shared)


@parallel(compiles="the proxy reward")
def refit_target(index: int, stack: Array, data: Fits) -> None:
    """Solving for the centre's error, and not for the centre, keeps float32 accurate."""
    state, rules = data.state, data.state.rules[0]
    item, number = divmod(index, data.fits.shape[1])
    order = state.orders[item]
    home = state.homes[order.home]
    if number >= home.target_count:
        return
    fit, target, seen = data.fits[order.env, number], state.targets[home.first_target + number], False
    if order.starts:
        _start_fit(fit, target, home)
    for photo in range(item * rules.cameras, (item + 1) * rules.cameras):
        sides = data.sides[photo, number]
        if sides.high[0] == 0:
            continue
        forward, left, up = _camera_axes(data.cameras[photo, 3], data.cameras[photo, 4])
        offset_m, seen = minus(row_of(data.cameras, photo), first3(target.centre)), True
        # A pixel's error grows with distance.
        weight = np.float32(
            rules.focal_px * rules.focal_px / max(dot(offset_m, offset_m), _NEAREST_M * _NEAREST_M)
        )
        for side in range(4):
            axis, is_high = side >> 1, side & 1
            pixel, size = (
                sides.high[axis] if is_high else sides.low[axis],
                rules.height if axis else rules.width,
            )
            if 0 < pixel < size:  # At the frame's edge, the target may go on.
                slope = (np.float32(size) * HALF - np.float32(pixel)) / rules.focal_px
                normal = minus(up if axis else left, scaled(forward, slope))
                outward = scaled(normal, (-ONE if is_high else ONE) / math.sqrt(dot(normal, normal)))
                _add_plane(fit, outward, offset_m, weight)
    if seen:
        fit.iou = _solved_iou(fit, target)


@inline
def pay(item: int, state: State, payments: Payments, score: float) -> None:
    order = state.orders[item]
    episode = state.episodes[order.env]
    payments.rewards[item] = score - episode.paid if order.pays else ZERO
    payments.scores[item] = score if order.ends else ZERO
    if order.pays:
        episode.paid = score


@parallel()
def pay_proxy(item: int, stack: Array, data: Fits) -> None:
    order = data.state.orders[item]
    count, total = data.state.homes[order.home].target_count, ZERO
    for number in range(count):
        total += data.fits[order.env, number].iou
    pay(item, data.state, data.payments, total / np.float32(count))
