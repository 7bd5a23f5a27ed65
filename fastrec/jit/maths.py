"""Functions that LLVM would compute slowly, most of them lane by lane."""

import numpy as np

from fastrec.jit.compiler import inline
from fastrec.jit.simd import Vector, convert, fma, maximum, minimum, reinterpret

LN2 = float(np.log(2))
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in a float's low bits


@inline
def exp2(x: Vector) -> Vector:
    """2**x for x in -125..127, to a relative error of 4e-6."""
    rounded = x + _ROUNDER
    f = x - (rounded - _ROUNDER)
    power = fma(fma(fma(fma(f, 0.00960041, 0.05591698), f, 0.24023719), f, 0.69312199), f, 1.0)
    exponent = reinterpret(rounded, np.int32) << 23
    return reinterpret(reinterpret(power, np.int32) + exponent, np.float32)


@inline
def log2(x: Vector) -> Vector:
    """log2(x) for positive normal x, to an absolute error of 1e-6 plus rounding."""
    bits = reinterpret(x, np.int32)
    exponent = (bits - 0x3F3504F3) >> 23  # leaves the mantissa between sqrt(1/2) and sqrt(2)
    mantissa = reinterpret(bits - (exponent << 23), np.float32)
    s = (mantissa - 1) / (mantissa + 1)
    s2 = s * s
    series = fma(fma(fma(s2, 1 / 7, 1 / 5), s2, 1 / 3), s2, 1.0)
    return fma(series, s * (2 / LN2), convert(exponent, np.float32))


@inline
def clip(x: Vector, low: float, high: float) -> Vector:
    """`np.clip`, except that NaN becomes `low`."""
    return minimum(maximum(x, low), high)


@inline
def squared(z: complex) -> float:
    """|z|^2. Numba's `abs` would call a slow `hypot`."""
    return z.real * z.real + z.imag * z.imag
