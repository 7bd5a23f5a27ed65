"""The `fastrec` command. The library is imported only once a command needs it."""

import gc
import io
import os
import sys

from fastrec.cli.commands import app
from fastrec.cli.terminal import complain
from fastrec.errors import ClusterError


def main() -> None:
    """Run a command. A user's mistake ends in one line and exit status 1 or, for usage, 2."""
    for stream in sys.stdout, sys.stderr:  # a redirected one has a code page on Windows
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="fastrec")
    except SystemExit as stop:
        if stop.code == 130:  # Ctrl-C: do not wait for the workers
            sys.stdout.flush()
            os._exit(130)
        raise
    except (ValueError, TypeError, OSError, ClusterError) as error:
        complain(error)
        sys.exit(1)
    finally:
        gc.freeze()  # collecting at exit would add a fifth to a short command's time
