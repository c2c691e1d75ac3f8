"""Eight numbers at a time: two Numba types that are LLVM vectors, and their operators.

`Floats` is 8 x float32 and `Ints` 8 x int32. A plain number on either side of an operator fills
all lanes. A comparison gives `Ints` that are -1 where it holds and 0 elsewhere. LLVM lowers these
to AVX2, NEON or scalar code with equal results, which its auto-vectoriser would not promise to do.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8

# For annotations only: Numba infers the real types.
Floats: TypeAlias = Any
Ints: TypeAlias = Any
Mask: TypeAlias = Any
Emit: TypeAlias = Callable[..., Any]


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Lanes({element})")


FLOATS, INTS = LanesType(types.float32), LanesType(types.int32)
I32 = ir.IntType(32)
FLOAT_VECTOR, INT_VECTOR = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(I32, LANES)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, FLOAT_VECTOR if kind == FLOATS else INT_VECTOR)


def indices(values: Any) -> Any:
    """An LLVM constant vector of int32."""
    return ir.Constant(ir.VectorType(I32, len(values)), list(values))


def call_llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _spread(context: Any, builder: Any, value: Any, given: Any, kind: LanesType) -> Any:
    if isinstance(given, LanesType):
        return value
    empty = ir.Constant(context.get_value_type(kind), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, given, kind.element), I32(0))
    return builder.shuffle_vector(first, empty, indices([0] * LANES))


def _common(*given: Any) -> LanesType | None:
    kinds = {kind for kind in given if isinstance(kind, LanesType)}
    usable = all(isinstance(kind, LanesType | types.Number) for kind in given)
    return kinds.pop() if usable and len(kinds) == 1 else None


def _define(function: Any, on_floats: Emit | None, on_ints: Emit | None, result: Any = None) -> None:
    emitters = {FLOATS: on_floats, INTS: on_ints}

    def typer(a: Any, b: Any) -> Any:
        kind = _common(a, b)
        return (result or kind) if kind and emitters[kind] else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind: Any = _common(*signature.args)
        emit: Any = emitters[kind]
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, value, given, kind) for value, given in pairs))

    type_callable(function)(lambda context: typer)
    for pair in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
        lower_builtin(function, *pair)(lower)


def _compare(builder: Any, symbol: str, a: Any, b: Any) -> Any:
    floating = isinstance(a.type.element, ir.FloatType)
    return (builder.fcmp_ordered if floating else builder.icmp_signed)(symbol, a, b)


def _comparison(symbol: str) -> Emit:
    return lambda builder, a, b: builder.sext(_compare(builder, symbol, a, b), INT_VECTOR)


def _choice(symbol: str) -> Emit:
    return lambda builder, a, b: builder.select(_compare(builder, symbol, a, b), a, b)


def minimum(a: Any, b: Any) -> Any:
    """The lesser in each lane, and `b` where `a` is NaN. Only kernels can call it."""
    raise NotImplementedError


def maximum(a: Any, b: Any) -> Any:
    """The greater in each lane, and `b` where `a` is NaN. Only kernels can call it."""
    raise NotImplementedError


_B = ir.IRBuilder
_define(operator.add, _B.fadd, _B.add)
_define(operator.sub, _B.fsub, _B.sub)
_define(operator.mul, _B.fmul, _B.mul)
_define(operator.truediv, _B.fdiv, None)
_define(operator.and_, None, _B.and_)
_define(operator.or_, None, _B.or_)
_define(operator.xor, None, _B.xor)
_define(operator.lshift, None, _B.shl)
_define(operator.rshift, None, _B.ashr)
_define(minimum, _choice("<"), _choice("<"))
_define(maximum, _choice(">"), _choice(">"))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), _comparison(_symbol), _comparison(_symbol), INTS)


def _unary(given: Any, result: Any, emit: Emit) -> Any:
    @intrinsic
    def function(typing: Any, value: Any) -> Any:
        return result(given), lambda context, builder, signature, values: emit(builder, values[0])

    return function


def _is_set(builder: Any, mask: Any) -> Any:
    return builder.icmp_signed("<", mask, indices([0] * LANES))


def _reduction(symbol: str) -> Emit:
    def emit(builder: Any, value: Any) -> Any:
        for step in (4, 2, 1):
            other = builder.shuffle_vector(value, value, indices([i ^ step for i in range(LANES)]))
            value = _choice(symbol)(builder, value, other)
        return builder.extract_element(value, I32(0))

    return emit


floor = _unary(FLOATS, FLOATS, lambda b, v: call_llvm(b, "llvm.floor.v8f32", FLOAT_VECTOR, v))
sqrt = _unary(FLOATS, FLOATS, lambda b, v: call_llvm(b, "llvm.sqrt.v8f32", FLOAT_VECTOR, v))
absolute = _unary(FLOATS, FLOATS, lambda b, v: call_llvm(b, "llvm.fabs.v8f32", FLOAT_VECTOR, v))
least = _unary(FLOATS, types.float32, _reduction("<"))
greatest = _unary(FLOATS, types.float32, _reduction(">"))
to_floats = _unary(INTS, FLOATS, lambda b, v: b.sitofp(v, FLOAT_VECTOR))
to_ints = _unary(FLOATS, INTS, lambda b, v: b.fptosi(v, INT_VECTOR))
"""Rounds towards zero. Clamp first: NaN or a value out of range is undefined behaviour."""
bit_pattern = _unary(FLOATS, INTS, lambda b, v: b.bitcast(v, INT_VECTOR))
bits = _unary(INTS, types.int64, lambda b, v: b.zext(b.bitcast(_is_set(b, v), ir.IntType(8)), ir.IntType(64)))
"""A mask as a number, with lane 0 as its lowest bit."""
bit_count = _unary(types.int64, types.int64, lambda b, v: b.ctpop(v))
lowest_bit = _unary(
    types.int64, types.int64, lambda b, v: call_llvm(b, "llvm.cttz.i64", v.type, v, cgutils.true_bit)
)
"""The position of the lowest bit that is set."""


def _filler(kind: LanesType) -> Any:
    @intrinsic
    def fill(typing: Any, value: Any) -> Any:
        return kind(value), lambda context, builder, _, args: _spread(context, builder, args[0], value, kind)

    return fill


floats, ints = _filler(FLOATS), _filler(INTS)


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0 to 7."""
    return INTS(), lambda *_: indices(range(LANES))


@intrinsic
def where(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    """`a` in the lanes of the mask, and `b` in the others."""
    kind: Any = _common(a, b)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = _spread(context, builder, values[1], a, kind), _spread(context, builder, values[2], b, kind)
        return builder.select(_is_set(builder, values[0]), *chosen)

    return kind(INTS, a, b), lower


@intrinsic
def opaque(typing: Any, vector: Any) -> Any:
    """The same lanes, of which LLVM may assume nothing.

    It would turn a load, `where` and store into a masked store, which AMD's CPUs run ten times slower.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        fenced = call_llvm(
            builder, "llvm.arithmetic.fence.v8f32", FLOAT_VECTOR, builder.bitcast(values[0], FLOAT_VECTOR)
        )
        return builder.bitcast(fenced, values[0].type)

    return vector(vector), lower


@intrinsic
def lane(typing: Any, vector: Any, number: Any) -> Any:
    """One lane, as a plain number."""
    return vector.element(vector, number), lambda context, builder, _, args: builder.extract_element(*args)


def shuffler(*order: int) -> Any:
    """A kernel function that picks these eight of the sixteen lanes of two `Ints`."""

    @intrinsic
    def shuffle(typing: Any, a: Any, b: Any) -> Any:
        return INTS(a, b), lambda context, builder, _, args: builder.shuffle_vector(*args, indices(order))

    return shuffle
