"""Probabilities as mantissa * 2**exponent, both float64 vectors.

This is log space without its cost: nothing underflows, and a sum needs no `exp` or `log`.
An exponent is a whole number. Zero has the exponent minus infinity.
"""

import math

import numpy as np

from fastrec.jit import inline
from fastrec.jit.maths import LN2, clip
from fastrec.jit.simd import Vector, floor, fma, full, maximum, reinterpret

WIDTH = 4  # states in a vector
_BIAS, _MANTISSA_BITS = 1023, 52
_SHIFTER = 2.0**_MANTISSA_BITS  # adding it leaves a whole number in a float's low bits
_SHIFTER_BITS = (_BIAS + _MANTISSA_BITS) << _MANTISSA_BITS
_SERIES = tuple(LN2**n / math.factorial(n) for n in range(11, -1, -1))  # of 2**f


def split(probabilities: np.ndarray) -> np.ndarray:
    """Mantissas and exponents, along a new axis before the last."""
    mantissas, exponents = np.frexp(probabilities)
    return np.stack([2 * mantissas, np.where(mantissas > 0, exponents - 1, -np.inf)], axis=-2)


@inline
def from_log(logarithm: Vector) -> tuple[Vector, Vector]:
    """The mantissa and exponent of e**logarithm, to a relative error of 1e-14."""
    power = logarithm * (1 / LN2)
    exponent = floor(power + 0.5)
    fraction, mantissa = clip(power - exponent, -0.5, 0.5), full(0, np.float64, WIDTH)
    for coefficient in _SERIES:
        mantissa = fma(mantissa, fraction, coefficient)
    return mantissa, exponent


@inline
def two_to(exponent: Vector) -> Vector:
    """2**exponent for an exponent of zero or less; zero if that underflows or is NaN."""
    biased = maximum(exponent + (_SHIFTER + _BIAS), _SHIFTER)
    return reinterpret(reinterpret(biased, np.uint64) << _MANTISSA_BITS, np.float64)


@inline
def normalised(mantissa: Vector, exponent: Vector) -> tuple[Vector, Vector]:
    """The same number with its mantissa from 1 to 2."""
    bits = reinterpret(mantissa, np.uint64)
    excess = reinterpret((bits >> _MANTISSA_BITS) | _SHIFTER_BITS, np.float64) - (_SHIFTER + _BIAS)
    fraction = (bits & ((1 << _MANTISSA_BITS) - 1)) | (_BIAS << _MANTISSA_BITS)
    return reinterpret(fraction, np.float64), exponent + excess


@inline
def packed(mantissa: Vector, exponent: Vector) -> Vector:
    """A normalised number in one float, about its base-2 logarithm and as precise as that."""
    return exponent + (mantissa - 1)


@inline
def unpacked(number: Vector) -> tuple[Vector, Vector]:
    """The inverse of `packed`."""
    exponent = floor(number)
    return maximum(number - exponent + 1, 1), exponent
