"""Sixteen floats held in vector registers, for numba kernels.

LLVM's loop vectoriser keeps a convolution's sums in memory, which is several times slower.
Its portable vector type stays in registers, as AVX on x86 and NEON on Arm.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

intrinsic: Any = extending.intrinsic  # Its stubs mistake the typing context for an argument.

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Lanes) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(_VECTOR, None), value, ir.IntType(32)(0))
    zeros = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None)
    return builder.shuffle_vector(first, first, zeros)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """array[index : index + 16]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return Lanes()(array, types.intp), generate


@intrinsic
def add_product(_: Any, array: Any, index: Any, factors: Any, total: Any) -> Any:
    """total + array[index] * factors"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = _spread(builder, builder.load(_address(context, builder, signature, arguments)))
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{WIDTH}f32"
        )
        return builder.call(fused, [value, arguments[2], arguments[3]])

    return Lanes()(array, types.intp, factors, total), generate


@intrinsic
def store_at_least(_: Any, array: Any, index: Any, values: Any, floor: Any) -> Any:
    """array[index : index + 16] = maximum(values, floor)"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        floors = _spread(builder, arguments[3])
        above = builder.fcmp_ordered(">", arguments[2], floors)
        address = _address(context, builder, signature, arguments)
        pointer = builder.bitcast(address, _VECTOR.as_pointer())
        builder.store(builder.select(above, arguments[2], floors), pointer, align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, values, types.float32), generate
