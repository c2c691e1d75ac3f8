"""What each of the discrete views would probably show. Each lane is the end of one move."""

import math

import numpy as np

from scout_gym._jit import inline, kernel
from scout_gym._jit.lanes import LANES, Floats, Mask, absolute, bits, floats, maximum, minimum, sqrt, where
from scout_gym._jit.memory import load, store
from scout_gym.mapping.coverage import records
from scout_gym.mapping.coverage.grid import HIGH_M, LOW_M, add_to, cells_at, clip_lanes, read, survivals
from scout_gym.mapping.coverage.moves import GROUPS, describe_moves
from scout_gym.mapping.coverage.records import LEAST_CHANCE, PITCH_COUNT, PITCH_TABLE, TURN_COUNT, TURN_TABLE
from scout_gym.mapping.kernels.records import Record
from scout_gym.world.arrays import Array

_RAYS = 2 * TURN_COUNT  # Between the turns, so that each view holds four.
_RAY_TABLE = np.array([(math.cos(a), math.sin(a)) for a in (np.arange(_RAYS) + 0.5) * math.tau / _RAYS])
# Chosen by hand. They shape the observations of v0, so they may not change.
_RAY_STEP_M, _LEAST_SURVIVAL = 0.4, 0.1  # Between a ray's samples, and the least share of it that passes one.
_LOW_WORTH, _HIGH_WORTH = 0.12, 0.04  # Of an unsearched sample at each height, a metre away.
_REPEAT_M2 = 1.5  # The squared distance beyond which a photo repeats no other.
_SHORT_OF = 0.9  # The share of the line to an object's centre that must be clear.
_CLEAR_PRIOR = 0.6  # The hits that every direction to an object starts with.
_BLUR_RAD = 0.008  # Half a pixel, at 64 px.
_SLANT_ERROR, _LEAST_SLANT = 0.3, 0.03  # A face's error for each metre of depth and unit of slant.
_HALF_LOSS_ERROR = 0.6  # A face that is off by this share of the half size loses half of its worth.
_SMALL_RAD, _STALE_SINE = 0.1, 0.25  # The apparent size, and the new angle, at which a sight is worth half.
_OLD_ANGLE_WORTH, _NEW_ANGLE_WORTH = 0.3, 0.7  # Shares of FIXING: always, and from a new angle alone.
_SPAN_SIZES, _PLACE_ERROR_RAD, _ONCE_ERROR_RAD = 1.3, 0.05, 0.3  # How widely an object straddles an edge.
_EDGE_SLACK = 0.4  # Added to the tangent of half the view, so that objects on the edge are considered.


@kernel
def _weigh_steps(scope: Record, z: float, shown: Array) -> None:
    """How much of each searched height each pitch has in its frame, at each step of a ray."""
    for pitch in range(PITCH_COUNT):
        cos, sin = PITCH_TABLE[pitch, 0], PITCH_TABLE[pitch, 1]
        for step in range(records.RAY_STEPS):
            forward = (step + 1) * _RAY_STEP_M
            for layer, (dz, weight) in enumerate(((LOW_M - z, _LOW_WORTH), (HIGH_M - z, _HIGH_WORTH))):
                framed = abs(dz * cos - forward * sin) < scope.down * (forward * cos + dz * sin)
                shown[pitch, step, layer] = framed * weight * forward  # A ray's wedge widens as it goes.


@kernel
def _foresee_floor(grid: Array, scope: Record, here: Record, work: Record) -> None:
    """Unsearched floor, along rays from the end of each move."""
    x, y, cos, sin = load(work.ends, 0), load(work.ends, 1), math.cos(here.yaw), math.sin(here.yaw)
    shown, views = work.shown, work.views
    for ray in range(_RAYS):
        dx = (_RAY_TABLE[ray, 0] * cos - _RAY_TABLE[ray, 1] * sin) * _RAY_STEP_M
        dy = (_RAY_TABLE[ray, 0] * sin + _RAY_TABLE[ray, 1] * cos) * _RAY_STEP_M
        chance = floats(1)
        depth = open_down = open_level = all_down = all_level = floats(0)
        for step in range(records.RAY_STEPS):
            cells = cells_at(grid, scope.cells_per_m, x + dx * (step + 1), y + dy * (step + 1))
            chance = chance * maximum(1 - read(grid[records.OPACITY], cells) * _RAY_STEP_M, _LEAST_SURVIVAL)
            chance = where(chance < LEAST_CHANCE, 0, chance)
            if not bits(chance > 0):
                break
            low, high, known = (
                read(grid[records.LOW], cells),
                read(grid[records.HIGH], cells),
                read(grid[records.KNOWN], cells),
            )
            down = chance * (low * shown[0, step, 0] + high * shown[0, step, 1])
            level = chance * (low * shown[1, step, 0] + high * shown[1, step, 1])
            depth, all_down, all_level = depth + chance, all_down + down, all_level + level
            open_down, open_level = open_down + down * known, open_level + level * known
        for turn in (ray // 2, (ray // 2 + 1) % TURN_COUNT):
            for pitch, (open, every) in enumerate(((open_down, all_down), (open_level, all_level))):
                row = records.view_row(turn, pitch)
                add_to(views, row + records.SEARCH_OPEN, open)
                add_to(views, row + records.SEARCH_UNKNOWN, every - open)
                add_to(views, row + records.DEPTH, depth / records.RAY_STEPS)


@kernel
def _count_repeats(frames: Array, here: Record, work: Record) -> None:
    cos, sin = math.cos(here.yaw), math.sin(here.yaw)
    for number in range(len(frames)):
        past = frames[number]
        dx, dy = past.eye[0] - load(work.ends, 0), past.eye[1] - load(work.ends, 1)
        near = clip_lanes(1 - (dx * dx + dy * dy) / _REPEAT_M2)
        ahead = past.axes[1, 1] * cos - past.axes[1, 0] * sin
        left = -past.axes[1, 0] * cos - past.axes[1, 1] * sin
        for turn in range(TURN_COUNT if bits(near > 0) else 0):
            alike = records.clip_unit(2 * (ahead * TURN_TABLE[turn, 0] + left * TURN_TABLE[turn, 1]) - 1) ** 2
            for pitch in range(PITCH_COUNT if alike else 0):
                tilted = records.clip_unit(1 - abs(past.axes[0, 2] - PITCH_TABLE[pitch, 1]))
                add_to(
                    work.views, records.view_row(turn, pitch) + records.REPEAT, near * near * (alike * tilted)
                )


@kernel
def _aim_rays(frames: Array, objects: Array, visibility: Array, rays: Array) -> None:
    """The level direction to each entity, from each frame that had it in view."""
    for slot in range(len(objects)):
        for number in range(len(frames)):
            if visibility[slot, number]:
                dx = objects[slot].centre[0] - frames[number].eye[0]
                dy = objects[slot].centre[1] - frames[number].eye[1]
                length_m = math.sqrt(dx * dx + dy * dy) + 1e-9
                rays[slot, number, 0], rays[slot, number, 1] = dx / length_m, dy / length_m


@inline
def _fixing(entity: Record, scope: Record, dx: Floats, dy: Floats, dz: float, distance_m: Floats) -> Floats:
    """How much surer of its box a sight would make the mapper. A face is measured best edge-on."""
    offset = dx * scope.wall_cos + dy * scope.wall_sin, dy * scope.wall_cos - dx * scope.wall_sin, floats(dz)
    total, blur_m = floats(0), _BLUR_RAD * distance_m
    for axis in range(3):
        half_m = entity.half_size[axis]
        depth_m = entity.half_size[(axis + 1) % 3] + entity.half_size[(axis + 2) % 3]
        for face in range(2):
            sigma_m, scale_m = entity.face_sigma[face, axis], _HALF_LOSS_ERROR * half_m
            slant = minimum(absolute(offset[axis] + (2 * face - 1) * half_m) / distance_m, 1)
            misfit_m, kept_m = _SLANT_ERROR * depth_m * (slant + _LEAST_SLANT), sigma_m * slant * slant
            error = blur_m * blur_m + misfit_m * misfit_m + kept_m * kept_m
            after_m = sigma_m * sqrt(error / (error + sigma_m**2 * (1 - slant * slant)))
            gain = scale_m * (sigma_m - after_m) / ((sigma_m + scale_m) * (after_m + scale_m) + 1e-12)
            total = total + gain
    return total


@inline
def _history(rays: Array, visibility: Array, slot: int, dx: Floats, dy: Floats) -> tuple[Floats, Floats]:
    """For a direction to an entity: the sine of its least angle to a past sight, and the share of hits."""
    closest, hits, misses = floats(0), floats(_CLEAR_PRIOR), floats(0)
    for number in range(visibility.shape[1]):
        if visibility[slot, number]:
            cos = rays[slot, number, 0] * dx + rays[slot, number, 1] * dy
            alike = maximum(cos, 1e-3)  # Any less, and its eighth power would be subnormal, which is slow.
            for _ in range(3):
                alike = alike * alike
            if visibility[slot, number] == records.SHOWN:
                closest, hits = maximum(closest, absolute(cos)), hits + alike
            else:
                misses = misses + alike
    return sqrt(maximum(1 - closest * closest, 0)), hits / (hits + misses)


@inline
def _credit(
    work: Record, scope: Record, ahead: Floats, left: Floats, dz: float, span_m: Floats, likely: Mask
) -> None:
    """Add `work.worth` to each view that frames an entity, which is `ahead` and `left` of the heading."""
    for turn in range(TURN_COUNT):
        forward = ahead * TURN_TABLE[turn, 0] + left * TURN_TABLE[turn, 1]
        side = absolute(left * TURN_TABLE[turn, 0] - ahead * TURN_TABLE[turn, 1])
        near = likely & (side <= (scope.across + _EDGE_SLACK) * forward)
        for pitch in range(PITCH_COUNT if bits(near) else 0):
            cos, sin, row = PITCH_TABLE[pitch, 0], PITCH_TABLE[pitch, 1], records.view_row(turn, pitch)
            depth, up = forward * cos + dz * sin, absolute(dz * cos - forward * sin)
            margin = minimum(scope.across * depth - side, scope.down * depth - up)
            share = where(near, clip_lanes(0.5 + margin / span_m), 0)
            for column in range(records.CUT_OFF):
                add_to(work.views, row + column, share * load(work.worth, column))
            add_to(
                work.views,
                row + records.CUT_OFF,
                4 * share * (1 - share) * load(work.worth, records.DOUBTFUL),
            )


@kernel
def _foresee_objects(
    grid: Array, scope: Record, here: Record, entities: Array, objects: Array, visibility: Array, rays: Array,
    work: Record,
) -> None:  # fmt: skip
    x, y, cos, sin = load(work.ends, 0), load(work.ends, 1), math.cos(here.yaw), math.sin(here.yaw)
    for slot in range(len(objects)):
        obj = objects[slot]
        if obj.views == 0:
            continue
        dx, dy, dz = obj.centre[0] - x, obj.centre[1] - y, obj.centre[2] - here.eye[2]
        level_m, distance_m = sqrt(dx * dx + dy * dy) + 1e-9, sqrt(dx * dx + dy * dy + dz * dz) + 1e-9
        chance = survivals(grid, scope.cells_per_m, x, y, _SHORT_OF * dx, _SHORT_OF * dy, _SHORT_OF * level_m)
        likely = chance >= LEAST_CHANCE
        if not bits(likely):
            continue
        angle, discount = _history(rays, visibility, slot, dx / level_m, dy / level_m)
        chance, once, doubt = chance * discount, 1.0 * (obj.views == 1), obj.doubt
        large, fresh = obj.size / (obj.size + _SMALL_RAD * distance_m), angle / (angle + _STALE_SINE)
        fixing = floats(0) if once else _fixing(entities[slot], scope, dx, dy, dz, distance_m)
        again = chance * (1 - once) * doubt
        store(work.worth, records.SECOND_SIGHT, chance * once * fresh * large)
        store(work.worth, records.FIXING, chance * fixing * (_OLD_ANGLE_WORTH + _NEW_ANGLE_WORTH * fresh))
        store(work.worth, records.NEW_ANGLE, again * fresh)
        store(work.worth, records.CLOSE_UP, again * large * large)
        store(work.worth, records.KNOWN_OBJECTS, chance / 2)
        store(work.worth, records.DOUBTFUL, discount * doubt / 2)
        store(work.worth, records.SEEN_ONCE, floats(once / 2))
        span_m = _SPAN_SIZES * obj.size + (_PLACE_ERROR_RAD + _ONCE_ERROR_RAD * once) * distance_m
        _credit(work, scope, dx * cos + dy * sin, dy * cos - dx * sin, dz, span_m, likely)


@kernel
def forecast(
    grid: Array, scope: Record, frames: Array, entities: Array, objects: Array, visibility: Array,
    rays: Array, work: Record, moves: Array, views: Array,
) -> None:  # fmt: skip
    """Fill `moves` and `views`, which have a row for each move. `rays` and `work` are working memory."""
    here = frames[len(frames) - 1]
    _aim_rays(frames, objects, visibility, rays)
    _weigh_steps(scope, here.eye[2], work.shown)
    for group in range(GROUPS):
        for row in range(records.VIEW_ROWS):
            store(work.views, row, floats(0))
        describe_moves(grid, scope, frames, objects, group, work)
        _foresee_floor(grid, scope, here, work)
        _foresee_objects(grid, scope, here, entities, objects, visibility, rays, work)
        _count_repeats(frames, here, work)
        for row in range(records.VIEW_ROWS):
            sums = maximum(load(work.views, row), 0)
            store(work.views, row, sums / (sums + 2))
        for move in range(group * LANES, min((group + 1) * LANES, len(moves))):
            for column in range(records.MOVE_COLUMNS):
                moves[move, column] = work.moves[column, move - group * LANES]
            for row in range(records.VIEW_ROWS):
                views[move, row] = work.views[row, move - group * LANES]
