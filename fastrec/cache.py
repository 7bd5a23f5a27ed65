"""The features that a model file keeps beside its lessons, so that loading need not derive them."""

from typing import Any

import numpy as np

from fastrec.parallel import thread_map

Arrays = dict[str, np.ndarray]
_BYTES_A_PART = 2**22
FAR = 1e7  # pixels; no image reaches this far


def require(condition: Any, fault: str) -> None:
    """Refuse a file for this fault unless the condition holds."""
    if not condition:
        raise ValueError(fault)


class Cache:
    """Named arrays from a file, none of which is trusted: kernels do not check their indices."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays

    def array(
        self,
        name: str,
        dtype: Any,
        shape: tuple[int | None, ...],
        low: float = -1e30,
        high: float = 1e30,
    ) -> np.ndarray:
        """An array of this type and shape, where `None` is any length, with values in range."""
        array = self._arrays[name]
        fits = array.ndim == len(shape) and all(
            wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=False)
        )
        require(fits and array.dtype == dtype, f"{name} is {array.dtype} of shape {array.shape}")
        # In parts, so that each field of a record is checked while it is in the cache.
        parts = np.array_split(array, array.nbytes // _BYTES_A_PART + 1) if array.ndim else [array]
        is_within = all(thread_map(lambda part: _within(part, low, high), parts))
        require(is_within, f"{name} holds values out of range")
        return np.ascontiguousarray(array)


def _within(array: np.ndarray, low: float, high: float) -> bool:
    if array.dtype.names:
        return all(_within(array[field], low, high) for field in array.dtype.names)
    if array.dtype.kind == "c":
        return _within(array.real, low, high) and _within(array.imag, low, high)
    if (
        array.dtype.kind in "iu"
        and low <= (bounds := np.iinfo(array.dtype)).min < bounds.max <= high
    ):
        return True
    return not array.size or low <= float(array.min()) <= float(array.max()) <= high
