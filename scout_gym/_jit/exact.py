"""Arithmetic that rounds as Python's and NumPy's does, so that a kernel can give their very results."""

import math
from typing import Any

from numba import float64
from numba.extending import intrinsic

from scout_gym._jit import kernel


@intrinsic
def fused(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once. CPUs without that instruction get the same result from the C library."""
    return float64(float64, float64, float64), lambda context, builder, _, values: builder.fma(*values)


@kernel
def length(vector: tuple[float, float, float]) -> float:
    """Correctly rounded, like `math.hypot`: a Newton step makes up for the sum's rounding errors."""
    total = error = 0.0
    for value in vector:
        square = value * value
        low, high = min(square, total), max(square, total)
        total = high + low
        error += fused(value, value, -square) + (high - total + low)
    root = math.sqrt(total)
    return root + (fused(-root, root, total) + error) / (2 * root) if root else 0.0
