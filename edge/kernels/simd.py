"""SIMD vectors for kernels, in LLVM's portable types: AVX on x86 and NEON on Arm.

They serve where the loop vectoriser fails, as it does by keeping a convolution's sums in memory.
"""

import platform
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


def _shuffle(builder: Any, vector: Any, lanes: Any) -> Any:
    mask = ir.Constant(ir.VectorType(INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, mask)


def _broadcast(builder: Any, value: Any, count: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, count), None)
    return _shuffle(builder, builder.insert_element(empty, value, INT32(0)), [0] * count)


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
    """The sum of a power of two of lanes."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        plus = builder.fadd if isinstance(vector.dtype, types.Float) else builder.add
        values = arguments[0]
        while (count := values.type.count) > 1:
            halves = range(count // 2), range(count // 2, count)
            values = plus(*(_shuffle(builder, values, half) for half in halves))
        return builder.extract_element(values, INT32(0))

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


def _add_products(builder: Any, sums: Any, first: Any, second: Any) -> Any:
    """Add the products of two int16 vectors to an int32 one, INPUTS_TO_A_LANE to each lane."""
    count = first.type.count
    if not ON_ARM:  # LLVM knows this pattern as pmaddwd.
        wide = ir.VectorType(INT32, count)
        products = builder.mul(builder.sext(first, wide), builder.sext(second, wide))
        halves = (_shuffle(builder, products, range(half, count, 2)) for half in (0, 1))
        return builder.add(sums, builder.add(*halves))
    # Left to itself, LLVM widens both factors and takes the slow 32-bit multiply.
    kind = ir.FunctionType(ir.VectorType(INT32, 4), [ir.VectorType(first.type.element, 4)] * 2)
    smull = builder.module.declare_intrinsic("llvm.aarch64.neon.smull.v4i32", (), kind)
    parts = [
        builder.call(smull, [_shuffle(builder, v, range(at, at + 4)) for v in (first, second)])
        for at in range(0, count, 4)
    ]
    while len(parts) > 1:
        lanes = 2 * parts[0].type.count
        mask = ir.Constant(ir.VectorType(INT32, lanes), list(range(lanes)))
        parts = [*parts[2:], builder.shuffle_vector(parts[0], parts[1], mask)]
    return builder.add(sums, parts[0])


@intrinsic
def add_products(_: Any, totals: Any, first: Any, second: Any) -> Any:
    """Add the products of two int16 vectors to int32 `totals`, in no stated order of lanes.

    A short `second` is a layer's inputs, and `first` then holds every lane's weight for each:
    (inputs / INPUTS_TO_A_LANE, lanes, INPUTS_TO_A_LANE).
    """
    step = totals.count * INPUTS_TO_A_LANE

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        sums, factors, others = arguments
        for at in range(0, first.count, step):
            lanes = list(range(at, at + step))
            inputs = [at // totals.count + lane % INPUTS_TO_A_LANE for lane in lanes]
            picked = _shuffle(builder, others, lanes if second.count == first.count else inputs)
            sums = _add_products(builder, sums, _shuffle(builder, factors, lanes), picked)
        return sums

    return totals(totals, first, second), generate


@intrinsic
def dot(_: Any, first: Any, second: Any) -> Any:
    """Of two int16 vectors, in 32 bits."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        wide = ir.VectorType(INT32, first.count)
        products = builder.mul(*(builder.sext(argument, wide) for argument in arguments))
        name, kind = f"llvm.vector.reduce.add.v{first.count}i32", ir.FunctionType(INT32, [wide])
        return builder.call(builder.module.declare_intrinsic(name, (), kind), [products])

    return types.int32(first, second), generate


@intrinsic
def any_set(_: Any, vector: Any) -> Any:
    """Whether any integer is not zero."""
    whole = ir.IntType(vector.count * vector.dtype.bitwidth)

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.icmp_unsigned("!=", builder.bitcast(arguments[0], whole), whole(0))

    return types.boolean(vector), generate
