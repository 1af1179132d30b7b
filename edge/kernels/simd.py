"""SIMD vectors for kernels, in LLVM's portable types: AVX on x86 and NEON on Arm.

They serve where the loop vectoriser fails, as it does by keeping a convolution's sums in memory.
"""

import platform
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from edge.kernels.memory import intrinsic

INT32 = ir.IntType(32)
ON_ARM = platform.machine() in ("aarch64", "arm64")
INPUTS_TO_A_LANE = 1 if ON_ARM else 2
"""Arm's multiply-add (smlal) adds one product to each lane, and x86's (pmaddwd) adds two."""


class Vector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Vector({dtype}, {count})")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


def _pointer(context: Any, builder: Any, array: Any, arguments: Any, vector: Any) -> Any:
    data = context.make_array(array)(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())


def _shuffle(builder: Any, vector: Any, lanes: Any, second: Any = None) -> Any:
    mask = ir.Constant(ir.VectorType(INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, second or vector, mask)


def _broadcast(builder: Any, value: Any, count: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, count), None)
    return _shuffle(builder, builder.insert_element(empty, value, INT32(0)), [0] * count)


def _call(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(builder.module.declare_intrinsic(name, (), kind), arguments)


@intrinsic(prefer_literal=True)
def zeros(_: Any, dtype: Any, count: Any) -> Any:
    kind = Vector(dtype.dtype, count.literal_value)
    return kind(dtype, count), lambda context, *_: context.get_constant_null(kind)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, dtype: Any, count: Any) -> Any:
    """The bytes from a contiguous array's flat index on, as a constant `count` of `dtype`."""
    kind = Vector(dtype.dtype, count.literal_value)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        vector = context.get_value_type(kind)
        return builder.load(_pointer(context, builder, array, arguments, vector), align=1)

    return kind(array, types.intp, dtype, count), generate


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        pointer = _pointer(context, builder, array, arguments, arguments[2].type)
        builder.store(arguments[2], pointer, align=1)

    return types.void(array, types.intp, vector), generate


@intrinsic
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """Widen an integer, or go between integers and floats, rounding toward zero."""
    old, new = vector.dtype, dtype.dtype

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wanted = context.get_value_type(signature.return_type)
        if isinstance(old, types.Float):
            return builder.fptosi(arguments[0], wanted)
        if isinstance(new, types.Float):
            return builder.sitofp(arguments[0], wanted)
        return (builder.sext if old.signed else builder.zext)(arguments[0], wanted)

    return Vector(new, vector.count)(vector, dtype), generate


@intrinsic
def multiply(_: Any, vector: Any, factor: Any) -> Any:
    """By another vector, or by one number."""
    is_scalar = not isinstance(factor, Vector)

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        other = _broadcast(builder, arguments[1], vector.count) if is_scalar else arguments[1]
        is_float = isinstance(vector.dtype, types.Float)
        return (builder.fmul if is_float else builder.mul)(arguments[0], other)

    return vector(vector, vector.dtype if is_scalar else vector), generate


@intrinsic
def add(_: Any, first: Any, second: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return (builder.fadd if isinstance(first.dtype, types.Float) else builder.add)(*arguments)

    return first(first, first), generate


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        lane, is_float = arguments[0].type.element, isinstance(vector.dtype, types.Float)
        name = f"llvm.vector.reduce.{'f' * is_float}add.v{vector.count}{lane.intrinsic_name}"
        return _call(builder, name, lane, [lane(0)] * is_float + [*arguments])

    return vector.dtype(vector), generate


@intrinsic
def clip(_: Any, vector: Any, low: Any, high: Any) -> Any:
    """Of floats."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        values = arguments[0]
        for inside, limit in zip("><", arguments[1:], strict=True):
            limits = _broadcast(builder, limit, vector.count)
            values = builder.select(builder.fcmp_ordered(inside, values, limits), values, limits)
        return values

    return vector(vector, vector.dtype, vector.dtype), generate


def _products(builder: Any, first: Any, second: Any) -> Any:
    """Of two int16 vectors in 32 bits, with INPUTS_TO_A_LANE of them added up in each lane."""
    count = first.type.count
    if not ON_ARM:  # LLVM knows this pattern as pmaddwd.
        wide = ir.VectorType(INT32, count)
        products = builder.mul(builder.sext(first, wide), builder.sext(second, wide))
        return builder.add(*(_shuffle(builder, products, range(half, count, 2)) for half in (0, 1)))
    # Left to itself, LLVM widens both factors and takes the slow 32-bit multiply.
    parts, smull = [], "llvm.aarch64.neon.smull.v4i32"
    for at in range(0, count, 4):
        factors = [_shuffle(builder, factor, range(at, at + 4)) for factor in (first, second)]
        parts.append(_call(builder, smull, ir.VectorType(INT32, 4), factors))
    while len(parts) > 1:
        parts = [*parts[2:], _shuffle(builder, parts[0], range(2 * parts[0].type.count), parts[1])]
    return parts[0]


@intrinsic
def add_products(_: Any, totals: Any, first: Any, second: Any) -> Any:
    """Add the products of two int16 vectors to int32 `totals`, in no stated order of lanes."""
    step = totals.count * INPUTS_TO_A_LANE

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        sums, *factors = arguments
        for at in range(0, first.count, step):
            parts = (_shuffle(builder, factor, range(at, at + step)) for factor in factors)
            sums = builder.add(sums, _products(builder, *parts))
        return sums

    return totals(totals, first, second), generate


@intrinsic
def add_weighted(_: Any, totals: Any, weights: Any, array: Any, index: Any) -> Any:
    """Add four int16 inputs, from an array's index on, each times its weight for every lane.

    `weights` is laid out as (4 / INPUTS_TO_A_LANE, lanes, INPUTS_TO_A_LANE).
    """
    step = totals.count * INPUTS_TO_A_LANE

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        sums, factors, source, start = arguments
        # Arm multiplies by any lane of one load. x86 broadcasts a pair as it loads it.
        loaded, terms = ir.VectorType(ir.IntType(16), 4 if ON_ARM else 2), []
        for first in range(0, 4, INPUTS_TO_A_LANE):
            at = builder.add(start, start.type(first - first % loaded.count))
            inputs = builder.load(_pointer(context, builder, array, (source, at), loaded), align=2)
            lanes = [(first + lane % INPUTS_TO_A_LANE) % loaded.count for lane in range(step)]
            own = _shuffle(builder, factors, [first * totals.count + n for n in range(step)])
            terms.append(_products(builder, own, _shuffle(builder, inputs, lanes)))
        if not ON_ARM:  # Keeps LLVM from chaining both slow multiplies through the running sums.
            terms = [ir.Instruction(builder.block, sums.type, "freeze", [builder.add(*terms)])]
            builder._insert(terms[0])
        return reduce(builder.add, terms, sums)

    return totals(totals, weights, array, types.intp), generate


@intrinsic
def any_set(_: Any, vector: Any) -> Any:
    """Whether any integer is not zero."""
    whole = ir.IntType(vector.count * vector.dtype.bitwidth)

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.icmp_unsigned("!=", builder.bitcast(arguments[0], whole), whole(0))

    return types.boolean(vector), generate
