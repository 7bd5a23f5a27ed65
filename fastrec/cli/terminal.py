"""What the commands say on standard error, and the setting in which they work."""

import contextlib
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from fastrec.cli.memory import keep_freed_memory


def printable(text: object) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return re.sub(
        r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], str(text)
    )


def say(message: object) -> None:
    """One line on standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def message_of(error: Exception) -> str:
    """An error in words, without the system's number for it."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def complain(error: Exception, file: str = "") -> None:
    """One line about an error, which names the file that caused it."""
    message = message_of(error)
    say(f"error: {message}" if file in message else f"error: {file}: {message}")


@contextlib.contextmanager
def progress(description: str, total: int | None) -> Iterator[Any]:
    """A bar, if standard error is a terminal; yields the function that advances it."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    shared = sys.stdout.isatty()  # then results must be printed above the bar
    with Progress(
        console=Console(stderr=True, soft_wrap=True), transient=True, redirect_stdout=shared
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda: bar.advance(task)


def tracked(items: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
    """The items, under a progress bar."""
    with progress(description, total) as advance:
        for item in items:
            yield item
            advance()


@contextlib.contextmanager
def working(scheduler: str | None = None) -> Iterator[None]:
    """Announce compilation if any is needed, and use a Dask cluster if one is named."""
    from numba.core import event
    from PIL import Image

    class Notice(event.Listener):
        given = False

        def on_start(self, _: Any) -> None:
            if not self.given:
                self.given = True
                say("Compiling for this CPU. This happens once and takes about a minute.")

        def on_end(self, _: Any) -> None:
            pass

    keep_freed_memory()
    warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # fastrec has its own limit
    warnings.filterwarnings("ignore", "Glyph .* missing from")
    with event.install_listener("numba:compile", Notice()), contextlib.ExitStack() as stack:
        if scheduler:
            stack.enter_context(_cluster(scheduler))
        yield


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[None]:
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask: install fastrec's 'cluster' extra") from None
    with Client(address, timeout=10), joblib.parallel_config("dask"):
        yield
