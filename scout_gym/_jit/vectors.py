"""3-vectors as tuples, whose components are lanes or plain numbers."""

from typing import Any, TypeAlias

from scout_gym._jit import inline
from scout_gym._jit.lanes import Floats, lane_numbers, maximum, minimum, to_floats
from scout_gym._jit.memory import load, store

Triple: TypeAlias = tuple[Any, Any, Any]


@inline
def load3(field: Any) -> Triple:
    return load(field, 0), load(field, 1), load(field, 2)


@inline
def store3(field: Any, v: Triple) -> None:
    store(field, 0, v[0])
    store(field, 1, v[1])
    store(field, 2, v[2])


@inline
def pick(field: Any, lane: int) -> Triple:
    """One lane of a (3, 8) field, or one column of a matrix."""
    return field[0, lane], field[1, lane], field[2, lane]


@inline
def row_of(matrix: Any, row: int) -> Triple:
    return matrix[row, 0], matrix[row, 1], matrix[row, 2]


@inline
def first3(values: Any) -> Triple:
    return values[0], values[1], values[2]


@inline
def plus(a: Triple, b: Triple) -> Triple:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def minus(a: Triple, b: Triple) -> Triple:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scaled(a: Triple, factor: Any) -> Triple:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def dot(a: Triple, b: Triple) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def turned(m: Any, v: Triple) -> Triple:
    """A vector through the first three columns of a matrix."""
    return dot(row_of(m, 0), v), dot(row_of(m, 1), v), dot(row_of(m, 2), v)


@inline
def turned_back(m: Any, v: Triple) -> Triple:
    """The same with its transpose, which undoes a rotation."""
    return dot(pick(m, 0), v), dot(pick(m, 1), v), dot(pick(m, 2), v)


@inline
def transformed(m: Any, p: Triple) -> Triple:
    """A point through a 3x4 matrix."""
    return (
        p[0] * m[0, 0] + p[1] * m[0, 1] + (p[2] * m[0, 2] + m[0, 3]),
        p[0] * m[1, 0] + p[1] * m[1, 1] + (p[2] * m[1, 2] + m[1, 3]),
        p[0] * m[2, 0] + p[1] * m[2, 1] + (p[2] * m[2, 2] + m[2, 3]),
    )


@inline
def edge(a: Triple, b: Triple) -> Triple:
    """Twice the plane through the camera and two points.

    Unlike a x b, this form stays accurate for a short edge. Like it, swapping the points negates
    the result exactly, so two triangles never leave a crack along the edge that they share.
    """
    return cross((a[0] + b[0], a[1] + b[1], a[2] + b[2]), minus(b, a))


@inline
def plane_at(plane: Triple, x: Floats, y: Floats) -> Floats:
    return x * plane[0] + (y * plane[1] + plane[2])


@inline
def clamp(value: Floats, low: Any, high: Any) -> Floats:
    """NaN becomes `low`."""
    return minimum(maximum(value, low), high)


@inline
def block_samples(x: float, y: float) -> tuple[Floats, Floats]:
    """The places of a block's samples, from that of its first."""
    return to_floats(lane_numbers() & 3) + x, to_floats(lane_numbers() >> 2) + y
