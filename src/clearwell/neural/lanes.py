"""A Numba type for 16 float32 values held in vector registers.

The kernels put 16 rows in the lanes. Spelling the vectors out keeps a neuron's sum in registers and makes
15 rows as efficient as 15,000; LLVM lowers the type to whatever width the processor has.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


def _as_vectors(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Return the arguments as vectors, repeating a plain number across the lanes."""
    first = ir.Constant(ir.IntType(32), 0)
    vectors = []
    for kind, value in zip(signature.args, arguments, strict=True):
        if kind != _LANES:
            single = builder.insert_element(_VECTOR(None), context.cast(builder, value, kind, types.float32), first)
            value = builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), WIDTH)(None))
        vectors.append(value)
    return vectors


def _elementwise(emit: Any) -> Any:
    return lambda context, builder, *call: emit(builder, *_as_vectors(context, builder, *call))


def _llvm(name: str) -> Any:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(vectors))
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32"), vectors)

    return emit


def _unary(emit: Any) -> Any:
    return intrinsic(lambda typing, a: (_LANES(a), _elementwise(emit)))


def _binary(emit: Any) -> Any:
    return intrinsic(lambda typing, a, b: (_LANES(a, b), _elementwise(emit)))


def _define_operator(python_operator: Any, emit: Any) -> None:
    operation = _binary(emit)

    @overload(python_operator)
    def _for_lanes(a: Any, b: Any) -> Any:
        def apply(a: Any, b: Any) -> Any:
            return operation(a, b)

        return apply if _LANES in (a, b) else None


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)

repeat = _unary(lambda builder, a: a)
absolute = _unary(_llvm("fabs"))
sqrt = _unary(_llvm("sqrt"))
log = _unary(_llvm("log"))
fma = intrinsic(lambda typing, a, b, c: (_LANES(a, b, c), _elementwise(_llvm("fmuladd"))))  # a * b + c
# Both let a NaN in `a` through, so a broken individual cannot score well.
at_most = _binary(lambda builder, a, top: builder.select(builder.fcmp_ordered(">", a, top), top, a))
at_least = _binary(lambda builder, a, floor: builder.select(builder.fcmp_ordered("<", a, floor), floor, a))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _vector_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(_address(context, builder, signature, arguments), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """Read 16 values at a flat offset of a contiguous float32 array."""

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_vector_address(context, builder, *call), align=4)

    return _LANES(array, types.intp), emit


@intrinsic
def item(typing: Any, array: Any, offset: Any) -> Any:
    """Read one value at a flat offset, without Numba's test for a negative index."""

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call))

    return types.float32(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _vector_address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _LANES), emit


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """Add the lanes in a fixed order, in float64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = ir.DoubleType()(0)
        for lane in range(WIDTH):
            single = builder.extract_element(arguments[0], ir.IntType(32)(lane))
            result = builder.fadd(result, builder.fpext(single, ir.DoubleType()))
        return result

    return types.float64(_LANES), emit
