"""Colours packed as RGBA bytes, and filtered texture look-ups."""

from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from scout_gym.render.kernels.jit import inline
from scout_gym.render.kernels.lanes import INT_VECTOR, INTS, LANES, Floats, Ints, floor, to_floats, to_ints
from scout_gym.render.kernels.memory import Record, gather_pairs
from scout_gym.render.kernels.records import mip_at
from scout_gym.render.kernels.vectors import clamp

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
    return to_ints(clamp(value + 0.5, 0.0, 255.0))


@inline
def packed(red: Floats, green: Floats, blue: Floats) -> Ints:
    return _byte(red) | (_byte(green) << 8) | (_byte(blue) << 16)


@inline
def _texel_place(coordinate: Floats, repeats: float, size: float) -> Ints:
    """In 256ths of a texel, from the middle of the border. The clamp keeps any input in bounds."""
    wrapped = clamp(coordinate - floor(coordinate) * repeats, 0.0, 1.0)
    return to_ints(wrapped * size * 256.0 + 128.0)


@inline
def sample(material: Record, level: int, u: Floats, v: Floats) -> Ints:
    """Bilinear texels of one mip level."""
    mip = mip_at(material.mips, level)
    x = _texel_place(u, material.repeats[0], mip.width)
    y = _texel_place(v, material.repeats[1], mip.height)
    index = (y >> 8) * mip.stride + (x >> 8)
    top_left, top_right = gather_pairs(mip.texels, index)
    bottom_left, bottom_right = gather_pairs(mip.texels + 4 * mip.stride, index)
    return mix(mix(top_left, top_right, x & 255), mix(bottom_left, bottom_right, x & 255), y & 255)
