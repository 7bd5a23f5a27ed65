"""Writing a file so that neither a crash nor another writer loses anything."""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_PREFIX = ".fastrec-"


@contextlib.contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until no other thread or process writes this file, and keep it so. It may be nested."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it is not a regular file")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {Path(path).parent}")
    lock = _partial(target).with_suffix(".lock")
    with _blaming(path, lock), _holding(lock):
        yield


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once all of it is on disk."""
    partial = _partial(target := Path(path).resolve())
    with locked(path), _blaming(path, partial, None):
        try:
            partial.unlink(missing_ok=True)
            with partial.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def sweep(folder: Path) -> None:
    """Remove what killed writers left in a folder."""
    for left in folder.glob(f"{_PREFIX}{'[0-9a-f]' * 32}.*"):
        with contextlib.suppress(OSError), _holding(left.with_suffix(".lock"), seconds=0):
            left.with_suffix(".part").unlink(missing_ok=True)


def _partial(target: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(target.name.casefold())).hexdigest()
    return target.with_name(f"{_PREFIX}{digest[:32]}.part")


@contextlib.contextmanager
def _holding(path: Path, seconds: float = -1) -> Iterator[None]:
    from filelock import FileLock

    with FileLock(path, is_singleton=True).acquire(seconds) as lock:
        try:
            yield
        finally:
            if lock.lock_counter == 1:  # a waiter sees that the file has gone, and starts afresh
                with contextlib.suppress(OSError):
                    path.unlink()


@contextlib.contextmanager
def _blaming(path: str | os.PathLike[str], *others: Path | None) -> Iterator[None]:
    """Let the system's errors about other files, or with `None` about no file, name `path`."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename and Path(error.filename)) in others:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
