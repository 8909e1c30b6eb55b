"""Short vectors of float64 for kernels, which LLVM maps to the processor's SIMD registers.

The recursions spend their time on maxima, exponentials and logarithms, none of which numba vectorises.
Offsets count elements of a C-ordered array, and nothing checks them. Numba's disk cache does not watch this
file: after changing it, touch the files whose kernels use it.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from dynseg_lab.core.arrays import Floats

LANES, WIDE_LANES = 4, 16

# Callers pass the arguments after the first, which numba's own annotations cannot express.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic

_FLOAT, _INTEGER, _INDEX = ir.DoubleType(), ir.IntType(64), ir.IntType(32)
# Any flag of our own keeps numba from adding "reassoc", which would undo the rounding by _ROUNDER.
_FLAGS = ("contract",)
_ROUNDER, _ROUNDER_BITS, _SQRT_HALF_BITS = 1.5 * 2.0**52, 0x4338000000000000, 0x3FE6A09E667F3BCD
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10


def aligned(values: Floats) -> Floats:
    """A C-ordered copy that starts on a cache line, so that no load straddles two."""
    memory = np.empty(values.size + 8)
    start = -memory.ctypes.data % 64 // 8
    copy = memory[start : start + values.size].reshape(values.shape)
    copy[...] = values
    return copy


class _Vector(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"float64x{width}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.width))


_NARROW, _WIDE = _Vector(LANES), _Vector(WIDE_LANES)


def _packed(builder: Any, values: list[Any]) -> Any:
    vector = ir.Constant(ir.VectorType(_FLOAT, len(values)), ir.Undefined)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, _INDEX(lane))
    return vector


def _operator(function: Callable[..., Any], instruction: str) -> None:
    """Define vector ∘ vector and vector ∘ number."""
    pairs = [(vector, other) for vector in (_NARROW, _WIDE) for other in (vector, types.float64)]

    def emit(_: Any, builder: Any, __: Any, operands: Any) -> Any:
        left, right = operands
        right = right if right.type == left.type else _packed(builder, [right] * left.type.count)
        return getattr(builder, instruction)(left, right, flags=_FLAGS)

    cases = [vector(vector, other) for vector, other in pairs]
    infer_global(function)(type(f"Vector_{instruction}", (ConcreteTemplate,), {"cases": cases}))
    for pair in pairs:
        lower_builtin(function, *pair)(emit)


_operator(operator.add, "fadd")
_operator(operator.sub, "fsub")
_operator(operator.mul, "fmul")


def _address(context: Any, builder: Any, typed: Any, operands: Any, width: int = 0) -> Any:
    """A pointer into the first operand at the second: to one element, or to `width` of them."""
    pointer = builder.gep(
        context.make_array(typed.args[0])(context, builder, operands[0]).data, [operands[1]]
    )
    return builder.bitcast(pointer, ir.VectorType(_FLOAT, width).as_pointer()) if width else pointer


def _loader(vector: _Vector) -> Any:
    @intrinsic
    def load(_: Any, array: Any, offset: Any) -> Any:
        def emit(context: Any, builder: Any, typed: Any, operands: Any) -> Any:
            return builder.load(_address(context, builder, typed, operands, vector.width), align=8)

        return vector(array, types.int64), emit

    return load


load, load_wide = _loader(_NARROW), _loader(_WIDE)


@intrinsic
def gather(_: Any, array: Any, offset: Any, stride: Any, count: Any) -> Any:
    """Elements `stride` apart. Lanes from `count` on repeat the first."""

    def emit(context: Any, builder: Any, typed: Any, operands: Any) -> Any:
        first, (stride, count) = _address(context, builder, typed, operands), operands[2:]
        lanes = [_INTEGER(lane) for lane in range(LANES)]
        steps = [builder.select(builder.icmp_signed("<", lane, count), lane, lanes[0]) for lane in lanes]
        return _packed(builder, [builder.load(builder.gep(first, [builder.mul(s, stride)])) for s in steps])

    return _NARROW(array, types.int64, types.int64, types.int64), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, typed: Any, operands: Any) -> Any:
        builder.store(operands[2], _address(context, builder, typed, operands, vector.width), align=8)

    return types.void(array, types.int64, vector), emit


@intrinsic
def filled(_: Any, value: Any) -> Any:
    return _NARROW(types.float64), lambda _, builder, __, operands: _packed(builder, [*operands] * LANES)


@intrinsic
def larger(_: Any, left: Any, right: Any) -> Any:
    return left(left, right), lambda _, builder, __, pair: builder.select(
        builder.fcmp_ordered(">", *pair), *pair
    )


@intrinsic
def above(_: Any, left: Any, right: Any) -> Any:
    """1 in the lanes where `left` is the greater, and 0 in the others."""
    return left(left, right), lambda _, builder, __, pair: builder.select(
        builder.fcmp_ordered(">", *pair), _all(1.0), _all(0.0)
    )


@intrinsic
def any_above(_: Any, left: Any, right: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, pair: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered(">", *pair), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return types.boolean(left, right), emit


@intrinsic
def exp(_: Any, vector: Any) -> Any:
    """exp(x) = 2ⁿ · exp(r) with |r| ≤ ½ ln 2, for x up to 709. It is 0 below −700, and for NaN."""

    def emit(_: Any, builder: Any, __: Any, operands: Any) -> Any:
        x = operands[0]
        shifted = _multiply_add(builder, x, _all(1 / math.log(2)), _all(_ROUNDER))
        n = builder.fsub(shifted, _all(_ROUNDER), flags=_FLAGS)
        r = _multiply_add(builder, n, _all(-_LN2_LOW), _multiply_add(builder, n, _all(-_LN2_HIGH), x))
        series = _polynomial(builder, r, [1 / math.factorial(power) for power in range(12)])
        exponent = builder.shl(_bits(builder, shifted), _all(52))
        result = builder.bitcast(builder.add(_bits(builder, series), exponent), x.type)
        return builder.select(builder.fcmp_ordered(">", x, _all(-700.0)), result, _all(0.0))

    return vector(vector), emit


@intrinsic
def log(_: Any, vector: Any) -> Any:
    """log(2ⁿ · m) = n ln 2 + 2 artanh((m − 1) / (m + 1)) with m near 1. At 0 it is finite: about −709."""

    def emit(_: Any, builder: Any, __: Any, operands: Any) -> Any:
        kind, bits = operands[0].type, _bits(builder, operands[0])
        whole = builder.ashr(builder.sub(bits, _all(_SQRT_HALF_BITS)), _all(52))
        m = builder.bitcast(builder.sub(bits, builder.shl(whole, _all(52))), kind)
        n = builder.fsub(
            builder.bitcast(builder.add(whole, _all(_ROUNDER_BITS)), kind), _all(_ROUNDER), flags=_FLAGS
        )
        above, below = builder.fsub(m, _all(1.0), flags=_FLAGS), builder.fadd(m, _all(1.0), flags=_FLAGS)
        s = builder.fdiv(above, below, flags=_FLAGS)
        series = _polynomial(builder, builder.fmul(s, s, flags=_FLAGS), [2 / odd for odd in range(1, 19, 2)])
        return _multiply_add(builder, s, series, builder.fmul(n, _all(math.log(2)), flags=_FLAGS))

    return vector(vector), emit


def _all(value: float) -> Any:
    return ir.Constant(ir.VectorType(_INTEGER if isinstance(value, int) else _FLOAT, LANES), [value] * LANES)


def _bits(builder: Any, vector: Any) -> Any:
    return builder.bitcast(vector, ir.VectorType(_INTEGER, LANES))


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=_FLAGS), c, flags=_FLAGS)


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    """Estrin's scheme, whose steps need not wait for each other as Horner's do."""
    terms = [_all(coefficient) for coefficient in coefficients]
    while len(terms) > 1:
        paired = [
            _multiply_add(builder, high, x, low) for low, high in zip(terms[::2], terms[1::2], strict=False)
        ]
        terms, x = paired + terms[2 * len(paired) :], builder.fmul(x, x, flags=_FLAGS)
    return terms[0]
