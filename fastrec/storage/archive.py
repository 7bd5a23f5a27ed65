"""The container: a ZIP of a JSON header and NumPy arrays, none of which is trusted on reading."""

import contextlib
import json
import math
import os
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from fastrec.cache import Arrays, Cache, require
from fastrec.files import replacing, sweep
from fastrec.parallel import thread_map

_HEADER, _MAX_HEADER_BYTES = "fastrec.json", 2**27
_BYTES_A_READ = 2**18
_MAX_INFLATED_BYTES = 2**32  # of a file that someone has compressed again


class _Refusal(ValueError):
    """A file that is not damaged, but that cannot be read."""


def write(path: str | os.PathLike[str], header: dict[str, Any], arrays: Arrays) -> None:
    """Replace a file with these contents, or leave it as it was."""
    text = json.dumps(header, default=_plain, separators=(",", ":"))
    if len(text) > _MAX_HEADER_BYTES:
        raise ValueError(f"the labels are beyond the limit of {_MAX_HEADER_BYTES >> 20} MiB")
    sweep(Path(path).resolve().parent)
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
    if isinstance(value, list):
        return tuple(None if each is None else label_from(each) for each in value)
    return value


class Archive:
    """An open model file: its `header`, and the `names` of its arrays."""

    def __init__(self, container: zipfile.ZipFile, n_bytes: int, newest: int) -> None:
        if _HEADER not in container.namelist():
            raise _Refusal("it is not a fastrec model")
        inflated = sum(member.file_size for member in container.infolist())
        too_large = inflated > max(n_bytes, _MAX_INFLATED_BYTES)
        if too_large or container.getinfo(_HEADER).file_size > _MAX_HEADER_BYTES:
            raise _Refusal("it would unpack to more than the limit")
        self._container, self.header = container, json.loads(container.read(_HEADER))
        self.names = [name[:-4] for name in container.namelist() if name.endswith(".npy")]
        if self.header["version"] > newest:
            raise _Refusal(
                f"it has format version {self.header['version']}, from a newer fastrec; "
                f"this one reads up to version {newest}"
            )

    def cache(self, *names: str) -> Cache:
        """These arrays, ready to be checked."""
        return Cache(self.arrays(names))

    def arrays(self, names: Sequence[str]) -> Arrays:
        """Several, on every thread. One thread reads their headers, as Python's parser demands."""
        with contextlib.ExitStack() as stack:
            members = {e: stack.enter_context(self._container.open(f"{e}.npy")) for e in names}
            arrays = {name: self._blank(name, member) for name, member in members.items()}
            largest_first = sorted(names, key=lambda name: -arrays[name].nbytes)
            thread_map(lambda name: _fill(arrays[name], members[name]), largest_first)
        return arrays

    def _blank(self, name: str, member: IO[bytes]) -> np.ndarray:
        """Room for an array of any type but objects, and no larger than its member."""
        np.lib.format.read_magic(member)
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(member)
        require(not dtype.hasobject, f"{name} is {dtype}")
        size = self._container.getinfo(f"{name}.npy").file_size - member.tell()
        require(size == math.prod(shape) * dtype.itemsize, f"{name} is cut short")
        return np.empty(shape, dtype, "F" if is_fortran else "C")


def _fill(array: np.ndarray, member: IO[bytes]) -> None:
    flat = array.ravel("K").view(np.uint8)
    for start in range(0, len(flat), _BYTES_A_READ):
        flat[start : start + _BYTES_A_READ] = np.frombuffer(member.read(_BYTES_A_READ), np.uint8)


@contextlib.contextmanager
def reading(path: str | os.PathLike[str], newest: int) -> Iterator[Archive]:
    """Open a model of up to the `newest` format. Any error within becomes one that names it."""
    with open(path, "rb") as file:  # noqa: PTH123
        try:
            if file.read(2) != b"PK":
                raise _Refusal("it is not a fastrec model")
            with zipfile.ZipFile(file) as container:
                yield Archive(container, os.fstat(file.fileno()).st_size, newest)
        except _Refusal as error:
            raise ValueError(f"cannot load {path}: {error}") from None
        except Exception as error:
            raise ValueError(f"cannot load {path}: the model is damaged ({error})") from error
