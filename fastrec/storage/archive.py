"""The container: a ZIP of a JSON header and NumPy arrays, none of which is trusted on reading."""

import contextlib
import json
import math
import os
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastrec.files import replacing

FORMAT_VERSION = 1
MAX_BYTES = 4 * 2**30
_HEADER, _MAX_HEADER_BYTES = "fastrec.json", 2**26


class _Refusal(ValueError):
    """A file that is not damaged, but that cannot be read."""


def write(
    path: str | os.PathLike[str], header: dict[str, Any], arrays: dict[str, np.ndarray]
) -> None:
    """Write a model. The same model gives the same bytes."""
    text = json.dumps({"version": FORMAT_VERSION, **header}, default=_plain)
    if (
        len(text) > _MAX_HEADER_BYTES
        or sum(each.nbytes for each in arrays.values()) > 0.99 * MAX_BYTES
    ):
        raise ValueError(f"the model is beyond the limit of {MAX_BYTES >> 30} GiB for a file")
    with replacing(path) as file, zipfile.ZipFile(file, "w") as container:
        container.writestr(zipfile.ZipInfo(_HEADER), text)
        for name, array in arrays.items():
            with container.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _plain(value: Any) -> Any:
    if not isinstance(value, np.generic):
        raise TypeError(
            f"cannot save {value!r}: labels must be strings, numbers, or tuples of those"
        )
    return value.item()


def label_from(value: Any) -> Any:
    """A label as JSON gives it back, with its tuples restored."""
    if not isinstance(value, str | int | float | list):
        raise ValueError(f"{value!r} is not a label")
    return tuple(map(label_from, value)) if isinstance(value, list) else value


class Archive:
    """An open model file."""

    def __init__(self, container: zipfile.ZipFile) -> None:
        if _HEADER not in container.namelist():
            raise _Refusal("it is not a fastrec model")
        size = sum(member.file_size for member in container.infolist())
        if size > MAX_BYTES or container.getinfo(_HEADER).file_size > _MAX_HEADER_BYTES:
            raise _Refusal(f"it is beyond the limit of {MAX_BYTES >> 30} GiB for a model")
        self._container, self.header = container, json.loads(container.read(_HEADER))
        if self.header["version"] > FORMAT_VERSION:
            raise _Refusal(
                f"it has format version {self.header['version']}, from a newer fastrec; "
                f"this one reads up to version {FORMAT_VERSION}"
            )

    def array(
        self,
        name: str,
        dtype: Any,
        shape: tuple[int | None, ...],
        low: float = -1e30,
        high: float = 1e30,
    ) -> np.ndarray:
        """An array of this type and shape, where `None` is any length, with values in range."""
        with self._container.open(f"{name}.npy") as member:
            np.lib.format.read_magic(member)
            found, fortran, kind = np.lib.format.read_array_header_1_0(member)
            fits = len(found) == len(shape) and all(
                wanted in (None, size) for wanted, size in zip(shape, found, strict=False)
            )
            require(fits and kind == np.dtype(dtype), f"{name} is {kind} of shape {found}")
            values = np.frombuffer(member.read(), kind)
        require(values.size == math.prod(found), f"{name} is cut short")
        in_range = not values.size or low <= float(values.min()) <= float(values.max()) <= high
        require(in_range, f"{name} holds values out of range")
        return values.reshape(found, order="F" if fortran else "C").copy()


def require(condition: Any, fault: str) -> None:
    """Refuse a file for this fault unless the condition holds."""
    if not condition:
        raise ValueError(fault)


@contextlib.contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[Archive]:
    """Open a model. Whatever goes wrong while it is open becomes a `ValueError` that names it."""
    with open(path, "rb") as file:  # noqa: PTH123
        try:
            if file.read(2) != b"PK":
                raise _Refusal("it is not a fastrec model")
            with zipfile.ZipFile(file) as container:
                yield Archive(container)
        except _Refusal as error:
            raise ValueError(f"cannot load {path}: {error}") from None
        except Exception as error:
            raise ValueError(f"cannot load {path}: the model is damaged ({error})") from error
