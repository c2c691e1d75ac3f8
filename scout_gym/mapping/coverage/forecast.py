"""What each of the discrete views would probably show. `docs/explorer.md` defines the columns."""

import math

import numpy as np

from scout_gym.mapping.coverage.flights import fly
from scout_gym.mapping.coverage.grid import HIGH_M, LOW_M
from scout_gym.mapping.coverage.records import (
    MISSED,
    MOVE_TABLE,
    PITCH_COUNT,
    PITCH_TABLE,
    SHOWN,
    TURN_COUNT,
    cell_at,
    survival,
    unit,
)
from scout_gym.mapping.kernels.records import Record
from scout_gym.render.kernels.jit import kernel
from scout_gym.world.arrays import Array

SECOND_SIGHT, FIXING, NEW_ANGLE, CLOSE_UP, KNOWN, DOUBTFUL, SEEN_ONCE, CUT_OFF = range(8)
SEARCH_OPEN, SEARCH_UNKNOWN, REPEAT, DEPTH = range(8, 12)

_TURN = 2 * math.pi / TURN_COUNT
_RAYS = 2 * TURN_COUNT  # Between the turns, so that each view holds four.
_RAY_TABLE = np.array([(math.cos(a), math.sin(a)) for a in (np.arange(_RAYS) + 0.5) * _TURN / 2])
_TURN_TABLE = np.array([(math.cos(a), math.sin(a)) for a in np.arange(TURN_COUNT) * _TURN])
_RAY_STEP_M, _RAY_STEPS = 0.4, 11
_LEAST_CHANCE = 0.04


@kernel
def _search(
    grid: Array, scope: Record, x: float, y: float, cos: float, sin: float, shown: Array, views: Array
) -> None:
    """Unsearched floor along rays from (x, y). `shown` says which steps each pitch has in its frame."""
    for ray in range(_RAYS):
        dx = (_RAY_TABLE[ray, 0] * cos - _RAY_TABLE[ray, 1] * sin) * _RAY_STEP_M
        dy = (_RAY_TABLE[ray, 0] * sin + _RAY_TABLE[ray, 1] * cos) * _RAY_STEP_M
        chance, depth, open_down, open_level, all_down, all_level = 1.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for step in range(_RAY_STEPS):
            cell = cell_at(grid, scope.cells_per_m, x + dx * (step + 1), y + dy * (step + 1))
            chance *= max(1 - cell.opacity * _RAY_STEP_M, 0.1)
            if chance < _LEAST_CHANCE:
                break
            down = chance * (cell.low * shown[0, step, 0] + cell.high * shown[0, step, 1])
            level = chance * (cell.low * shown[1, step, 0] + cell.high * shown[1, step, 1])
            depth, all_down, all_level = depth + chance, all_down + down, all_level + level
            open_down, open_level = open_down + down * cell.known, open_level + level * cell.known
        for turn in (ray // 2, (ray // 2 + 1) % TURN_COUNT):
            views[turn, 0, SEARCH_OPEN] += open_down
            views[turn, 1, SEARCH_OPEN] += open_level
            views[turn, 0, SEARCH_UNKNOWN] += all_down - open_down
            views[turn, 1, SEARCH_UNKNOWN] += all_level - open_level
            for pitch in range(PITCH_COUNT):
                views[turn, pitch, DEPTH] += depth / _RAY_STEPS


@kernel
def _fixing(entity: Record, scope: Record, dx: float, dy: float, dz: float, distance_m: float) -> float:
    """How much surer of its box a sight would make the mapper. A face is measured best edge-on."""
    offset = dx * scope.wall_cos + dy * scope.wall_sin, dy * scope.wall_cos - dx * scope.wall_sin, dz
    total = 0.0
    for axis in range(3):
        half_m = entity.half_size[axis]
        depth_m = entity.half_size[(axis + 1) % 3] + entity.half_size[(axis + 2) % 3]
        for face in range(2):
            sigma_m = entity.face_sigma[face, axis]
            slant = min(abs(offset[axis] + (2 * face - 1) * half_m) / distance_m, 1.0)
            error = (
                (0.008 * distance_m) ** 2 + (0.3 * (slant + 0.03) * depth_m) ** 2 + (sigma_m * slant**2) ** 2
            )
            after_m = sigma_m * math.sqrt(error / (error + sigma_m**2 * (1 - slant**2)))
            total += (
                0.6
                * half_m
                * (sigma_m - after_m)
                / ((sigma_m + 0.6 * half_m) * (after_m + 0.6 * half_m) + 1e-12)
            )
    return total


@kernel
def _history(rays: Array, sights: Array, slot: int, dx: float, dy: float) -> tuple[float, float]:
    """For a direction to an entity: the sine of its least angle to a past sight, and the share of hits."""
    closest, hits, misses = 0.0, 0.6, 0.0
    for number in range(sights.shape[1]):
        if sights[slot, number]:
            cos = rays[slot, number, 0] * dx + rays[slot, number, 1] * dy
            alike = max(cos, 0.0) ** 8
            if sights[slot, number] == SHOWN:
                closest, hits = max(closest, abs(cos)), hits + alike
            elif sights[slot, number] == MISSED:
                misses += alike
    return math.sqrt(max(1 - closest**2, 0.0)), hits / (hits + misses)


@kernel
def _credit(
    views: Array, scope: Record, ahead: float, left: float, dz: float, span: float, worth: tuple[float, ...]
) -> None:
    """Add an entity's worth to each view that frames it. It is `ahead` and `left` of the present heading."""
    for turn in range(TURN_COUNT):
        forward = ahead * _TURN_TABLE[turn, 0] + left * _TURN_TABLE[turn, 1]
        side = abs(left * _TURN_TABLE[turn, 0] - ahead * _TURN_TABLE[turn, 1])
        if side > (scope.across + 0.4) * forward:
            continue
        for pitch in range(PITCH_COUNT):
            cos, sin = PITCH_TABLE[pitch, 0], PITCH_TABLE[pitch, 1]
            depth, up = forward * cos + dz * sin, abs(dz * cos - forward * sin)
            margin = min(scope.across * depth - side, scope.down * depth - up)
            share = unit(0.5 + margin / span)
            if share > 0:
                for column in range(CUT_OFF):
                    views[turn, pitch, column] += share * worth[column]
                views[turn, pitch, CUT_OFF] += 4 * share * (1 - share) * worth[DOUBTFUL]


@kernel
def _prepare(scope: Record, frames: Array, things: Array, sights: Array, rays: Array, shown: Array) -> None:
    for slot in range(len(things)):
        for number in range(len(frames)):
            if sights[slot, number]:
                dx = things[slot].centre[0] - frames[number].eye[0]
                dy = things[slot].centre[1] - frames[number].eye[1]
                length_m = math.sqrt(dx * dx + dy * dy) + 1e-9
                rays[slot, number, 0], rays[slot, number, 1] = dx / length_m, dy / length_m
    z = frames[len(frames) - 1].eye[2]
    for pitch in range(PITCH_COUNT):
        cos, sin = PITCH_TABLE[pitch, 0], PITCH_TABLE[pitch, 1]
        for step in range(_RAY_STEPS):
            forward = (step + 1) * _RAY_STEP_M
            for layer, (dz, weight) in enumerate(((LOW_M - z, 0.12), (HIGH_M - z, 0.04))):
                framed = abs(dz * cos - forward * sin) < scope.down * (forward * cos + dz * sin)
                shown[pitch, step, layer] = framed * weight * forward  # A ray's wedge widens as it goes.


@kernel
def forecast(
    grid: Array, scope: Record, frames: Array, entities: Array, things: Array, sights: Array,
    rays: Array, shown: Array, moves: Array, views: Array,
) -> None:  # fmt: skip
    """Fill `moves`, and add to `views`. `rays` and `shown` are working memory."""
    _prepare(scope, frames, things, sights, rays, shown)
    here = frames[len(frames) - 1]
    cos, sin = math.cos(here.yaw), math.sin(here.yaw)
    for move in range(len(MOVE_TABLE)):
        x, y = fly(grid, scope, frames, things, move, moves[move])
        own = views[move]
        _search(grid, scope, x, y, cos, sin, shown, own)
        for slot in range(len(things)):
            thing = things[slot]
            if thing.views == 0:
                continue
            dx, dy, dz = thing.centre[0] - x, thing.centre[1] - y, thing.centre[2] - here.eye[2]
            level_m, distance_m = (
                math.sqrt(dx * dx + dy * dy) + 1e-9,
                math.sqrt(dx * dx + dy * dy + dz * dz) + 1e-9,
            )
            chance = survival(grid, scope.cells_per_m, x, y, 0.9 * dx, 0.9 * dy, 0.9 * level_m)
            if chance < _LEAST_CHANCE:
                continue
            angle, discount = _history(rays, sights, slot, dx / level_m, dy / level_m)
            chance, once, doubt = chance * discount, 1.0 * (thing.views == 1), thing.doubt
            large, fresh = thing.size / (thing.size + 0.1 * distance_m), angle / (angle + 0.25)
            fixing = 0.0 if once else _fixing(entities[slot], scope, dx, dy, dz, distance_m)
            again = chance * (1 - once) * doubt
            worth = (
                chance * once * fresh * large, chance * fixing * (0.3 + 0.7 * fresh), again * fresh,
                again * large**2, chance / 2, discount * doubt / 2, once / 2,
            )  # fmt: skip
            span_m = 1.3 * thing.size + (0.05 + 0.3 * once) * distance_m
            _credit(own, scope, dx * cos + dy * sin, dy * cos - dx * sin, dz, span_m, worth)
        for number in range(len(frames)):
            past = frames[number]
            near = 1 - ((past.eye[0] - x) ** 2 + (past.eye[1] - y) ** 2) / 1.5
            if near > 0:
                ahead, left = (
                    past.axes[1, 1] * cos - past.axes[1, 0] * sin,
                    -past.axes[1, 0] * cos - past.axes[1, 1] * sin,
                )
                for turn in range(TURN_COUNT):
                    alike = (
                        near**2
                        * unit(2 * (ahead * _TURN_TABLE[turn, 0] + left * _TURN_TABLE[turn, 1]) - 1) ** 2
                    )
                    for pitch in range(PITCH_COUNT):
                        own[turn, pitch, REPEAT] += alike * unit(
                            1 - abs(past.axes[0, 2] - PITCH_TABLE[pitch, 1])
                        )
