"""Colours packed as RGBA bytes, and filtered texture look-ups."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from scout_gym._jit import inline
from scout_gym._jit.lanes import (
    INT_VECTOR,
    INTS,
    LANES,
    Floats,
    Ints,
    bit_pattern,
    floor,
    to_floats,
    to_ints,
)
from scout_gym._jit.memory import Record, gather_pairs, load
from scout_gym._jit.vectors import clamp

EVEN_BYTES = 0x00FF00FF


@intrinsic
def _mix_halves(typing: Any, a: Any, b: Any, share: Any) -> Any:
    """`a + (b - a) * share / 256`, rounded, in each 16-bit half of each lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        halves = ir.VectorType(ir.IntType(16), 2 * LANES)
        a, b, share = (builder.bitcast(value, halves) for value in values)
        eight, half = (ir.Constant(halves, [n] * 2 * LANES) for n in (8, 128))
        step = builder.add(builder.mul(builder.sub(b, a), share), half)
        return builder.bitcast(builder.lshr(builder.add(builder.shl(a, eight), step), eight), INT_VECTOR)

    return INTS(INTS, INTS, INTS), lower


@inline
def mix(a: Ints, b: Ints, share: Ints) -> Ints:
    """From colour `a` to colour `b` as `share` runs from 0 to 256."""
    share = share | (share << 16)
    even = _mix_halves(a & EVEN_BYTES, b & EVEN_BYTES, share)
    odd = _mix_halves((a >> 8) & EVEN_BYTES, (b >> 8) & EVEN_BYTES, share)
    return even | (odd << 8)


@inline
def channel(colour: Ints, number: int) -> Floats:
    return to_floats((colour >> (8 * number)) & 255)


@inline
def _byte(value: Floats) -> Ints:
    """Adding 2**23 leaves the rounded value in a float's lowest byte, and junk only in its highest."""
    return bit_pattern(clamp(value, 0.0, 255.0) + 2.0**23)


@inline
def packed(red: Floats, green: Floats, blue: Floats) -> Ints:
    """A colour whose alpha byte means nothing."""
    return _byte(red) | (_byte(green) << 8) | (_byte(blue) << 16)


@inline
def texel_place(coordinate: Floats, repeats: float, size: float) -> Ints:
    """In 256ths of a texel, from the middle of the border. The clamp keeps any input in bounds."""
    wrapped = clamp(coordinate - floor(coordinate) * repeats, 0.0, 1.0)
    return to_ints(wrapped * (size * np.float32(256)) + 128.0)


@inline
def fetch_texels(patch: Record) -> Ints:
    """Filter the four texels around each of a patch's places."""
    top_left, top_right = gather_pairs(patch.texels, patch.place)
    bottom_left, bottom_right = gather_pairs(patch.next_texels, patch.place)
    across, down = load(patch.place, 1), load(patch.place, 2)
    return mix(mix(top_left, top_right, across), mix(bottom_left, bottom_right, across), down)
