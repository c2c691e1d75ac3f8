"""The grid, read at eight places at once. A lane is a move in the forecasts, and a cell in the searches."""

from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from scout_gym._jit import inline
from scout_gym._jit.lanes import (
    FLOAT_VECTOR,
    FLOATS,
    I32,
    INTS,
    LANES,
    Floats,
    Ints,
    floats,
    floor,
    greatest,
    maximum,
    minimum,
    to_ints,
    where,
)
from scout_gym._jit.memory import load, store
from scout_gym.mapping.coverage.records import OPACITY, fade
from scout_gym.world.arrays import Array


@inline
def cells_at(grid: Array, per_m: float, x: Floats, y: Floats) -> Ints:
    """What `read` takes. Points off the grid fall in its rim."""
    side = grid.shape[1]
    i = to_ints(minimum(maximum(x * per_m + side / 2, 0), side - 1))
    j = to_ints(minimum(maximum(y * per_m + side / 2, 0), side - 1))
    return i * side + j


@intrinsic
def read(typing: Any, layer: Any, cells: Any) -> Any:
    """Eight cells of one layer. Eight loads beat a gather instruction, which many CPUs run slowly."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = context.make_array(layer)(context, builder, values[0]).data
        result = ir.Constant(FLOAT_VECTOR, ir.Undefined)
        for number in map(I32, range(LANES)):
            offset = builder.zext(builder.extract_element(values[1], number), ir.IntType(64))
            result = builder.insert_element(result, builder.load(builder.gep(first, [offset])), number)
        return result

    return FLOATS(layer, INTS), lower


@inline
def survivals(
    grid: Array, per_m: float, x: Floats, y: Floats, dx: Floats, dy: Floats, length_m: Floats
) -> Floats:
    """The chance that nothing stands on the line from (x, y) along (dx, dy), which is `length_m` long."""
    steps = minimum(floor(length_m * 3) + 1, 16)
    total, dx, dy = floats(0), dx / steps, dy / steps
    for step in range(int(greatest(steps))):
        cells = cells_at(grid, per_m, x + dx * (step + 0.5), y + dy * (step + 0.5))
        total = total + where(steps > step, read(grid[OPACITY], cells), 0)
    return fade(total * length_m / steps)


@inline
def units(values: Floats) -> Floats:
    return minimum(maximum(values, 0), 1)


@inline
def add_to(table: Array, row: int, values: Floats) -> None:
    store(table, row, load(table, row) + values)
