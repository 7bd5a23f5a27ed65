"""Whose fault an error is. A batch may go on after a bad image, and after nothing else."""

import contextlib
from collections.abc import Iterator


class BadImage(ValueError):
    """An image that cannot be read, searched or learnt from."""


class TooLarge(BadImage):
    """An image beyond a limit."""


class NotAnImage(BadImage, TypeError):
    """Something else where an image should be."""


class ClusterError(RuntimeError):
    """Workers have died."""


def is_bad_input(error: object) -> bool:
    """Whether an image or its file is to blame, and not fastrec or the machine."""
    return isinstance(error, BadImage) or (isinstance(error, OSError) and bool(error.filename))


class LessonError(ValueError):
    """A teaching image that was refused: its place in the list, and the reason."""

    def __init__(self, number: int, reason: object) -> None:
        super().__init__(number, str(reason))
        self.number, self.reason = number, str(reason)

    def __str__(self) -> str:
        return f"cannot learn from images[{self.number}]: {self.reason}"


@contextlib.contextmanager
def blamed_on(number: int) -> Iterator[None]:
    """Make a refusal within that of the teaching image with this number."""
    try:
        yield
    except BadImage as error:
        raise LessonError(number, error) from None
