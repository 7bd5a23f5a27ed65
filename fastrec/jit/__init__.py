"""What every kernel stands on: compiler flags, SIMD vectors and vector maths."""

from fastrec.jit.compiler import Record, inline, kernel, shared, subroutine

__all__ = ["Record", "inline", "kernel", "shared", "subroutine"]
