"""Preparing eight triangles at once for filling.

Edges and depth are planes through the camera (2D homogeneous rasterization), so nothing is
clipped: only the bounds of a triangle that crosses the near plane need extra work.
"""

from scout_gym._jit import inline
from scout_gym._jit.lanes import (
    Floats,
    absolute,
    bits,
    floats,
    floor,
    maximum,
    minimum,
    to_ints,
    where,
)
from scout_gym._jit.memory import Record, store
from scout_gym._jit.vectors import (
    Triple,
    cross,
    dot,
    edge,
    load3,
    minus,
    plane_at,
    scaled,
    store3,
    transformed,
)
from scout_gym.render.kernels.culling import SLACK, samples_between
from scout_gym.render.kernels.records import BLOCK_HEIGHT, BLOCK_WIDTH
from scout_gym.world.camera import NEAR_M

Bounds = tuple[Floats, Floats, Floats, Floats]
"""The least and greatest x, then y."""

_FAR_OFF = 1e9


@inline
def corners_of(view: Record, group: Record) -> tuple[Triple, Triple, Triple]:
    m = view.model_to_screen
    return transformed(m, load3(group.a)), transformed(m, load3(group.b)), transformed(m, load3(group.c))


@inline
def _grown(bounds: Bounds, x: Floats, y: Floats) -> Bounds:
    """A lane that is NaN stays as it was."""
    return minimum(x, bounds[0]), maximum(x, bounds[1]), minimum(y, bounds[2]), maximum(y, bounds[3])


@inline
def _grown_by_edge(bounds: Bounds, a: Triple, b: Triple) -> Bounds:
    """Take in `a` if it is in front, and the point where the edge to `b` meets the near plane."""
    nearness = where(a[2] >= NEAR_M, 1.0 / a[2], float("nan"))
    bounds = _grown(bounds, a[0] * nearness, a[1] * nearness)
    along = where((a[2] < NEAR_M) ^ (b[2] < NEAR_M), (NEAR_M - a[2]) / (b[2] - a[2]), float("nan"))
    x, y = (a[0] + along * (b[0] - a[0])) / NEAR_M, (a[1] + along * (b[1] - a[1])) / NEAR_M
    return _grown(_grown(bounds, x - 2.0, y - 2.0), x + 2.0, y + 2.0)  # This point is less exact.


@inline
def _bounds(a: Triple, b: Triple, c: Triple) -> tuple[Bounds, Floats]:
    """The box on the screen, and the greatest nearness."""
    if bits(minimum(minimum(a[2], b[2]), c[2]) < NEAR_M):
        bounds = floats(_FAR_OFF), floats(-_FAR_OFF), floats(_FAR_OFF), floats(-_FAR_OFF)
        bounds = _grown_by_edge(_grown_by_edge(_grown_by_edge(bounds, a, b), b, c), c, a)
        return bounds, 1.0 / maximum(minimum(minimum(a[2], b[2]), c[2]), NEAR_M / 2)
    near_a, near_b, near_c = 1.0 / a[2], 1.0 / b[2], 1.0 / c[2]
    x, y = a[0] * near_a, a[1] * near_a
    bounds = _grown(_grown((x, x, y, y), b[0] * near_b, b[1] * near_b), c[0] * near_c, c[1] * near_c)
    return bounds, maximum(maximum(near_a, near_b), near_c)


@inline
def covers(edge_a: Triple, edge_b: Triple, edge_c: Triple, x: Floats, y: Floats) -> Floats:
    """Not negative for a sample inside all three edges."""
    return minimum(minimum(plane_at(edge_a, x, y), plane_at(edge_b, x, y)), plane_at(edge_c, x, y))


@inline
def _reach(edge: Triple) -> Floats:
    across = maximum(edge[0] * (BLOCK_WIDTH - 1 + SLACK), edge[0] * -SLACK)
    return edge[2] + across + maximum(edge[1] * (BLOCK_HEIGHT - 1 + SLACK), edge[1] * -SLACK)


@inline
def set_up(canvas: Record, view: Record, group: Record, front: float, batch: Record) -> int:
    """Fill a batch, and return a bit for each triangle that may cover a sample.

    `front` is the instance's handedness, or 0 to keep back faces too.
    """
    a, b, c = corners_of(view, group)
    normal = cross(minus(b, a), minus(c, a))
    volume = dot(normal, a)
    live = (volume * front <= 0.0) & (absolute(volume) > 0.0)
    bounds, nearest = _bounds(a, b, c)
    x0, x1 = samples_between(bounds[0], bounds[1], canvas.left, canvas.columns * BLOCK_WIDTH)
    y0, y1 = samples_between(bounds[2], bounds[3], canvas.top, canvas.rows * BLOCK_HEIGHT)
    live = live & (x0 <= x1) & (y0 <= y1)
    if not bits(live):
        return 0

    sign = where(volume < 0.0, floats(-1.0), 1.0)
    edge_a, edge_b, edge_c = scaled(edge(b, c), sign), scaled(edge(c, a), sign), scaled(edge(a, b), sign)
    store3(batch.edge_a, edge_a)
    store3(batch.edge_b, edge_b)
    store3(batch.edge_c, edge_c)
    store3(batch.reach, (_reach(edge_a), _reach(edge_b), _reach(edge_c)))
    store3(batch.nearness, scaled(normal, 1.0 / volume))
    store(batch.nearest, 0, nearest)
    first_column, first_row = floor(x0 * (1 / BLOCK_WIDTH)), floor(y0 * (1 / BLOCK_HEIGHT))
    columns = floor(x1 * (1 / BLOCK_WIDTH)) - first_column + 1.0
    rows = floor(y1 * (1 / BLOCK_HEIGHT)) - first_row + 1.0
    store(batch.first_column, 0, first_column)
    store(batch.first_row, 0, first_row)
    store(batch.columns, 0, columns)
    store(batch.rows, 0, rows)
    store(batch.inverse_columns, 0, 1.0 / columns)
    store(batch.area, 0, to_ints(columns * rows))
    # Most small triangles miss every sample in their bounds. Find those without a branch.
    left, right, top, bottom = x0 + canvas.left, x1 + canvas.left, y0 + canvas.top, y1 + canvas.top
    upper = maximum(covers(edge_a, edge_b, edge_c, left, top), covers(edge_a, edge_b, edge_c, right, top))
    lower = maximum(
        covers(edge_a, edge_b, edge_c, left, bottom), covers(edge_a, edge_b, edge_c, right, bottom)
    )
    return bits(live & ((maximum(upper, lower) >= 0.0) | (maximum(x1 - x0, y1 - y0) > 1.0)))
