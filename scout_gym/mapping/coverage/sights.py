"""What the views would show of the objects that are known. Each lane is the end of one move."""

import math

from scout_gym._jit import inline, kernel
from scout_gym._jit.lanes import Floats, Mask, absolute, bits, floats, maximum, minimum, sqrt, where
from scout_gym._jit.memory import load, store
from scout_gym.mapping.coverage.lanes import add_to, survivals, units
from scout_gym.mapping.coverage.records import (
    CUT_OFF,
    DOUBTFUL,
    LEAST_CHANCE,
    PITCH_COUNT,
    PITCH_TABLE,
    SHOWN,
    TURN_COUNT,
    TURN_TABLE,
    view_row,
)
from scout_gym.mapping.kernels.records import Record
from scout_gym.world.arrays import Array


@kernel
def aim_rays(frames: Array, things: Array, sights: Array, rays: Array) -> None:
    """The level direction to each entity, from each frame that had it in view."""
    for slot in range(len(things)):
        for number in range(len(frames)):
            if sights[slot, number]:
                dx = things[slot].centre[0] - frames[number].eye[0]
                dy = things[slot].centre[1] - frames[number].eye[1]
                length_m = math.sqrt(dx * dx + dy * dy) + 1e-9
                rays[slot, number, 0], rays[slot, number, 1] = dx / length_m, dy / length_m


@inline
def _fixing(entity: Record, scope: Record, dx: Floats, dy: Floats, dz: float, distance_m: Floats) -> Floats:
    """How much surer of its box a sight would make the mapper. A face is measured best edge-on."""
    offset = dx * scope.wall_cos + dy * scope.wall_sin, dy * scope.wall_cos - dx * scope.wall_sin, floats(dz)
    total, blur_m = floats(0), 0.008 * distance_m
    for axis in range(3):
        half_m = entity.half_size[axis]
        depth_m = entity.half_size[(axis + 1) % 3] + entity.half_size[(axis + 2) % 3]
        for face in range(2):
            sigma_m, scale_m = entity.face_sigma[face, axis], 0.6 * half_m
            slant = minimum(absolute(offset[axis] + (2 * face - 1) * half_m) / distance_m, 1)
            misfit_m, kept_m = 0.3 * depth_m * (slant + 0.03), sigma_m * slant * slant
            error = blur_m * blur_m + misfit_m * misfit_m + kept_m * kept_m
            after_m = sigma_m * sqrt(error / (error + sigma_m**2 * (1 - slant * slant)))
            total = total + scale_m * (sigma_m - after_m) / (
                (sigma_m + scale_m) * (after_m + scale_m) + 1e-12
            )
    return total


@inline
def _history(rays: Array, sights: Array, slot: int, dx: Floats, dy: Floats) -> tuple[Floats, Floats]:
    """For a direction to an entity: the sine of its least angle to a past sight, and the share of hits."""
    closest, hits, misses = floats(0), floats(0.6), floats(0)
    for number in range(sights.shape[1]):
        if sights[slot, number]:
            cos = rays[slot, number, 0] * dx + rays[slot, number, 1] * dy
            alike = maximum(cos, 1e-3)  # Any less, and its eighth power would be subnormal, which is slow.
            for _ in range(3):
                alike = alike * alike
            if sights[slot, number] == SHOWN:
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
        near = likely & (side <= (scope.across + 0.4) * forward)
        for pitch in range(PITCH_COUNT if bits(near) else 0):
            cos, sin, row = PITCH_TABLE[pitch, 0], PITCH_TABLE[pitch, 1], view_row(turn, pitch)
            depth, up = forward * cos + dz * sin, absolute(dz * cos - forward * sin)
            margin = minimum(scope.across * depth - side, scope.down * depth - up)
            share = where(near, units(0.5 + margin / span_m), 0)
            for column in range(CUT_OFF):
                add_to(work.views, row + column, share * load(work.worth, column))
            add_to(work.views, row + CUT_OFF, 4 * share * (1 - share) * load(work.worth, DOUBTFUL))


@kernel
def foresee_objects(
    grid: Array, scope: Record, here: Record, entities: Array, things: Array, sights: Array, rays: Array,
    work: Record,
) -> None:  # fmt: skip
    x, y, cos, sin = load(work.ends, 0), load(work.ends, 1), math.cos(here.yaw), math.sin(here.yaw)
    for slot in range(len(things)):
        thing = things[slot]
        if thing.views == 0:
            continue
        dx, dy, dz = thing.centre[0] - x, thing.centre[1] - y, thing.centre[2] - here.eye[2]
        level_m, distance_m = sqrt(dx * dx + dy * dy) + 1e-9, sqrt(dx * dx + dy * dy + dz * dz) + 1e-9
        chance = survivals(grid, scope.cells_per_m, x, y, 0.9 * dx, 0.9 * dy, 0.9 * level_m)
        likely = chance >= LEAST_CHANCE
        if not bits(likely):
            continue
        angle, discount = _history(rays, sights, slot, dx / level_m, dy / level_m)
        chance, once, doubt = chance * discount, 1.0 * (thing.views == 1), thing.doubt
        large, fresh = thing.size / (thing.size + 0.1 * distance_m), angle / (angle + 0.25)
        fixing = floats(0) if once else _fixing(entities[slot], scope, dx, dy, dz, distance_m)
        again = chance * (1 - once) * doubt
        worth = (
            chance * once * fresh * large, chance * fixing * (0.3 + 0.7 * fresh), again * fresh,
            again * large * large, chance / 2, discount * doubt / 2, floats(once / 2),
        )  # fmt: skip
        for column in range(CUT_OFF):
            store(work.worth, column, worth[column])
        span_m = 1.3 * thing.size + (0.05 + 0.3 * once) * distance_m
        _credit(work, scope, dx * cos + dy * sin, dy * cos - dx * sin, dz, span_m, likely)
