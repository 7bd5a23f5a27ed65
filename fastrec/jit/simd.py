"""Vector instructions for kernels. An index counts elements from the start of a C-ordered array.

Loads, stores and gathers obey `NUMBA_BOUNDSCHECK`, as ordinary indexing does.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from fastrec.jit.compiler import inline, shared
from fastrec.jit.vector_type import Vector as VectorType
from fastrec.jit.vector_type import call_llvm, common, compare, maximum, minimum, shuffle, spread

LANES = 16
Vector = Any  # annotates a kernel's vector arguments
_INDEX = ir.IntType(32)

__all__ = ["LANES", "Vector", "maximum", "minimum"]


@shared
def padded(count: int, multiple: int = LANES) -> int:
    """`count` rounded up to whole vectors."""
    return -(-count // multiple) * multiple


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """Zeros that start on a cache line, where a vector loads twice as fast."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class _VolatileLoad(ir.LoadInstr):
    """One that LLVM keeps. It would rather pick a lane out of a register, which is slower."""

    def descr(self, buf: list[str]) -> None:
        super().descr(buf)
        buf[-1] = buf[-1].replace("load", "load volatile", 1)


class _VolatileStore(ir.StoreInstr):
    def descr(self, buf: list[str]) -> None:
        super().descr(buf)
        buf[-1] = buf[-1].replace("store", "store volatile", 1)


def _instruction(function: Callable[..., Any]) -> Any:
    return intrinsic(prefer_literal=True)(function)


def _check(context: Any, builder: Any, array: Any, first: Any, count: int) -> None:
    if context.enable_boundscheck:
        before = builder.icmp_signed("<", first, first.type(0))
        beyond = builder.icmp_signed(">", builder.add(first, first.type(count)), array.nitems)
        with cgutils.if_unlikely(builder, builder.or_(before, beyond)):
            context.call_conv.return_user_exc(builder, IndexError, ("vector is out of bounds",))


def _as_vector(context: Any, builder: Any, pointer: Any, vector: VectorType) -> Any:
    # No unrolling and no automatic vectors: beside our own they cost run time and compile time.
    builder.function.attributes.update(["optsize", "noimplicitfloat"])
    return builder.bitcast(pointer, context.get_value_type(vector).as_pointer())


def _field_address(context: Any, builder: Any, field: Any, value: Any, vector: VectorType) -> Any:
    return _as_vector(
        context, builder, context.make_array(field)(context, builder, value).data, vector
    )


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: VectorType) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    first = context.cast(builder, values[1], signature.args[1], types.intp)
    _check(context, builder, array, first, vector.lanes)
    return _as_vector(context, builder, builder.gep(array.data, [first]), vector)


@_instruction
def load(_typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`lanes` neighbouring elements."""
    if not isinstance(lanes, types.IntegerLiteral) or array.layout != "C":
        return None
    vector = VectorType(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, vector)
        return builder.load(address, align=1, typ=context.get_value_type(vector))

    return vector(array, index, lanes), emit


def _storing(kind: type) -> Any:
    def typer(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
        if array.dtype != vector.dtype or array.layout != "C":
            return None

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            address = _address(context, builder, signature, values, vector)
            builder.store(values[2], address, align=1).__class__ = kind

        return types.void(array, index, vector), emit

    return _instruction(typer)


store = _storing(ir.StoreInstr)  # (array, index, vector): to neighbouring elements
# The same where some lanes keep what was there. LLVM would mask the store, which is slow on AMD.
update = _storing(_VolatileStore)


@_instruction
def read(_typing: Any, field: Any) -> Any:
    """The whole of a record's array field, whose length its type knows."""
    vector = VectorType(field.dtype, field.nitems)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _field_address(context, builder, field, values[0], vector)
        return builder.load(address, align=1, typ=context.get_value_type(vector))

    return vector(field), emit


@_instruction
def write(_typing: Any, field: Any, vector: Any) -> Any:
    """Replace the whole of a record's array field."""
    if vector != VectorType(field.dtype, field.nitems):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _field_address(context, builder, field, values[0], vector)
        builder.store(values[1], address, align=1)

    return types.void(field, vector), emit


@_instruction
def gather(_typing: Any, array: Any, indices: Any, dtype: Any) -> Any:
    """One `dtype` from each index. A type wider than the array's reads the elements that follow."""
    vector = VectorType(dtype.instance_type, indices.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[0])
        result = ir.Constant(context.get_value_type(vector), ir.Undefined)
        spilled = cgutils.alloca_once(builder, values[1].type)
        builder.store(values[1], spilled)
        spilled = builder.bitcast(spilled, values[1].type.element.as_pointer())
        for lane in map(_INDEX, range(vector.lanes)):
            index = builder.load(builder.gep(spilled, [lane]))
            index.__class__ = _VolatileLoad
            index = builder.sext(index, cgutils.intp_t)
            _check(context, builder, source, index, vector.dtype.bitwidth // array.dtype.bitwidth)
            pointer = builder.gep(source.data, [index])
            pointer = builder.bitcast(pointer, result.type.element.as_pointer())
            result = builder.insert_element(result, builder.load(pointer, align=1), lane)
        return result

    return vector(array, indices, dtype), emit


@_instruction
def scratch(_typing: Any, size: Any, dtype: Any) -> Any:
    """An uninitialised array of numbers or records, of a constant `size`, on the caller's stack."""
    if not isinstance(size, types.IntegerLiteral):
        return None
    kind = types.Array(dtype.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = context.get_data_type(kind.dtype)
        with builder.goto_entry_block():
            data = builder.alloca(element, size.literal_value)
        data.align = 64
        step = cgutils.intp_t(context.get_abi_sizeof(element))
        array = context.make_array(kind)(context, builder)
        populate_array(array, data, [cgutils.intp_t(size.literal_value)], [step], step, None)
        return array._getvalue()

    return kind(size, dtype), emit


@_instruction
def full(_typing: Any, value: Any, dtype: Any, lanes: Any) -> Any:
    """One value in every lane."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = VectorType(dtype.instance_type, lanes.literal_value)
    return vector(value, dtype, lanes), lambda c, b, _, v: spread(c, b, v[0], value, vector)


@_instruction
def zeros(_typing: Any) -> Any:
    """`LANES` floats, as the start of a sum."""
    vector = VectorType(types.float32, LANES)
    return vector(), lambda c, *_: ir.Constant(c.get_value_type(vector), [0.0] * LANES)


@_instruction
def lane_numbers(_typing: Any) -> Any:
    """0, 1, ..., 15 as floats."""
    vector = VectorType(types.float32, LANES)
    return vector(), lambda c, *_: ir.Constant(c.get_value_type(vector), list(range(LANES)))


@_instruction
def convert(_typing: Any, vector: Any, dtype: Any) -> Any:
    """`astype`: floats are cut towards zero and must fit."""
    result = VectorType(dtype.instance_type, vector.lanes)
    wider = result.dtype.bitwidth > vector.dtype.bitwidth
    if vector.kind == 0:
        name = ("fpext" if wider else "fptrunc", "fptosi", "fptoui")[result.kind]
    elif result.kind == 0:
        name = ("", "sitofp", "uitofp")[vector.kind]
    else:
        name = ("", "sext", "zext")[vector.kind] if wider else "trunc"
    return result(vector, dtype), lambda c, b, _, v: getattr(b, name)(
        v[0], c.get_value_type(result)
    )


@_instruction
def reinterpret(_typing: Any, vector: Any, dtype: Any) -> Any:
    """`view`: the same bits as another type."""
    bits = vector.lanes * vector.dtype.bitwidth
    result = VectorType(dtype.instance_type, bits // dtype.instance_type.bitwidth)
    return result(vector, dtype), lambda c, b, _, v: b.bitcast(v[0], c.get_value_type(result))


def _rearranged(vector: Any, order: list[int], *constants: Any) -> Any:
    result = VectorType(vector.dtype, len(order))
    return result(vector, *constants), lambda c, b, _, v: shuffle(b, v[0], v[0], order)


@_instruction
def tile(_typing: Any, vector: Any, times: Any) -> Any:
    """The vector repeated end to end."""
    if not isinstance(times, types.IntegerLiteral):
        return None
    return _rearranged(vector, list(range(vector.lanes)) * times.literal_value, times)


@_instruction
def take(_typing: Any, vector: Any, start: Any, stop: Any, step: Any) -> Any:
    """`vector[start:stop:step]`, for constants."""
    limits = (start, stop, step)
    if not all(isinstance(each, types.IntegerLiteral) for each in limits):
        return None
    return _rearranged(vector, list(range(*(each.literal_value for each in limits))), *limits)


@_instruction
def join(_typing: Any, first: Any, second: Any) -> Any:
    """Two vectors of one type, end to end."""
    result = VectorType(first.dtype, 2 * first.lanes)
    return result(first, first), lambda c, b, _, v: shuffle(
        b, v[0], v[1], list(range(result.lanes))
    )


@_instruction
def where(_typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """`np.where`. Two scalars give floats."""
    vector = common(chosen, otherwise) or VectorType(types.float32, mask.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], signature.args[1:], strict=True)
        return builder.select(values[0], *(spread(context, builder, *p, vector) for p in pairs))

    return vector(mask, chosen, otherwise), emit


@_instruction
def any_lane(_typing: Any, mask: Any) -> Any:
    """Whether a comparison holds in any lane."""
    bits = ir.IntType(mask.lanes)
    return types.boolean(mask), lambda c, b, _, v: b.icmp_unsigned(
        "!=", b.bitcast(v[0], bits), bits(0)
    )


@_instruction
def first_lane(_typing: Any, mask: Any) -> Any:
    """The first lane in which a comparison holds, or else the number of lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.IntType(mask.lanes))
        return builder.zext(builder.cttz(bits, cgutils.false_bit), cgutils.intp_t)

    return types.intp(mask), emit


@_instruction
def fma(_typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend`, in one instruction where the CPU has it."""
    vector = common(left, right, addend)
    if vector is None:
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return call_llvm(builder, "fmuladd", *(spread(context, builder, *p, vector) for p in pairs))

    return vector(left, right, addend), emit


def _elementwise(name: str) -> Any:
    def typer(_typing: Any, vector: Any) -> Any:
        return vector(vector), lambda c, builder, _, values: call_llvm(builder, name, values[0])

    return _instruction(typer)


def _reduction(combine: Callable[..., Any]) -> Any:
    def typer(_typing: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = values[0]
            while half := value.type.count // 2:
                low, high = (list(range(start, start + half)) for start in (0, half))
                halves = (shuffle(builder, value, value, order) for order in (low, high))
                value = combine(builder, vector, *halves)
            return builder.extract_element(value, _INDEX(0))

        return vector.dtype(vector), emit

    return _instruction(typer)


sqrt, floor, absolute = map(_elementwise, ("sqrt", "floor", "fabs"))
total = _reduction(lambda b, vector, x, y: b.add(x, y) if vector.kind else b.fadd(x, y))
largest = _reduction(lambda b, vector, x, y: b.select(compare(b, vector, ">", x, y), x, y))


@inline
def _pair_sums(first: Vector, second: Vector) -> Vector:
    both = join(first, second)
    return take(both, 0, 8, 2) + take(both, 1, 8, 2)


@inline
def _quartered(vector: Vector) -> Vector:
    half = take(vector, 0, 8, 1) + take(vector, 8, 16, 1)
    return take(half, 0, 4, 1) + take(half, 4, 8, 1)


@inline
def totals(a: Vector, b: Vector, c: Vector, d: Vector) -> Vector:
    """The `total` of four vectors of `LANES`, for about the cost of two."""
    first = _pair_sums(_quartered(a), _quartered(b))
    return _pair_sums(first, _pair_sums(_quartered(c), _quartered(d)))
