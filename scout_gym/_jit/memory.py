"""Moving lanes and records to and from memory.

Kernels reach meshes and textures by address, so any number of scenes share one packed copy, and
a call has no reference counts to update. Whoever stores an address must keep its array alive.
"""

from typing import Any, TypeAlias

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from scout_gym._jit.lanes import FLOATS, I32, INTS, LANES, call_llvm, indices

Record: TypeAlias = Any
"""For annotations: a view of one element of a structured array (see `records.py`)."""

_I64 = ir.IntType(64)


def layout(**fields: Any) -> np.dtype[Any]:
    """The type of a record with these fields, aligned as in C."""
    return np.dtype(list(fields.items()), align=True)


def accessor(dtype: np.dtype[Any]) -> Any:
    """A kernel function `(address, index) -> record` for an array of `dtype`."""
    record = numba.from_dtype(dtype)

    @intrinsic
    def at(typing: Any, address: Any, index: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            start = builder.add(values[0], builder.mul(values[1], _I64(dtype.itemsize)))
            return builder.inttoptr(start, context.get_value_type(record))

        return record(types.int64, types.int64), lower

    return at


def _data(context: Any, builder: Any, field: Any, array: Any) -> Any:
    return context.make_array(field)(context, builder, array).data


def _row(context: Any, builder: Any, field: Any, array: Any, row: Any) -> Any:
    vector = context.get_value_type(_lanes_of(field))
    return builder.gep(builder.bitcast(_data(context, builder, field, array), vector.as_pointer()), [row])


def _lanes_of(field: Any) -> Any:
    return FLOATS if field.dtype == types.float32 else INTS


@intrinsic
def load(typing: Any, field: Any, row: Any) -> Any:
    """One row of a record's (rows, 8) field."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row(context, builder, field, *values), align=4)

    return _lanes_of(field)(field, types.int64), lower


@intrinsic
def store(typing: Any, field: Any, row: Any, vector: Any) -> Any:
    """The inverse of `load`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row(context, builder, field, *values[:2]), align=4)

    return types.void(field, types.int64, _lanes_of(field)), lower


@intrinsic
def store_from(typing: Any, field: Any, start: Any, vector: Any) -> Any:
    """Write eight elements of a record's flat field."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = builder.gep(_data(context, builder, field, values[0]), [values[1]])
        builder.store(values[2], builder.bitcast(first, values[2].type.as_pointer()), align=4)

    return types.void(field, types.int64, _lanes_of(field)), lower


@intrinsic
def add_scaled(typing: Any, row: Any, factor: Any, other: Any, first: Any) -> Any:
    """`row += factor * other`, for four float64 from `first`. LLVM vectorises only longer loops."""
    four = ir.VectorType(ir.DoubleType(), 4)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target, source = (
            builder.bitcast(builder.gep(_data(context, builder, kind, array), [values[3]]), four.as_pointer())
            for kind, array in ((row, values[0]), (other, values[2]))
        )
        factors = builder.insert_element(ir.Constant(four, ir.Undefined), values[1], I32(0))
        factors = builder.shuffle_vector(factors, factors, indices([0] * 4))
        product = builder.fmul(factors, builder.load(source, align=8))
        builder.store(builder.fadd(builder.load(target, align=8), product), target, align=8)

    return types.void(row, types.float64, other, types.int64), lower


@intrinsic
def prefetch(typing: Any, address: Any) -> Any:
    """Start to load a cache line. Any address is safe."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = builder.inttoptr(values[0], ir.IntType(8).as_pointer())
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, I32(0), I32(3), I32(1))

    return types.void(types.int64), lower


@intrinsic
def claim(typing: Any, counter: Any) -> Any:
    """Add one to a one-element int64 array, and return what it was. No two threads get the same number."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("add", _data(context, builder, counter, values[0]), _I64(1), "monotonic")

    return types.int64(counter), lower


@intrinsic
def address_of(typing: Any, record: Any) -> Any:
    return types.int64(record), lambda context, builder, _, values: builder.ptrtoint(values[0], _I64)


@intrinsic
def gather_pairs(typing: Any, address: Any, field: Any) -> Any:
    """The int32 at each index from `address`, and the one after it. The indices are a field's first row.

    Eight 64-bit loads beat two gather instructions, which many CPUs run slowly or lack.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        base = builder.inttoptr(values[0], I32.as_pointer())
        pairs = ir.Constant(ir.VectorType(_I64, LANES), ir.Undefined)
        for number in range(LANES):
            index = builder.load(builder.gep(_data(context, builder, field, values[1]), [I32(number)]))
            offset = builder.zext(index, _I64)
            pair = builder.load(builder.bitcast(builder.gep(base, [offset]), _I64.as_pointer()), align=4)
            pairs = builder.insert_element(pairs, pair, I32(number))
        both = builder.bitcast(pairs, ir.VectorType(I32, 2 * LANES))
        halves = [builder.shuffle_vector(both, both, indices(range(i, 2 * LANES, 2))) for i in (0, 1)]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(INTS, 2)(types.int64, field), lower


def block_writer(bytes_per_pixel: int) -> Any:
    """A kernel function `(address, row_bytes, lanes)` that writes a 4x2 block into an image."""

    @intrinsic
    def write(typing: Any, address: Any, row_bytes: Any, vector: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
            raw = builder.bitcast(values[2], ir.VectorType(ir.IntType(8), 4 * LANES))
            for row, start in enumerate((values[0], builder.add(values[0], values[1]))):
                kept = [16 * row + 4 * pixel + byte for pixel in range(4) for byte in range(bytes_per_pixel)]
                pixels = builder.shuffle_vector(raw, raw, indices(kept))
                builder.store(pixels, builder.inttoptr(start, pixels.type.as_pointer()), align=1)

        return types.void(types.int64, types.int64, vector), lower

    return write
