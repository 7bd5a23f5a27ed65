"""A Numba type for LLVM's fixed-width vectors, with Python's operators on it.

LLVM splits a vector into as many registers as the CPU needs, so one kernel serves AVX-512, AVX2
and NEON. In `vector + scalar` the scalar takes the vector's element type.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable


class Vector(types.Type):
    """`lanes` numbers of one type, or the booleans that comparing two vectors gives."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}x{lanes})")

    @property
    def kind(self) -> int:
        """0 for floats, 1 for signed integers, 2 for unsigned ones and booleans."""
        if isinstance(self.dtype, types.Float):
            return 0
        return 1 if getattr(self.dtype, "signed", False) else 2


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    """Pick lanes from two vectors laid end to end."""
    indices = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(first, second, indices)


def spread(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    """`value` itself if it is a vector, else the scalar in every lane."""
    if isinstance(given, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    scalar = context.cast(builder, value, given, vector.dtype)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return shuffle(builder, first, empty, [0] * vector.lanes)


def common(*operands: Any) -> Vector | None:
    """The one vector type among operands that are vectors or numbers."""
    vectors = {each for each in operands if not isinstance(each, types.Number)}
    only = vectors.pop() if len(vectors) == 1 else None
    return only if isinstance(only, Vector) else None


def call_llvm(builder: Any, name: str, *arguments: Any) -> Any:
    """Call an LLVM intrinsic whose result has the type of its first argument."""
    vector = arguments[0].type
    signature = ir.FunctionType(vector, [each.type for each in arguments])
    full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, full_name), arguments
    )


def compare(builder: Any, vector: Vector, relation: str, left: Any, right: Any) -> Any:
    """The lanes in which `left relation right` holds."""
    method = (builder.fcmp_ordered, builder.icmp_signed, builder.icmp_unsigned)[vector.kind]
    return method(relation, left, right)


def _define(function: Any, emit: Callable[..., Any], boolean: bool = False) -> None:
    @type_callable(function)
    def _type(_context: Any) -> Any:
        def typer(left: Any, right: Any) -> Vector | None:
            vector = common(left, right)
            return Vector(types.boolean, vector.lanes) if vector and boolean else vector

        return typer

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = common(*signature.args)
        assert vector is not None
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, vector, *(spread(context, builder, *each, vector) for each in pairs))

    for operands in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *operands)(lower)


def _arithmetic(name: str, *instructions: str) -> None:
    for function in (getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")):
        _define(function, lambda b, vector, x, y: getattr(b, instructions[vector.kind])(x, y))


def _relation(function: Any, symbol: str) -> None:
    _define(function, lambda b, vector, x, y: compare(b, vector, symbol, x, y), boolean=True)


def _extreme(function: Any, symbol: str) -> None:
    # A NaN on the left yields the right, so clamping an index also makes it safe.
    _define(function, lambda b, vector, x, y: b.select(compare(b, vector, symbol, x, y), x, y))


def minimum(left: Any, right: Any) -> Any:
    """The smaller in each lane. For kernels only."""
    raise NotImplementedError


def maximum(left: Any, right: Any) -> Any:
    """The larger in each lane. For kernels only."""
    raise NotImplementedError


_arithmetic("add", "fadd", "add", "add")
_arithmetic("sub", "fsub", "sub", "sub")
_arithmetic("mul", "fmul", "mul", "mul")
_arithmetic("truediv", "fdiv", "sdiv", "udiv")
_arithmetic("and", "", "and_", "and_")
_arithmetic("or", "", "or_", "or_")
_arithmetic("xor", "", "xor", "xor")
_arithmetic("lshift", "", "shl", "shl")
_arithmetic("rshift", "", "ashr", "lshr")
_relation(operator.lt, "<")
_relation(operator.le, "<=")
_relation(operator.gt, ">")
_relation(operator.ge, ">=")
_relation(operator.eq, "==")
_extreme(minimum, "<")
_extreme(maximum, ">")
